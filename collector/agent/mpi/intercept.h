#pragma once

#include <cstdlib>

#include "collector/agent/check/check.h"
#include "collector/agent/cuda/core_dump.h"
#include "collector/agent/death/report.h"
#include "collector/agent/mpi/collectives.h"
#include "collector/agent/mpi/lifetime.h"
#include "collector/agent/mpi/requests.h"

// What a wrapper does around its call. With a constant shape, all that does not apply is compiled away.
// Nothing is left half-done if the call never returns. Not signal-safe.
namespace inquest::agent {

[[gnu::always_inline]] inline void describe_side(const Arguments& arguments, int index, flight::Call& call) {
  const flight::Shape& shape = arguments.shape();
  const auto own_or_first = [&](char first) __attribute__((always_inline)) {
    const char second = static_cast<char>(first - 'a' + 'A');
    return index == 1 && shape.has(second) ? second : shape.has(first) ? first : '\0';
  };
  flight::Side& side = call.sides[index];
  if (const char letter = own_or_first('b')) {
    side.address = arguments.buffer(letter);
    if (!shape.collective() || side.address != abi.in_place) call.flags |= flight::Call::kHasBuffer << index;
    side.count = own_or_first('n') ? arguments.count(own_or_first('n')) : 1;
    side.datatype = own_or_first('t') ? arguments.handle(own_or_first('t'), Abi::Handle::datatype) : 0;
  }
  if (const char letter = shape.has('r') ? 'r' : own_or_first('p')) side.peer = arguments.integer(letter);
  if (const char letter = own_or_first('g')) side.tag = arguments.integer(letter);
}

[[gnu::always_inline]] inline flight::Call& log_call(flight::Kind kind, const Arguments& arguments, Word site,
                                                     flight::CallLog& log) {
  const flight::Shape& shape = arguments.shape();
  // A polling loop would push everything else out.
  flight::Call& last = log.calls.newest();
  flight::Call& call = shape.polls() && last.site == site && last.kind == kind ? last : log.calls.push();
  call.site = site;
  call.kind = kind;
  call.order = record->order.load(std::memory_order_relaxed);
  call.flags = (arguments.fortran() ? flight::Call::kFortran : 0) |
               (shape.pattern == flight::Pattern::receive ? flight::Call::kFirstReceives : 0);
  call.communicator = shape.has('c') ? arguments.handle('c', Abi::Handle::communicator) : 0;
  describe_side(arguments, 0, call);
  if (shape.has('B') || shape.has('P')) describe_side(arguments, 1, call);
  call.progress = flight::Call::Progress::in_call;
  if (shape.pattern == flight::Pattern::all) {
    // One block each way, whatever the communicator.
    const MpiLock lock;
    const flight::Communicator* group = lock ? enter_collective(call.communicator) : nullptr;
    call.sides[0].tag = group ? group->collectives - 1 : -1;
  } else if (shape.collective()) {
    describe_collective(arguments, call);
  }
  return call;
}

// For the calls that take requests. `forward` makes the real call and returns its error code.
template <typename Forward>
[[gnu::always_inline]] inline int around_requests(const Arguments& arguments, flight::Call& call,
                                                  bool& progressed, Forward forward) {
  constexpr std::size_t kOnStack = 128;
  const flight::Shape& shape = arguments.shape();
  const std::size_t count = shape.has('k') ? std::max(0, arguments.integer('k')) : 1;
  std::array<Word, kOnStack> few;
  Word* handles = count <= kOnStack ? few.data() : static_cast<Word*>(std::malloc(count * sizeof(Word)));
  const std::span before(handles, handles ? count : 0);
  for (std::size_t index = 0; index < before.size(); ++index) {
    before[index] = arguments.handle_at('Q', Abi::Handle::request, index);
  }
  call.sides[0].address = reinterpret_cast<Word>(handles);
  call.sides[0].count = std::ssize(before);
  const std::uint64_t takeovers = record->mpi.requests.takeovers();
  if (shape.pattern == flight::Pattern::start) {
    // Before the call, because that is where a bad buffer crashes.
    for (const Word handle : before) mark_request(handle, flight::Call::Progress::open);
    if (checking) check_started(before);
  }
  const int error = forward();
  if (error != 0 || (count > 0 && !handles)) distrust_requests();
  if (error == 0 && record && shape.pattern != flight::Pattern::start)
    progressed = close_requests(arguments, before, takeovers);
  if (count > kOnStack) std::free(handles);
  return error;
}

[[gnu::always_inline]] inline void before_call(const Arguments& arguments, flight::Call& call,
                                               Receives& receives) {
  using enum flight::Pattern;
  const flight::Pattern pattern = arguments.shape().pattern;
  if (arguments.shape().has('b') && checking) {
    // An array descriptor may have strides of its own, in a layout that differs between compilers.
    if (arguments.by_descriptor()) call.flags |= flight::Call::kUnsized | flight::Call::kUnsized << 1;
    receives = arguments.shape().persistent ? Receives{} : check_call(call);
  }
  if (pattern == free_type) forget_datatype(arguments.handle_at('x', Abi::Handle::datatype, 0));
  if (pattern == free_comm) forget_communicator(arguments.handle_at('x', Abi::Handle::communicator, 0));
  if (pattern == abort) {
    // The program may have noticed what a kernel's fault did to its results. In a handler it is too late.
    if (record->in_handler_since == 0) await_core_dump();
    report_exit(flight::Death::Cause::mpi_abort, arguments.integer('n'));
  }
}

[[gnu::always_inline]] inline void after_success(const Arguments& arguments, const flight::Call& call,
                                                 const Receives& receives) {
  using enum flight::Pattern;
  const flight::Pattern pattern = arguments.shape().pattern;
  constexpr auto kInactive = flight::Call::Progress::inactive;
  if (arguments.shape().has('q')) open_request(arguments, call);
  if (arguments.shape().has('q') && arguments.shape().has('b') && checking)
    check_opened(arguments.handle_at('q', Abi::Handle::request, 0), receives);
  if (arguments.shape().has('H')) mark_request(arguments.handle_at('H', Abi::Handle::request, 0), kInactive);
  if (arguments.shape().has('h') && arguments.element<std::int32_t>('f', 0) != 0)
    mark_request(arguments.handle('h', Abi::Handle::request), kInactive);
  if (pattern == new_comm || pattern == copy_comm || pattern == group_comm)
    learn_communicator(arguments, call);
  if (pattern == commit_type) learn_datatype(arguments.handle_at('x', Abi::Handle::datatype, 0));
  if (pattern == init) after_init();
  if (pattern == finalize) after_finalize();
}

template <typename Forward>
[[gnu::always_inline]] inline int intercept(flight::Kind kind, const Arguments& arguments, Word site,
                                            const Provider& provider, Forward forward) {
  const flight::Shape& shape = arguments.shape();
  if (shape.pattern == flight::Pattern::init) before_init(provider);
  if (!record || provider.library != abi.library) return forward();
  flight::CallLog& log = call_log ? *call_log : claim_call_log();

  // MPICH's Fortran functions call the C ones.
  const flight::Call& last = log.calls.newest();
  if (last.progress == flight::Call::Progress::in_call && (last.flags & flight::Call::kFortran) != 0 &&
      last.kind == kind && !arguments.fortran()) {
    return forward();
  }
  flight::Call& call = log_call(kind, arguments, site, log);
  Receives receives;  // set only under --check
  before_call(arguments, call, receives);
  bool progressed = !shape.polls();
  const int error = shape.has('Q') ? around_requests(arguments, call, progressed, forward) : forward();
  // A callback may have forked.
  if (!record) return error;
  if (error == 0) after_success(arguments, call, receives);
  call.progress = flight::Call::Progress::finished;
  log.progress += progressed ? 1 : 0;
  return error;
}

}  // namespace inquest::agent
