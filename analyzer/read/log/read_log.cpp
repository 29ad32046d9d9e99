#include "analyzer/read/log/read_log.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "analyzer/read/input_error.h"

namespace inquest {
namespace {

void read_lines(std::istream& input, const std::string& name, const LinePatterns& wanted, Case& into) {
  Origin origin{into.add_source(name)};
  for (std::string line; std::getline(input, line);) {
    ++origin.line;
    RE2::GlobalReplace(&line, R"(\s+)", " ");
    if (!wanted.matches(line).empty()) into.messages.push_back({line, origin});
  }
}

}  // namespace

void read_log_file(const std::string& path, const LinePatterns& wanted, Case& into) {
  std::ifstream input(path == "-" ? "/dev/stdin" : path);
  if (!input) throw InputError(path, std::strerror(errno));
  read_lines(input, path, wanted, into);
}

void read_log_text(std::string_view text, const std::string& name, const LinePatterns& wanted, Case& into) {
  std::istringstream input{std::string(text)};
  read_lines(input, name, wanted, into);
}

}  // namespace inquest
