#include "analyzer/read/log/dialects/dialects.h"

#include <algorithm>

#include "analyzer/read/log/damage/labels.h"

namespace inquest::logs {
namespace {

// Other ranks' lines, or a frame's source line, may come between two lines of a block.
constexpr std::uint64_t kAttention = 6;

// The first that claims a line has it, so the loosest formats come last.
std::vector<Dialect> all_dialects() {
  return {openmpi_dialect(),       spectrum_dialect(),
          intel_mpi_dialect(),     nccl_dialect(),
          cuda_dialect(),          ucx_dialect(),
          mvapich_dialect(),       petsc_dialect(),
          valgrind_dialect(),      compute_sanitizer_dialect(),
          asan_dialect(),          gfortran_dialect(),
          intel_fortran_dialect(), pytorch_dialect(),
          name_lists_dialect(),    python_dialect(),
          julia_dialect(),         gdb_dialect(),
          amrex_dialect(),         cray_dialect(),
          mpich_dialect(),         hydra_dialect(),
          libfabric_dialect(),     slurm_dialect(),
          pbs_dialect(),           lsf_dialect(),
          torchrun_dialect(),      kernel_dialect(),
          glog_dialect(),          greetings_dialect(),
          backtrace_dialect(),     shell_dialect()};
}

std::string any_of(std::string_view Dialect::* patterns) {
  std::string joined;
  for (const Dialect& dialect : all_dialects()) {
    if (!(dialect.*patterns).empty()) joined.append(joined.empty() ? "" : "|").append(dialect.*patterns);
  }
  return joined;
}

}  // namespace

Dialects::Dialects() : dialects_(all_dialects()), attention_(dialects_.size()) {
  for (LiteralSet::Tag index = 0; index < dialects_.size(); ++index) {
    for (const std::string_view trigger : dialects_[index].triggers) triggers_.add(trigger, index);
  }
}

const RE2& Dialects::openers() {
  static const RE2 pattern("^(?:" + any_of(&Dialect::openers) + '|' + any_of(&Dialect::splices) + ')',
                           RE2::Latin1);
  return pattern;
}

const RE2& Dialects::splices() {
  static const RE2 pattern(any_of(&Dialect::splices) + '|' + std::string(kDistinctLabels), RE2::Latin1);
  return pattern;
}

bool Dialects::read(Line& line, Reports& reports) {
  ++lines_;
  std::optional<std::vector<LiteralSet::Tag>> triggered;
  for (LiteralSet::Tag index = 0; index < dialects_.size(); ++index) {
    const Dialect& dialect = dialects_[index];
    if (lines_ > attention_[index] && !(dialect.reads_labelled && line.writer.pid)) {
      if (!triggered) triggered = triggers_.find(line.text);
      if (!std::ranges::binary_search(*triggered, index)) continue;
    }
    const Claim claim = dialect.read(line, reports);
    if (claim == Claim::block) last_attention_ = attention_[index] = lines_ + kAttention;
    if (claim != Claim::none) return true;
  }
  return false;
}

void Dialects::read_help(Line& text, Reports& reports) {
  for (const Dialect& dialect : dialects_) {
    if (dialect.reads_help) dialect.read(text, reports);
  }
}

void Dialects::finish(Reports& reports) {
  for (const Dialect& dialect : dialects_) {
    if (dialect.finish) dialect.finish(reports);
  }
}

}  // namespace inquest::logs
