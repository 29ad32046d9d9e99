// libunwind over a saved stack, the way Linux perf drives it.

#include "collector/recorder/stacks/unwinder.h"

#include <libunwind.h>

#include <memory>

// Exported, but in no header.
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*,
                                                  unw_proc_info_t*, int, void*);

namespace inquest::recorder {
namespace {

using flight::kProgramCounter;
using flight::kStackPointer;

constexpr std::size_t kInnermostFrames = 960;
constexpr std::size_t kOutermostFrames = 64;
constexpr std::size_t kMostSteps = 600'000;

struct Target {
  const AddressSpace& space;
  const flight::ThreadState& thread;
};

template <typename Value>
bool read(const AddressSpace& space, Word address, Value& value) {
  return space.read(address, std::as_writable_bytes(std::span(&value, 1)));
}

int find_procedure(unw_addr_space_t address_space, unw_word_t address, unw_proc_info_t* procedure,
                   int need_info, void* data) {
  // .eh_frame_hdr as every linker writes it: 32-bit values, and a sorted table relative to the header.
  struct Header {
    std::array<std::uint8_t, 4> encodings;
    std::int32_t frames;
    std::uint32_t entries;
  } header{};
  constexpr std::array<std::uint8_t, 4> kUsual = {1, 0x1b, 0x03, 0x3b};
  constexpr Word kEntryBytes = 8;

  const AddressSpace& space = static_cast<Target*>(data)->space;
  const auto [module, offset] = space.place_of(address);
  const auto table_offset = module && !module->file_bytes().empty() ? module->unwind_table() : std::nullopt;
  if (!table_offset) return -UNW_ENOINFO;
  const Word table = address - offset + *table_offset;
  if (!read(space, table, header) || header.encodings != kUsual) return -UNW_ENOINFO;

  const Snapshot::Mapping& mapping = *space.snapshot().mapping_at(address);
  unw_dyn_info_t info{
      .start_ip = mapping.begin, .end_ip = mapping.end, .format = UNW_INFO_FORMAT_REMOTE_TABLE};
  info.u.rti.segbase = table;
  info.u.rti.table_data = table + sizeof header;
  info.u.rti.table_len = header.entries * kEntryBytes / sizeof(unw_word_t);
  return UNW_OBJ(dwarf_search_unwind_table)(address_space, address, &info, procedure, need_info, data);
}

int access_memory(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* value, int write, void* data) {
  return write == 0 && read(static_cast<Target*>(data)->space, address, *value) ? 0 : -UNW_EINVAL;
}

// One that is not known reads as zero, and a frame that depends on it ends the trace.
int access_register(unw_addr_space_t /*space*/, unw_regnum_t number, unw_word_t* value, int write,
                    void* data) {
  const flight::Registers& registers = static_cast<Target*>(data)->thread.registers;
  if (write != 0 || number < 0 || number >= std::ssize(registers)) return -UNW_EBADREG;
  *value = registers[number];
  return 0;
}

bool returns_from_signal(const AddressSpace& space, Word address) {
  // mov $SYS_rt_sigreturn, %rax; syscall
  constexpr std::array<std::uint8_t, 9> kTrampoline = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
  std::array<std::uint8_t, 9> code{};
  return read(space, address, code) && code == kTrampoline;
}

}  // namespace

Unwound unwind(const AddressSpace& space, flight::ThreadState thread) {
  Unwound result;
  if (thread.known == 0) return result;
  flight::Registers& registers = thread.registers;
  result.frames.push_back({registers[kProgramCounter], false});
  // After a call through a bad pointer the return address is on top of the stack.
  if (!space.executable(registers[kProgramCounter])) {
    Word caller = 0;
    if (!read(space, registers[kStackPointer], caller) || !space.executable(caller)) return result;
    result.frames.push_back({caller});
    registers[kProgramCounter] = caller - 1;
    registers[kStackPointer] += sizeof caller;
  }

  unw_accessors_t accessors{.find_proc_info = find_procedure,
                            .put_unwind_info = [](auto...) {},
                            .get_dyn_info_list_addr = [](auto...) -> int { return -UNW_ENOINFO; },
                            .access_mem = access_memory,
                            .access_reg = access_register,
                            .access_fpreg = [](auto...) -> int { return -UNW_EINVAL; },
                            .resume = [](auto...) -> int { return -UNW_EINVAL; },
                            .get_proc_name = [](auto...) -> int { return -UNW_EINVAL; }};
  const std::unique_ptr<unw_addr_space, decltype(&unw_destroy_addr_space)> address_space(
      unw_create_addr_space(&accessors, 0), &unw_destroy_addr_space);
  Target target{space, thread};
  unw_cursor_t cursor;
  if (!address_space) return result;
  unw_set_caching_policy(address_space.get(), UNW_CACHE_GLOBAL);
  if (unw_init_remote(&cursor, address_space.get(), &target) != 0) return result;

  while (result.frames.size() < kMostSteps) {
    const int stepped = unw_step(&cursor);
    unw_word_t address = 0;
    if (stepped <= 0) {
      unw_proc_info_t last;
      result.whole =
          stepped == 0 && unw_get_proc_info(&cursor, &last) == 0 && last.end_ip > last.start_ip + 1;
      break;
    }
    if (unw_get_reg(&cursor, UNW_REG_IP, &address) != 0 || !space.executable(address)) break;
    const bool interrupted = returns_from_signal(space, result.frames.back().address);
    result.frames.push_back({address, !interrupted && !returns_from_signal(space, address)});
  }
  if (result.frames.size() > kInnermostFrames + kOutermostFrames) {
    result.frames.erase(result.frames.begin() + kInnermostFrames, result.frames.end() - kOutermostFrames);
  }
  return result;
}

}  // namespace inquest::recorder
