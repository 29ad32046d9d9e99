#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

namespace inquest {

// While it lives, it hears how far this thread has read into each log. The listener may throw to end the
// read.
class ReadWatch {
 public:
  using Listener = std::function<void(const std::string& path, std::int64_t bytes)>;

  explicit ReadWatch(Listener listener)
      : listener_(std::move(listener)), outer_(std::exchange(current_, this)) {}
  ReadWatch(const ReadWatch&) = delete;
  ReadWatch& operator=(const ReadWatch&) = delete;
  ~ReadWatch() { current_ = outer_; }

  static void tell(const std::string& path, std::int64_t bytes) {
    if (current_) current_->listener_(path, bytes);
  }

 private:
  static inline thread_local const ReadWatch* current_ = nullptr;
  Listener listener_;
  const ReadWatch* outer_;
};

}  // namespace inquest
