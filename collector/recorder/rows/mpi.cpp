#include <fmt/format.h>

#include <set>
#include <unordered_map>

#include "collector/recorder/rows/describe.h"

namespace inquest::recorder {
namespace {

using flight::Call;
using Progress = flight::Call::Progress;

constexpr store::Integer kAny = -1;
constexpr store::Integer kNoProcess = -2;
// Leaves room for every request of a process, so that processes need not agree on numbers.
constexpr store::Integer kCallsPerProcess = 1'000'000;

store::MaybeText name_of(const flight::Communicator& communicator) {
  if (communicator.identity == 0) return std::nullopt;
  if (communicator.identity == flight::kWorldIdentity) return "MPI_COMM_WORLD";
  if (communicator.identity == flight::kSelfIdentity) return "MPI_COMM_SELF";
  return fmt::format("communicator {:012x}", communicator.identity >> 16);
}

class MpiDescriber {
 public:
  explicit MpiDescriber(Description& description) : to_(description), mpi_(description.client.record().mpi) {
    for (const auto& entry : mpi_.datatypes.entries()) {
      if (entry.key != 0) datatypes_.emplace(entry.key, entry.value);
    }
    for (std::uint64_t age = 0; age < mpi_.freed_datatypes.size(); ++age) {
      datatypes_.emplace(mpi_.freed_datatypes.at_age(age).handle, mpi_.freed_datatypes.at_age(age));
    }
    for (const auto& [handle, next, known] : mpi_.communicators.entries()) {
      if (handle == 0) continue;
      communicators_[handle] = known;
      to_.rows.communicators.push_back(
          {to_.process, name_of(known), known.rank, known.size, known.collectives, site(known.site)});
    }
  }

  void add_log(const flight::CallLog& log) {
    for (std::uint64_t age = 0; age < log.calls.size(); ++age) {
      const Call call = log.calls.at_age(age);
      const bool in_call = call.progress == Progress::in_call && still_inside(call, log.tid, age);
      if (in_call) note_awaited(call);
      add(call, log.tid, in_call ? "in_call" : "finished");
    }
  }

  void add_requests() {
    std::vector<flight::Request> requests;
    for (std::uint32_t place = 0; place < mpi_.requests.slots_used(); ++place) {
      if (const auto request = mpi_.requests.at(place)) requests.push_back(*request);
    }
    std::ranges::sort(requests, std::greater(), &flight::Request::serial);
    for (const flight::Request& request : requests) {
      const bool open = request.call.progress == Progress::open;
      add(request.call, std::nullopt,
          !open                               ? "inactive"
          : awaited_.contains(request.handle) ? "awaited"
                                              : "open");
    }
  }

 private:
  store::MaybeInteger site(Word address) { return to_.stacks.add_returns(to_.space, std::span(&address, 1)); }

  // A call that was left by longjmp or an exception never marked itself finished.
  [[nodiscard]] bool still_inside(const Call& call, int tid, std::uint64_t age) const {
    const auto thread = to_.threads.find(tid);
    if (thread == to_.threads.end()) return tid != 0 && age == 0;
    const Unwound& stack = thread->second;
    return std::ranges::count(stack.frames, call.site, &CodeAddress::address) > 0 ||
           (age == 0 && !stack.whole);
  }

  static const flight::Shape* shape_of(const Call& call) {
    return static_cast<std::size_t>(call.kind) < flight::kShapes.size() ? &flight::shape_of(call.kind)
                                                                        : nullptr;
  }

  void note_awaited(const Call& call) {
    const flight::Shape* shape = shape_of(call);
    if (!shape || !shape->has('Q')) return;
    Word handle = 0;
    for (std::int64_t index = 0; index < call.sides[0].count; ++index) {
      if (!to_.space.read(call.sides[0].address + (index * sizeof handle),
                          std::as_writable_bytes(std::span(&handle, 1))))
        return;
      awaited_.insert(handle);
    }
  }

  // The one that had the handle when the call was made.
  [[nodiscard]] const flight::Datatype* datatype_of(Word handle, flight::Order order) const {
    const flight::Datatype* best = nullptr;
    for (auto [entry, end] = datatypes_.equal_range(handle); entry != end; ++entry) {
      if (entry->second.born <= order && (!best || entry->second.born > best->born)) best = &entry->second;
    }
    return best;
  }

  void measure(const Call& call, int index, store::Buffer& row) const {
    const flight::Side& side = call.sides[index];
    const flight::Datatype* type = datatype_of(side.datatype, call.order);
    row.address = stored(side.address);
    if (type) row.datatype = type->name[0] != '\0' ? text_of(type->name) : "a derived datatype";
    if ((call.flags & Call::kUnsized << index) != 0) return;
    row.count = side.count;
    const bool measured = (call.flags & Call::kHasReach << index) != 0;
    if (!measured && (!type || side.count < 0)) return;
    const flight::Reach reach = measured         ? call.reach[index]
                                : side.count > 0 ? type->reach(side.count)
                                                 : flight::Reach{};
    row.bytes = reach.bytes;
    row.first = stored(side.address + reach.begin);
    row.extent = reach.end - reach.begin;
  }

  void add_side(const Call& call, const flight::Shape& shape, int index, store::Integer id) {
    const flight::Side& side = call.sides[index];
    const bool has_buffer = (call.flags & Call::kHasBuffer << index) != 0;
    if (!has_buffer && (index == 1 || !shape.has('p'))) return;
    store::Buffer row{.call = id, .receives = index == 1 || (call.flags & Call::kFirstReceives) != 0 ? 1 : 0};
    if (has_buffer) measure(call, index, row);
    const flight::Wildcards& wild = mpi_.wildcards;
    if (shape.has('p') || (shape.has('r') && side.peer >= 0)) {
      row.peer = side.peer == wild.any_source ? kAny : side.peer == wild.proc_null ? kNoProcess : side.peer;
    }
    if (shape.has('g')) row.tag = side.tag == wild.any_tag ? kAny : side.tag;
    to_.rows.buffers.push_back(row);
  }

  void add(const Call& call, store::MaybeInteger tid, const char* progress) {
    const flight::Shape* shape = shape_of(call);
    if (!shape) return;
    const auto communicator = communicators_.find(call.communicator);
    const bool known = communicator != communicators_.end() && communicator->second.born <= call.order;
    const store::Integer id = (to_.process * kCallsPerProcess) + std::ssize(to_.rows.calls);
    to_.rows.calls.push_back(
        {.id = id,
         .process = to_.process,
         .tid = tid,
         .name = std::string(shape->name),
         .progress = progress,
         .site = site(call.site),
         .communicator = known ? name_of(communicator->second) : std::nullopt,
         .sequence = known && shape->collective() ? call.sides[0].tag : store::MaybeInteger(),
         .moment = call.order});
    for (int index = 0; index < 2; ++index) add_side(call, *shape, index, id);
  }

  Description& to_;
  const flight::Mpi& mpi_;
  std::unordered_multimap<Word, flight::Datatype> datatypes_;
  std::unordered_map<Word, flight::Communicator> communicators_;
  std::set<Word> awaited_;
};

}  // namespace

void describe_mpi(Description& description) {
  const flight::FlightRecord& record = description.client.record();
  const flight::Mpi& mpi = record.mpi;
  constexpr std::array kPhases = {"none", "starting", "running", "finalized"};
  store::Process& row = description.rows.processes.front();
  row.mpi_phase = kPhases[static_cast<std::size_t>(mpi.phase) % kPhases.size()];
  if (mpi.started != 0) row.mpi_started = mpi.started;
  row.open_requests = description.client.open_requests();
  if (const Module* library = description.space.place_of(mpi.library).module)
    description.program.mpi_library = library->row().path;
  if (mpi.version[0] != '\0') description.program.mpi_version = text_of(mpi.version);
  if (mpi.cuda_support != flight::Mpi::Answer::unknown)
    row.mpi_cuda_support = mpi.cuda_support == flight::Mpi::Answer::yes;

  MpiDescriber describer(description);
  for (const flight::CallLog& log : description.client.call_logs()) describer.add_log(log);
  describer.add_requests();
  for (std::uint64_t age = 0; age < record.failed_copies.size(); ++age) {
    const flight::FailedCopy& copy = record.failed_copies.at_age(age);
    description.rows.failed_copies.push_back({description.process, copy.error, copy.time, stored(copy.local),
                                              copy.remote_pid, stored(copy.remote), stored(copy.bytes)});
  }
}

}  // namespace inquest::recorder
