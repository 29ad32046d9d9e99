#include "analyzer/diagnose/fingerprint.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "analyzer/case/ascii.h"
#include "analyzer/diagnose/facts/layers.h"

namespace inquest {
namespace {

// One frame joins all callers of a helper, and each further one may be lost to a tail call.
constexpr std::size_t kTellingFrames = 2;
constexpr std::size_t kDeepestSearch = 64;

// These stop any program, wherever it happens to be.
constexpr std::array<std::string_view, 4> kSiteCauses = {"gpu-hardware", "gpu-unavailable", "launcher",
                                                         "network"};

std::string without_brackets(std::string_view function) {
  std::string name;
  int depth = 0;
  for (const char letter : function) {
    if (letter == '(' || letter == '<' || letter == '[' || letter == '{') ++depth;
    if (depth == 0) name += letter;
    if (depth > 0 && (letter == ')' || letter == '>' || letter == ']' || letter == '}')) --depth;
  }
  return name;
}

bool is_main(std::string_view name) {
  return name == "main" || name == "MAIN" || name == "<module>";
}

// Code that the optimiser inlines or that many faults pass through on their way out.
bool is_plumbing(const Frame& frame, const std::string& name) {
  static const RE2 functions(
      R"(^(std|__gnu_cxx|__cxxabiv1)::|^(GOMP|gomp|__kmpc?|_Unwind|_?_gfortrani?|for|_?Py\w*|_?i?jl|_dl)_|)"
      R"((?i:(^|::|_)\w*(abort|fatal|assert|backtrace)\w*$|(^|::|_)(die|error|errore|exit|fail|panic|stop|throw|terminate)$))"
      R"(|^(Petsc\w*Error\w*|c10::(Error|detail|cuda::c10_cuda_check)\w*)($|::))");
  static const RE2 modules(R"(^lib(g?omp|iomp5|nvomp|julia)[-.\w]*\.so)");
  return frame.file.starts_with("/usr/include/") || RE2::PartialMatch(name, functions) ||
         RE2::PartialMatch(file_name(frame.module), modules);
}

// "halo" for halo.cu, halo.x and halo-O2.
std::string_view stem_of(std::string_view path) {
  const std::string_view name = file_name(path);
  return name.substr(0, name.find_first_of(".-"));
}

// The same for C, every Fortran binding and the profiling interface.
std::string mpi_call_of(const Process& process) {
  static const RE2 call(R"(^(?:P?MPIX?|p?mpix?)_([A-Za-z]\w*?)(?:_f08(?:ts)?|_f|_c)?_*$)");
  std::string name;
  if (const Fact* known = process.facts.find("mpi.call"))
    RE2::FullMatch(to_string(known->value), call, &name);
  for (const Frame& frame : process.frames()) {
    if (!name.empty()) break;
    RE2::FullMatch(frame.function, call, &name);
  }
  // A message is copied, and faults, in whichever call happens to make progress.
  static const RE2 progress(
      R"((?i)i?[bsr]?send.*|i?m?recv|i?m?probe|(wait|test|start)(all|any|some)?|barrier)");
  return process.state == State::crashed && RE2::FullMatch(name, progress) ? "message" : lowered(name);
}

// Lines and offsets change with an edit, so they count only where names do not tell places apart.
std::string frame_part(const Frame& frame, bool is_innermost) {
  const std::string name = bare_name(frame.function);
  const std::string_view owner = stem_of(frame.file.empty() ? frame.module : frame.file);
  if (name.empty())
    return fmt::format("{}+{}\n", owner, frame.line > 0 ? frame.line : frame.offset.value_or(0));
  if (!is_main(name)) return name + '\n';
  if (is_innermost) return fmt::format("main of {}:{}\n", owner, frame.line);
  // A trace without modules has its files on lines of their own, which a mail may lose.
  return fmt::format("main of {}\n", frame.module.empty() && name != "<module>" ? "" : owner);
}

// The stack runs out at any point of a recursion, or in whatever that calls. Empty if there is none.
std::string recursion_in(const Stack& stack) {
  constexpr int kFewestTurns = 4;
  std::map<std::string, int> turns;
  for (const Frame& frame : stack) ++turns[frame_part(frame, false)];
  const auto repeated =
      std::ranges::find_if(turns, [](const auto& turn) { return turn.second >= kFewestTurns; });
  return repeated == turns.end() ? "" : repeated->first;
}

// Empty if the stack tells nothing.
std::string place_part(const Process& process) {
  const Stack& stack = process.frames();
  if (const Fact* overflow = process.facts.find("fault.stack_overflow");
      overflow && std::get<bool>(overflow->value)) {
    if (std::string recursion = recursion_in(stack); !recursion.empty()) return recursion;
  }
  std::string text;
  for (const Frame* frame : telling_frames(stack)) text += frame_part(*frame, text.empty());
  if (const auto top = top_of(stack); text.empty() && top)
    text = fmt::format("{} {}\n", stem_of(stack[*top].module), bare_name(stack[*top].function));
  return text.empty() ? text : text + mpi_call_of(process);
}

std::string matches_in(const Finding& finding, const RE2& pattern) {
  std::set<std::string> found;
  for (const Evidence& evidence : finding.evidence) {
    re2::StringPiece rest(evidence.text);
    for (std::string name; evidence.origin.line > 0 && RE2::FindAndConsume(&rest, pattern, &name);)
      found.insert(name);
  }
  return fmt::format("{}\n", fmt::join(found, " "));
}

// For a finding without a stack. A library's wording changes with its version, and a program's own does not.
std::string message_part(const Finding& finding) {
  static const RE2 names(
      R"(\b([\w-]+\.(?:c|cc|cpp|cxx|cu|cuh|h|hpp|[fF](?:90)?|py|jl|so)|MPI_[A-Z][a-z]\w+)\b)");
  std::string text = matches_in(finding, names);
  if (finding.signature->cause != "application") return text;
  std::string lines;
  for (const Evidence& evidence : finding.evidence) {
    if (evidence.origin.line > 0) lines += evidence.text + '\n';
  }
  return text + vocabulary_of(lines);
}

// For a job with neither a finding nor a stack. The small words of a letter tell it from another, and
// redaction leaves them alone.
std::string leftovers_of(const Case& job) {
  static const RE2 small(
      R"(\s(I|an?|and|at|but|for|in|is|it|my|not|of|on|our|that|the|this|to|was|we|when|with)\b)");
  std::string lines;
  for (const Message& message : job.messages) lines += message.text + '\n';
  std::string text = vocabulary_of(lines);
  re2::StringPiece rest(job.prose);
  for (std::string word; RE2::FindAndConsume(&rest, small, &word);) text += ' ' + word;
  return text;
}

// A kill strikes anywhere, unless the launcher stopped a rank that was reporting its error.
bool failed_in_place(const Process& process, const Finding* best) {
  return process.state != State::killed ||
         (best && !best->processes.empty() && best->signature->cause != "host-memory");
}

std::string description_of(const Diagnosis& diagnosis) {
  static const RE2 assertion(R"(Assertion [`'"](.+?)[`'"] failed)");
  const Finding* best = diagnosis.findings.empty() ? nullptr : diagnosis.findings.data();
  std::string text = best ? best->signature->id + '\n' : "\n";
  if (best && best->role == Role::cause && std::ranges::count(kSiteCauses, best->signature->cause) > 0)
    return text;

  const Fact* known = diagnosis.job.facts.find("job.program");
  const std::string program(known ? stem_of(to_string(known->value)) : "");
  const Group* group = decisive_group(diagnosis);
  const Process* process = group ? &diagnosis.first_of(*group) : nullptr;
  if (best && best->signature->cause == "time-limit") return text + program;
  if (best) text += matches_in(*best, assertion);
  if (process && process->state == State::crashed)
    text += fmt::format("signal {}\n", process->signal.value_or(0));
  if (process && failed_in_place(*process, best)) {
    if (const std::string place = place_part(*process); !place.empty()) return text + place;
  }
  // Each MPI has its own statuses for its errors.
  if (process && !process->signal && (!best || best->signature->cause == "application"))
    text += fmt::format("status {}\n", process->exit_status.value_or(0));
  if (best) return text + program + '\n' + message_part(*best);
  return text + program + '\n' + leftovers_of(diagnosis.job);
}

}  // namespace

std::string bare_name(std::string_view function) {
  // Clones and outlined regions, Julia's serial numbers, and Fortran's modules and underscores.
  static const RE2 decoration(
      R"(^(?:::|__\w+_MOD_|j(?:ulia|fptr|api\d)_)|)"
      R"((?:\.(?:cold|isra|constprop|part|lto_priv|llvm|omp_outlined|_omp_fn|\d+)|_\d{3,}|_+)$|( const| &+| )+$)");
  if (function.starts_with('<') && function.ends_with('>')) return std::string(function);  // Python's
  std::string name = without_brackets(function);
  while (RE2::Replace(&name, decoration, "")) continue;
  // What is left before a space is a return type.
  const std::size_t space = name.rfind(' ', name.find("operator"));
  if (space != std::string::npos) name.erase(0, space + 1);
  for (std::size_t at = 0; (at = name.find("::::")) != std::string::npos;) name.erase(at, 2);
  return name.starts_with("::") ? name.substr(2) : name;
}

std::vector<const Frame*> telling_frames(const Stack& stack) {
  std::vector<const Frame*> frames;
  std::string last;
  const std::vector<Layer> layers = layers_of(stack);
  const auto end = stack.begin() + static_cast<std::ptrdiff_t>(std::min(stack.size(), kDeepestSearch));
  for (auto frame = stack.begin(); frame != end && frames.size() < kTellingFrames && !is_main(last);
       ++frame) {
    if (layers[frame - stack.begin()] != Layer::application) continue;
    const std::string name = bare_name(frame->function);
    if ((name == last && !name.empty()) || is_plumbing(*frame, name)) continue;
    // A library's exported names outlast the offsets of its private functions.
    const auto names_it = [&](const Frame& outer) {
      return outer.module == frame->module && !outer.function.empty();
    };
    if (name.empty() && frame->module.find(".so") != std::string::npos && std::any_of(frame, end, names_it))
      continue;
    frames.push_back(&*frame);
    last = name;
  }
  return frames;
}

const Group* decisive_group(const Diagnosis& diagnosis) {
  std::set<std::size_t> named;
  if (!diagnosis.findings.empty())
    named.insert(diagnosis.findings[0].processes.begin(), diagnosis.findings[0].processes.end());
  const auto is_named = [&](std::size_t index) { return named.empty() || named.contains(index); };
  const Process* first = nullptr;
  const Group* chosen = nullptr;
  std::string least;
  for (const Group& group : diagnosis.groups) {
    if (std::ranges::none_of(group.processes, is_named)) continue;
    const Process& process = diagnosis.first_of(group);
    if (!first) first = &process;
    if (std::tie(process.run, process.state, process.signal) !=
        std::tie(first->run, first->state, first->signal))
      continue;
    // Which of two ranks that fail alike does so first is a race, so their names decide.
    std::string place = place_part(process);
    if (chosen && (place.empty() || (!least.empty() && least <= place))) continue;
    chosen = &group;
    least = std::move(place);
  }
  return chosen;
}

std::string vocabulary_of(std::string_view text) {
  constexpr std::string_view kMarks = "\"'`()*,.:;!?<>";
  constexpr std::array<std::string_view, 5> kBeforeNames = {"node", "host", "hostname", "on", "user"};
  std::set<std::string_view> words;
  std::string_view before;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.find_first_of(" \t\r\n", at), text.size());
    std::string_view word = text.substr(at, end - at);
    word.remove_prefix(std::min(word.size(), word.find_first_not_of(kMarks)));
    word = word.substr(0, word.find_last_not_of(kMarks) + 1);
    if (word.empty()) continue;
    const auto is_plain = [](unsigned char letter) {
      return std::isalpha(letter) || letter == '_' || letter == ':' || letter > 127;
    };
    if (std::ranges::all_of(word, is_plain) && std::ranges::count(kBeforeNames, before) == 0)
      words.insert(word);
    before = word;
  }
  return fmt::to_string(fmt::join(words, " "));
}

std::string digest_of(std::string_view text) {
  return fmt::format("{:016x}", XXH64(text.data(), text.size(), 0));
}

std::string fingerprint_of(const Diagnosis& diagnosis) {
  return "1-" + digest_of(description_of(diagnosis));
}

}  // namespace inquest
