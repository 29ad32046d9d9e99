#pragma once

#include <string>
#include <vector>

#include "collector/agent/flight/rendezvous.h"
#include "collector/recorder/descriptor.h"

namespace inquest::recorder {

struct Visit {
  Descriptor connection;
  pid_t pid = 0;
  flight::Greeting greeting = flight::Greeting::attach;
  std::string text;
  Descriptor file;
};

// Takes connections from this user's processes, and never blocks.
class Listener {
 public:
  explicit Listener(Descriptor socket) : socket_(std::move(socket)) {}

  // Those whose greeting has arrived.
  std::vector<Visit> take_visits();

  // What to poll for more.
  [[nodiscard]] std::vector<int> descriptors() const;
  [[nodiscard]] bool expects_greeting() const { return !silent_.empty(); }

 private:
  Descriptor socket_;
  std::vector<Visit> silent_;
};

// An empty text is sent as one NUL, since nothing at all means that the recorder has gone.
void reply(const Descriptor& connection, const std::string& text);

}  // namespace inquest::recorder
