#include "collector/doctor/node.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "collector/doctor/say.h"

namespace inquest::probe {
namespace {

namespace fs = std::filesystem;

std::string first_line(const fs::path& file) {
  std::string line;
  std::ifstream stream(file);
  std::getline(stream, line);
  return line;
}

template <typename Wanted>
std::int64_t count_entries(const char* folder, Wanted wanted) {
  std::error_code none;
  return std::ranges::count_if(fs::directory_iterator(folder, none), wanted);
}

bool is_nvidia_gpu(const fs::path& device) {
  return first_line(device / "vendor") == "0x10de" && first_line(device / "class").starts_with("0x03");
}

void say_limit(Key key, int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  say(key, static_cast<std::int64_t>(limit.rlim_cur));
}

int try_shared_memory() {
  const std::string name = fmt::format("/{}-{}", kName, getpid());
  const int file = shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600);
  if (file < 0) return errno;
  shm_unlink(name.c_str());
  const int error = posix_fallocate(file, 0, 1 << 20);
  close(file);
  return error;
}

}  // namespace

void describe_node() {
  say_limit(Key::locked_bytes, RLIMIT_MEMLOCK);
  say_limit(Key::open_files, RLIMIT_NOFILE);
  say_limit(Key::stack_bytes, RLIMIT_STACK);
  say(Key::rdma_adapters, count_entries("/sys/class/infiniband", [](const auto&) { return true; }));
  // A tmpfs without a size reports no blocks at all.
  if (struct statvfs room{}; statvfs("/dev/shm", &room) == 0 && room.f_blocks > 0)
    say(Key::shm_free_bytes, room.f_bavail * room.f_frsize);
  say(Key::shm_errno, try_shared_memory());
  say(Key::gpus_on_bus, count_entries("/sys/bus/pci/devices", is_nvidia_gpu));
  say(Key::device_files, access("/dev/nvidiactl", F_OK) == 0 ? 1 : 0);
  if (const std::string module = first_line("/proc/driver/nvidia/version"); !module.empty())
    say(Key::module, module);
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) say(Key::visible_devices, visible);
}

int try_single_copy(pid_t pid, std::uintptr_t address) {
  std::uint64_t word = 0;
  const iovec local{&word, sizeof word};
  const iovec remote{reinterpret_cast<void*>(address), sizeof word};
  // Past the agent, which would record a refusal as one of MPI's.
  return syscall(SYS_process_vm_readv, pid, &local, 1UL, &remote, 1UL, 0UL) < 0 ? errno : 0;
}

}  // namespace inquest::probe
