#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <set>

#include "collector/gpu_dump/gpu_dump.h"
#include "collector/recorder/rows/describe.h"
#include "collector/store/record_file.h"
#include "tests/fuzz/targets.h"

namespace inquest::fuzz {
namespace {

using flight::Word;

// The memfd of a rank that has crashed and is waiting for its recorder. Most of it is zeros.
struct Original {
  static constexpr std::size_t kPage = 4096;
  std::size_t size = 0;
  std::map<std::size_t, std::string> pages;
  std::vector<std::size_t> places;  // of the words in use, and those near them

  Original() {
    std::ifstream file(sample("flight-record"), std::ios::binary);
    std::set<std::size_t> near;
    for (std::string page(kPage, '\0'); file.read(page.data(), kPage).gcount() > 0; size += file.gcount()) {
      for (std::size_t at = 0; (at = page.find_first_not_of('\0', at)) != std::string::npos; ++at) {
        pages.try_emplace(size, page);
        for (std::size_t word = 0; word < 8; ++word)
          near.insert(size + (at / 64 * 64) + (word * sizeof(Word)));
      }
    }
    places.assign(near.begin(), near.end());
  }
};

void write_at(const recorder::Descriptor& file, const void* bytes, std::size_t size, std::size_t offset) {
  if (pwrite(file.get(), bytes, size, static_cast<off_t>(offset)) < 0) std::abort();
}

}  // namespace

void gpu_dump(std::string_view input) {
  read_gpu_dump(as_file(input));
}

void flight_record(std::string_view input) {
  using namespace recorder;
  static const Original original;
  static const auto in_record =
      std::ranges::lower_bound(original.places, sizeof(flight::FlightRecord)) - original.places.begin();
  Descriptor file(memfd_create("flight", MFD_ALLOW_SEALING));
  for (const auto& [offset, page] : original.pages) write_at(file, page.data(), page.size(), offset);
  if (ftruncate(file.get(), static_cast<off_t>(original.size)) != 0) std::abort();
  fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK);
  while (!input.empty()) {
    const auto choice = take<std::uint32_t>(input);
    // The record itself is a small part, and gets half of the changes.
    const std::size_t place =
        original.places[choice / 8 % (choice % 2 == 0 ? in_record : original.places.size())];
    const auto value = take<Word>(input);
    write_at(file, &value, choice % 4 < 2 ? 8 : 4, place + (choice % 8 >= 6 ? 4 : 0));
  }

  const auto client = Client::attach(getpid(), std::move(file));
  if (!client) return;
  static Modules modules;
  StackTable stacks;
  client->refresh_snapshot();
  store::SharedRows shared;
  store::Record rows = describe(*client, 1, modules, stacks, shared);
  shared.copy_to(rows);
  client->set_pointer_queries(addresses_of_interest(rows));
  rows.pointers = driver_answers(*client, 1);
  rows.frames = stacks.rows(true);
  warning_of_race(*client, modules);
  store::serialize(rows);
}

}  // namespace inquest::fuzz
