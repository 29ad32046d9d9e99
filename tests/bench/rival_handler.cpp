// Preloaded in place of the agent, this prints a trace at SIGSEGV with one of the rivals.

#include <unistd.h>

#include <csignal>

#if defined(RIVAL_CPPTRACE)
#include <cpptrace/cpptrace.hpp>
#elif defined(RIVAL_BACKWARD)
#define BACKWARD_HAS_DW 1
#include <backward.hpp>
#else
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <string>
#endif

extern "C" [[gnu::weak]] void note_trace_printed();

namespace {

void print_trace() {
#if defined(RIVAL_CPPTRACE)
  cpptrace::generate_trace().print();
#elif defined(RIVAL_BACKWARD)
  backward::StackTrace trace;
  trace.load_here(64);
  backward::Printer printer;
  printer.snippet = false;
  printer.print(trace, stderr);
#else
  const std::string pid = std::to_string(getpid());
  const std::array<const char*, 5> words = {"eu-stack", "-p", pid.c_str(), std::getenv("EU_STACK_OPTIONS")};
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  if (posix_spawnp(&child, words[0], nullptr, nullptr, const_cast<char* const*>(words.data()), nullptr) == 0)
    waitpid(child, nullptr, 0);
#endif
}

[[gnu::constructor]] void install() {
  std::signal(SIGSEGV, [](int signal) {
    print_trace();
    note_trace_printed();
    std::signal(signal, SIG_DFL);
  });
}

}  // namespace
