#include <algorithm>
#include <csignal>

#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"

namespace inquest::logs {
namespace {

constexpr int kMostTasks = 200'000;

// "srun: error: node01: tasks 0-3,8: Segmentation fault (core dumped)"
void read_tasks(const Match& tasks, const Line& line, Reports& reports) {
  const std::string_view end = tasks[3];
  const auto status = match<R"(^Exited with exit code (\d+))">(end).number(1);
  const auto signal = end.starts_with("Out Of Memory") ? SIGKILL : signal_in(end);
  if (!status && !signal) return;
  const std::string host(contains(tasks[1], "[") ? "" : tasks[1]);
  std::string_view list = tasks[2];
  while (const auto range = match<R"(^,?(\d{1,7})(?:-(\d{1,7}))?)">(list)) {
    const int first = range.number(1).value_or(0);
    const int last = std::min(range.number(2).value_or(first), first + kMostTasks);
    for (int rank = first; rank <= last && !reports.overflowed(); ++rank)
      reports.notice({.host = host, .rank = rank}, line).exited_with(status).died_of(signal);
    list.remove_prefix(range.end());
  }
}

Claim read(Line& line, Reports& reports) {
  const std::string_view text = line.text;
  if (!has<R"(\b(srun|sbatch|salloc|slurmstepd(-[\w.-]+)?): |\*\*\* (JOB|STEP) \S+ ON \S+ CANCELLED)">(text))
    return Claim::none;
  // Under srun -l the step's daemon borrows the label of its node's first task.
  line.writer = {};
  reports.prove("job.scheduler", "slurm", line);
  if (const auto job =
          match<R"((?:\*\*\* (?:JOB|STEP) |StepId=|job step |in step |job allocation )(\d+))">(text))
    reports.prove("job.id", std::string(job[1]), line);
  if (const auto tasks = match<R"(srun: error: (\S+): tasks? ([\d,-]+): (.*))">(text)) {
    // mpirun and torchrun start one daemon a node with srun. Those tasks are no ranks.
    if (!reports.knows_other("job.launcher", "srun")) read_tasks(tasks, line, reports);
    reports.prove("job.launcher", "srun", line);
  }
  return Claim::line;
}

}  // namespace

Dialect slurm_dialect() {
  return {
      .triggers = {"srun: ", "sbatch: ", "salloc: ", "slurmstepd", " CANCELLED AT "},
      // The rest are the lines of sacct's table.
      .openers =
          R"((?:srun|sbatch|salloc|slurmstepd): |JobID\w*[ |]|-{4,} -{4,}|\d[\w.+]*[ |](?:.*[ |])?)"
          R"((?:COMPLET|FAILED|CANCELLED|TIMEOUT|DEADLINE|OUT_OF_ME|[A-Z]+_FAIL|PREEMPTED|REQUEUED|RUNNING|PENDING))",
      .splices =
          R"((?:srun|slurmstepd(?:-[\w.-]+)?): (?:error: |Job step aborted|Terminating|launch/|Force Term))",
      .read = read};
}

}  // namespace inquest::logs
