#include "collector/agent/death/snapshot.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "collector/agent/death/languages.h"
#include "collector/agent/death/sampling.h"
#include "collector/agent/process/process.h"

namespace inquest::agent {
namespace {

using flight::Chunk;

constexpr Word kFailedStackBytes = 64 << 20;
constexpr Word kOtherStackBytes = 8 << 20;
constexpr Word kHeaderBytes = 2048;  // of a module, where its build ID is

// Gathers chunks, so that dozens take one system call. Their bytes must last until the next flush.
class ChunkWriter {
 public:
  explicit ChunkWriter(int file)
      : file_(file),
        begin_(std::max<Word>(record->snapshot_end, flight::snapshots_begin(*record))),
        end_(begin_) {}

  void write(Chunk::Type type, pid_t tid, const void* data, Word bytes) {
    if (count_ == chunks_.size()) flush();
    if (bytes > 0) chunks_[count_++] = {type, tid, reinterpret_cast<Word>(data), bytes};
  }
  void write(Chunk::Type type, pid_t tid, std::string_view text) {
    write(type, tid, text.data(), text.size());
  }

  void write_memory(Word begin, Word end) {
    write(Chunk::Type::memory, 0, reinterpret_cast<void*>(begin), end - begin);
  }

  void flush() {
    const std::span<Chunk> rest(chunks_.data(), std::exchange(count_, 0));
    if (append(rest)) return;
    for (Chunk& chunk : rest) {
      // One of them is cut short. Each takes as much as can be read.
      const Word start = end_ + sizeof chunk;
      const iovec data = data_of(chunk);
      chunk.bytes = write_at(start, {&data, 1}, chunk.bytes);
      const iovec header{&chunk, sizeof chunk};
      if (chunk.bytes > 0 && write_at(end_, {&header, 1}, sizeof chunk) > 0) end_ = start + chunk.bytes;
    }
  }

  void publish() {
    flush();
    record->snapshot_begin = begin_;
    record->snapshot_end = end_;
  }

 private:
  static constexpr std::size_t kBatch = 32;

  static iovec data_of(const Chunk& chunk) { return {reinterpret_cast<void*>(chunk.address), chunk.bytes}; }

  // All of them whole, or none.
  bool append(std::span<Chunk> chunks) {
    std::array<iovec, 2 * kBatch> parts;
    Word bytes = 0;
    for (std::size_t part = 0; Chunk & chunk : chunks) {
      parts[part++] = {&chunk, sizeof chunk};
      parts[part++] = data_of(chunk);
      bytes += sizeof chunk + chunk.bytes;
    }
    if (write_at(end_, {parts.data(), 2 * chunks.size()}, bytes) != bytes) return false;
    end_ += bytes;
    return true;
  }

  // Memory checkers would blame the program for the gaps in what is copied. ASan sees only the C library's
  // call.
  [[nodiscard]] Word write_at(Word offset, std::span<const iovec> parts, Word bytes) const {
    if (offset + bytes > limit_) return 0;
    tell_valgrind(Valgrind::hush_thread, 1);
    const ssize_t written = syscall(SYS_pwritev, file_, parts.data(), parts.size(), offset, 0);
    tell_valgrind(Valgrind::hush_thread, -1);
    return std::max<ssize_t>(written, 0);
  }

  int file_;
  Word limit_ = file_size_limit();
  Word begin_;
  Word end_;
  std::array<Chunk, kBatch> chunks_;
  std::size_t count_ = 0;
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
  if (threads == Threads::sampled) {
    writer.flush();
    begin_sampling(false);
  }
  const auto samples = await_samples();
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
  // A thread that sleeps may wake, and change its stack.
  writer.flush();
  const PythonTrace python = python_trace();
  writer.write(Chunk::Type::python, python.tid, python.text);
  if (death.signal == SIGABRT && death.tid == thread_id())
    writer.write(Chunk::Type::exception, death.tid, exception_in_flight());
  if (threads != Threads::held) release_threads();
}

// Holds one file of /proc at a time. Its pages are still there from the last snapshot, unless that is not
// enough. A process that has run out of address space gets the start of the file.
class FileBuffer {
 public:
  FileBuffer() = default;
  FileBuffer(const FileBuffer&) = delete;
  FileBuffer& operator=(const FileBuffer&) = delete;
  ~FileBuffer() {
    if (large_ != MAP_FAILED) munmap(large_, kLargeBytes);
  }

  std::string_view read(const char* path) {
    static std::array<char, 256 << 10> small;
    if (large_ == MAP_FAILED) {
      const std::string_view text = read_file(path, small);
      if (text.size() < small.size()) return text;
      large_ = mmap(nullptr, kLargeBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                    -1, 0);
      if (large_ == MAP_FAILED) return text;
    }
    return read_file(path, {static_cast<char*>(large_), kLargeBytes});
  }

 private:
  // Room for the largest memory map that Linux allows by default.
  static constexpr std::size_t kLargeBytes = 16 << 20;
  void* large_ = MAP_FAILED;
};

void write_snapshot(ChunkWriter& writer, Threads threads) {
  // They answer while the kernel writes the map.
  if (threads == Threads::held) begin_sampling(true);
  FileBuffer buffer;
  for (const auto& [type, path] : {std::pair(Chunk::Type::command, "/proc/thread-self/cmdline"),
                                   std::pair(Chunk::Type::limits, "/proc/thread-self/limits")}) {
    writer.write(type, 0, buffer.read(path));
    writer.flush();
  }
  // Most variables lie one behind the other, and take one chunk.
  for (char** entry = environ; entry && *entry;) {
    const char* begin = *entry;
    const char* end = begin;
    while (*entry == end) end += std::strlen(*entry++) + 1;
    writer.write(Chunk::Type::environment, 0, {begin, end});
  }
  writer.flush();

  // An emulator translates only the first of these, which is empty once the main thread has left.
  std::string_view maps = buffer.read("/proc/self/maps");
  if (maps.empty()) maps = buffer.read("/proc/thread-self/maps");
  writer.write(Chunk::Type::maps, 0, maps);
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

  ChunkWriter writer(file);
  write_snapshot(writer, threads);
}

}  // namespace inquest::agent
