#include "analyzer/read/log/dialects/dialect.h"
#include "analyzer/read/log/dialects/endings.h"

namespace inquest::logs {
namespace {

// Cray MPICH, and the launchers PALS and ALPS.
Claim read_end(Line& line, Reports& reports) {
  if (const auto error = match<
          R"(MPICH (ERROR|Notice|Warning) \[Rank (\d+)\] \[job id ([^\]]*)\](?: \[[^\]]*\] \[([\w.-]+)\])?)">(
          line.text)) {
    reports.prove("mpi.vendor", "cray", line);
    if (const auto job = match<R"(^(\d+)(?:\.\d+)?$)">(error[3]))
      reports.prove("job.id", std::string(job[1]), line);
    line.writer.rank = error.number(2);
    if (line.writer.host.empty()) line.writer.host = error[4];
    if (contains(line.text, "Abort(")) reports.notice(line.writer, line).state = State::aborted;
    return Claim::line;
  }
  if (has<"MPIDI_CRAY_|CRAY MPICH version">(line.text)) reports.prove("mpi.vendor", "cray", line);
  if (read_ending<R"(PE RANK (?P<rank>\d+) exit signal (?P<signal>.+))">(line, reports)) return Claim::line;
  if (read_ending<R"(^Application \d+ exit signals: (?P<signal>.+))">(line, reports)) {
    reports.prove("job.launcher", "aprun", line);
    return Claim::line;
  }
  return read_ending<
             R"(^(?P<host>[\w.-]+): rank (?P<rank>\d+) (?:died from signal (?P<signal>\d+)|exited with code (?P<status>\d+)))">(
             line, reports)
             ? Claim::line
             : Claim::none;
}

// Abnormal Termination Processing lists one rank's frames, outermost first.
Claim read(Line& line, Reports& reports) {
  constexpr std::string_view kFormat = "atp";
  if (const auto start = match<R"(ATP Stack walkback for Rank (\d+) starting)">(line.text)) {
    Report& report = reports.open(kFormat, line);
    report.id.rank = start.number(1);
    report.outermost_first = true;
    return Claim::block;
  }
  Report* report = reports.latest(kFormat, line);
  if (const auto frame = report ? match<R"(^(.+)@(?:(\S+:\d+)|0x\w+)$)">(line.text) : Match()) {
    reports.add_frame(*report, {.function = frame[1], .place = frame[2]}, line.origin);
    return Claim::block;
  }
  if (const auto end = report ? match<R"(^Process died with signal (\d+))">(line.text) : Match()) {
    report->died_of(end.number(1)).closed = true;
    return Claim::line;
  }
  return read_end(line, reports);
}

}  // namespace

Dialect cray_dialect() {
  return {.triggers = {" [job id ", "MPIDI_CRAY_", "CRAY MPICH version", " exit signal", "died from signal",
                       "exited with code", "ATP Stack walkback"},
          .openers = R"([\w.-]+: rank \d+ (?:died|exited)|_pmiu_daemon|Application \d+ (?:exit|resources))",
          .splices = R"(MPICH (?:ERROR|Notice) \[Rank )",
          .read = read};
}

}  // namespace inquest::logs
