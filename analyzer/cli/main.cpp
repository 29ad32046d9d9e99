#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "analyzer/cli/analyze.h"
#include "analyzer/cli/signatures.h"
#include "analyzer/report/terminal.h"

namespace inquest {
namespace {

constexpr int kBadInput = 2;

// Each add_ function declares one command, which stores its exit status when it has run.

void add_analyze(CLI::App& app, int& status) {
  auto options = std::make_shared<AnalyzeOptions>();
  CLI::App* command = app.add_subcommand("analyze", "Diagnose one job from its case or its output");
  command->add_option("INPUT", options->inputs, "Case folders, case files and logs; - is standard input")
      ->required();
  command->add_option("--format", options->format)
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
  command->add_flag("--full", options->full, "Show every fix, thread and frame");
  command->callback([options, &status] { status = analyze(*options); });
}

void add_signatures(CLI::App& app, int& status) {
  auto ids = std::make_shared<std::vector<std::string>>();
  CLI::App* command =
      app.add_subcommand("signatures", "The catalogue of known failures")->require_subcommand(1);
  CLI::App* test = command->add_subcommand("test", "Run each signature's example and near miss");
  test->add_option("ID", *ids);
  test->callback([ids, &status] { status = test_signatures(*ids); });
}

int run_command_line(int argc, char** argv) {
  int status = 0;
  CLI::App app("Inquest says why an MPI+CUDA job died, and what to change.", "inquest");
  app.set_version_flag("--version", "inquest " INQUEST_VERSION);
  app.require_subcommand(1);
  add_analyze(app, status);
  add_signatures(app, status);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  return status;
}

}  // namespace
}  // namespace inquest

int main(int argc, char** argv) {
  try {
    return inquest::run_command_line(argc, argv);
  } catch (const std::exception& error) {
    std::fputs(("inquest: " + inquest::printable(error.what()) + '\n').c_str(), stderr);
    return inquest::kBadInput;
  }
}
