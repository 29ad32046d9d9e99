#include <alloca.h>
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <map>

#include "collector/agent/cuda/walk.h"
#include "collector/agent/process/symbols.h"
#include "collector/symbols/elf_file.h"
#include "collector/symbols/inflated_dwarf.h"
#include "collector/symbols/symbolizer.h"

namespace inquest {

bool agent::inside_agent(const void* /*address*/) {
  return false;
}

namespace {

std::map<flight::Word, flight::Trace> traces;

// Each bit of `path` chooses one of two calls, whose frames have one size.
flight::Word walk_along(unsigned path, std::size_t room) {
  static_cast<volatile char*>(alloca(room))[0] = 0;
  if (path == 1)
    return agent::walk_stack([](flight::Word key, const flight::Trace& trace) { traces[key] = trace; });
  if (path % 2 == 0) return walk_along(path / 2, room);
  return walk_along(path / 2, room + 0);
}

TEST(Walk, TellsStacksApartThatDifferInOneCall) {
  constexpr unsigned kPaths = 32;
  std::map<unsigned, flight::Trace> by_path;
  std::map<flight::Word, unsigned> by_key;
  for (const std::size_t room : {16, 16, 4096, 16}) {
    for (unsigned path = kPaths; path < 2 * kPaths; ++path) {
      const flight::Word key = walk_along(path, room);
      ASSERT_EQ(by_path.try_emplace(path, traces.at(key)).first->second, traces.at(key));
      ASSERT_EQ(by_key.try_emplace(key, path).first->second, path);
    }
  }
  EXPECT_EQ(by_key.size(), kPaths);
}

[[gnu::noinline]] void* return_address() {
  return __builtin_return_address(0);
}

TEST(Symbolizer, ReadsLinesFromCompressedDwarf) {
  const auto [address, line] = std::pair(return_address(), __LINE__);
  std::string why_not;
  const auto file = ElfFile::open("/proc/self/exe", why_not);
  ASSERT_TRUE(file && InflatedDwarf::of(file->elf())) << why_not;
  Dl_info module{};
  dladdr(address, &module);
  const Stack frames =
      Symbolizer::open("/proc/self/exe", "", why_not)
          ->frames_at(static_cast<char*>(address) - static_cast<char*>(module.dli_fbase), true);
  EXPECT_TRUE(frames.at(0).file.ends_with("stacks_test.cpp")) << frames[0].file;
  EXPECT_EQ(frames[0].line, line);
}

}  // namespace
}  // namespace inquest
