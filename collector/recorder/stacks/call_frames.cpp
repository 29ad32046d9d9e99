#include "collector/recorder/stacks/call_frames.h"

#include <dwarf.h>

#include <utility>

namespace inquest::recorder {
namespace {

using flight::Word;
using Operations = std::span<const Dwarf_Op>;

std::optional<Word> combine(unsigned operation, Word left, Word right) {
  switch (operation) {
    case DW_OP_plus:
      return left + right;
    case DW_OP_minus:
      return left - right;
    case DW_OP_mul:
      return left * right;
    case DW_OP_and:
      return left & right;
    case DW_OP_shl:
      return left << (right & 63);
    case DW_OP_ge:
      return static_cast<std::int64_t>(left) >= static_cast<std::int64_t>(right) ? 1 : 0;
    default:
      return std::nullopt;
  }
}

// libdw gives each rule as a DWARF expression. This runs those that compilers, linkers and assembly use.
struct Evaluator {
  const FrameState& frame;
  const CallFrames::ReadWord& read;
  std::optional<Word> frame_address;

  [[nodiscard]] std::optional<Word> register_plus(Word number, Word offset) const {
    const auto value = frame.get(number == flight::kReturnColumn ? flight::kLinkRegister : number);
    return value ? std::optional(*value + offset) : std::nullopt;
  }

  // Takes its operands off the stack.
  std::optional<Word> result_of(const Dwarf_Op& step, std::span<const Word>& stack) const {
    const unsigned code = step.atom;
    if (code == DW_OP_call_frame_cfa) return frame_address;
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31) return code - DW_OP_lit0;
    if (code >= DW_OP_const1u && code <= DW_OP_consts) return step.number;
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31) return register_plus(code - DW_OP_breg0, step.number);
    if (code == DW_OP_bregx) return register_plus(step.number, step.number2);
    if (code == DW_OP_regx) return register_plus(step.number, 0);
    if (stack.empty()) return std::nullopt;
    const auto pop = [&] { return std::exchange(stack, stack.first(stack.size() - 1)).back(); };
    const Word top = pop();
    if (code == DW_OP_stack_value) return top;
    if (code == DW_OP_deref) return read(top);
    if (code == DW_OP_plus_uconst) return top + step.number;
    return stack.empty() ? std::nullopt : combine(code, pop(), top);
  }

  [[nodiscard]] std::optional<Word> value(Operations expression) const {
    std::array<Word, 16> slots{};
    std::span<const Word> stack(slots.data(), 0);
    for (const Dwarf_Op& step : expression) {
      const auto result = result_of(step, stack);
      if (!result || stack.size() == slots.size()) return std::nullopt;
      slots[stack.size()] = *result;
      stack = {slots.data(), stack.size() + 1};
    }
    return stack.empty() ? std::nullopt : std::optional(stack.back());
  }

  [[nodiscard]] std::optional<Word> saved_register(Operations location) const {
    const auto result = value(location);
    const bool is_value = location.back().atom == DW_OP_stack_value || location.back().atom == DW_OP_regx;
    return result && !is_value ? read(*result) : result;
  }
};

}  // namespace

CallFrames::CallFrames(Elf* file) : table_(dwarf_getcfi_elf(file)) {}

Dwarf_Frame* CallFrames::rules_at(Word address) {
  const auto [cached, is_new] = rules_.try_emplace(address);
  if (Dwarf_Frame* found = nullptr; is_new && dwarf_cfi_addrframe(table_.get(), address, &found) == 0)
    cached->second.reset(found);
  return cached->second.get();
}

std::optional<FrameState> CallFrames::caller(Word address, const FrameState& callee, const ReadWord& read) {
  Dwarf_Frame* rules = rules_at(address);
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(rules, &steps, &count) != 0) return std::nullopt;
  Evaluator evaluate{callee, read};
  evaluate.frame_address = evaluate.value({steps, count});

  std::array<Dwarf_Op, 3> storage{};
  // A function may keep its return address in another register than the usual one.
  const int return_column = dwarf_frame_info(rules, nullptr, nullptr, nullptr);
  if (dwarf_frame_register(rules, return_column, storage.data(), &steps, &count) != 0) return std::nullopt;
  const bool outermost = count == 0 && steps != nullptr;
  const auto returns_to = outermost    ? 0
                          : count == 0 ? evaluate.register_plus(return_column, 0)
                                       : evaluate.saved_register({steps, count});
  if (!returns_to || (!outermost && !evaluate.frame_address)) return std::nullopt;

  // A register without a rule keeps its value. libdw's own defaults leave out %rbx.
  FrameState caller = callee;
  for (int number = 0; number < flight::kProgramCounter; ++number) {
    if (dwarf_frame_register(rules, number, storage.data(), &steps, &count) == 0 && count > 0)
      caller.set(number, evaluate.saved_register({steps, count}));
  }
  caller.set(flight::kLinkRegister, std::nullopt);
  caller.set(flight::kProgramCounter, flight::code_address(*returns_to));
  return caller;
}

}  // namespace inquest::recorder
