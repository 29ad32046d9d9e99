#pragma once

#include <cstddef>
#include <deque>
#include <future>
#include <type_traits>

namespace inquest {

// Runs `make(index)` for each index below `count` on other threads, a few ahead, and gives `take` the index
// and the future of each in order. Where no thread can be had, the work is deferred to this one.
template <typename Make, typename Take>
void work_ahead(std::size_t count, Make make, Take take) {
  constexpr std::size_t kAhead = 4;
  std::deque<std::future<std::invoke_result_t<Make, std::size_t>>> started;
  for (std::size_t index = 0; index < count; ++index, started.pop_front()) {
    while (started.size() < kAhead && index + started.size() < count)
      started.push_back(std::async(std::launch::async | std::launch::deferred, make, index + started.size()));
    take(index, started.front());
  }
}

}  // namespace inquest
