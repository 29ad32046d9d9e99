#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace inquest::recorder {

// This node's file in a case folder. It appears whole or not at all, is private to its owner, and never
// replaces a file that someone else wrote.
class NodeFile {
 public:
  NodeFile(std::filesystem::path folder, std::string host)
      : folder_(std::move(folder)), host_(std::move(host)) {}

  // Makes the folder if need be. A later call replaces the contents. Throws std::system_error.
  void write(std::string_view bytes);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] bool made_folder() const { return made_folder_; }

 private:
  std::filesystem::path folder_;
  std::string host_;
  std::string name_;
  bool made_folder_ = false;
};

// Makes a case folder, private to its owner. Returns false if it was there. Throws std::system_error.
bool make_case_folder(const std::filesystem::path& folder);

}  // namespace inquest::recorder
