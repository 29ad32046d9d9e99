#include "analyzer/report/redact/stand_ins.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "analyzer/case/ascii.h"

namespace inquest {
namespace {

struct Form {
  std::string_view noun;
  std::string_view pattern;  // takes the number, then its high and its low byte
};

// Each has the shape of what it replaces, so that readers and signatures still match.
constexpr std::array<Form, 13> kForms = {{{"secret", "secret{0}"},
                                          {"user name", "user{0}"},
                                          {"personal name", "Person{0}"},
                                          {"host name", "host{0}"},
                                          {"folder", "dir{0}"},
                                          {"account or job name", "account{0}"},
                                          {"mail address", "mail{0}@example.org"},
                                          {"phone number", "phone{0}"},
                                          {"IPv4 address", "198.18.{1}.{2}"},
                                          {"IPv6 address", "2001:db8::{0:x}"},
                                          {"serial number", "serial{0}"},
                                          {"UUID", "00000000-0000-0000-0000-{0:012}"},
                                          {"signature line", "signature{0}"}}};

constexpr std::size_t kShortestSecret = 6;  // that is looked for everywhere
constexpr std::size_t kMostParts = 8;       // of a name such as gpu-a100-07.cluster

const RE2& stand_in_pattern() {
  static const RE2 pattern(
      R"(((?:secret|user|Person|host|dir|account|phone|serial|signature)\d+|mail\d+@example\.org)"
      R"(|198\.18\.\d+\.\d+|2001:db8::\w+|0{8}(?:-0000){3}-\d+))");
  return pattern;
}

bool is_stand_in(std::string_view value) {
  return RE2::FullMatch(value, stand_in_pattern());
}

// Replacing these would hide nothing, and would garble the messages that they are also words of.
bool is_ordinary(std::string_view name) {
  static const RE2 ordinary(
      "(?i)root|users?|username|admin|nobody|guest|ubuntu|debian|centos|linux|docker|runner|localhost|hosts?|"
      "hostname|nodes?|master|main|head|login|batch|compute|server|client|worker|cluster|local|default|none|"
      "null|unknown|all|any|test|tests|debug|dev|devel|build|bin|lib|src|app|apps|data|home|work|share|"
      "shared|software|tmp|run|job|jobs|name|open|mpi|ompi|openmpi|mpich|mvapich|mpirun|mpiexec|srun|slurm|"
      "ucx|nccl|cuda|gpu|cpu|nvidia|intel|cray|petsc|python|julia|bash|sh|spack|conda|git|www|mail|example|"
      "lists?|docs|info|help|support|team|hpc|it|desk|helpdesk|services?|research|computing|discuss|am|pm|"
      "via|the|and|for|not|with|from|this|that|there|everyone|folks|developers|max|error|warning|fatal|rank|"
      "task|process|proc|thread|signal|file|line|time|system|kernel|memory|device|true|false|interactive|"
      "no|on|in|if|is|to|so|do|an|my|"
      R"((rank|task|gpu|cpu|cuda|mlx|eth|ib)\d+(_\d+)?)");
  return RE2::FullMatch(name, ordinary);
}

// The bytes of the digit or the Latin letter at a place; 0 for anything else. Other scripts may have no space
// before a name.
std::size_t letter_at(std::string_view text, std::size_t at) {
  const auto byte = [&](std::size_t index) {
    return index < text.size() ? static_cast<unsigned char>(text[index]) : 0;
  };
  if (std::isalnum(byte(at)) != 0) return 1;
  return byte(at) >= 0xc3 && byte(at) <= 0xc5 && (byte(at + 1) & 0xc0) == 0x80 ? 2 : 0;
}

std::string shape_of(std::string name) {
  std::ranges::replace_if(name, is_digit, '#');
  return name;
}

// A node has one stand-in, with or without its domain.
std::string key_of(Private kind, std::string_view value) {
  if (kind == Private::secret || kind == Private::person) return std::string(value);
  const std::string_view label = value.substr(0, value.find('.'));
  const bool names_it = kind == Private::host && !is_ordinary(label) && !std::ranges::all_of(label, is_digit);
  return lowered(names_it ? label : value);
}

std::size_t word_end(std::string_view text, std::size_t from) {
  while (const std::size_t bytes = letter_at(text, from)) from += bytes;
  return from;
}

void add_words(std::string_view text, std::unordered_set<std::string>& words) {
  for (std::size_t start = 0; start < text.size(); ++start) {
    const std::size_t end = word_end(text, start);
    words.insert(lowered(text.substr(start, end - start)));
    start = end;
  }
}

}  // namespace

std::string_view to_string(Private kind) {
  return kForms.at(static_cast<std::size_t>(kind)).noun;
}

std::string StandIns::of(Private kind, std::string_view value) {
  if (value.empty() || is_stand_in(value) || (kind != Private::secret && is_ordinary(value)))
    return std::string(value);
  if (kind == Private::host && value.find('.') != std::string_view::npos)
    words_.emplace(lowered(value), kind);
  // /scratch/zoe is of the same user as /home/zoe.
  if (const Private* owner = kind == Private::folder ? kind_of(value) : nullptr) kind = *owner;
  const std::string key = key_of(kind, value);
  const auto [entry, added] = given_.try_emplace({kind, key});
  std::string& stand_in = entry->second;
  if (!added) return stand_in;
  while (stand_in.empty() || taken_.contains(stand_in)) {
    const int number = ++counts_[kind];
    stand_in = fmt::format(fmt::runtime(kForms.at(static_cast<std::size_t>(kind)).pattern), number,
                           number >> 8, number & 0xff);
  }
  replacements_.push_back({kind, std::string(value), stand_in});
  learn(kind, key);
  return stand_in;
}

void StandIns::learn(Private kind, const std::string& key) {
  const auto digits = static_cast<std::size_t>(std::ranges::count_if(key, is_digit));
  if (kind == Private::secret) {
    // A short word of the language is taken for a secret only where something says that it is one.
    const bool plain = std::ranges::all_of(key, [](unsigned char letter) { return std::islower(letter); });
    if (key.size() >= (plain || digits == key.size() ? 10 : kShortestSecret))
      secrets_.emplace(key.substr(0, kShortestSecret), key);
    return;
  }
  if (kind == Private::folder || kind == Private::signature || (digits == key.size() && digits < 10)) return;
  // Many logins are initials. Those that are also words, commands or transports go only where a rule finds
  // them.
  static const RE2 word(
      "at|as|be|by|go|he|me|of|or|up|us|we|id|ok|os|io|cc|cd|cp|cu|ld|ls|mv|np|py|rm|ib|rc|sm|ud");
  const bool may_be_short = kind == Private::host || kind == Private::person ||
                            (kind == Private::user && !RE2::FullMatch(key, word));
  if (key.size() >= (may_be_short ? 2 : 3)) {
    // A name outranks a folder that is called after it.
    if (const auto [known, added] = words_.emplace(key, kind); known->second == Private::folder)
      known->second = kind;
  }
  // People name their folders and web pages for themselves.
  if (kind == Private::person) suspect(kind, key);
  // Nodes are often named for their cluster.
  if (kind == Private::host) suspect(kind, key.substr(0, key.find_first_of("-_.0123456789[")));
  // The job's other nodes may be named where no rule expects a host.
  if (kind == Private::host && digits >= 2 && key.size() >= digits + 2 && !is_digit(key[0]))
    words_.emplace(shape_of(key), kind);
}

void StandIns::reserve(std::string_view text) {
  re2::StringPiece rest(text);
  for (std::string found; RE2::FindAndConsume(&rest, stand_in_pattern(), &found);) taken_.insert(found);
}

void StandIns::spare(std::string_view function) {
  add_words(function, spared_);
}

void StandIns::common(std::string_view text) {
  add_words(text, common_);
}

void StandIns::suspect(Private kind, std::string_view name) {
  if (name.size() > 3 && !is_ordinary(name) && !is_stand_in(name) && !common_.contains(lowered(name)) &&
      !is_digit(name[0])) {
    words_.emplace(lowered(name), kind);
  }
}

std::string StandIns::in_secrets(std::string_view text) {
  if (secrets_.empty()) return std::string(text);
  std::string result;
  while (!text.empty()) {
    std::string_view longest;
    for (auto [each, end] = secrets_.equal_range(std::string(text.substr(0, kShortestSecret))); each != end;
         ++each) {
      if (each->second.size() > longest.size() && text.starts_with(each->second))
        longest = text.substr(0, each->second.size());
    }
    if (longest.empty()) {
      result += text[0];
    } else {
      result += of(Private::secret, longest);
    }
    text.remove_prefix(std::max<std::size_t>(longest.size(), 1));
  }
  return result;
}

const Private* StandIns::kind_of(std::string_view word) const {
  const std::string small = lowered(word);
  auto found = words_.find(std::string(word));
  if (found == words_.end() && word.size() > 3) found = words_.find(small);
  if (found == words_.end()) found = words_.find(shape_of(small));
  return found == words_.end() || spared_.contains(small) ? nullptr : &found->second;
}

std::string StandIns::in_words(std::string_view text) {
  std::string result;
  for (std::size_t start = 0; start < text.size();) {
    if (letter_at(text, start) == 0) {
      result += text[start++];
      continue;
    }
    const Private* kind = nullptr;
    std::size_t end = word_end(text, start);
    for (std::size_t parts = 0, reach = end; parts < kMostParts; ++parts, reach = word_end(text, reach + 1)) {
      if (const Private* longer = kind_of(text.substr(start, reach - start))) {
        kind = longer;
        end = reach;
      }
      if (reach == text.size() || std::string_view("-._").find(text[reach]) == std::string_view::npos) break;
    }
    const std::string_view word = text.substr(start, end - start);
    result += kind ? of(*kind, word) : std::string(word);
    start = end;
  }
  return result;
}

void StandIns::renumber() {
  given_.clear();
  counts_.clear();
  replacements_.clear();
}

}  // namespace inquest
