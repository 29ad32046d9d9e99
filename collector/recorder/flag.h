#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace inquest::recorder {

// An empty file in the case folder, by which one node tells the others of its job something. It is taken down
// by the node that raised it.
class Flag {
 public:
  Flag(const std::filesystem::path& folder, std::string_view meaning, const std::string& job);
  Flag(const Flag&) = delete;
  Flag& operator=(const Flag&) = delete;
  ~Flag() { lower(); }

  enum class Outcome { raised, was_up, failed };

  // Makes the folder if need be.
  Outcome raise();
  void lower();
  [[nodiscard]] bool is_up() const;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  bool raised_ = false;
};

}  // namespace inquest::recorder
