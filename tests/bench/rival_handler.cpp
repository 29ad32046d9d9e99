// Preloaded in place of the agent, this prints a trace at SIGSEGV with one of the rivals.

#include <unistd.h>

#include <csignal>
#include <cstdio>

#if defined(RIVAL_CPPTRACE)
#include <cpptrace/cpptrace.hpp>
#elif defined(RIVAL_BACKWARD)
#define BACKWARD_HAS_DW 1
#include <backward.hpp>
#else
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
  std::fputs(cpptrace::generate_trace().to_string().c_str(), stderr);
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
  // eu-stack cannot unwind a thread that is still inside posix_spawn.
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) _exit(execvp(words[0], const_cast<char* const*>(words.data())));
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
