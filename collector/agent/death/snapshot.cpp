#include "collector/agent/death/snapshot.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "collector/agent/death/languages.h"
#include "collector/agent/death/sampling.h"
#include "collector/agent/process/process.h"

namespace inquest::agent {
namespace {

using flight::Chunk;

constexpr Word kFailedStackBytes = 64 << 20;
constexpr Word kOtherStackBytes = 8 << 20;
constexpr Word kHeaderBytes = 2048;  // of a module, where its build ID is

// Memory checkers would blame the program for the gaps in what is copied. ASan sees only the C library's
// call.
ssize_t write_unchecked(int file, const void* data, Word bytes, Word offset) {
  tell_valgrind(Valgrind::hush_thread, 1);
  const ssize_t written = syscall(SYS_pwrite64, file, data, bytes, offset);
  tell_valgrind(Valgrind::hush_thread, -1);
  return written;
}

class ChunkWriter {
 public:
  explicit ChunkWriter(int file)
      : file_(file), begin_(std::max<Word>(record->snapshot_end, sizeof *record)), end_(begin_) {}

  void open(Chunk::Type type, pid_t tid = 0, Word address = 0) {
    chunk_ = {type, tid, address, 0};
    chunk_at_ = end_;
    end_ += sizeof chunk_;
  }

  void add(const void* data, Word bytes) {
    const ssize_t written = end_ + bytes > limit_ ? 0 : write_unchecked(file_, data, bytes, end_);
    end_ += std::max<ssize_t>(written, 0);
  }

  void close() {
    chunk_.bytes = end_ - chunk_at_ - sizeof chunk_;
    const Chunk header = chunk_;
    if (header.bytes == 0 || write_unchecked(file_, &header, sizeof header, chunk_at_) < 0) end_ = chunk_at_;
  }

  void write(Chunk::Type type, pid_t tid, const void* data, Word bytes) {
    open(type, tid, reinterpret_cast<Word>(data));
    add(data, bytes);
    close();
  }

  void write_memory(Word begin, Word end) {
    write(Chunk::Type::memory, 0, reinterpret_cast<void*>(begin), end - begin);
  }

  void publish() const {
    record->snapshot_begin = begin_;
    record->snapshot_end = end_;
  }

 private:
  int file_;
  Word limit_ = file_size_limit();
  Word begin_;
  Word end_;
  Word chunk_at_ = 0;
  Chunk chunk_{};
};

struct Mapping {
  Word begin;
  Word end;
  bool readable;
  bool starts_file;
  std::string_view line;
};

// Calls `visit` until it returns false.
template <typename Visit>
void for_each_mapping(std::string_view maps, Visit visit) {
  while (!maps.empty()) {
    Mapping mapping{.line = {maps.begin(), std::min(maps.size(), maps.find('\n'))}};
    maps = after(maps, "\n");
    std::string_view rest = mapping.line;
    mapping.begin = take_number(rest, 16);
    rest = after(rest, "-");
    mapping.end = take_number(rest, 16);
    mapping.readable = rest.starts_with(" r");
    // Reading a device's or a shared mapping could have effects.
    mapping.starts_file = rest.starts_with(" r") && rest.find("p 00000000 ") == 4 &&
                          rest.find(" /") != std::string_view::npos &&
                          rest.find(" /dev/") == std::string_view::npos;
    if (!visit(mapping)) return;
  }
}

// After an overflow the stack pointer lies below the stack, so this takes the first readable mapping above.
void write_stack(ChunkWriter& writer, std::string_view maps, Word stack_pointer, Word most) {
  for_each_mapping(maps, [&](const Mapping& mapping) {
    if (mapping.end <= stack_pointer || !mapping.readable) return true;
    const Word begin = std::max(mapping.begin, stack_pointer - flight::kRedZone);
    writer.write_memory(begin, std::min(mapping.end, begin + most));
    return false;
  });
}

// A thread that failed on a signal stack has the rest of its frames on the normal one, which ends at its TLS.
void write_normal_stack(ChunkWriter& writer, std::string_view maps, Word stack_pointer) {
  static constinit thread_local char anchor;
  const auto tls = reinterpret_cast<Word>(&anchor);
  const bool is_main = thread_id() == getpid();
  for_each_mapping(maps, [&](const Mapping& mapping) {
    const bool found = is_main ? mapping.line.ends_with("[stack]") : tls < mapping.end;
    if (found && (stack_pointer < mapping.begin || stack_pointer >= mapping.end)) {
      writer.write_memory(std::max(mapping.begin, mapping.end - kOtherStackBytes), mapping.end);
    }
    return !found;
  });
}

void write_threads(ChunkWriter& writer, std::string_view maps, Threads threads) {
  const flight::Death& death = record->death;
  const bool dying = death.cause != flight::Death::Cause::none;
  const auto samples = sample_threads(threads == Threads::held);
  if (dying) {
    const Word stack_pointer = death.registers[flight::kStackPointer];
    write_stack(writer, maps, stack_pointer, kFailedStackBytes);
    if (death.tid == thread_id()) write_normal_stack(writer, maps, stack_pointer);
  }
  for (const Sample& sample : samples) {
    if (dying && sample.tid == death.tid) continue;
    writer.write(Chunk::Type::thread, sample.tid, &sample.state, sizeof sample.state);
    if (sample.state.known != 0)
      write_stack(writer, maps, sample.state.registers[flight::kStackPointer], kOtherStackBytes);
  }
  const PythonTrace python = python_trace();
  writer.write(Chunk::Type::python, python.tid, python.text.data(), python.text.size());
  if (death.signal == SIGABRT && death.tid == thread_id()) {
    const std::string_view exception = exception_in_flight();
    writer.write(Chunk::Type::exception, death.tid, exception.data(), exception.size());
  }
  if (threads != Threads::held) release_threads();
}

void write_snapshot(ChunkWriter& writer, std::span<char> buffer, Threads threads) {
  for (const auto& [type, path] : {std::pair(Chunk::Type::command, "/proc/thread-self/cmdline"),
                                   std::pair(Chunk::Type::limits, "/proc/thread-self/limits")}) {
    const std::string_view text = read_file(path, buffer);
    writer.write(type, 0, text.data(), text.size());
  }
  writer.open(Chunk::Type::environment);
  // Most variables lie one behind the other, and take one write.
  for (char** entry = environ; entry && *entry;) {
    const char* begin = *entry;
    const char* end = begin;
    while (*entry == end) end += std::strlen(*entry++) + 1;
    writer.add(begin, end - begin);
  }
  writer.close();

  // An emulator translates only the first of these, which is empty once the main thread has left.
  std::string_view maps = read_file("/proc/self/maps", buffer);
  if (maps.empty()) maps = read_file("/proc/thread-self/maps", buffer);
  writer.write(Chunk::Type::maps, 0, maps.data(), maps.size());
  for_each_mapping(maps, [&](const Mapping& mapping) {
    if (mapping.line.ends_with("[vdso]")) writer.write_memory(mapping.begin, mapping.end);
    if (mapping.starts_file) writer.write_memory(mapping.begin, mapping.begin + kHeaderBytes);
    return true;
  });
  if (threads != Threads::none) write_threads(writer, maps, threads);
  writer.publish();
}

}  // namespace

void take_snapshot(Threads threads) {
  static std::atomic_flag busy;
  static bool final_one_taken;
  const KeptErrno kept;
  const BoundedLock lock(busy, 3 * kSecond);
  const int file = record_file();
  if (!lock || file < 0 || final_one_taken) return;
  const bool dying = record->death.cause != flight::Death::Cause::none;
  if (dying && threads == Threads::none) return;
  final_one_taken = dying && (record->death.tid == thread_id() || record->death.stuck != 0);

  // Room for the largest memory map that Linux allows by default. A process that has run out of address
  // space gets the small buffer.
  constexpr std::size_t kBufferBytes = 16 << 20;
  static std::array<char, 256 << 10> small;
  void* large =
      mmap(nullptr, kBufferBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ChunkWriter writer(file);
  write_snapshot(
      writer,
      large == MAP_FAILED ? std::span<char>(small) : std::span(static_cast<char*>(large), kBufferBytes),
      threads);
  if (large != MAP_FAILED) munmap(large, kBufferBytes);
}

}  // namespace inquest::agent
