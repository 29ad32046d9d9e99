#include "analyzer/run/excerpt.h"

#include <algorithm>

namespace inquest {

void Excerpt::add(int stream, std::string_view bytes) {
  std::string& pending = unfinished_.at(stream);
  pending += bytes;
  // A job may write binary data, which would make the excerpt unreadable as a log.
  std::replace(pending.end() - std::ssize(bytes), pending.end(), '\0', ' ');
  const std::size_t whole = pending.size() > kHeadBytes ? pending.size() : pending.rfind('\n') + 1;
  keep(std::string_view(pending).substr(0, whole));
  pending.erase(0, whole);
}

void Excerpt::keep(std::string_view lines) {
  (head_.size() < kHeadBytes ? head_ : tail_) += lines;
  if (tail_.size() < 2 * kTailBytes) return;
  const std::size_t line_end = tail_.find('\n', tail_.size() - kTailBytes);
  const std::size_t cut = line_end == std::string::npos ? tail_.size() - kTailBytes : line_end + 1;
  dropped_ += cut;
  tail_.erase(0, cut);
}

std::string Excerpt::text() const {
  std::string text = head_;
  if (dropped_ > 0) text += "\n[" + std::to_string(dropped_) + " bytes left out]\n";
  text += tail_;
  for (const std::string& pending : unfinished_) text += pending.empty() ? "" : pending + '\n';
  return text;
}

}  // namespace inquest
