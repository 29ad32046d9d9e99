#include "collector/gpu_dump/gpu_dump.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/analyzer/scratch_folder.h"

namespace inquest {
namespace {

using Index = KernelFault::Index;

// From an H100. Thread 37 of block 2 wrote out of bounds, in a function that was inlined. The module's other
// kernels were never loaded, so their lines lie at address zero.
const std::string kDump = SOURCE_DIR "/tests/collector/inlined-fault.gpucore";

TEST(GpuDump, NamesInlinedCallsAndTheWarp) {
  const KernelFault fault = read_gpu_dump(kDump).value_or(KernelFault());
  std::vector<std::string> frames;
  for (const Frame& frame : fault.stack) {
    frames.push_back(fmt::format("{} {}:{}{}", frame.function,
                                 std::filesystem::path(frame.file).filename().string(), frame.line,
                                 frame.inlined ? " inlined" : ""));
  }
  EXPECT_THAT(frames, testing::ElementsAre("store(float*, long) checks.cu:34 inlined",
                                           "stray_stencil(float*) checks.cu:39"));
  EXPECT_EQ(fault.exception, 14);
  EXPECT_EQ(fault.block, (Index{2, 0, 0}));
  EXPECT_EQ(fault.threads, std::pair(Index{32, 0, 0}, Index{63, 0, 0}));
}

TEST(GpuDump, GivesNothingForOneThatIsCutOffOrForeign) {
  const ScratchFolder folder;
  const std::string copy = folder.path() + "/dump";
  std::filesystem::copy_file(kDump, copy);
  for (auto size = std::filesystem::file_size(copy) - 1; size > 0; size /= 2) {
    std::filesystem::resize_file(copy, size);
    EXPECT_FALSE(read_gpu_dump(copy)) << size;
  }
  EXPECT_FALSE(read_gpu_dump("/proc/self/exe"));
}

}  // namespace
}  // namespace inquest
