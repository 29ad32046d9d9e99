#include "collector/agent/flight/requests.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <mutex>
#include <thread>

namespace inquest::flight {
namespace {

using enum Call::Progress;

struct Lock {
  static inline std::mutex mutex;
  std::scoped_lock<std::mutex> held{mutex};
  explicit operator bool() const { return true; }
};

class RequestTable : public ::testing::Test {
 protected:
  ~RequestTable() override { munmap(&requests, sizeof requests); }

  Requests::Writer<Lock> writer(std::uint32_t thread) { return {requests, true, thread}; }
  void open_at(std::uint32_t thread, Word handle, Word site) {
    writer(thread).open(handle, {.site = site}, false, open);
  }
  Word site_of(Word handle) { return writer(0).find(handle).value_or(Request{}).call.site; }

  Requests& requests = *static_cast<Requests*>(
      mmap(nullptr, sizeof(Requests), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

TEST_F(RequestTable, ALateEndLeavesTheHandlesNextRequest) {
  open_at(0, 8, 100);
  const std::uint64_t since = requests.takeovers();
  open_at(1, 8, 200);
  writer(2).advance(8, finished, since);
  EXPECT_EQ(site_of(8), 200);
  EXPECT_EQ(requests.count(), 1);

  writer(kLoggedThreads).advance(8, finished, requests.takeovers());
  open_at(0, 8, 300);
  writer(2).advance(8, finished, since);
  EXPECT_EQ(site_of(8), 300);
  EXPECT_EQ(requests.count(), 1);
}

TEST_F(RequestTable, HandlesThatNeverComeAgainTakeLittleRoom) {
  open_at(0, 1, 100);
  for (Word handle = 2; handle < Word{2} * Requests::kCapacity; ++handle) {
    open_at(0, handle, handle);
    ASSERT_EQ(site_of(handle), handle);
    writer(0).advance(handle, finished, requests.takeovers());
  }
  EXPECT_EQ(site_of(1), 100);
  EXPECT_LT(requests.slots_used(), 5000);
}

TEST_F(RequestTable, HoldsItsCapacityAndDropsTheRest) {
  for (Word handle = 1; handle <= Requests::kCapacity + 1000; ++handle) open_at(0, handle, handle);
  EXPECT_EQ(requests.count(), Requests::kCapacity);
  EXPECT_EQ(site_of(Requests::kCapacity), Requests::kCapacity);
}

// As in an MPI, a handle is in the pool again before the call that ended its request has returned.
TEST_F(RequestTable, ThreadsEndEachOthersRequestsWhileSlotsAreSwept) {
  constexpr std::uint32_t kThreads = 4;
  std::atomic<Word> pool = 0;
  std::atomic<Word> handed_over = 0;
  std::atomic<Word> fresh = 0;
  std::atomic<int> lost = 0;
  const auto work = [&](std::uint32_t thread) {
    for (int round = 0; round < 100'000; ++round) {
      Word handle = round % 4 == 0 ? 0 : pool.exchange(0);
      if (handle == 0) handle = ++fresh;
      open_at(thread, handle, handle);
      const Word other = handed_over.exchange(handle);
      if (other == 0) continue;
      lost += site_of(other) == other ? 0 : 1;
      const std::uint64_t since = requests.takeovers();
      pool = other;
      writer(thread).advance(other, finished, since);
    }
  };
  std::array<std::thread, kThreads> threads;
  for (std::uint32_t thread = 0; thread < kThreads; ++thread) threads[thread] = std::thread(work, thread);
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(lost, 0);
  EXPECT_EQ(requests.count(), 1);
}

}  // namespace
}  // namespace inquest::flight
