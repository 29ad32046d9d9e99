// What must hold for any input of a kind, tried on seeded random ones.

#include <gmock/gmock.h>

#include <deque>
#include <random>
#include <sstream>

#include "analyzer/read/log/read_log.h"
#include "analyzer/read/record/read_record.h"
#include "analyzer/report/markdown.h"
#include "collector/store/merger.h"
#include "collector/store/record_file.h"
#include "tests/formats/stored.h"

namespace inquest {
namespace {

using Random = std::mt19937_64;

std::string summary_of(Case job) {
  const Diagnosis diagnosis = diagnose(std::move(job), own_catalogue());
  std::string text = verdict_of(diagnosis) + ' ' + diagnosis.fingerprint;
  for (const Group& group : diagnosis.groups)
    text += fmt::format(" {}x{}", group.processes.size(), diagnosis.first_of(group).frames().size());
  return text;
}

// What each rank prints; {0} is its rank.
constexpr std::array kRankOutputs = {
    R"([gpu7:0500{0}] *** Process received signal ***
[gpu7:0500{0}] Signal: Segmentation fault (11)
[gpu7:0500{0}] Signal code: Invalid permissions (2)
[gpu7:0500{0}] Failing at address: 0x7f3ba4c0{0}000
[gpu7:0500{0}] [ 0] /lib64/libc.so.6(+0x16c7cd)[0x7f51c016c7cd]
[gpu7:0500{0}] [ 1] /opt/mpi/lib/libopen-pal.so.40(opal_convertor_pack+0x1a8)[0x7f51b81124c1]
[gpu7:0500{0}] [ 2] /opt/mpi/lib/libmpi.so.40(PMPI_Isend+0x125)[0x7f51c0692125]
[gpu7:0500{0}] [ 3] ./halo(main+0x1c)[0x40143c]
[gpu7:0500{0}] *** End of error message ***)",
    R"({0}: [gpu7:500{0}:0:500{0}] Caught signal 11 (Segmentation fault: address not mapped to object at address (nil))
{0}: ==== backtrace (tid:   500{0}) ====
{0}:  0  /lib64/libucs.so.0(ucs_handle_error+0x2dc) [0x7f0e8c5a1cfc]
{0}:  1  ./halo(pack_faces+0x19) [0x401219]
{0}:  2  ./halo(main+0x4e) [0x40129e]
{0}: =================================)",
    R"([rank{0}]: Traceback (most recent call last):
[rank{0}]:   File "train.py", line 88, in <module>
[rank{0}]:     step(batch)
[rank{0}]:   File "train.py", line 41, in step
[rank{0}]:     loss.backward()
[rank{0}]: RuntimeError: CUDA error: an illegal memory access was encountered)",
};

std::string summary_of_log(const std::string& log) {
  Case job;
  read_log_text(log, "job.log", own_catalogue().line_patterns, job);
  return summary_of(std::move(job));
}

TEST(Property, InterleavingRanksChangesNoVerdict) {
  Random random(1);
  for (const char* output : kRankOutputs) {
    std::vector<std::deque<std::string>> ranks(5);
    std::string in_order;
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      std::istringstream lines(fmt::format(fmt::runtime(output), rank));
      for (std::string line; std::getline(lines, line);) in_order += ranks[rank].emplace_back(line + '\n');
    }
    const std::string expected = summary_of_log(in_order);
    ASSERT_THAT(expected, testing::ContainsRegex(" (likely|confirmed) .* 5x[2-4]$"));
    for (int trial = 0; trial < 100; ++trial) {
      std::string log;
      for (auto left = ranks; !left.empty();
           std::erase_if(left, [](const auto& lines) { return lines.empty(); })) {
        auto& lines = left[random() % left.size()];
        log += lines.front();
        lines.pop_front();
      }
      ASSERT_EQ(summary_of_log(log), expected) << log;
    }
  }
}

// Copies of a real node. Only the third keeps its failure.
std::vector<store::Record> nodes_of_one_job() {
  std::vector<store::Record> nodes(5, store::read_record(kStored + "case-1.sqlite"));
  for (store::Integer number = 0; store::Record & record : nodes) {
    record.nodes[0].host = fmt::format("quokka{}", number);
    for (store::Process& row : record.processes) {
      row.rank = (2 * number) + row.rank.value_or(0);
      row.ranks = 10;
      if (number == 2) continue;
      row.fate = "alive";
      row.signal = row.fault_address = std::nullopt;
    }
    ++number;
  }
  return nodes;
}

TEST(Property, MergingIgnoresOrder) {
  std::vector<store::Record> nodes = nodes_of_one_job();
  Random random(2);
  std::string expected;
  for (int trial = 0; trial < 12; ++trial, std::ranges::shuffle(nodes, random)) {
    Case from_files;
    Case from_merged;
    store::Merger merger;
    for (const store::Record& node : nodes) {
      add_record(node, node.nodes[0].host, from_files);
      merger.add(node);
    }
    add_record(merger.take(), "merged", from_merged);
    const std::string summary = summary_of(std::move(from_files));
    if (trial == 0) expected = summary;
    ASSERT_EQ(summary, expected);
    ASSERT_EQ(summary_of(std::move(from_merged)), expected);
  }
  EXPECT_THAT(expected, testing::HasSubstr("confirmed [4,5]"));
}

std::string word_of(Random& random) {
  std::string word = "zq";
  while (word.size() < 8) word += static_cast<char>('a' + (random() % 26));
  return word;
}

TEST(Property, RedactionIsStable) {
  Random random(3);
  for (int trial = 0; trial < 20; ++trial) {
    const std::string user = word_of(random);
    const std::string host = word_of(random) + "17";
    const std::string address =
        fmt::format("10.{}.{}.{}", random() % 250, random() % 250, 1 + (random() % 250));
    const Material material{
        .logs = {{"job.log", fmt::format("[{0}@{1} run]$ mpirun -np 2 /home/{0}/bin/halo\n"
                                         "[{1}:04211] Read -1, expected 4096, errno = 14\n"
                                         "[{1}:04211] connect() to {2} failed: No route to host (113)\n",
                                         user, host, address)}}};
    const Report once = make_report(material, own_catalogue(), Audience::everyone);
    const std::string& text = once.material.logs.at(0).text;
    for (const std::string& name : {user, host, address})
      EXPECT_EQ(text.find(name), std::string::npos) << text;
    EXPECT_EQ(to_markdown(make_report(material, own_catalogue(), Audience::everyone)), to_markdown(once));
    EXPECT_EQ(make_report(once.material, own_catalogue(), Audience::everyone).material.logs.at(0).text, text);
  }
}

void fill(store::Integer& value, Random& random) {
  value = static_cast<store::Integer>(random() >> (random() % 64));
}

// Any bytes but a NUL, which no name of a file or a variable can hold.
void fill(std::string& value, Random& random) {
  value.resize(random() % 40);
  for (char& letter : value) letter = static_cast<char>(1 + (random() % 255));
}

void fill(store::Numbers& numbers, Random& random) {
  numbers.resize(random() % 4);
  for (store::Integer& number : numbers) fill(number, random);
}

void fill(store::Words& words, Random& random) {
  words.resize(random() % 4);
  for (std::string& word : words) fill(word, random);
}

template <typename Value>
void fill(std::optional<Value>& value, Random& random) {
  if (random() % 3 != 0) fill(value.emplace(), random);
}

template <typename Row>
void fill(std::vector<Row>& rows, Random& random) {
  rows.resize(1 + (random() % 5));
  for (store::Integer number = 0; Row & row : rows) {
    std::apply([&](auto&... cells) { (fill(cells, random), ...); }, Row::columns(row));
    if constexpr (requires { row.id; }) row.id = ++number;
  }
}

template <typename Row>
void expect_same(const std::vector<Row>& rows, const store::Record& copy) {
  const auto columns = [](const Row& row) { return Row::columns(row); };
  EXPECT_TRUE(std::ranges::equal(rows, std::get<const std::vector<Row>&>(store::Record::tables(copy)), {},
                                 columns, columns))
      << Row::kTable;
}

TEST(Property, ACaseRoundTrips) {
  Random random(4);
  for (int trial = 0; trial < 50; ++trial) {
    store::Record record;
    std::apply([&](auto&... rows) { (fill(rows, random), ...); }, store::Record::tables(record));
    const store::Record copy = store::deserialize(store::serialize(record));
    std::apply([&](const auto&... rows) { (expect_same(rows, copy), ...); }, store::Record::tables(record));
  }
}

}  // namespace
}  // namespace inquest
