#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "collector/doctor/protocol.h"

namespace inquest::probe {

std::string host_name();

// One line to doctor, in one write, so that it is out before a crash and ranks do not cut into each other.
void say_text(Key key, std::string_view value);

template <typename Value>
void say(Key key, const Value& value) {
  say_text(key, fmt::to_string(value));
}

}  // namespace inquest::probe
