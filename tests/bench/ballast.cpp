// Never runs. It gives the crashing program the megabytes of DWARF that a real one has.

#include <map>
#include <regex>
#include <string>

namespace {

[[gnu::used]] std::size_t ballast(const std::string& text, const std::wstring& wide) {
  std::map<std::string, std::wstring> names;
  names[std::regex_replace(text, std::regex(text), text)] = std::regex_replace(wide, std::wregex(wide), wide);
  return names.size();
}

}  // namespace
