#pragma once

#include <optional>
#include <span>

#include "analyzer/doctor/probe_case.h"

// The checks of a node, each from what one rank said.
namespace inquest::doctor {

// One that passes and has facts becomes a warning if a signature matches them, so that a site can set
// thresholds.
struct Reading {
  Outcome outcome;
  std::string text;
  Facts facts;
  std::vector<std::string> messages;
};

struct Surroundings {
  const Answers& answers;
  std::size_t expected_gpus;  // on each node
};

struct NodeCheck {
  const char* name;
  // Nothing if the rank did not get that far.
  std::optional<Reading> (*read)(const Rank& rank, const Surroundings& around);
};

inline constexpr const char* kCuInit = "cuInit";

std::span<const NodeCheck> gpu_checks();
std::span<const NodeCheck> host_checks();

}  // namespace inquest::doctor
