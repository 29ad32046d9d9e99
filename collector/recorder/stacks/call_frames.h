#pragma once

#include <elfutils/libdw.h>

#include <cstdlib>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>

#include "collector/agent/flight/machine.h"

namespace inquest::recorder {

// The registers in one frame, as far as they are known.
struct FrameState {
  static constexpr flight::Word kAll = ~flight::Word{0};

  flight::Registers registers;
  flight::Word known;  // a bit a register

  [[nodiscard]] std::optional<flight::Word> get(flight::Word number) const {
    return number < registers.size() && (known >> number & 1) != 0 ? std::optional(registers[number])
                                                                   : std::nullopt;
  }
  void set(int number, std::optional<flight::Word> value) {
    const flight::Word bit = flight::Word{1} << number;
    registers[number] = value.value_or(0);
    known = value ? known | bit : known & ~bit;
  }
};

// A module's .eh_frame: for each address, how to get the caller's registers.
class CallFrames {
 public:
  using ReadWord = std::function<std::optional<flight::Word>(flight::Word)>;

  explicit CallFrames(Elf* file);

  // Addresses are within the module.
  bool covers(flight::Word address) { return rules_at(address) != nullptr; }

  // Its program counter is zero if there is no caller. Nothing if the rules need a register or memory that
  // is not known.
  std::optional<FrameState> caller(flight::Word address, const FrameState& callee, const ReadWord& read);

 private:
  struct Free {
    void operator()(Dwarf_CFI* table) const { dwarf_cfi_end(table); }
    void operator()(Dwarf_Frame* rules) const { std::free(rules); }
  };

  Dwarf_Frame* rules_at(flight::Word address);

  std::unique_ptr<Dwarf_CFI, Free> table_;
  std::unordered_map<flight::Word, std::unique_ptr<Dwarf_Frame, Free>> rules_;
};

}  // namespace inquest::recorder
