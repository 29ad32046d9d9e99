#include "analyzer/cli/doctor.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "analyzer/cli/analyze.h"
#include "analyzer/cli/report.h"
#include "analyzer/doctor/child.h"
#include "analyzer/doctor/formats.h"
#include "analyzer/doctor/json.h"
#include "analyzer/doctor/mpi_library.h"
#include "analyzer/doctor/trials.h"
#include "analyzer/run/forwarding.h"

namespace inquest {
namespace {

doctor::Plan plan_for(const DoctorOptions& options) {
  doctor::Plan plan = options.plan;
  // The program would run, with the probe as its argument.
  if (const Command program = Launch(plan.launcher).program;
      !program.empty() && doctor::is_mpi_program(program[0]))
    throw std::runtime_error("doctor brings its own program: leave out " + program[0]);
  const auto wanted = [&](probe::Memory memory) {
    return options.memory.empty() ||
           std::ranges::count(options.memory, name_in(probe::kMemoryNames, memory)) > 0;
  };
  plan.uses_gpu = plan.expected_gpus > 0;
  for (std::size_t place = 0; place < probe::kTransfers.size(); ++place) {
    const probe::Transfer& transfer = probe::kTransfers[place];
    if (!wanted(transfer.from) || !wanted(transfer.to)) continue;
    plan.places.push_back(place);
    plan.uses_gpu |= transfer.needs_gpu();
  }
  return plan;
}

doctor::Examination examine(const DoctorOptions& options, const Catalogue& catalogue) {
  const doctor::Plan plan = plan_for(options);
  doctor::ProberOptions probing = options.prober;
  if (probing.mpi_library.empty()) {
    probing.mpi_library = doctor::find_mpi_library(plan.launcher, own_environment());
  } else if (probing.mpi_library.find('/') != std::string::npos) {
    probing.mpi_library = std::filesystem::absolute(probing.mpi_library);
  }
  doctor::Prober prober(probing);
  doctor::Examination examination = doctor::survey(plan, prober, catalogue);
  if (!options.no_fixes) doctor::try_fixes(plan, prober, catalogue, examination);
  examination.launches = prober.launches();
  return examination;
}

void print(const doctor::Examination& examination, const DoctorOptions& options, const Catalogue& catalogue) {
  doctor::Sheet sheet = doctor::make_sheet(examination);
  if (options.format == "json" || options.format == "text") {
    fmt::print("{}", options.format == "json" ? doctor::to_json(examination) : doctor::to_text(sheet));
    return;
  }
  const auto replacements = doctor::redact(sheet, examination, catalogue, options.audience);
  fmt::print("{}", options.format == "html" ? doctor::to_html(sheet) : doctor::to_markdown(sheet));
  std::fflush(stdout);
  show_replacements(replacements, true);
}

}  // namespace

int run_doctor(const DoctorOptions& options) {
  const Catalogue catalogue = load_catalogue();
  try {
    const doctor::Examination examination = examine(options, catalogue);
    print(examination, options, catalogue);
    return examination.healthy() ? 0 : 1;
  } catch (const doctor::Interrupted& interrupted) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_UNBLOCK, &all, nullptr);
    raise(interrupted.signal);
    throw;
  }
}

}  // namespace inquest
