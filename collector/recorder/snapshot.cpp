#include "collector/recorder/snapshot.h"

#include <charconv>
#include <cstring>

#include "collector/store/record_file.h"

namespace inquest::recorder {
namespace {

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

std::vector<Snapshot::Mapping> parse_maps(std::string_view text) {
  std::vector<Snapshot::Mapping> mappings;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    const auto take_number = [&](char end) {
      const std::string_view digits = take_until(line, end);
      Word number = 0;
      std::from_chars(digits.begin(), digits.end(), number, 16);
      return number;
    };
    Snapshot::Mapping mapping;
    mapping.begin = take_number('-');
    mapping.end = take_number(' ');
    mapping.permissions = take_until(line, ' ');
    mapping.file_offset = take_number(' ');
    take_until(line, ' ');  // the device
    const std::string_view inode = take_until(line, ' ');
    if (inode.empty()) break;
    mapping.path = line.substr(std::min(line.size(), line.find_first_not_of(' ')));
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

void take(const flight::Chunk& chunk, std::string_view bytes, Snapshot& into) {
  using enum flight::Chunk::Type;
  switch (chunk.type) {
    case maps:
      into.mappings = parse_maps(bytes);
      break;
    case environment:
      std::ranges::move(store::split_words(bytes), std::back_inserter(into.environment));
      break;
    case command:
      into.command = store::split_words(bytes);
      break;
    case limits:
      into.limits = bytes;
      break;
    case memory:
      if (std::string& saved = into.memory[chunk.address]; saved.size() < bytes.size()) saved = bytes;
      break;
    case thread:
      if (bytes.size() == sizeof(flight::ThreadState))
        std::memcpy(&into.threads[chunk.tid], bytes.data(), bytes.size());
      break;
    case python:
      into.python_traces[chunk.tid] = bytes;
      break;
    case exception:
      into.exception = bytes;
      break;
  }
}

}  // namespace

Snapshot Snapshot::parse(std::string_view chunks) {
  Snapshot snapshot;
  for (flight::Chunk chunk{}; chunks.size() >= sizeof chunk; chunks.remove_prefix(chunk.bytes)) {
    std::memcpy(&chunk, chunks.data(), sizeof chunk);
    chunks.remove_prefix(sizeof chunk);
    if (chunk.bytes > chunks.size()) break;
    take(chunk, chunks.substr(0, chunk.bytes), snapshot);
  }
  return snapshot;
}

const Snapshot::Mapping* Snapshot::mapping_at(Word address) const {
  const auto found = std::ranges::upper_bound(mappings, address, {}, &Mapping::end);
  return found != mappings.end() && found->begin <= address ? &*found : nullptr;
}

std::string_view Snapshot::memory_at(Word address) const {
  auto after = memory.upper_bound(address);
  // Chunks may overlap, where two stacks lie in one mapping.
  for (int tries = 0; tries < 4 && after != memory.begin(); ++tries) {
    const auto& [begin, bytes] = *--after;
    if (address - begin < bytes.size()) return std::string_view(bytes).substr(address - begin);
  }
  return {};
}

std::string_view Snapshot::variable(std::string_view name) const {
  for (const std::string_view entry : environment) {
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('='))
      return entry.substr(name.size() + 1);
  }
  return {};
}

}  // namespace inquest::recorder
