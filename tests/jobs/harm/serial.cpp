// Programs that are not linked with MPI. Those that call cuInit are recorded, as a rank would be.

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>

#include <csetjmp>
#include <csignal>
#include <ctime>

#include "collector/agent/flight/rendezvous.h"
#include "tests/jobs/harm/kernel.h"
#include "tests/jobs/programs/scenario.h"

extern "C" {
int cuInit(unsigned flags);
[[gnu::weak]] int MPI_Initialized(int* answer);
}

namespace {

char** arguments;  // after the scenario's name
sigjmp_buf recovery;
char* page;

void say(const char* text) {
  std::puts(text);
  std::fflush(stdout);
}

void crash_now() {
  *opaque(reinterpret_cast<int*>(8)) = 1;
}

void handle(int signal, void (*handler)(int), int flags = 0) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(signal, &action, nullptr);
}

pthread_t start_thread(void (*function)()) {
  pthread_t thread{};
  const auto run = [](void* data) -> void* { return reinterpret_cast<void (*)()>(data)(), nullptr; };
  pthread_create(&thread, nullptr, run, reinterpret_cast<void*>(function));
  return thread;
}

void touch_protected_page() {
  page = static_cast<char*>(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  *opaque(page) = 1;
  say("recovered");
}

void open_page(int /*signal*/) {
  mprotect(page, 4096, PROT_READ | PROT_WRITE);
}

void recover_by_jump() {
  handle(SIGSEGV, [](int) { siglongjmp(recovery, 1); });
  if (sigsetjmp(recovery, 1) == 0) crash_now();
  say("recovered");
}

void* plugin(const char* file, int flags = 0) {
  return dlsym(dlopen(file, RTLD_NOW | flags), "rank_of_plugin");
}

int call(void* function) {
  return reinterpret_cast<int (*)()>(function)();
}

// For this process and its children. Only calls whose first argument has `value` under `mask` are meant.
void forbid(unsigned number, unsigned action, unsigned mask = 0, unsigned value = 0) {
  sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4),
                         BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
                         BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, action),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{std::size(steps), steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
    std::exit(99);
}

void forbid_tracing() {
  for (const unsigned number : {SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev})
    forbid(number, SECCOMP_RET_KILL_PROCESS);
  forbid(SYS_prctl, SECCOMP_RET_KILL_PROCESS, ~0U, PR_SET_PTRACER);
}

// This runs before every constructor, the agent's too.
void before_constructors(int argc, char** argv, char** /*environment*/) {
  if (argc < 2 || std::strcmp(argv[1], "early") != 0) return;
  handle(SIGSEGV, open_page);
  pthread_join(start_thread([] {}), nullptr);
  if (write(STDOUT_FILENO, "early ", 6) < 0 || !dlsym(RTLD_DEFAULT, "puts")) _exit(1);
}
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto kEarly = &before_constructors;

SCENARIO(early) {
  touch_protected_page();
}

SCENARIO(healthy) {
  cuInit(0);
  say("healthy");
}

SCENARIO(crash) {
  cuInit(0);
  crash_now();
}

SCENARIO(exits_with_error) {
  recover_by_jump();
  std::exit(3);
}

SCENARIO(plugins) {
  for (char** file = arguments; *file; ++file) std::printf("%d;", call(plugin(*file)));
}

SCENARIO(deep_plugin) {
  call(plugin(arguments[0], RTLD_DEEPBIND));
}

SCENARIO(probes_for_mpi) {
  int answer = 0;
  if (MPI_Initialized) MPI_Initialized(&answer);
  std::printf("initialized %d, found %d\n", answer, dlsym(RTLD_DEFAULT, "MPI_Init") != nullptr);
}

SCENARIO(looks_up_symbols) {
  // Seen from here the next one is the agent's, if there is an agent; seen from the agent it is the C
  // library's.
  std::printf("%d ", dlsym(RTLD_NEXT, "pthread_create") == reinterpret_cast<void*>(pthread_create));
  std::printf("%d\n", dlopen("libmpiseq.so", RTLD_NOW) != nullptr);  // by $ORIGIN
}

SCENARIO(looks_up_driver) {
  cuInit(0);
  if (dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2")) say("found");
}

SCENARIO(vfork_resets_handler) {
  cuInit(0);
  handle(SIGTERM, [](int) { say("handled"); });
  // NOLINTNEXTLINE(bugprone-unsafe-functions): it is what Python's subprocess does
  if (vfork() == 0) {
    std::signal(SIGTERM, SIG_DFL);
    _exit(1);
  }
  std::raise(SIGTERM);
}

SCENARIO(child_crashes) {
  cuInit(0);
  if (fork() == 0) crash_now();
  int status = 0;
  wait(&status);
  std::printf("signal %d\n", WTERMSIG(status));
}

SCENARIO(killed_after_fork) {
  cuInit(0);
  if (fork() == 0) {
    // It outlives its parent until there is a case, and for longer than a test waits for one.
    for (int turn = 0; turn < 3000 && access("case", F_OK) != 0; ++turn) usleep(10'000);
    _exit(0);
  }
  call(plugin("libmpich_plugin.so"));
}

// These two wait for longer than a stuck handler is given.
sem_t released;

void release_later(bool busy) {
  for (const std::time_t start = std::time(nullptr); std::time(nullptr) < start + 9; usleep(50'000)) {
    for (const auto begin = std::clock(); busy && std::clock() < begin + (CLOCKS_PER_SEC / 200);) continue;
  }
  sem_post(&released);
}

SCENARIO(waits_after_jump) {
  cuInit(0);
  recover_by_jump();
  start_thread([] { release_later(false); });
  sem_wait(&released);
}

SCENARIO(waits_for_collector) {
  cuInit(0);
  handle(SIGSEGV, [](int signal) { sem_wait(&released), open_page(signal); });
  start_thread([] { release_later(true); });
  touch_protected_page();
}

SCENARIO(coroutine) {
  cuInit(0);
  handle(SIGSEGV, open_page);
  constexpr std::size_t kBytes = 32768;
  auto* stack = static_cast<char*>(mmap(nullptr, 2 * kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(stack, kBytes, PROT_READ | PROT_WRITE);
  ucontext_t there;
  ucontext_t back;
  getcontext(&there);
  there.uc_stack = {.ss_sp = stack, .ss_size = kBytes};
  there.uc_link = &back;
  makecontext(&there, touch_protected_page, 0);
  swapcontext(&back, &there);
}

SCENARIO(large_handler) {
  handle(SIGSEGV, [](int signal) {
    char frame[200 << 10];
    std::memset(opaque(&frame[0]), 1, sizeof frame);
    open_page(signal);
  });
  touch_protected_page();
  pthread_join(start_thread(touch_protected_page), nullptr);
  thrd_t thread{};
  thrd_create(&thread, [](void*) { return touch_protected_page(), 0; }, nullptr);
  thrd_join(thread, nullptr);
  // The handler did not ask for this stack, which is too small for it.
  constexpr std::size_t kGuard = 256 << 10;
  auto* memory = static_cast<char*>(mmap(nullptr, 2 * kGuard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const stack_t small{.ss_sp = memory + kGuard, .ss_size = 32768};
  mprotect(small.ss_sp, small.ss_size, PROT_READ | PROT_WRITE);
  sigaltstack(&small, nullptr);
  touch_protected_page();
}

SCENARIO(dispositions) {
  cuInit(0);
  const auto show = [](int signal) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    std::printf("%s ", action.sa_handler == SIG_DFL   ? "default"
                       : action.sa_handler == SIG_IGN ? "ignored"
                                                      : "own");
  };
  const auto show_mask = [](int signal) {
    sigset_t mask;
    sigprocmask(SIG_BLOCK, nullptr, &mask);
    std::printf("%d%d ", sigismember(&mask, signal), sigismember(&mask, SIGUSR1));
  };
  show(SIGSEGV);
  struct sigaction action{};
  action.sa_handler = show_mask;
  action.sa_flags = SA_RESETHAND;
  sigaddset(&action.sa_mask, SIGUSR1);
  sigaction(SIGFPE, &action, nullptr);
  show(SIGFPE);
  std::raise(SIGFPE);
  show(SIGFPE);
  __sysv_signal(SIGBUS, show_mask);
  std::raise(SIGBUS);
  show(SIGBUS);
  std::signal(SIGTERM, SIG_IGN);
  std::raise(SIGTERM);
  show(SIGTERM);
  std::fflush(stdout);
  if (fork() == 0) execlp("sh", "sh", "-c", "kill $$; echo survived", nullptr);
  wait(nullptr);
}

SCENARIO(one_shot_handler) {
  handle(SIGSEGV, [](int) { say("once"); }, SA_RESETHAND);
  crash_now();
}

SCENARIO(handler_exits) {
  handle(SIGSEGV, [](int) { _exit(3); });
  crash_now();
}

SCENARIO(confined) {
  forbid(SYS_fork, SECCOMP_RET_KILL_PROCESS);
  forbid(SYS_clone, SECCOMP_RET_KILL_PROCESS, CLONE_VM, 0);
  forbid_tracing();
  coroutine();
}

SCENARIO(confined_crash) {
  forbid_tracing();
  start_thread([] { pause(); });
  crash();
}

// A snapshot, which the test takes meanwhile, must wake neither thread.
SCENARIO(sleeps) {
  cuInit(0);
  static sigset_t all;
  sigfillset(&all);
  static constexpr timespec kSpan{.tv_sec = 3};
  const pthread_t waiter = start_thread([] {
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    std::printf("%d ", sigtimedwait(&all, nullptr, &kSpan));
  });
  const int woken = poll(nullptr, 0, 3000);
  pthread_join(waiter, nullptr);
  std::printf("%d\n", woken);
}

SCENARIO(waits_for_children) {
  handle(SIGCHLD, [](int) { say("a child ended"); });
  if (arguments[0]) prctl(PR_SET_CHILD_SUBREAPER, 1);
  cuInit(0);
  std::printf("%d\n", waitpid(-1, nullptr, __WALL | WNOHANG));
}

SCENARIO(terminates_itself) {
  cuInit(0);
  kill(getpid(), SIGTERM);
  handle(SIGUSR1, [](int) { say("still takes signals"); });
  std::raise(SIGUSR1);
}

SCENARIO(main_thread_leaves) {
  healthy();
  pthread_exit(nullptr);
}

SCENARIO(lowest_descriptor) {
  const int before = dup(0);
  cuInit(0);
  std::printf("%d\n", dup(0) - before);
}

SCENARIO(idle_threads) {
  const long before = kilobytes_of("VmSize");
  static pthread_barrier_t started;
  pthread_barrier_init(&started, nullptr, 9);
  for (int count = 0; count < 8; ++count) start_thread([] { pthread_barrier_wait(&started), pause(); });
  pthread_barrier_wait(&started);
  std::printf("%s\n", kilobytes_of("VmSize") - before < 8 * (8 + 1) * 1024 ? "fits" : "too large");
}

SCENARIO(overruns_environment) {
  cuInit(0);
  environ[0] = reinterpret_cast<char*>(0x4141414141414141);
  std::abort();
}

SCENARIO(closes_descriptors) {
  cuInit(0);
  closefrom(3);
  crash_now();
}

// It makes the file that its argument names, and crashes when that has gone.
SCENARIO(crashes_on_cue) {
  cuInit(0);
  close(creat(arguments[0], 0600));
  while (access(arguments[0], F_OK) == 0) usleep(5000);
  crash_now();
}

// These two find the socket of the test's own job, and then become the user that their argument numbers.
inquest::flight::SocketAddress address_then_user() {
  const inquest::flight::SocketAddress address(std::getenv("INQUEST_JOB"), std::getenv("INQUEST_DIR"));
  if (setuid(std::atoi(arguments[0])) != 0) std::exit(99);
  return address;
}

SCENARIO(asks_for_snapshot) {
  const auto address = address_then_user();
  const int connection = socket(AF_UNIX, SOCK_SEQPACKET, 0);
  if (connect(connection, address.get(), address.size) != 0) return say("no recorder");
  const std::string request = std::string("s0 ") + arguments[1];
  send(connection, request.data(), request.size(), MSG_NOSIGNAL);
  char reply[256];
  say(recv(connection, reply, sizeof reply, 0) > 0 ? "answered" : "refused");
}

SCENARIO(holds_the_name) {
  const auto address = address_then_user();
  const int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
  if (bind(listener, address.get(), address.size) != 0 || listen(listener, 8) != 0) std::exit(99);
  say("listening");
  char greeting = 0;
  say(recv(accept(listener, nullptr, nullptr), &greeting, 1, 0) > 0 ? "got a record" : "got nothing");
}

}  // namespace

int main(int argc, char** argv) {
  arguments = argv + 2;
  run_scenario(argc, argv);
}
