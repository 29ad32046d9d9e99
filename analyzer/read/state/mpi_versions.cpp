// What MPI_Get_library_version, mpichversion, mpiname and `mpirun --version` print.

#include <re2/re2.h>

#include <array>

#include "analyzer/read/state/dialect.h"
#include "analyzer/read/state/gpu_support.h"
#include "analyzer/read/state/mpi_identity.h"

namespace inquest::state {
namespace {

struct Banner {
  const char* vendor;
  bool from_library;  // and not from a launcher, which may belong to another MPI
  LazyRE2 pattern;
};

const std::array<Banner, 11> kBanners = {{
    {"spectrum", true, {R"(Open MPI v(\d+\.[\d.]*\d)\w*, package: [^,]*Spectrum)"}},
    {"spectrum", false, {R"(\((?:IBM )?Spectrum MPI\) (\d+\.[\d.]*\d))"}},
    {"spectrum", true, {R"(^IBM Spectrum MPI v?(\d+\.[\d.]*\d)\w*(?:,|$))"}},
    {"openmpi", true, {R"(Open MPI v(\d+\.\d+\.\d+)\w*, (?:package|ident): )"}},
    {"openmpi", false, {R"(\((?:Open MPI|OpenRTE)\) (\d+\.\d+(?:\.\d+)?))"}},
    {"cray", true, {R"(CRAY MPICH version (\d+\.[\d.]*\d))"}},
    {"mvapich", true, {R"(\bMVAPICH\S* Version\s*:\s*(\d+\.[\d.]*\d))"}},
    {"mvapich", true, {R"(^MVAPICH\S* (\d+\.[\d.]*\d)\S* .* ch[34]:\w+$)"}},
    {"intel", false, {R"(Intel\(R\) MPI Library for \S+ OS,? Version (\d[\d.]*(?: Update \d+)?))"}},
    {"intel",
     true,
     {R"(Intel\(R\) MPI Library,? (?:Version )?(\d[\d.]*(?: Update \d+)?) +(?:for Linux|Build))"}},
    {"mpich", true, {R"(\bMPICH2? Version:\s*(\d+\.\d+(?:\.\d+)?))"}},
}};

class MpiVersions final : public Dialect {
 public:
  using Dialect::Dialect;

  [[nodiscard]] std::vector<std::string_view> triggers() const override {
    return {"Open MPI v",     "(Open MPI)",      "(OpenRTE)",          "Spectrum MPI",
            "CRAY MPICH",     "MVAPICH",         "Intel(R) MPI",       "MPICH Version",
            "MPICH2 Version", "MPICH configure", "HYDRA build details"};
  }

  [[nodiscard]] bool in_block() const override { return mpiname_lines_ > 0; }

  bool read(const Line& line) override {
    static const LazyRE2 configure = {R"(^(MPICH|MVAPICH\S*) configure\s*:)"};
    if (in_block()) --mpiname_lines_;
    if (RE2::PartialMatch(line.text, *configure) ||
        (line.previous == "Configuration" && line.text.starts_with("--"))) {
      read_configure(line);
      return true;
    }
    // Hydra comes with MPICH and with MPIs built from it, and gives MPICH's version in all of them.
    if (line.text.starts_with("HYDRA build details"))
      facts_.set_if_unknown("job.launcher", "hydra", line.evidence());
    for (const Banner& banner : kBanners) {
      if (read_banner(banner, line)) break;
    }
    return false;
  }

 private:
  bool read_banner(const Banner& banner, const Line& line) {
    std::string version;
    if (!RE2::PartialMatch(line.text, *banner.pattern, &version)) return false;
    if (line.text.starts_with("MVAPICH")) mpiname_lines_ = kMpinameLines;
    RE2::Replace(&version, " Update ", ".");
    if (banner.from_library) facts_.set("mpi.vendor", banner.vendor, line.evidence());
    if (hint_mpi(banner.vendor, version, line.evidence(), facts_) && banner.from_library) {
      facts_.set("mpi.version", version, line.evidence());
    }
    return true;
  }

  // configure looks for CUDA by itself, so a line that does not mention it proves nothing.
  void read_configure(const Line& line) {
    static const LazyRE2 without = {R"(--(without-cuda|with-cuda=no|disable-cuda)('|\s|$))"};
    static const LazyRE2 with = {R"(--(with-cuda|enable-cuda)(=|'|\s|$))"};
    static const LazyRE2 other_gpu = {R"(--(with|enable)-(hip|ze|rocm)\b)"};
    mpiname_lines_ = 0;
    GpuSupport support;
    if (RE2::PartialMatch(line.text, *without)) {
      if (!RE2::PartialMatch(line.text, *other_gpu)) support.built = false;
    } else if (RE2::PartialMatch(line.text, *with)) {
      support.built = true;
    }
    note_gpu_support(support, line.origin, facts_, facts_);
  }

  // From the version of `mpiname -a` to its configure line.
  static constexpr int kMpinameLines = 12;
  int mpiname_lines_ = 0;
};

}  // namespace

std::unique_ptr<Dialect> mpi_versions_dialect(Facts& facts) {
  return std::make_unique<MpiVersions>(facts);
}

}  // namespace inquest::state
