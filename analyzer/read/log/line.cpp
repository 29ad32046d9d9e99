#include "analyzer/read/log/line.h"

#include "analyzer/read/log/match.h"

namespace inquest::logs {

Line Line::part(std::size_t begin, std::size_t end) const {
  Line line{text.substr(begin, end - begin), origin, {}, writer, tid, labelled, bracketed};
  for (const Seam& seam : seams) {
    if (seam.offset <= begin) line.origin.line = seam.line;
    if (seam.offset > begin && seam.offset < end) line.seams.push_back({seam.offset - begin, seam.line});
  }
  return line;
}

void Line::squeeze() {
  if (!contains(text, "  ") && text.find('\t') == std::string::npos && trimmed(text).size() == text.size())
    return;
  std::size_t size = 0;
  auto seam = seams.begin();
  for (std::size_t index = 0; index < text.size(); ++index) {
    for (; seam != seams.end() && seam->offset <= index; ++seam) seam->offset = size;
    const char byte = text[index] == '\t' ? ' ' : text[index];
    if (byte != ' ' || (size > 0 && text[size - 1] != ' ')) text[size++] = byte;
  }
  if (size > 0 && text[size - 1] == ' ') --size;
  text.resize(size);
  std::erase_if(seams, [&](const Seam& each) { return each.offset >= size; });
}

void Line::append(std::string_view separator, std::string_view more, std::uint64_t line) {
  text += separator;
  seams.push_back({text.size(), line});
  text += more;
}

bool is_rule(std::string_view text) {
  text = trimmed(text);
  return text.size() >= 20 && text.find_first_not_of('-') == std::string_view::npos;
}

}  // namespace inquest::logs
