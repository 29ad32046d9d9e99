#include "collector/doctor/transfers.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <vector>

#include "collector/doctor/buffer.h"
#include "collector/doctor/node.h"
#include "collector/doctor/pattern.h"
#include "collector/doctor/say.h"

namespace inquest::probe {
namespace {

// The second shows stale data, and restarts a persistent request.
constexpr int kRounds = 2;
// Values after the message, which must stay as they are.
constexpr std::size_t kMargin = 64;
constexpr int kTag = 7;

const auto started = std::chrono::steady_clock::now();

// What each rank tells the others.
struct Peer {
  std::size_t node;  // a hash of its name
  std::int64_t pid;
  std::uintptr_t readable;
  bool has_gpu;
  bool has_managed;
};

struct Group {
  Handle communicator = 0;
  std::vector<int> ranks;   // empty if this rank is in none
  int place = 0;            // this rank's
  std::size_t largest = 0;  // of all such groups

  [[nodiscard]] int neighbour(int step) const {
    const auto size = static_cast<int>(ranks.size());
    return (place + size + step) % size;
  }
};

// The ways to group the ranks that take part.
struct Groups {
  Group node;
  Group across;  // one rank of each node, so that every message leaves it
  Group whole;   // where collectives take their algorithms for many nodes

  [[nodiscard]] const Group& of(const Transfer& transfer) const {
    return !transfer.between_nodes ? node : transfer.call <= Call::persistent ? across : whole;
  }
};

class Exercise {
 public:
  Exercise(const Mpi& mpi, Mode mode, bool has_gpu) : mpi_(mpi) {
    int size = 0;
    call_mpi("MPI_Comm_rank", mpi.world, &rank_);
    call_mpi("MPI_Comm_size", mpi.world, &size);
    say(Key::rank, rank_);
    say(Key::ranks, size);
    allocate(Memory::host, mode);
    has_gpu = has_gpu && allocate(Memory::pinned, mode) && allocate(Memory::device, mode);
    const Peer self{std::hash<std::string>()(host_name()), getpid(), reinterpret_cast<std::uintptr_t>(this),
                    has_gpu, has_gpu && allocate(Memory::managed, mode)};
    peers_.resize(size);
    constexpr int kBytes = sizeof self;
    call_mpi("MPI_Allgather", &self, kBytes, mpi.byte, peers_.data(), kBytes, mpi.byte, mpi.world);
    all_ = make_groups(false);
    with_gpu_ = std::ranges::all_of(peers_, &Peer::has_gpu) ? all_ : make_groups(true);
    if (all_.node.ranks.size() > 1) {
      const Peer& next = peers_[all_.node.ranks[all_.node.neighbour(1)]];
      say(Key::single_copy_errno, try_single_copy(static_cast<pid_t>(next.pid), next.readable));
    }
    say(Key::ready, (std::chrono::steady_clock::now() - started) / std::chrono::milliseconds(1));
    call_mpi("MPI_Barrier", mpi.world);
  }

  void make(std::size_t place) {
    const Transfer& transfer = kTransfers.at(place);
    const Groups& groups = transfer.needs_gpu() ? with_gpu_ : all_;
    const bool possible = is_possible(transfer, groups);
    if (rank_ == 0) say(possible ? Key::begin : Key::skip, place);
    if (!possible) return;
    // Between the two barriers, whatever happens to any rank belongs to this transfer.
    call_mpi("MPI_Barrier", mpi_.world);
    const Group& group = groups.of(transfer);
    if (group.ranks.size() > (transfer.between_nodes ? 1U : 0U)) {
      if (const auto mismatch = move_and_compare(transfer, group)) {
        ++wrong_;
        say(Key::wrong,
            fmt::format("{} {} {}", place, name_in(kDefectNames, mismatch->defect), mismatch->description));
      }
    }
    call_mpi("MPI_Barrier", mpi_.world);
    if (rank_ == 0) say(Key::end, place);
  }

  [[nodiscard]] int wrong() const { return wrong_; }

 private:
  using Mismatch = std::optional<Pattern::Mismatch>;

  bool allocate(Memory memory, Mode mode) {
    for (auto* buffers : {&sources_, &targets_}) {
      Buffer& buffer = buffers->try_emplace(memory, memory).first->second;
      if (!buffer.data()) return false;
      if (mode == Mode::shadowed) buffer.shadow(buffers == &sources_ ? kSourceShadow : kTargetShadow);
    }
    return true;
  }

  // A rank with a negative colour is left out.
  [[nodiscard]] Group split(const std::vector<int>& colours) const {
    Group group;
    std::map<int, std::size_t> sizes;
    for (int rank = 0; rank < std::ssize(colours); ++rank) {
      if (colours[rank] < 0) continue;
      group.largest = std::max(group.largest, ++sizes[colours[rank]]);
      if (rank == rank_) group.place = static_cast<int>(group.ranks.size());
      if (colours[rank] == colours[rank_]) group.ranks.push_back(rank);
    }
    call_mpi("MPI_Comm_split", mpi_.world, colours[rank_] + 1, rank_, &group.communicator);
    return group;
  }

  [[nodiscard]] Groups make_groups(bool only_with_gpu) const {
    struct Node {
      int number;
      int ranks = 0;
    };
    std::map<std::size_t, Node> nodes;
    std::vector<int> by_node(peers_.size(), -1);
    std::vector<int> by_local_rank = by_node;
    std::vector<int> together = by_node;
    for (std::size_t rank = 0; rank < peers_.size(); ++rank) {
      if (only_with_gpu && !peers_[rank].has_gpu) continue;
      Node& node = nodes.try_emplace(peers_[rank].node, Node{static_cast<int>(nodes.size())}).first->second;
      by_node[rank] = node.number;
      by_local_rank[rank] = node.ranks++;
      together[rank] = 0;
    }
    return {split(by_node), split(by_local_rank), split(together)};
  }

  // A rank that is alone on its node sends to itself, which a broadcast cannot.
  [[nodiscard]] bool is_possible(const Transfer& transfer, const Groups& groups) const {
    const auto lacks_managed = [](const Peer& peer) { return peer.has_gpu && !peer.has_managed; };
    if (transfer.uses(Memory::managed) && std::ranges::any_of(peers_, lacks_managed)) return false;
    if (transfer.call == Call::alltoall &&
        groups.of(transfer).largest > large_bytes(transfer.from) / sizeof(double))
      return false;
    if (transfer.between_nodes) return groups.across.largest > 1;
    return groups.node.largest > (transfer.call == Call::bcast ? 1U : 0U);
  }

  Mismatch move_and_compare(const Transfer& transfer, const Group& group) {
    const std::size_t blocks = transfer.call == Call::alltoall ? group.ranks.size() : 1;
    const std::size_t block = std::max<std::size_t>(transfer.bytes() / sizeof(double) / blocks, 1);
    Buffer& source = sources_.at(transfer.from);
    Buffer& target = targets_.at(transfer.to);
    Mismatch first;
    for (int round = 0; round < kRounds; ++round) {
      const int serial = (static_cast<int>(&transfer - kTransfers.data()) * kRounds) + round;
      values_.assign((blocks * block) + kMargin, kUnwritten);
      target.write(values_);
      const Pattern own(serial, std::span(&rank_, 1));
      for (std::size_t index = 0; index < values_.size(); ++index) values_[index] = own.at(index);
      source.write(values_);

      move(transfer.call, group, source.data(), target.data(), static_cast<int>(block), round);

      if (first || (transfer.call == Call::bcast && group.place == 0)) continue;
      target.read(values_);
      first = target.shadow_written()
                  ? Pattern::Mismatch{Defect::touched, "MPI wrote to device memory with the CPU"}
                  : compare(transfer.call, group, block, serial);
    }
    return first;
  }

  void move(Call call, const Group& group, double* from, double* to, int count, int round) {
    const Handle ranks = group.communicator;
    const Handle real = mpi_.real;
    if (call == Call::bcast)
      return call_mpi("MPI_Bcast", group.place == 0 ? from : to, count, real, 0, ranks);
    if (call == Call::allreduce) return call_mpi("MPI_Allreduce", from, to, count, real, mpi_.sum, ranks);
    if (call == Call::alltoall) return call_mpi("MPI_Alltoall", from, count, real, to, count, real, ranks);

    const bool persistent = call == Call::persistent;
    if (!persistent || round == 0) {
      requests_ = {};
      call_mpi(persistent ? "MPI_Recv_init" : "MPI_Irecv", to, count, real, group.neighbour(-1), kTag, ranks,
               requests_.data());
      call_mpi(persistent ? "MPI_Send_init" : "MPI_Isend", from, count, real, group.neighbour(1), kTag, ranks,
               &requests_[1]);
    }
    // One at a time, since an array of handles differs between ABIs.
    for (Handle& request : requests_) {
      if (persistent) call_mpi("MPI_Start", &request);
    }
    for (Handle& request : requests_) {
      std::array<std::uint64_t, 8> status{};
      call_mpi("MPI_Wait", &request, status.data());
      if (persistent && round == kRounds - 1) call_mpi("MPI_Request_free", &request);
    }
  }

  [[nodiscard]] Mismatch compare(Call call, const Group& group, std::size_t block, int serial) const {
    const std::span ranks(group.ranks);
    std::span values(values_);
    for (std::size_t sender = 0; values.size() > kMargin; ++sender, values = values.subspan(block)) {
      const Pattern expected =
          call == Call::allreduce ? Pattern(serial, ranks)
          : call == Call::alltoall
              ? Pattern(serial, ranks.subspan(sender, 1), group.place * block)
              : Pattern(serial, ranks.subspan(call == Call::bcast ? 0 : group.neighbour(-1), 1));
      if (auto mismatch = expected.compare(values.first(block))) return mismatch;
    }
    if (std::ranges::count(values, kUnwritten) == kMargin) return std::nullopt;
    return Pattern::Mismatch{Defect::overrun, "memory after the end of the message was overwritten"};
  }

  Mpi mpi_;
  int rank_ = 0;
  int wrong_ = 0;
  std::vector<Peer> peers_;
  Groups all_;
  Groups with_gpu_;
  std::map<Memory, Buffer> sources_;
  std::map<Memory, Buffer> targets_;
  std::vector<double> values_;
  std::array<Handle, 2> requests_{};
};

}  // namespace

int make_transfers(const Mpi& mpi, Mode mode, bool has_gpu, std::span<const std::size_t> places) {
  Exercise exercise(mpi, mode, has_gpu);
  for (const std::size_t place : places) exercise.make(place);
  return exercise.wrong();
}

}  // namespace inquest::probe
