#include "collector/recorder/listener.h"

#include <array>
#include <cerrno>
#include <climits>
#include <cstring>

namespace inquest::recorder {
namespace {

enum class Heard { nothing_yet, greeting, hang_up };

Heard receive(Visit& visit) {
  std::array<char, PATH_MAX + 32> text;
  iovec body{text.data(), text.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{
      .msg_iov = &body, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const ssize_t size = recvmsg(visit.connection.get(), &message, MSG_CMSG_CLOEXEC);
  if (size <= 0) return size < 0 && errno == EAGAIN ? Heard::nothing_yet : Heard::hang_up;
  visit.greeting = static_cast<flight::Greeting>(text[0]);
  visit.text.assign(&text[1], size - 1);
  if (const cmsghdr* header = CMSG_FIRSTHDR(&message); header && header->cmsg_type == SCM_RIGHTS) {
    int file = -1;
    std::memcpy(&file, CMSG_DATA(header), sizeof file);
    visit.file = Descriptor(file);
  }
  return Heard::greeting;
}

}  // namespace

std::vector<Visit> Listener::take_visits() {
  // Bounded, so that a flood of strangers cannot starve the rest.
  for (int taken = 0; taken < 4096; ++taken) {
    Descriptor connection(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!connection) break;
    const pid_t pid = flight::trusted_peer(connection.get());
    if (pid >= 0) silent_.push_back({std::move(connection), pid});
  }
  std::vector<Visit> visits;
  for (Visit& visit : std::exchange(silent_, {})) {
    const Heard heard = receive(visit);
    if (heard != Heard::hang_up) (heard == Heard::greeting ? visits : silent_).push_back(std::move(visit));
  }
  return visits;
}

std::vector<int> Listener::descriptors() const {
  std::vector all = {socket_.get()};
  for (const Visit& visit : silent_) all.push_back(visit.connection.get());
  return all;
}

void reply(const Descriptor& connection, const std::string& text) {
  send(connection.get(), text.c_str(), std::max<std::size_t>(text.size(), 1), MSG_NOSIGNAL);
}

}  // namespace inquest::recorder
