#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/cli/analyze.h"
#include "analyzer/cli/doctor.h"
#include "analyzer/cli/report.h"
#include "analyzer/cli/run.h"
#include "analyzer/cli/score.h"
#include "analyzer/cli/signatures.h"
#include "analyzer/cli/triage.h"
#include "analyzer/cli/usage/usage.h"
#include "analyzer/read/scheduler/site_settings.h"
#include "analyzer/report/terminal.h"
#include "collector/agent/flight/rendezvous.h"
#include "collector/recorder/system.h"

namespace inquest {
namespace {

constexpr int kBadInput = 2;
constexpr const char* kInputs = "Case folders, case files, bundles and logs; - is standard input";

// CLI11's own check would quote a limit of 309 digits.
CLI::Validator positive() {
  return {[](const std::string& text) {
            return std::strtol(text.c_str(), nullptr, 10) > 0 ? "" : text + " is no number above zero";
          },
          ""};
}

CLI::Validator in_seconds() {
  const auto convert = [](std::string& text) -> std::string {
    const std::optional<double> seconds = recorder::seconds_in(text);
    if (!seconds) return text + " is no time such as 300, 5m or 2h";
    text = fmt::to_string(*seconds);
    return "";
  };
  return {convert, ""};
}

void add_format(CLI::App& command, std::string& format, const std::vector<std::string>& formats) {
  command.add_option("--format", format)->check(CLI::IsMember(formats))->capture_default_str();
}

CLI::Option* add_audience(CLI::App& command, Audience& audience) {
  const auto choose = [&audience](const std::string& name) {
    audience = name == "site" ? Audience::site : Audience::everyone;
  };
  return command
      .add_option_function<std::string>("--audience", choose, "For site, names are kept; secrets never are")
      ->check(CLI::IsMember({"public", "site"}))
      ->default_str("public");
}

// Otherwise the user would take the output for redacted.
void check_redacted(const CLI::Option& audience, const std::string& format) {
  if (audience && (format == "text" || format == "json"))
    throw CLI::ValidationError("--audience", "only markdown and html are redacted");
}

template <typename Options>
void add_inputs(CLI::App& command, Options& options) {
  command.add_option("INPUT", options.inputs, kInputs);
  command
      .add_option("--job", options.job, "A batch job: its case, its output and what Slurm knows of its end")
      ->type_name("ID");
  command.parse_complete_callback([&options] {
    if (!options.inputs.empty() || !options.job.empty()) return;
    struct stat input{};
    if (fstat(STDIN_FILENO, &input) != 0 || (!S_ISFIFO(input.st_mode) && !S_ISREG(input.st_mode)))
      throw CLI::RequiredError("INPUT or --job");
    options.inputs = {"-"};
  });
}

// Each function below declares one command, which stores its exit status when it has run.

CLI::App* add_run(CLI::App& app, int& status) {
  auto options = std::make_shared<RunOptions>();
  CLI::App* command = app.add_subcommand("run", "Run a job, and diagnose it if it fails");
  command->add_option("-o,--output", options->folder, "The case folder; by default inquest-<number>")
      ->type_name("CASE")
      ->envname("INQUEST_DIR");
  command
      ->add_option("--hang-timeout", options->hang_timeout,
                   "Record and end the job when no rank has made progress for this long")
      ->type_name("SECONDS")
      ->envname("INQUEST_HANG_TIMEOUT")
      ->transform(in_seconds());
  command
      ->add_flag("--check", options->check,
                 "Check each buffer that MPI is given, and stop at the faulty call")
      ->envname("INQUEST_CHECK");
  command->add_flag("--gpu-dump", options->gpu_dump, "Name the line at which a GPU kernel faults")
      ->envname("INQUEST_GPU_DUMP");
  command->add_option("COMMAND", options->command, "A launcher or a program, after --")->required();
  command->positionals_at_end();
  return command->callback([options, &status] { status = run(*options); });
}

void add_snapshot(CLI::App& app, int& status) {
  auto options = std::make_shared<SnapshotOptions>();
  CLI::App* command =
      app.add_subcommand("snapshot", "Show where a running job stands on this node, without ending it");
  command->add_option("-o,--output", options->folder, "The case folder; by default inquest-snapshot")
      ->type_name("CASE");
  command->add_option("PID", options->pid, "A rank or its launcher, if you have several jobs here");
  command->callback([options, &status] { status = snapshot(*options); });
}

void add_analyze(CLI::App& app, int& status) {
  auto options = std::make_shared<AnalyzeOptions>();
  CLI::App* command = app.add_subcommand("analyze", "Diagnose one job from its case or its output");
  add_inputs(*command, *options);
  add_format(*command, options->format, {"text", "json", "markdown", "html"});
  const CLI::Option* audience = add_audience(*command, options->audience);
  command->add_flag("--full", options->full, "Show every fix, thread and frame");
  command
      ->add_option("--exe", options->binaries.files, "The program or a library that ran, to name its frames")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command->add_option("--sysroot", options->binaries.sysroot, "The job's file system, or / if it is this one")
      ->type_name("DIR");
  command->callback([options, audience, &status] {
    check_redacted(*audience, options->format);
    status = analyze(*options);
  });
}

void add_report(CLI::App& app, int& status) {
  auto options = std::make_shared<ReportOptions>();
  CLI::App* command = app.add_subcommand("report", "Write a redacted bundle for a bug tracker");
  add_inputs(*command, *options);
  command->add_option("-o,--output", options->output)->type_name("FILE.zip")->capture_default_str();
  add_audience(*command, options->audience);
  command->add_flag("-f,--force", options->force, "Replace the file if it exists");
  command->add_flag("--full", options->list_all, "List every value that was replaced");
  command->callback([options, &status] { status = report(*options); });
}

void add_doctor(CLI::App& app, int& status) {
  auto options = std::make_shared<DoctorOptions>();
  CLI::App* command = app.add_subcommand("doctor", "Test an installation of MPI and CUDA before a job fails");
  const auto add_count = [&](const char* name, auto& value, const char* help) {
    return command->add_option(name, value, help)->type_name("N")->check(positive());
  };
  const auto add_time = [&](const char* name, auto& value, const char* help) {
    return command->add_option(name, value, help)->type_name("SECONDS")->transform(in_seconds());
  };
  add_format(*command, options->format, {"text", "json", "markdown", "html"});
  const CLI::Option* audience = add_audience(*command, options->audience);
  command->add_option("--mpi-library", options->prober.mpi_library, "By default the launcher's own")
      ->type_name("FILE");
  command->add_option("--memory", options->memory, "The kinds to test, with commas; by default all")
      ->check(CLI::IsMember(std::vector<std::string>(probe::kMemoryNames.begin(), probe::kMemoryNames.end())))
      ->delimiter(',')
      ->allow_extra_args(false);
  add_count("--gpus", options->plan.expected_gpus, "Fail a node whose ranks see fewer GPUs");
  command->add_flag("--no-fixes", options->no_fixes, "Do not try the fixes of a failure");
  add_count("--crashes", options->plan.crashes, "Stop after so many; a hang counts as three")
      ->capture_default_str();
  add_time("--hang-timeout", options->prober.hang_timeout, "Take so long a standstill for a hang");
  add_time("--launch-timeout", options->prober.launch_timeout, "Stop a launch that takes longer")
      ->capture_default_str();
  command->add_option("-o,--output", options->prober.folder, "Keep the cases of failed launches here")
      ->type_name("DIR");
  command->add_option("LAUNCHER", options->plan.launcher, "With its options and no program, after --")
      ->required();
  command->positionals_at_end();
  command->callback([options, audience, &status] {
    check_redacted(*audience, options->format);
    status = run_doctor(*options);
  });
}

void add_triage(CLI::App& app, int& status) {
  auto options = std::make_shared<TriageOptions>();
  CLI::App* command = app.add_subcommand("triage", "Diagnose a queue of jobs, and group the duplicates");
  command->add_option("FOLDER", options->folders, "Holds a case, a bundle or a log for each job")->required();
  add_format(*command, options->format, {"text", "json", "csv"});
  command->callback([options, &status] { status = triage(*options); });
}

void add_score(CLI::App& app, int& status) {
  auto options = std::make_shared<ScoreOptions>();
  CLI::App* command = app.add_subcommand("score", "Measure the diagnoses of labelled reports");
  command->add_option("FOLDER", options->folders, "Holds a folder with log.txt and case.json for each report")
      ->required();
  command->add_flag("-v,--verbose", options->verbose, "List each miss");
  command->callback([options, &status] { status = score(*options); });
}

void add_signatures(CLI::App& app, int& status) {
  auto options = std::make_shared<SignatureOptions>();
  CLI::App* parent =
      app.add_subcommand("signatures", "The catalogue of known failures")->require_subcommand(1);
  const auto add = [&](const char* name, const char* help, int (*action)(const SignatureOptions&)) {
    return parent->add_subcommand(name, help)->callback([options, action, &status] {
      status = action(*options);
    });
  };
  const CLI::IsMember causes(std::vector<std::string>(kCauseClasses.begin(), kCauseClasses.end()));

  CLI::App* list = add("list", "List the signatures", list_signatures);
  list->add_option("--cause", options->cause, "Only those of one cause class")->check(causes);
  CLI::App* show = add("show", "Show what one signature matches and advises", show_signatures);
  show->add_option("ID", options->words)->required()->expected(1);
  CLI::App* search = add("search", "Find signatures by words", search_signatures);
  search->add_option("WORD", options->words, "Words, or - for a text on standard input")->required();
  search->add_option("--limit", options->limit, "How many to list")->check(positive())->capture_default_str();
  add("test", "Run each signature's examples and near misses", test_signatures)
      ->add_option("SIGNATURE", options->words, "IDs, files or folders; by default all");
  CLI::App* draft = add("new", "Write a draft to ID.toml", new_signature);
  draft->add_option("ID", options->words)->required()->expected(1);
  draft->add_option("--cause", options->cause, "Its cause class; by default application")->check(causes);
  draft->add_option("--from", options->log, "Match the first error in this log");
  draft->add_option("-o,--output", options->folder, "The folder to write to")->capture_default_str();
  CLI::App* facts = add("facts", "List the facts that signatures can test", list_facts);
  for (CLI::App* command : {list, show, search, facts})
    add_format(*command, options->format, {"text", "json"});
}

// Where a command is missing, the list of them says more than that it is.
std::string explain_mistake(const CLI::App* app, const CLI::Error& error) {
  const CLI::App* last = app->get_subcommands().empty() ? app : app->get_subcommands()[0];
  if (last->get_require_subcommand_min() == 0 || !last->get_subcommands().empty())
    return printable(CLI::FailureMessage::simple(app, error));
  const std::vector<std::string> rest = app->remaining(true);
  return app->help() + (rest.empty() ? "" : printable(rest[0]) + " is none of these commands.\n") +
         (last == app ? "To run a job: inquest run -- mpirun -np 4 ./app\n" : "");
}

int run_command_line(int argc, char** argv) {
  int status = 0;
  CLI::App app("Inquest says why an MPI+CUDA job died, and what to change.", "inquest");
  app.set_version_flag("--version", "inquest " INQUEST_VERSION);
  app.require_subcommand(1);
  const CLI::App* run = add_run(app, status);
  add_snapshot(app, status);
  add_analyze(app, status);
  add_report(app, status);
  add_doctor(app, status);
  add_triage(app, status);
  add_score(app, status);
  add_signatures(app, status);
  add_usage_commands(app);
  app.failure_message(explain_mistake);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : run->parsed() ? kRunFailed : kBadInput;
  }
  // A full disk must not leave a report cut off without a word.
  if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "standard output");
  return status;
}

}  // namespace
}  // namespace inquest

int main(int argc, char** argv) {
  try {
    // Only the agent asks for this, and the words are a launcher's own.
    if (argc > 3 && std::string_view(argv[1]) == inquest::flight::kForwardCommand)
      return inquest::print_forwarded(argv[2], {argv + 3, argv + argc});
    inquest::apply_site_settings();
    return inquest::run_command_line(argc, argv);
  } catch (const std::exception& error) {
    inquest::complain(error.what());
    return inquest::kBadInput;
  }
}
