#include "tests/jobs/job.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "analyzer/case/launch.h"
#include "tests/contents.h"

namespace inquest::jobs {
namespace {

namespace fs = std::filesystem;

std::vector<Mpi> find_mpis() {
  const auto conda = [](const std::string& name, const std::string& programs, const std::string& prefix,
                        bool cuda) {
    const std::string folder = built("mpis/" + prefix);
    return Mpi{name, programs, folder + "/bin/mpirun" + (cuda ? " --oversubscribe" : ""),
               "LD_LIBRARY_PATH=" + folder + "/lib", cuda};
  };
  std::vector<Mpi> all = {{"debian_openmpi", "openmpi", "mpirun.openmpi --oversubscribe"},
                          {"debian_mpich", "mpich", "mpirun.mpich"},
                          conda("openmpi4", "openmpi", "openmpi4", true),
                          conda("openmpi5", "openmpi", "openmpi5", true),
                          conda("mpich5", "mpich5", "mpich5", false),
                          conda("mpi5_abi", "abi", "mpich5", false)};
  if (const char* chosen = std::getenv("INQUEST_TEST_MPI")) {
    Mpi mpi = all.at(std::ranges::find(all, chosen, &Mpi::name) - all.begin());
    mpi.launcher = mpi.open_mpi() ? "mpirun --oversubscribe" : "mpirun";
    mpi.variables.clear();
    return {mpi};
  }
  std::erase_if(all, [](const Mpi& mpi) {
    return !mpi.from_debian() && (!fs::exists(mpi.launcher.substr(0, mpi.launcher.find(' '))) ||
                                  !fs::exists(built("tests/programs/deaths-" + mpi.programs)));
  });
  return all;
}

}  // namespace

std::string built(const std::string& path) {
  const char* prefix = std::getenv("INQUEST_TEST_PREFIX");
  if (prefix && (path.starts_with("bin") || path.starts_with("lib"))) return fs::absolute(prefix) / path;
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path().parent_path() / path;
}

int line_of(const std::string& source, const std::string& marker) {
  std::ifstream lines(SOURCE_DIR "/tests/jobs/programs/" + source);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    if (line.ends_with("@" + marker)) return number;
  }
  throw std::invalid_argument(source + " has no line @" + marker);
}

std::string Mpi::launch(int ranks, const std::string& program, const std::string& arguments) const {
  return fmt::format("{} -np {} {}-{} {}", launcher, ranks, built("tests/programs/" + program), programs,
                     arguments);
}

std::ostream& operator<<(std::ostream& out, const Mpi& mpi) {
  return out << mpi.name;
}

const std::vector<Mpi>& mpis() {
  static const std::vector<Mpi> all = find_mpis();
  return all;
}

bool on_real_gpu() {
  return std::getenv("INQUEST_TEST_GPU") != nullptr;
}

Outcome Workspace::shell(const std::string& command) const {
  // Everything stays on loopback. Tests run side by side, so ranks share cores and take turns.
  const std::string line = fmt::format(
      "cd {0} && ulimit -c 0 && WORKSPACE={0} TMPDIR={1} PATH={2}:$PATH AGENT={3} OMPI_ALLOW_RUN_AS_ROOT=1 "
      "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo "
      "UCX_NET_DEVICES=lo "
      "OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_plm_rsh_agent=false "
      "timeout -k 5 90 bash -c {4} </dev/null >{1}/out 2>{1}/err",
      shell_quote(path().string()), shell_quote(streams_.path()), shell_quote(built("bin")),
      shell_quote(built("lib/libinquest.so")), shell_quote(command + "\nexit $?"));
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          contents(streams_.path() + "/out"), contents(streams_.path() + "/err")};
}

Outcome Workspace::run(const std::string& variables, const std::string& command,
                       const std::string& options) const {
  return shell(fmt::format("{} inquest run -o case {} -- {}", variables, options, command));
}

Json Workspace::analyze(const std::string& inputs) const {
  const Outcome outcome = shell("inquest analyze --format json " + inputs);
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  return Json::parse(outcome.out);
}

std::string Workspace::query(const std::string& sql) const {
  const Outcome outcome = shell("sqlite3 case/*.sqlite " + shell_quote(sql));
  return outcome.out + outcome.err;
}

std::vector<std::string> Workspace::files() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(path())) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> Workspace::leftover_processes() const {
  std::vector<std::string> found;
  for (int tries = 0; tries < 100; ++tries, std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    found.clear();
    for (const auto& entry : fs::directory_iterator("/proc")) {
      // A recorder keeps INQUEST_DIR, and everything else WORKSPACE.
      if (contents(entry.path() / "environ").find("=" + path().string()) != std::string::npos) {
        found.push_back(contents(entry.path() / "comm"));
      }
    }
    if (found.empty()) break;
  }
  return found;
}

std::string unwrapped(std::string text) {
  RE2::GlobalReplace(&text, R"(\s+)", " ");
  return text;
}

std::string verdict_of(const Json& diagnosis) {
  return diagnosis["findings"].empty() ? "" : diagnosis["findings"][0]["signature"];
}

bool has_frame_at(const Json& frames, const std::string& file, int line) {
  return std::any_of(frames.begin(), frames.end(), [&](const Json& frame) {
    return frame["line"] == line && frame["file"].get<std::string>().ends_with(file);
  });
}

}  // namespace inquest::jobs
