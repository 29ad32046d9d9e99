#include "analyzer/run/recorders.h"

#include <fmt/format.h>
#include <poll.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <climits>
#include <fstream>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>
#include <vector>

#include "collector/agent/flight/rendezvous.h"
#include "collector/recorder/descriptor.h"

namespace inquest {
namespace {

using recorder::Descriptor;

constexpr int kTimeoutMilliseconds = 12'000;

Descriptor connect_to(const flight::SocketAddress& address) {
  Descriptor connection(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const bool trusted = connect(connection.get(), address.get(), address.size) == 0 &&
                       flight::trusted_peer(connection.get()) >= 0;
  return trusted ? std::move(connection) : Descriptor();
}

// The answer of the recorder that the question is for; nothing if it left or did not answer in time. All are
// asked at once, since another job's may be stopped.
std::optional<std::string> ask(std::span<const Descriptor> recorders, flight::Greeting greeting,
                               const std::string& text) {
  const std::string message = static_cast<char>(greeting) + text;
  std::vector<pollfd> asked;
  for (const Descriptor& connection : recorders) {
    if (send(connection.get(), message.data(), message.size(), MSG_NOSIGNAL) > 0)
      asked.push_back({connection.get(), POLLIN});
  }
  while (!asked.empty() && poll(asked.data(), asked.size(), kTimeoutMilliseconds) > 0) {
    const auto ready = std::ranges::find_if(asked, &pollfd::revents);
    std::array<char, PATH_MAX> reply{};
    if (recv(ready->fd, reply.data(), reply.size() - 1, 0) > 0 &&
        std::string_view(reply.data()) != flight::kOtherJob)
      return reply.data();
    asked.erase(ready);
  }
  return std::nullopt;
}

std::vector<Descriptor> all_recorders() {
  std::set<std::string> names;
  std::ifstream sockets("/proc/net/unix");
  std::string name;
  for (std::string line; std::getline(sockets, line);) {
    if (RE2::PartialMatch(line, " @(inquest-[0-9a-f]{16})$", &name)) names.insert(name);
  }
  std::vector<Descriptor> recorders;
  for (const std::string& known : names) {
    flight::SocketAddress address("", "");
    known.copy(&address.address.sun_path[1], known.size());
    if (Descriptor connection = connect_to(address)) recorders.push_back(std::move(connection));
  }
  return recorders;
}

}  // namespace

void wait_for_recorder(const std::string& job, const std::string& folder) {
  if (const Descriptor connection = connect_to({job, folder}))
    ask({&connection, 1}, flight::Greeting::watch, "");
}

void snapshot_job(pid_t pid, const std::string& folder) {
  const std::vector<Descriptor> recorders = all_recorders();
  if (pid == 0 && recorders.size() > 1) {
    throw std::runtime_error(
        fmt::format("{} of your jobs run here: give the pid of a rank or of its launcher", recorders.size()));
  }
  if (const auto reply = ask(recorders, flight::Greeting::snapshot, fmt::format("{} {}", pid, folder))) {
    if (reply->empty()) return;
    throw std::runtime_error(fmt::format("{}: {}", folder, *reply));
  }
  throw std::runtime_error(
      pid == 0 ? "no job of yours runs under Inquest on this node"
               : fmt::format("pid {} is no rank or launcher of a job that runs under Inquest", pid));
}

}  // namespace inquest
