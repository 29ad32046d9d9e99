#include "analyzer/read/log/log_reader.h"

#include <algorithm>
#include <span>

#include "analyzer/read/log/damage/labels.h"
#include "analyzer/read/log/damage/markup.h"
#include "analyzer/read/log/damage/splices.h"
#include "analyzer/read/log/match.h"
#include "analyzer/read/log/roster.h"

namespace inquest::logs {
namespace {

constexpr std::size_t kMostProse = 32 << 10;

}  // namespace

LogReader::LogReader(const std::string& name, const LinePatterns& wanted, Case& into)
    : job_(into),
      source_(into.add_source(name)),
      has_records_(std::ranges::any_of(into.processes,
                                       [](const Process& process) { return process.memory.has_value(); })),
      unwrapper_(Dialects::openers(),
                 [this](const Line& line) {
                   split_splices(line, Dialects::splices(),
                                 [this](Line piece) { read_piece(std::move(piece)); });
                 }),
      state_(into.facts, into.commands),
      help_([this](const std::vector<Line>& lines, bool closed) { read_help(lines, closed); }),
      reports_(into.facts),
      messages_(wanted) {
  for (const std::string_view trigger : state_triggers()) state_triggers_.add(trigger, 0);
}

void LogReader::read(std::string_view text, std::uint64_t number) {
  // A progress bar returns to the start of its line, and an error may follow it there.
  do {
    const std::string_view part = text.substr(0, text.find('\r'));
    text.remove_prefix(std::min(text.size(), text.find_first_not_of('\r', part.size())));
    const std::string plain = without_markup(part);
    const std::vector<Quoted> lines = unquote(plain);
    for (Quoted line : lines) {
      if (is_fence(line.text)) line.text = "";
      const auto frame = with_lost_hash(line.text);
      if (frame) line.text = *frame;
      // Marks that were lost with the line breaks took some room too.
      unwrapper_.add(line, lines.size() == 1 ? plain.size() : line.text.size() + 6, {source_, number});
    }
  } while (!text.empty());
}

bool LogReader::needs_next_line() {
  const auto in_block = [&] { return dialects_.in_block() || help_.in_block() || state_.in_block(); };
  if (!in_block()) unwrapper_.flush();
  return in_block();
}

std::vector<std::string> LogReader::triggers(std::string_view sample, Patterns which) {
  std::vector<std::string> all = messages_.triggers(sample, which);
  std::ranges::move(dialects_.triggers(), std::back_inserter(all));
  all.insert(all.end(), state_triggers().begin(), state_triggers().end());
  all.emplace_back(20, '-');
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

void LogReader::start_section(bool at_launch) {
  if (has_records_ || (!output_in_section_ && !at_launch)) return;
  reports_.start_run(runs_.start_section(at_launch));
  output_in_section_ = false;
}

void LogReader::read_piece(Line line) {
  const std::size_t commands = job_.commands.size();
  // Millions of lines may come from the ranks themselves, and next to none of those describes the system.
  const bool may_describe = !line.writer.pid || state_.in_block() || !state_triggers_.find(line.text).empty();
  const bool describes_system = may_describe && state_.read(line.text, line.origin);
  line.squeeze();
  if (job_.commands.size() > commands && !sounds_personal(line.text)) {
    help_.flush();
    start_section(true);
  }
  if (describes_system) return;
  // Help texts speak of "you" and "I", so what lies between rules is judged once the block has ended.
  if (help_.holds(line) && dialects_.read(line, reports_)) {
    messages_.add(line, reports_.run());
  } else if (!help_.add(line)) {
    sift(line);
  }
}

void LogReader::sift(Line& line) {
  if (line.text.empty() && line.writer.pid) return read_output(line);
  const auto passages = prose_.divide(line);
  if (passages.size() == 1 && !passages[0].is_prose) return read_output(line);
  for (const auto& [begin, end, is_prose] : passages) {
    Line part = line.part(begin, end);
    if (!is_prose) {
      if (trimmed(part.text).empty()) continue;
      const std::size_t labels = read_labels(part.text, part);
      part = part.part(labels);
      part.squeeze();
      read_output(part);
      continue;
    }
    if (job_.prose.size() < kMostProse) job_.prose.append(trimmed(part.text)).push_back('\n');
    start_section(false);
  }
}

void LogReader::read_output(Line& line) {
  dialects_.read(line, reports_);
  messages_.add(line, reports_.run());
  output_in_section_ = true;
}

void LogReader::read_help(const std::vector<Line>& lines, bool closed) {
  const auto personal = [&](const Line& line) { return !line.labelled && sounds_personal(line.text); };
  // Programs put dashed lines around tables too.
  const auto is_sentence = [](const Line& line) {
    return has<R"([A-Za-z]+,? [a-z]+,? [a-z]+,? \w+)">(line.text);
  };
  const bool is_text = std::ranges::any_of(lines, is_sentence);
  const auto first_personal = !is_text ? lines.begin() : std::ranges::find_if(lines, personal);
  // Open MPI has few words of its own that sound personal, and never starts with them.
  const auto end =
      closed && first_personal != lines.begin() && !prose_.in_example() ? lines.end() : first_personal;
  if (end != lines.begin()) {
    Line whole = lines[0];
    for (auto line = lines.begin() + 1; line != end; ++line) {
      if (line->text.empty()) continue;
      const std::size_t start = whole.text.size() + 1;
      whole.append(" ", line->text, line->origin.line);
      for (const Seam& seam : line->seams) whole.seams.push_back({start + seam.offset, seam.line});
    }
    if (prose_.in_example()) {
      sift(whole);
    } else {
      dialects_.read_help(whole, reports_);
      messages_.add_whole(whole, reports_.run());
      output_in_section_ = true;
    }
  }
  for (Line line : std::span(end, lines.end())) sift(line);
}

void LogReader::finish() {
  unwrapper_.flush();
  help_.flush();
  state_.finish();
  dialects_.finish(reports_);
  reports_.close_all();

  int last_run = 0;
  for (const Process& process : job_.processes) last_run = std::max(last_run, process.run);
  for (const Message& message : job_.messages) last_run = std::max(last_run, message.run);
  runs_.renumber(reports_.all(), messages_.all(), last_run + 1);
  enrol(reports_, messages_.all(), job_);

  const std::string& name = job_.sources[source_];
  if (reports_.overflowed())
    job_.warnings.push_back(name + ": too many stacks or processes; later ones were dropped");
  if (messages_.overflowed() || messages_.worn_out() > 0)
    job_.warnings.push_back(name + ": too many messages; later repeats were dropped");
}

}  // namespace inquest::logs
