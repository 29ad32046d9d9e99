#include "analyzer/read/log/stacks.h"

#include <xxhash.h>

#include <algorithm>
#include <span>

#include "analyzer/read/log/match.h"
#include "analyzer/read/state/libraries.h"
#include "collector/symbols/places.h"
#include "collector/symbols/symbolizer.h"

namespace inquest::logs {
namespace {

constexpr std::size_t kMostFrameBytes = 12 << 20;
constexpr std::size_t kMostStackBytes = 24 << 20;
constexpr std::size_t kLongestName = 4096;
constexpr std::size_t kDeepestHandler = 24;

std::string_view known(std::string_view name) {
  name = trimmed(name).substr(0, kLongestName);
  const bool placeholder = name.find_first_not_of('?') == std::string_view::npos || name == "Unknown" ||
                           name == "<unknown>" || name == "<unknown function>" || name == "unknown function";
  return placeholder ? "" : name;
}

Frame frame_from(const FrameText& text) {
  const std::string_view function = known(text.function);
  Frame frame{.function = demangle(std::string(function.substr(0, function.find('@', 1)))),
              .module = std::string(known(text.module)),
              .offset = text.offset};
  if (text.displacement) frame.in_symbol = {std::string(function), *text.displacement};
  const auto place = match<R"(^(.*?)(?::(-?\d+|\?)(?::\d+)?)?$)">(trimmed(text.place));
  frame.file = known(place[1]);
  frame.line = frame.file.empty() ? 0 : std::max(0, place.number(2).value_or(0));
  return frame;
}

std::size_t size_of(const Frame& frame) {
  return sizeof frame + frame.function.size() + frame.module.size() + frame.file.size() +
         (frame.in_symbol ? frame.in_symbol->symbol.size() : 0);
}

bool is_inquest(const Frame& frame) {
  return is_agent_library(frame.module);
}

// Without symbols the trampoline goes by the name of whatever the C library exports before it.
bool is_trampoline(const Frame& frame, bool by_handler) {
  return has<R"(^(_*restore_rt|<signal handler called>|__kernel_(rt_sigreturn|sigtramp_rt\d\d|start_sigtramp_rt64)|_sigtramp)$)">(
             frame.function) ||
         (by_handler &&
          (has<R"(^(killpg|_*(GI___|libc_)?sigaction|_*funlockfile|_L_unlock_\d+)$)">(frame.function) ||
           frame.file.ends_with("sigaction.c")));
}

bool is_nameless_trampoline(const Frame& frame) {
  if (!frame.function.empty() || !frame.file.empty()) return false;
  // The C library's is aligned, as a faulting instruction seldom is.
  return has<R"(libpthread|vdso)">(frame.module) ||
         (has<R"(\blibc[.-])">(frame.module) && frame.offset.value_or(0) % 16 == 0);
}

bool is_handler(const Frame& frame) {
  if (frame.function.empty() && frame.file.empty() &&
      (frame.module.empty() || has<R"(\blib(ucs|gfortran)\.)">(frame.module)))
    return true;
  return is_inquest(frame) ||
         has<R"(^(ucs_(handle_error|debug_|error_|event_set_fd_get)|opal_backtrace_|show_stackframe|print_backtrace|error_sighandler|)"
             R"(for__signal_handl|tbk_trace|_gfortran(i)?_(show_)?backtrace|backtrace_handler|amrex::BLBackTrace::|sigdie_handler|)"
             R"(Petsc(SignalHandler|MPIAbort)|faulthandler_|Foam::(error::printStack|sig\w+::sig)))">(
             frame.function);
}

// How many frames lie above the faulting one.
std::size_t handler_depth(const Stack& stack, bool by_handler) {
  for (std::size_t depth = std::min(stack.size(), kDeepestHandler); depth > 0; --depth) {
    if (is_trampoline(stack[depth - 1], by_handler)) return depth;
  }
  if (!by_handler) return 0;
  std::size_t depth = 0;
  while (depth < stack.size() && is_handler(stack[depth])) ++depth;
  return depth < stack.size() && is_nameless_trampoline(stack[depth]) ? depth + 1 : depth;
}

}  // namespace

FrameId Stacks::intern(const FrameText& text, Origin origin) {
  std::uint64_t key = text.offset.value_or(text.displacement.value_or(0));
  for (const std::string_view part : {text.function, text.module, text.place})
    key = XXH3_64bits_withSeed(part.data(), part.size(), key + 1);
  if (const auto found = ids_.find(key); found != ids_.end()) return found->second;
  if (frame_bytes_ > kMostFrameBytes) {
    overflowed_ = true;
    return 0;
  }
  const Frame& frame = frames_.emplace_back(frame_from(text));
  frame_bytes_ += size_of(frame);
  if (!frame.module.empty() && modules_.insert(frame.module).second)
    note_library(frame.module, origin, facts_);
  return ids_[key] = static_cast<FrameId>(frames_.size() - 1);
}

FrameId Stacks::amend(FrameId id, FrameText more, Origin origin) {
  const Frame frame = frames_.at(id);
  const std::string place = frame.file + ':' + std::to_string(frame.line);
  if (known(more.function).empty()) more.function = frame.function;
  if (more.module.empty()) more.module = frame.module;
  if (more.place.empty()) more.place = place;
  more.offset = frame.offset;
  return intern(more, origin);
}

std::shared_ptr<const Stack> Stacks::share(const std::vector<FrameId>& frames) {
  if (frames.empty()) return nullptr;
  std::shared_ptr<const Stack>& shared = shared_[frames];
  if (shared) return shared;
  Stack stack;
  for (const FrameId id : frames) stack_bytes_ += size_of(stack.emplace_back(frames_[id]));
  return shared = std::make_shared<const Stack>(std::move(stack));
}

const Stacks::Parts& Stacks::assemble(const std::vector<FrameId>& frames, bool by_handler) {
  std::pair key(by_handler, frames);
  if (const auto found = assembled_.find(key); found != assembled_.end()) return found->second;
  if (stack_bytes_ > kMostStackBytes) {
    overflowed_ = true;
    static const Parts none;
    return none;
  }
  Stack top;
  for (const FrameId id : std::span(frames).first(std::min(frames.size(), kDeepestHandler)))
    top.push_back(frames_[id]);
  const auto depth = static_cast<std::ptrdiff_t>(handler_depth(top, by_handler));
  std::vector<FrameId> handler(frames.begin(), frames.begin() + depth);
  std::vector<FrameId> rest(frames.begin() + depth, frames.end());
  for (auto* part : {&handler, &rest})
    std::erase_if(*part, [&](FrameId id) { return is_inquest(frames_[id]); });
  if (std::ranges::all_of(handler, [&](FrameId id) { return frames_[id].function.empty(); })) handler.clear();
  return assembled_[std::move(key)] = {share(rest), share(handler), depth > 0};
}

}  // namespace inquest::logs
