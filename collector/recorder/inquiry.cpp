#include "collector/recorder/inquiry.h"

#include <thread>

#include "collector/store/record_file.h"
#include "collector/symbols/places.h"

namespace inquest::recorder {
namespace {

using namespace std::chrono_literals;

constexpr auto kHandlerTimeout = 500ms;
constexpr auto kSampleTimeout = 2s;
constexpr auto kDriverTimeout = 1s;

template <typename Busy>
void wait_while_any(std::span<Client* const> clients, Clock::duration timeout, Busy busy) {
  const auto deadline = Clock::now() + timeout;
  while (std::ranges::any_of(clients, busy) && Clock::now() < deadline) std::this_thread::sleep_for(200us);
}

void run_errand(std::span<Client* const> clients, flight::Errand errand, Clock::duration timeout) {
  for (Client* client : clients) client->begin_errand(errand);
  wait_while_any(clients, timeout, &Client::errand_pending);
}

bool has_driver(const Client& client) {
  return std::ranges::any_of(client.snapshot().mappings, [](const Snapshot::Mapping& mapping) {
    return file_name(mapping.path).starts_with("libcuda.so");
  });
}

// A merged record no longer says which node a module is of.
store::Probe listing_of(const std::vector<store::Module>& modules) {
  constexpr std::size_t kDigits = 12;
  store::Probe probe{.name = "libraries", .outcome = "ok"};
  for (const store::Module& module : modules) {
    if (!module.build_id.empty())
      probe.output += module.path + ' ' + module.build_id.substr(0, kDigits) + '\n';
  }
  return probe;
}

}  // namespace

Inquiry::Inquiry(store::Node node, const std::string& folder, std::vector<store::Probe> at_start,
                 Modules& modules)
    : node_(std::move(node)), file_(folder, node_.host), at_start_(std::move(at_start)), modules_(modules) {}

void Inquiry::describe_all(std::span<Client* const> clients) {
  for (Client* client : clients) {
    client->refresh_snapshot();
    client->sample_history();
    store::Record& part = parts_[client->pid()];
    part = describe(*client, part.processes.empty() ? std::ssize(parts_) : part.processes[0].id, modules_,
                    stacks_, shared_);
    // A driver that is asked might upset a job that is to go on.
    if (has_driver(*client) && !is_snapshot()) unasked_.push_back(client);
    changed_ = true;
  }
}

void Inquiry::look_at_dead(std::span<Client* const> clients) {
  describe_all(clients);
}

void Inquiry::look_at_living(std::span<Client* const> clients) {
  // A rank whose handler is printing its trace will be here in a moment, with its own account.
  wait_while_any(clients, kHandlerTimeout, [](Client* client) {
    const std::chrono::nanoseconds since(wall_time() - client->record().in_handler_since);
    return since < 1s && !client->dying() && !client->has_ended();
  });
  std::vector<Client*> living(clients.begin(), clients.end());
  std::erase_if(living, std::mem_fn(&Client::dying));
  run_errand(living, flight::kSampleThreads, kSampleTimeout);
  std::erase_if(living, std::mem_fn(&Client::dying));
  describe_all(living);
}

void Inquiry::start_probes(const Client& client, bool with_library_tools) {
  if (probes_) return;
  const Snapshot::Mapping* library = client.snapshot().mapping_at(client.record().mpi.library);
  probes_.emplace(client.snapshot(), library ? library->path : "", with_library_tools);
}

std::vector<std::string> Inquiry::unanswered_probes() const {
  std::vector<std::string> names;
  for (const store::Probe& probe : probes_ ? probes_->rows() : std::vector<store::Probe>()) {
    if (probe.outcome == "pending" || probe.outcome == "timeout") names.push_back(probe.name);
  }
  return names;
}

void Inquiry::publish() {
  const bool probed = probes_ && probes_->finished();
  if (!changed_ && probed == (node_.complete != 0)) return;
  if (!written_) write(false);
  written_ = true;

  for (Client* client : unasked_) client->set_pointer_queries(addresses_of_interest(parts_[client->pid()]));
  run_errand(unasked_, flight::kAskDriver, kDriverTimeout);
  for (const Client* client : std::exchange(unasked_, {})) {
    store::Record& part = parts_[client->pid()];
    part.pointers = driver_answers(*client, part.processes[0].id);
  }
  node_.complete = probed ? 1 : 0;
  write(true);
  changed_ = false;
}

void Inquiry::write(bool with_names) {
  node_.recorded = wall_time();
  store::Record record{.nodes = {node_}, .probes = probes_ ? probes_->rows() : std::vector<store::Probe>()};
  record.probes.insert(record.probes.end(), at_start_.begin(), at_start_.end());
  record.probes.push_back(listing_of(modules_.rows()));
  for (store::Probe& probe : record.probes) probe.node = kNodeId;
  for (const auto& [pid, part] : parts_) store::append(part, record);
  shared_.copy_to(record);
  record.frames = stacks_.rows(with_names);
  record.modules = modules_.rows();
  try {
    file_.write(store::serialize(record));
    error_.clear();
  } catch (const std::runtime_error& error) {
    error_ = error.what();
  }
}

}  // namespace inquest::recorder
