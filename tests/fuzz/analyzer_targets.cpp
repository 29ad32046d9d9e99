#include <nlohmann/json.hpp>

#include <stdexcept>

#include "analyzer/read/bundle/bundle.h"
#include "analyzer/read/input_error.h"
#include "analyzer/read/state/read_state.h"
#include "analyzer/report/html.h"
#include "analyzer/report/json.h"
#include "analyzer/report/markdown.h"
#include "analyzer/report/text.h"
#include "collector/store/record_file.h"
#include "tests/fuzz/targets.h"

namespace inquest::fuzz {
namespace {

const Catalogue& catalogue() {
  static const Catalogue all = Catalogue::load({SOURCE_DIR "/signatures"});
  return all;
}

const store::Record& real_record() {
  static const store::Record record = store::read_record(sample("case.sqlite"));
  return record;
}

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

void present(const Material& material, const Catalogue& signatures) {
  Case job;
  read_material(material, signatures.line_patterns, job);
  const Diagnosis diagnosis = diagnose(std::move(job), signatures);
  require(to_text(diagnosis, Detail::full).find_first_of(std::string_view("\0\a\b\r\x1b", 5)) ==
              std::string::npos,
          "the text can steer a terminal");
  require(nlohmann::json::accept(to_json(diagnosis)), "the JSON is not valid");
}

// Redaction diagnoses twice more, so only some inputs get it.
void share(Material material, std::string_view input) {
  if (input.size() % 8 != 0) return present(material, catalogue());
  const Report report = make_report(std::move(material), catalogue(), Audience::everyone);
  require(to_markdown(report).size() <= kLongestMarkdown, "the Markdown is too long");
  require(to_html(report).find("<script") == std::string::npos, "the page has a script");
}

void change(store::Integer& value, std::string_view& input) {
  // A small number is more often a valid reference.
  value = take<std::uint8_t>(input) % 2 == 0 ? take<std::int8_t>(input) : take<store::Integer>(input);
}

void change(std::string& value, std::string_view& input) {
  const std::size_t size = take<std::uint8_t>(input) % 32;
  value = input.substr(0, size);
  input.remove_prefix(value.size());
}

void change(store::Numbers& numbers, std::string_view& input) {
  const std::size_t place = take<std::uint16_t>(input) % (numbers.size() + 1);
  if (place == numbers.size() || take<std::uint8_t>(input) % 8 == 0) numbers.resize(place + 1);
  change(numbers[place], input);
}

void change(store::Words& words, std::string_view& input) {
  words.resize(take<std::uint8_t>(input) % 6);
  if (!words.empty()) change(words.back(), input);
}

template <typename Value>
void change(std::optional<Value>& value, std::string_view& input) {
  if (take<std::uint8_t>(input) % 4 == 0) return value.reset();
  change(value.emplace(), input);
}

template <typename Row>
void change(std::vector<Row>& rows, std::string_view& input) {
  const std::size_t place = take<std::uint16_t>(input) % (rows.size() + 1);
  if (place == rows.size()) rows.push_back(rows.empty() ? Row() : rows.front());
  const std::size_t columns = std::tuple_size_v<decltype(Row::columns(rows[place]))>;
  std::size_t column = take<std::uint8_t>(input) % (columns + 1);
  if (column == columns) return rows.resize(place);
  std::apply([&](auto&... cell) { ((column-- == 0 ? change(cell, input) : void()), ...); },
             Row::columns(rows[place]));
}

}  // namespace

void log(std::string_view input) {
  try {
    share({.logs = {{"job.log", std::string(input)}}}, input);
  } catch (const InputError&) {
    return;
  }
}

void probe(std::string_view input) {
  Facts facts;
  read_probe_output(input, {}, facts);
}

void signature(std::string_view input) {
  static const Material material{real_record(),
                                 {{"job.log", "[gpu7:04211] Read -1, expected 8, errno = 14\n"}}};
  const Catalogue one = Catalogue::load({as_file(input)});
  if (!one.signatures.empty()) present(material, one);
}

void case_file(std::string_view input) {
  try {
    share({store::deserialize(std::string(input))}, "one");
  } catch (const store::StoreError&) {
    return;
  }
}

void case_rows(std::string_view input) {
  store::Record record = real_record();
  for (std::string_view rest = input; !rest.empty();) {
    std::size_t table = take<std::uint8_t>(rest) % std::tuple_size_v<decltype(store::Record::tables(record))>;
    std::apply([&](auto&... rows) { ((table-- == 0 ? change(rows, rest) : void()), ...); },
               store::Record::tables(record));
  }
  if (!record.nodes.empty()) share({std::move(record)}, input);
}

void bundle(std::string_view input) {
  try {
    share(read_bundle(as_file(input)), "one");
  } catch (const InputError&) {
    return;
  }
}

}  // namespace inquest::fuzz
