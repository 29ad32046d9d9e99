#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/case/case.h"

namespace inquest::logs {

// A frame as a line spells it.
struct FrameText {
  std::string_view function;
  std::string_view module;
  std::string_view place;                     // file, or file:line
  std::optional<std::uint64_t> offset;        // within the module
  std::optional<std::uint64_t> address;       // in the process
  std::optional<std::uint64_t> displacement;  // within the function
};

using FrameId = std::uint32_t;

// Keeps each frame and each stack of a log once.
class Stacks {
 public:
  // Libraries tell which MPI a job ran with, so each new module is noted in `facts`.
  explicit Stacks(Facts& facts) : facts_(facts) {}

  FrameId intern(const FrameText& text, Origin origin);

  // The same frame with what a later line says of it.
  FrameId amend(FrameId id, FrameText more, Origin origin);

  struct Parts {
    std::shared_ptr<const Stack> stack;    // from the faulting frame outwards, without Inquest's own
    std::shared_ptr<const Stack> handler;  // what lay above it, if any of that has a name
    bool interrupted = false;              // by a signal
  };
  // `by_handler` says that a signal handler printed the frames, so that nameless ones at the top are its own.
  const Parts& assemble(const std::vector<FrameId>& frames, bool by_handler);

  [[nodiscard]] bool overflowed() const { return overflowed_; }

 private:
  std::shared_ptr<const Stack> share(const std::vector<FrameId>& frames);

  Facts& facts_;
  std::vector<Frame> frames_ = {Frame{}};
  std::unordered_map<std::uint64_t, FrameId> ids_;
  std::set<std::string, std::less<>> modules_;
  std::map<std::pair<bool, std::vector<FrameId>>, Parts> assembled_;
  std::map<std::vector<FrameId>, std::shared_ptr<const Stack>> shared_;
  std::size_t frame_bytes_ = 0;
  std::size_t stack_bytes_ = 0;
  bool overflowed_ = false;
};

}  // namespace inquest::logs
