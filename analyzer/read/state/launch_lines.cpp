// The command that launched the job: on a line of its own, behind a prompt, or inside a sentence.

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "analyzer/read/state/dialect.h"
#include "analyzer/read/state/gpu_support.h"
#include "analyzer/read/state/mpi_identity.h"
#include "analyzer/read/state/shell_text.h"
#include "analyzer/read/state/variables.h"

namespace inquest::state {
namespace {

constexpr std::size_t kMostCommands = 256;
constexpr std::size_t kLongestCommand = 4096;

enum class Context { own_line, prompt, quoted, sentence };

// What the text before a command makes of it; nothing if it was not run, or not as the job's launch.
std::optional<Context> context_after(const std::string& before, const Line& line) {
  static const LazyRE2 prompt = {R"((^|[\w\])~/ ])[$%>❯]\s*$|^\++ $|[\]~]# $|@\S+# $)"};
  static const LazyRE2 report = {
      R"((?i)\b(ran|run|runs|running|launch\w*|start\w*|submit\w*|execut\w*|invok\w*|us(e|ed|ing)|tried|command|cmd|with|when)\b|)"
      R"(/\S+ $)"};
  if (before.empty()) return follows_advice(line) ? std::nullopt : std::optional(Context::own_line);
  if (RE2::PartialMatch(before, *prompt)) {
    return before.size() <= 2 && follows_advice(line) ? std::nullopt : std::optional(Context::prompt);
  }
  if (before.starts_with('#') || before.ends_with("=\"") || before.ends_with("='") || is_advice(before))
    return std::nullopt;
  if (before == "`" && !follows_advice(line)) return Context::quoted;
  if (before.ends_with("; ") || before.ends_with("&& ")) return Context::own_line;
  if (!RE2::PartialMatch(before, *report)) return std::nullopt;
  return before.ends_with('`') || before.ends_with('"') ? Context::quoted : Context::sentence;
}

// Cuts off the prose or the output that follows a command on its line.
void cut_tail(Command& words, std::size_t program, Context context) {
  static const LazyRE2 prose = {
      "(and|but|it|is|the|to|with|which|when|I|we|on|in|as|for|or|fails|works|gives|command)[.,:]?"};
  for (std::size_t index = program; index < words.size(); ++index) {
    std::string& word = words[index];
    if (word.starts_with('[') || word.starts_with("-----") ||
        (context != Context::quoted && RE2::FullMatch(word, *prose))) {
      words.resize(index);
    } else if (context == Context::sentence && word.size() > 2 &&
               (word.ends_with('.') || word.ends_with(',') || word.ends_with(':'))) {
      word.pop_back();
      words.resize(index + 1);
    }
  }
}

// This is what keeps "mpirun noticed that …" and "mpirun -np 2 ..." out.
bool is_whole(const Launch& launch, Context context) {
  static const LazyRE2 name = {R"([\w./~$][^\s\[\]]*)"};
  static const LazyRE2 surely_a_program = {R"(.*/\w.*|\w.*[._]\w+|python\d*|julia|hostname)"};
  if (launch.program.empty() || launch.program[0].ends_with("..") ||
      !RE2::FullMatch(launch.program[0], *name))
    return false;
  if (launch.kind() == "flux" && launch.launcher.back() != "run") return false;
  if (RE2::FullMatch(launch.program[0], *surely_a_program)) return true;
  if (context == Context::prompt && launch.program.size() == 1) return true;
  return !launch.options.empty() && (context != Context::sentence || launch.program.size() == 1);
}

class LaunchLines final : public Dialect {
 public:
  LaunchLines(Facts& facts, std::vector<Command>& commands) : Dialect(facts), commands_(commands) {}

  [[nodiscard]] std::vector<std::string_view> triggers() const override {
    return {"mpirun ", "mpirun.", "mpiexec ",    "mpiexec.",  "rterun ",
            "srun ",   "aprun ",  "mpirun_rsh ", "torchrun ", "flux run "};
  }

  [[nodiscard]] bool in_block() const override { return !pending_.empty(); }

  bool read(const Line& line) override {
    static const LazyRE2 start = {
        R"(^(|.*?[\s$%>`"'(])((?:(?:env|time|[A-Za-z_]\w*=(?:"[^"]*"|'[^']*'|[^\s"']*))\s+)*)"
        R"((?:[\w./~${}+@-]*/)?(?:(?:mpi|[op]rte|s|js|ap|torch)run|mpiexec|mpirun_rsh|flux)(?:\.\w+)?\s.*))"};
    std::string text(line.text);
    if (!in_block()) {
      std::string before;
      if (!RE2::PartialMatch(line.text, *start, &before, &text)) return false;
      const auto context = context_after(before, line);
      if (!context) return false;
      context_ = *context;
      origin_ = line.origin;
    }
    pending_ += text.substr(0, kLongestCommand);
    if (pending_.ends_with('\\') && pending_.size() < kLongestCommand) {
      pending_.back() = ' ';
    } else {
      take(std::exchange(pending_, ""));
    }
    return false;
  }

  // The facts are those of the latest launch.
  void finish() override {
    if (in_block()) take(std::exchange(pending_, ""));
    if (latest_.empty()) return;
    const Launch launch(latest_);
    const Evidence evidence{shell_line(latest_), latest_origin_};
    if (!launch.kind().empty()) facts_.set("job.launcher", launch.kind(), evidence);
    const std::string by_vendor = launch.kind(text_of(facts_, "mpi.vendor"));
    if (!by_vendor.empty()) facts_.set_if_unknown("job.launcher", by_vendor, evidence);
    static const LazyRE2 tool = {
        "(.*/"
        ")?((ba)?sh|env|time|valgrind|(cuda-)?gdb|nsys|ncu|compute-sanitizer|numactl|apptainer|singularity|"
        "shifter)"};
    if (!RE2::FullMatch(launch.program[0], *tool))
      facts_.set_if_unknown("job.program", launch.program[0], evidence);
    if (const auto ranks = launch.ranks(); ranks && !ranks_differ_)
      facts_.set_if_unknown("job.ranks", *ranks, evidence);
    for (const auto& [name, value] : settings_of(latest_)) note_variable(name, value, latest_origin_, facts_);
    for (const Command& option : launch.options) {
      if (!RE2::PartialMatch(shell_join(option), R"(^-gpu$|--smpiargs\b.*[ =']-gpu\b)")) continue;
      note_gpu_support({.enabled = true, .setting = "launched with -gpu"}, latest_origin_, facts_, facts_);
    }
  }

 private:
  void take(const std::string& text) {
    auto [words, fixed] = split_shell_text(text);
    cut_tail(words, words.size() - Launch(words).program.size(), context_);
    const Launch launch(words);
    if (launch.launcher.empty() || !is_whole(launch, context_)) return;
    ranks_differ_ |= !latest_.empty() && Launch(latest_).ranks() != launch.ranks();
    latest_ = words;
    latest_origin_ = origin_;
    // With its variables quoted it would not be the same command, so no fix may be written from it.
    if (fixed < words.size()) return;
    // A repeated command is kept, since it starts another run.
    if (commands_.size() >= kMostCommands)
      commands_.erase(commands_.begin(), commands_.begin() + kMostCommands / 2);
    commands_.push_back(words);
  }

  std::vector<Command>& commands_;
  std::string pending_;  // a command whose last line ended with a backslash
  Context context_ = Context::own_line;
  Origin origin_;
  Command latest_;
  Origin latest_origin_;
  bool ranks_differ_ = false;
};

}  // namespace

std::unique_ptr<Dialect> launch_dialect(Facts& facts, std::vector<Command>& commands) {
  return std::make_unique<LaunchLines>(facts, commands);
}

}  // namespace inquest::state
