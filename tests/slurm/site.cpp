#include "tests/slurm/site.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cstdlib>

#include "analyzer/case/launch.h"

namespace inquest::jobs {
namespace {

std::string cluster() {
  const char* folder = std::getenv("CLUSTER");
  if (!folder) throw std::runtime_error("run this under tests/slurm/cluster");
  return folder;
}

void set_up_site() {
  const Outcome outcome = Workspace().shell(fmt::format(R"(set -e; cd {0}
      cmake --install {1} --component core --prefix first
      mv first moved
      mkdir moved/etc programs
      cp {2}-* programs
      install -d -m 3773 -g support spool
      echo INQUEST_SPOOL=$PWD/spool >moved/etc/inquest.conf
      ln -sf $PWD/moved/libexec/inquest/task-prolog task-prolog)",
                                                        cluster(), shell_quote(built("")),
                                                        shell_quote(built("tests/programs/batch"))));
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
}

}  // namespace

std::string installation() {
  return cluster() + "/moved";
}

std::string site_spool() {
  return cluster() + "/spool";
}

Home::Home() {
  [[maybe_unused]] static const bool ready = (set_up_site(), true);
  must("root", "chown owner:users . && chmod 755 .");
}

Outcome Home::as(const std::string& user, const std::string& command) const {
  return shell(
      fmt::format("PATH={}/bin:{}/programs:/usr/bin TMPDIR=/dev/shm UCX_TLS=tcp,self OMPI_MCA_pml=ob1 "
                  "OMPI_MCA_btl=self,vader,tcp "
                  "INQUEST_PROBE_TIMEOUT=60 setpriv --reuid {} --regid {} --init-groups bash -c {}",
                  installation(), cluster(), user, user == "root" ? "root" : "users",
                  shell_quote("await() { until \"$@\"; do sleep 0.1; done; }\n" + command)));
}

std::string Home::must(const std::string& user, const std::string& command) const {
  const Outcome outcome = as(user, command);
  if (outcome.status != 0)
    throw std::runtime_error(fmt::format("{}\nexited with {}\n{}", command, outcome.status, outcome.err));
  return outcome.out;
}

std::string Home::submit(const std::string& options, const std::string& script) const {
  const std::string line =
      must("owner", fmt::format("sbatch --parsable {} --wrap {}", options, shell_quote(script)));
  return line.substr(0, line.find('\n'));
}

void Home::await_end(const std::string& job) const {
  must("owner", fmt::format(R"sh(over() {{
        [[ -z $(squeue -h -j {0}) && $(sacct -nP -j {0} -o End) =~ ^[0-9T:$'\n'-]+$ ]]
      }}; await over)sh",
                            job));
}

Json Home::diagnose(const std::string& arguments, const std::string& user) const {
  const Outcome outcome = as(user, "inquest analyze --format json " + arguments);
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  Json diagnosis = Json::parse(outcome.out);
  diagnosis["notes"] = outcome.err;
  return diagnosis;
}

std::vector<std::string> Home::cases_of(const std::string& job) const {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(site_spool() + "/61001", ignored)) {
    std::string name = entry.path().filename();
    if (RE2::Replace(&name, "^inquest-" + job + R"((\D|$))", R"(ID\1)")) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

std::string notes_of(const Json& diagnosis) {
  return diagnosis["notes"];
}

}  // namespace inquest::jobs
