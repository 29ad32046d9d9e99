#include "analyzer/read/log/damage/labels.h"

#include "analyzer/read/log/match.h"

namespace inquest::logs {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr int kMostLabels = 8;

struct ProcessLabel {
  std::size_t length = 0;
  std::string_view host;
  std::string_view pid;
  std::string_view tid;
};

template <typename Test>
std::string_view take_while(std::string_view& text, Test test) {
  std::size_t count = 0;
  while (count < text.size() && test(text[count])) ++count;
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(count);
  return taken;
}

// Open MPI's [host:pid], and UCX's [host:pid:thread] and [host:pid:thread:tid]. Nearly every line of a large
// crash has one, so this takes no regular expression.
std::optional<ProcessLabel> process_label(std::string_view text) {
  std::string_view rest = text.substr(1);
  ProcessLabel label;
  label.host = take_while(rest, [](char c) {
    return is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'z') || c == '.' || c == '-' || c == '_';
  });
  if (label.host.empty() || !rest.starts_with(':')) return std::nullopt;
  rest.remove_prefix(1);
  label.pid = take_while(rest, is_digit);
  const std::string_view threads =
      take_while(rest, [](char c) { return is_digit(c) || c == ':' || c == ' ' || c == 'a' || c == 'u'; });
  if (label.pid.empty() || !rest.starts_with(']')) return std::nullopt;
  // A container's name may start with a digit, but a time or an address is no host.
  if (label.host.find_first_not_of("0123456789.") == kNone) return std::nullopt;
  if (contains(label.host, ".") && has<R"(\.(c|cc|cpp|cxx|cu|cuh|h|hpp|py|jl|go|rs|[fF]\d*)$)">(label.host))
    return std::nullopt;
  if (threads.find(':') != threads.rfind(':')) label.tid = threads.substr(threads.rfind(':') + 1);
  label.length = text.size() - rest.size() + 1;
  return label;
}

std::size_t stamp_length(std::string_view text) {
  const auto stamp = match<
      R"(^(?:\[ *\d+\.\d{3,}\]|kernel:|\[?(?:(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?)"
      R"((?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d\d? |\d{4}[-/]\d\d[-/]\d\d[T _]|\d\d/\d\d/\d+ ))?)"
      R"(\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[-+]\d\d:?\d\d)?(?: [AP]M)?(?: [A-Z]{2,3}T| UTC)?(?: 20\d\d\b)?)"
      R"((?:\]:?| [\w.-]+ kernel:|<std(?:out|err)>:| std(?:out|err) F| \||:? |$)))">(text);
  return stamp ? stamp.end() : 0;
}

// Labels that name the writer in full. What follows them is the writer's own text.
std::size_t read_process(std::string_view text, Line& line) {
  if (const auto label = text[0] == '[' ? process_label(text) : std::nullopt) {
    line.writer.host = label->host;
    line.writer.pid = number_in<std::int64_t>(label->pid);
    line.tid = number_in<std::int64_t>(label->tid);
    return label->length;
  }
  if (!has<R"(^(?:\[[\w.-]+(?::mpi_rank_|\]\[\[)|==\d|[\w.-]+:\d+ *:\d+))">(text)) return 0;
  if (const auto named = match<R"(^\[([\w.-]+)(?::mpi_rank_|\]\[\[\d+,\d+\],)(\d+)\])">(text)) {
    line.writer.host = named[1];
    line.writer.rank = named.number(2);
    return named.end();
  }
  if (const auto tool = match<R"(^==(\d+)==)">(text)) {
    line.writer.pid = tool.number<std::int64_t>(1);
    return tool.end();
  }
  // NCCL's, or UCX's without its first byte.
  const auto bare = match<R"(^([\w.-]+):(\d+) *:(?:\d+ \[\d+\]|\d+:(\d+)\]))">(text);
  if (!bare) return 0;
  line.writer.host = bare[1];
  line.writer.pid = bare.number<std::int64_t>(2);
  line.tid = bare.number<std::int64_t>(3);
  return bare.end();
}

std::size_t read_rank(std::string_view text, Line& line) {
  // Open MPI's --tag-output, torchrun and PETSc say what their number is.
  if (const auto label =
          match<R"(^\[(?:[\w.@-]+,\d+\](?:\[\S+\])?<std\w+>:?|rank ?\d+\]:|\d+\]PETSC ))">(text)) {
    const std::string_view inside = text.substr(0, text.find(']'));
    line.writer.rank = number_in(inside.substr(inside.find_last_not_of("0123456789") + 1));
    return label[0].ends_with("PETSC ") ? inside.size() + 1 : label.end();
  }
  // torchrun's local rank, and Ray's worker.
  if (const auto label =
          match<R"(^(?:\[(?:default|trainer)\d+\]:|<std(?:out|err)>:|\([\w ]*pid=\d+[^)]*\)))">(text))
    return label.end();
  if (line.writer.rank) return 0;
  // Hydra's -l; srun's -l, jsrun's and Flux's; PALS's, which has the host too.
  if (!has<R"(^(?:\[\d+\]|(?:[a-z][\w.-]*\d[\w.-]* )?\d+:)(?: |$))">(text)) return 0;
  const auto label = match<R"(^(?:\[|(\S+) )?(\d+)[\]:])">(text);
  if (!label[1].empty()) line.writer.host = label[1];
  line.writer.rank = label.number(2);
  line.bracketed = text[0] == '[';
  return label.end();
}

}  // namespace

std::size_t read_labels(std::string_view whole, Line& line) {
  std::size_t done = 0;
  for (int count = 0; count < kMostLabels; ++count) {
    const std::size_t start = whole.find_first_not_of(" \t", done);
    if (start == kNone) break;
    const std::string_view text = whole.substr(start);
    if (text.substr(0, 80).find_first_of(":]=") == kNone) break;
    const std::size_t process = read_process(text, line);
    std::size_t length = process ? process : stamp_length(text);
    if (length == 0) length = read_rank(text, line);
    if (length == 0) break;
    line.labelled = true;
    done = start + length + (text[length - 1] != ' ' && text.substr(length).starts_with(' ') ? 1 : 0);
    if (process) break;
  }
  return done;
}

std::size_t find_process_label(std::string_view text) {
  for (std::size_t at = text.find('['); at != kNone; at = text.find('[', at + 1)) {
    const auto label = process_label(text.substr(at));
    // Not a slice such as a[i:100].
    if (label && label->host.size() > 1 && (label->pid.size() > 3 || !label->tid.empty())) return at;
  }
  return kNone;
}

}  // namespace inquest::logs
