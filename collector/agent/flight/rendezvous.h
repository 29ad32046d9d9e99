#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "collector/agent/flight/table.h"

// How a job's processes find their recorder: a SOCK_SEQPACKET socket in the abstract name space, which
// leaves no file. Each connection carries one Greeting. Everything here is signal-safe.
namespace inquest::flight {

enum class Greeting : char {
  attach = 'a',    // with the memfd; there is no reply
  dying = 'd',     // with the memfd; the reply lets the process die, and is a line to print or one NUL
  race = 'r',      // with the memfd; the reply is a line to print about its newest race
  watch = 'w',     // the connection stays open until the recorder leaves
  snapshot = 's',  // then a pid of the job or 0, a space and a folder; the reply is empty or an error
};

// Ends each word of the job's command line in INQUEST_COMMAND.
inline constexpr char kWordSeparator = '\x1f';

// `inquest forward PATH WORD…` prints how a launcher must be started to pass the agent on: settings, an empty
// word and the command, each ended by a NUL, and then kEndOfLaunch. It prints nothing if all is well as it
// is.
inline constexpr const char* kForwardCommand = "forward";
inline constexpr char kEndOfLaunch = '\n';

// The reply to a snapshot greeting whose pid is not of this job.
inline constexpr std::string_view kOtherJob = "another job";

// The recorder is started with the listening socket as this descriptor.
inline constexpr int kListenerDescriptor = 3;

struct SocketAddress {
  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t size = offsetof(sockaddr_un, sun_path) + 1;

  // One recorder serves one user's one job on one node.
  SocketAddress(std::string_view job, std::string_view case_folder) {
    utsname node{};
    uname(&node);
    std::uint64_t hash = geteuid();
    for (const std::string_view part : {std::string_view(node.nodename), job, case_folder}) {
      for (const char letter : part) hash = mix(hash, letter);
      hash = mix(hash, part.size());
    }
    char* next = &address.sun_path[1];
    for (const char letter : std::string_view("inquest-")) *next++ = letter;
    for (int shift = 0; shift < 64; shift += 4) *next++ = "0123456789abcdef"[(hash >> shift) & 15];
    size = next - reinterpret_cast<char*>(&address);
  }

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }
};

// The pid at the other end, or -1 unless it belongs to this user: any user can take an abstract name.
inline pid_t trusted_peer(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool known = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return known && peer.uid == geteuid() ? peer.pid : -1;
}

}  // namespace inquest::flight
