#include "collector/recorder/client.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstring>

#include "collector/recorder/system.h"

namespace inquest::recorder {
namespace {

constexpr long kPidfdOpen = 434;  // on every processor; headers before Linux 5.3 lack it
constexpr std::size_t kHistorySamples = 64;
constexpr Word kStackRoom = 32 << 10;
constexpr Word kMostRoom = 256 << 10;
constexpr Word kLargestSnapshot = Word{4} << 30;

// Linux 6.15 keeps the status for a pidfd after the parent has collected it. This is its struct pidfd_info.
std::optional<int> status_from_pidfd(int pidfd) {
  constexpr std::uint64_t kExit = 1U << 3;
  struct Info {
    std::uint64_t mask;
    std::uint64_t cgroup;
    std::array<std::uint32_t, 11> ids;
    std::int32_t status;
  } info{.mask = kExit};
  if (ioctl(pidfd, _IOWR(0xff, 11, Info), &info) != 0 || (info.mask & kExit) == 0) return std::nullopt;
  return info.status;
}

// This is most of what a healthy job pays the recorder for, on a core that a rank may want.
std::int64_t resident_pages(const Descriptor& statm) {
  std::array<char, 64> text{};
  if (pread(statm.get(), text.data(), text.size() - 1, 0) <= 0) return 0;
  const char* second = std::strchr(text.data(), ' ');
  return second ? std::strtoll(second, nullptr, 10) : 0;
}

Word size_of(const Descriptor& file) {
  struct stat status{};
  return fstat(file.get(), &status) == 0 ? status.st_size : 0;
}

}  // namespace

std::unique_ptr<Client> Client::attach(pid_t pid, Descriptor file) {
  // The seal means that reading the mapping cannot fault.
  const int seals = fcntl(file.get(), F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || size_of(file) < sizeof(flight::FlightRecord)) {
    return nullptr;
  }
  void* memory =
      mmap(nullptr, sizeof(flight::FlightRecord), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return nullptr;
  std::unique_ptr<Client> client(
      new Client(pid, std::move(file), static_cast<flight::FlightRecord*>(memory)));
  return client->record_->version == flight::FlightRecord::kVersion ? std::move(client) : nullptr;
}

Client::Client(pid_t pid, Descriptor file, flight::FlightRecord* record)
    : pid_(pid),
      file_(std::move(file)),
      pidfd_(static_cast<int>(syscall(kPidfdOpen, pid, 0))),
      memory_status_(open(("/proc/" + std::to_string(pid) + "/statm").c_str(), O_RDONLY | O_CLOEXEC)),
      record_(record) {}

Client::~Client() {
  munmap(record_, sizeof *record_);
}

bool Client::has_ended() {
  if (ended_at_) return true;
  if (pollfd notice{pidfd_.get(), POLLIN}; pidfd_ && poll(&notice, 1, 0) != 1) return false;
  const std::vector<std::string> status = process_status(pid_);
  // A main thread that has left is a zombie while the others run.
  const bool zombie = !status.empty() && status[3] == "Z" && status[20] == "1";
  if (!pidfd_ && !status.empty() && !zombie) return false;
  ended_at_ = wall_time();
  wait_status_ = zombie ? std::stoi(status[52]) : status_from_pidfd(pidfd_.get());
  return true;
}

void Client::send_signal(int signal) {
  if (!has_ended()) kill(pid_, signal);
}

bool Client::refresh_snapshot() {
  const Word end = record_->snapshot_end;
  const Word begin = record_->snapshot_begin;
  const Word first = flight::snapshots_begin(*record_);
  if (end == snapshot_end_ || begin < first || begin >= end || end - begin > kLargestSnapshot) return false;
  // A stray write over those numbers must not cost a node gigabytes.
  if (struct stat status{}; fstat(file_.get(), &status) != 0 || end > static_cast<Word>(status.st_size))
    return false;
  std::string chunks(end - begin, '\0');
  for (Word done = 0; done < chunks.size();) {
    const ssize_t got =
        pread(file_.get(), &chunks[done], chunks.size() - done, static_cast<off_t>(begin + done));
    if (got <= 0) return false;
    done += got;
  }
  snapshot_ = Snapshot::parse(chunks);
  snapshot_end_ = end;
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(first),
            static_cast<off_t>(end - first));
  // The next one then needs no new pages, at a moment when time and perhaps memory are short.
  if (!dying())
    fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(end),
              static_cast<off_t>(std::min(end - begin + kStackRoom, kMostRoom)));
  return true;
}

std::shared_ptr<const flight::MoreAllocations> Client::more_allocations() const {
  constexpr std::size_t kBytes = sizeof(flight::MoreAllocations);
  if (!record_->cuda.allocations.overflowed() || record_->has_annex == 0 ||
      size_of(file_) < flight::kAnnexEnd)
    return nullptr;
  void* memory = mmap(nullptr, kBytes, PROT_READ, MAP_SHARED, file_.get(), flight::kAnnexBegin);
  if (memory == MAP_FAILED) return nullptr;
  return {static_cast<flight::MoreAllocations*>(memory), [](void* table) { munmap(table, kBytes); }};
}

void Client::begin_errand(flight::Errand errand) {
  record_->errands |= errand;
  syscall(SYS_futex, &record_->errands, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

bool Client::errand_pending() {
  return record_->errands != 0 && record_->watched != 0 && !has_ended();
}

void Client::set_pointer_queries(const std::vector<Word>& addresses) {
  flight::Cuda& cuda = record_->cuda;
  const std::size_t count = std::min(addresses.size(), cuda.queries.size());
  for (std::size_t index = 0; index < count; ++index)
    cuda.queries[index] = {.address = addresses[index], .device = -1};
  cuda.query_count = count;
}

std::span<const flight::CallLog> Client::call_logs() const {
  const auto& logs = record_->mpi.logs;
  return {logs.begin(),
          std::ranges::find_if(logs, [](const auto& log) { return log.calls.total() == 0 && log.tid == 0; })};
}

std::uint64_t Client::progress() const {
  std::uint64_t sum = record_->cuda.progress;
  for (const flight::CallLog& log : call_logs()) sum += log.progress;
  return sum;
}

std::int64_t Client::open_requests() const {
  return record_->mpi.requests.count();
}

void Client::sample_history() {
  const std::int64_t pages = resident_pages(memory_status_);
  if (pages == 0) return;
  // The last sample is always the newest, and stays only once it is far enough from the one before.
  const std::size_t size = history_.size();
  if (size >= 2 && history_[size - 1].time - history_[size - 2].time < history_spacing_) history_.pop_back();
  history_.push_back({.time = wall_time(),
                      .resident_bytes = pages * sysconf(_SC_PAGESIZE),
                      .gpu_bytes = record_->cuda.device_bytes,
                      .requests = open_requests(),
                      .communicators = record_->mpi.communicators.size()});
  if (history_.size() <= kHistorySamples) return;
  for (std::size_t kept = 0; kept <= kHistorySamples / 2; ++kept) history_[kept] = history_[kept * 2];
  history_.resize((kHistorySamples / 2) + 1);
  history_spacing_ =
      (history_.back().time - history_.front().time) / static_cast<std::int64_t>(kHistorySamples / 2);
}

}  // namespace inquest::recorder
