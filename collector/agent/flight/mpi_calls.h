#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// The one list of the MPI calls that are recorded. Each entry gives the C name, the Fortran name, the number
// of arguments, the pattern and one letter an argument:
//
//   b n t   buffer, count, datatype     v d w   arrays of counts, displacements, datatypes
//   p g     peer, tag                   The capitals of these eight describe a call's second buffer, which
//   c r     communicator, root          takes from the first what it does not have itself.
//   q       a request that is made      k Q     a count, and requests that exist
//   f i     a flag, an index            o I     a count, and indices
//   x       a handle that is made, or given by address
//   h H     a request that is done with its buffer but not freed, by value and by address
//
// SIZED calls also have a large-count twin, such as MPI_Send_c. The twins of vector calls are left out: an
// exported name makes a program that probes for it believe that an older MPI has it, and only scalar counts
// can be passed on to the older call.
// clang-format off
#define INQUEST_MPI_CALLS(CALL, SIZED)                                                    \
  SIZED(Send, send, 6, send, "bntpgc")                                                    \
  SIZED(Ssend, ssend, 6, send, "bntpgc")                                                  \
  SIZED(Bsend, bsend, 6, send, "bntpgc")                                                  \
  SIZED(Rsend, rsend, 6, send, "bntpgc")                                                  \
  SIZED(Isend, isend, 7, send, "bntpgcq")                                                 \
  SIZED(Issend, issend, 7, send, "bntpgcq")                                               \
  SIZED(Ibsend, ibsend, 7, send, "bntpgcq")                                               \
  SIZED(Irsend, irsend, 7, send, "bntpgcq")                                               \
  SIZED(Send_init, send_init, 7, send, "bntpgcq")                                         \
  SIZED(Ssend_init, ssend_init, 7, send, "bntpgcq")                                       \
  SIZED(Bsend_init, bsend_init, 7, send, "bntpgcq")                                       \
  SIZED(Rsend_init, rsend_init, 7, send, "bntpgcq")                                       \
  SIZED(Recv, recv, 7, receive, "bntpgc-")                                                \
  SIZED(Irecv, irecv, 7, receive, "bntpgcq")                                              \
  SIZED(Recv_init, recv_init, 7, receive, "bntpgcq")                                      \
  SIZED(Mrecv, mrecv, 5, receive, "bnt--")                                                \
  SIZED(Imrecv, imrecv, 5, receive, "bnt-q")                                              \
  SIZED(Sendrecv, sendrecv, 12, exchange, "bntpgBNTPGc-")                                 \
  SIZED(Sendrecv_replace, sendrecv_replace, 9, exchange, "bntpgPGc-")                     \
  SIZED(Isendrecv, isendrecv, 12, exchange, "bntpgBNTPGcq")                               \
  SIZED(Isendrecv_replace, isendrecv_replace, 9, exchange, "bntpgPGcq")                   \
  CALL(Probe, probe, 4, receive, "pgc-")                                                  \
  CALL(Mprobe, mprobe, 5, receive, "pgc--")                                               \
  CALL(Iprobe, iprobe, 5, receive, "pgcf-")                                               \
  CALL(Improbe, improbe, 6, receive, "pgcf--")                                            \
  CALL(Start, start, 1, start, "Q")                                                       \
  CALL(Startall, startall, 2, start, "kQ")                                                \
  CALL(Wait, wait, 2, wait, "Q-")                                                         \
  CALL(Waitall, waitall, 3, wait, "kQ-")                                                  \
  CALL(Waitany, waitany, 4, wait, "kQi-")                                                 \
  CALL(Waitsome, waitsome, 5, wait, "kQoI-")                                              \
  CALL(Test, test, 3, test, "Qf-")                                                        \
  CALL(Testall, testall, 4, test, "kQf-")                                                 \
  CALL(Testany, testany, 5, test, "kQif-")                                                \
  CALL(Testsome, testsome, 5, test, "kQoI-")                                              \
  CALL(Request_free, request_free, 1, wait, "Q")                                          \
  CALL(Request_get_status, request_get_status, 3, test, "hf-")                            \
  CALL(Cancel, cancel, 1, other, "H")                                                     \
  CALL(Barrier, barrier, 1, all, "c")                                                     \
  CALL(Ibarrier, ibarrier, 2, all, "cq")                                                  \
  CALL(Barrier_init, barrier_init, 3, all, "c-q")                                         \
  INQUEST_COLLECTIVE(SIZED, Bcast, bcast, 5, 6, 7, broadcast, "bntrc")                    \
  INQUEST_COLLECTIVE(SIZED, Reduce, reduce, 7, 8, 9, reduce, "bBnt-rc")                   \
  INQUEST_COLLECTIVE(SIZED, Allreduce, allreduce, 6, 7, 8, all, "bBnt-c")                 \
  INQUEST_COLLECTIVE(SIZED, Scan, scan, 6, 7, 8, all, "bBnt-c")                           \
  INQUEST_COLLECTIVE(SIZED, Exscan, exscan, 6, 7, 8, exscan, "bBnt-c")                    \
  INQUEST_COLLECTIVE(SIZED, Gather, gather, 8, 9, 10, gather, "bntBNTrc")                 \
  INQUEST_COLLECTIVE(CALL, Gatherv, gatherv, 9, 10, 11, gather, "bntBVDTrc")              \
  INQUEST_COLLECTIVE(SIZED, Scatter, scatter, 8, 9, 10, scatter, "bntBNTrc")              \
  INQUEST_COLLECTIVE(CALL, Scatterv, scatterv, 9, 10, 11, scatter, "bvdtBNTrc")           \
  INQUEST_COLLECTIVE(SIZED, Allgather, allgather, 7, 8, 9, allgather, "bntBNTc")          \
  INQUEST_COLLECTIVE(CALL, Allgatherv, allgatherv, 8, 9, 10, allgather, "bntBVDTc")       \
  INQUEST_COLLECTIVE(SIZED, Alltoall, alltoall, 7, 8, 9, alltoall, "bntBNTc")             \
  INQUEST_COLLECTIVE(CALL, Alltoallv, alltoallv, 9, 10, 11, alltoall, "bvdtBVDTc")        \
  INQUEST_COLLECTIVE(CALL, Alltoallw, alltoallw, 9, 10, 11, alltoall, "bvdwBVDWc")        \
  INQUEST_COLLECTIVE(CALL, Reduce_scatter, reduce_scatter, 6, 7, 8, reduce_scatter, "bBvt-c")                 \
  INQUEST_COLLECTIVE(SIZED, Reduce_scatter_block, reduce_scatter_block, 6, 7, 8, reduce_scatter, "bBnt-c")    \
  INQUEST_COLLECTIVE(SIZED, Neighbor_allgather, neighbor_allgather, 7, 8, 9, neighbor_gather, "bntBNTc")      \
  INQUEST_COLLECTIVE(CALL, Neighbor_allgatherv, neighbor_allgatherv, 8, 9, 10, neighbor_gather, "bntBVDTc")   \
  INQUEST_COLLECTIVE(SIZED, Neighbor_alltoall, neighbor_alltoall, 7, 8, 9, neighbor_all, "bntBNTc")           \
  INQUEST_COLLECTIVE(CALL, Neighbor_alltoallv, neighbor_alltoallv, 9, 10, 11, neighbor_all, "bvdtBVDTc")      \
  INQUEST_COLLECTIVE(CALL, Neighbor_alltoallw, neighbor_alltoallw, 9, 10, 11, neighbor_all, "bvdwBVDWc")      \
  SIZED(Put, put, 8, send, "bntp----")                                                    \
  SIZED(Rput, rput, 9, send, "bntp----q")                                                 \
  SIZED(Get, get, 8, receive, "bntp----")                                                 \
  SIZED(Rget, rget, 9, receive, "bntp----q")                                              \
  SIZED(Accumulate, accumulate, 9, send, "bntp-----")                                     \
  SIZED(Raccumulate, raccumulate, 10, send, "bntp-----q")                                 \
  SIZED(Get_accumulate, get_accumulate, 12, exchange, "bntBNTp-----")                     \
  SIZED(Rget_accumulate, rget_accumulate, 13, exchange, "bntBNTp-----q")                  \
  CALL(Fetch_and_op, fetch_and_op, 7, exchange, "bBtp---")                                \
  CALL(Compare_and_swap, compare_and_swap, 7, exchange, "b-Btp--")                        \
  CALL(Win_fence, win_fence, 2, other, "--")                                              \
  CALL(Win_lock, win_lock, 4, other, "----")                                              \
  CALL(Win_unlock, win_unlock, 2, other, "--")                                            \
  CALL(Win_flush, win_flush, 2, other, "--")                                              \
  CALL(Win_flush_all, win_flush_all, 1, other, "-")                                       \
  CALL(Win_complete, win_complete, 1, other, "-")                                         \
  CALL(Win_wait, win_wait, 1, other, "-")                                                 \
  CALL(Comm_dup, comm_dup, 2, copy_comm, "cx")                                            \
  CALL(Comm_idup, comm_idup, 3, copy_comm, "cxq")                                         \
  CALL(Comm_dup_with_info, comm_dup_with_info, 3, copy_comm, "c-x")                       \
  CALL(Comm_split, comm_split, 4, new_comm, "c--x")                                       \
  CALL(Comm_split_type, comm_split_type, 5, new_comm, "c---x")                            \
  CALL(Comm_create, comm_create, 3, new_comm, "c-x")                                      \
  CALL(Comm_create_group, comm_create_group, 4, group_comm, "c--x")                       \
  CALL(Cart_create, cart_create, 6, new_comm, "c----x")                                   \
  CALL(Cart_sub, cart_sub, 3, new_comm, "c-x")                                            \
  CALL(Graph_create, graph_create, 6, new_comm, "c----x")                                 \
  CALL(Dist_graph_create, dist_graph_create, 9, new_comm, "c-------x")                    \
  CALL(Dist_graph_create_adjacent, dist_graph_create_adjacent, 10, new_comm, "c--------x") \
  CALL(Intercomm_create, intercomm_create, 6, new_comm, "c----x")                         \
  CALL(Intercomm_merge, intercomm_merge, 3, new_comm, "c-x")                              \
  CALL(Comm_free, comm_free, 1, free_comm, "x")                                           \
  CALL(Comm_disconnect, comm_disconnect, 1, free_comm, "x")                               \
  CALL(Type_commit, type_commit, 1, commit_type, "x")                                     \
  CALL(Type_dup, type_dup, 2, commit_type, "-x")                                          \
  CALL(Type_free, type_free, 1, free_type, "x")                                           \
  CALL(Init, init, 2, init, "--")                                                         \
  CALL(Init_thread, init_thread, 4, init, "----")                                         \
  CALL(Finalize, finalize, 1, finalize, "-")                                              \
  CALL(Abort, abort, 2, abort, "cn")

// A collective is blocking, non-blocking or persistent.
#define INQUEST_COLLECTIVE(ENTRY, Name, name, count, count1, count2, pattern, letters)    \
  ENTRY(Name, name, count, pattern, letters)                                              \
  ENTRY(I##name, i##name, count1, pattern, letters "q")                                   \
  ENTRY(Name##_init, name##_init, count2, pattern, letters "-q")
// clang-format on

namespace inquest::flight {

enum class Pattern : std::uint8_t {
  send,
  receive,
  exchange,
  // Collective, from here to copy_comm.
  all,
  broadcast,
  reduce,
  exscan,
  gather,
  scatter,
  allgather,
  alltoall,
  reduce_scatter,
  neighbor_gather,
  neighbor_all,
  new_comm,
  copy_comm,
  group_comm,
  free_comm,
  commit_type,
  free_type,
  start,
  wait,
  test,
  init,
  finalize,
  abort,
  other,
};

// What one entry of the list says.
struct Shape {
  std::string_view name;
  std::string_view fortran_name;
  Pattern pattern;
  bool persistent;
  std::array<std::int8_t, 128> positions;

  constexpr Shape(std::string_view c_name, std::string_view lower, Pattern kind, std::string_view letters)
      : name(c_name), fortran_name(lower), pattern(kind), persistent(c_name.ends_with("_init")), positions() {
    positions.fill(-1);
    for (std::size_t index = 0; index < letters.size(); ++index) {
      positions[static_cast<unsigned char>(letters[index])] = static_cast<std::int8_t>(index);
    }
  }

  // Which argument has the letter, or -1.
  [[nodiscard]] constexpr int at(char letter) const { return positions[static_cast<unsigned char>(letter)]; }
  [[nodiscard]] constexpr bool has(char letter) const { return at(letter) >= 0; }

  [[nodiscard]] constexpr bool collective() const {
    return pattern >= Pattern::all && pattern <= Pattern::copy_comm;
  }
  // A call that programs repeat until something arrives.
  [[nodiscard]] constexpr bool polls() const { return pattern == Pattern::test || has('f'); }
};

#define INQUEST_KIND(Name, ...) Name,
enum class Kind : std::uint16_t { INQUEST_MPI_CALLS(INQUEST_KIND, INQUEST_KIND) };
#undef INQUEST_KIND

#define INQUEST_SHAPE(Name, name, count, pattern, letters) \
  Shape("MPI_" #Name, "mpi_" #name, Pattern::pattern, letters),
inline constexpr std::array kShapes = {INQUEST_MPI_CALLS(INQUEST_SHAPE, INQUEST_SHAPE)};
#undef INQUEST_SHAPE

constexpr const Shape& shape_of(Kind kind) {
  return kShapes[static_cast<std::size_t>(kind)];
}

}  // namespace inquest::flight
