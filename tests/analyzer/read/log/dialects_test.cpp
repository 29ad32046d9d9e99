#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>

#include "analyzer/diagnose/facts/layers.h"
#include "tests/analyzer/read/log/samples.h"

namespace inquest {
namespace {

std::string describe(const Frame& frame) {
  std::string text = "  " + (frame.function.empty() ? "?" : frame.function);
  if (!frame.module.empty()) text += fmt::format(" in {}", file_name(frame.module));
  if (frame.offset) text += fmt::format("+{:#x}", *frame.offset);
  if (!frame.file.empty()) text += fmt::format(" at {}:{}", file_name(frame.file), frame.line);
  return text + '\n';
}

std::string describe(const Process& process) {
  std::string text(to_string(process.state));
  if (process.id.rank) text += fmt::format(" rank {}", *process.id.rank);
  if (!process.id.host.empty()) text += " on " + process.id.host;
  if (process.id.pid) text += fmt::format(" pid {}", *process.id.pid);
  if (process.signal) text += ' ' + signal_name(*process.signal);
  if (process.signal_code) text += fmt::format(" code {}", *process.signal_code);
  if (process.fault_address) text += fmt::format(" at {:#x}", *process.fault_address);
  if (process.exit_status) text += fmt::format(" status {}", *process.exit_status);
  if (process.run > 0) text += fmt::format(" in run {}", process.run);
  text += '\n';
  for (const Frame& frame : process.frames()) text += describe(frame);
  return text;
}

}  // namespace

std::string describe(const Case& job) {
  std::string text;
  for (const Process& process : job.processes) text += describe(process);
  for (const char* name : {"mpi.vendor", "job.launcher", "job.scheduler", "job.id"}) {
    if (const Fact* fact = job.facts.find(name))
      text += fmt::format("{} = {}\n", name, to_string(fact->value));
  }
  return text;
}

const std::vector<LogSample>& samples() {
  static const std::vector<LogSample> all = [] {
    std::vector<LogSample> read;
    std::ifstream file(SOURCE_DIR "/tests/analyzer/read/log/dialects.txt");
    bool in_log = true;
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with("@@")) {
        in_log = line != "@@ means";
        if (in_log) read.push_back({line.substr(3)});
      } else {
        (in_log ? read.back().log : read.back().expected) += line + '\n';
      }
    }
    return read;
  }();
  return all;
}

TEST(Dialects, ReadEachSample) {
  ASSERT_GT(samples().size(), 30);
  for (const auto& [name, log, expected] : samples()) EXPECT_EQ(describe(read_text(log)), expected) << name;
}

TEST(Dialects, SurviveBeingCutAnywhere) {
  for (const LogSample& sample : samples()) {
    for (std::size_t cut = 0; cut < sample.log.size(); cut += 3) {
      EXPECT_NO_THROW(read_text(sample.log.substr(0, cut))) << sample.name << ' ' << cut;
      EXPECT_NO_THROW(read_text(sample.log.substr(cut))) << sample.name << ' ' << cut;
    }
  }
}

}  // namespace inquest
