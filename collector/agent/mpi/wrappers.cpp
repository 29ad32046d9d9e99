// Every exported MPI function. Each argument is an integer or a pointer, so one binary can pass them on as
// words whatever the ABI.

#include <tuple>

#include "collector/agent/mpi/intercept.h"
#include "collector/agent/process/symbols.h"

namespace inquest::agent {
namespace {

using flight::Kind;
using flight::Pattern;

constexpr int kNoSuchFunction = 16;  // MPI_ERR_OTHER or MPI_ERR_INTERN, by ABI

// An MPI without large counts takes the same words, if the counts are small.
void* older_twin(Kind kind, Arguments arguments, Provider& provider) {
  for (const char letter : {'n', 'N'}) {
    if (arguments.shape().has(letter) && arguments.count(letter) != arguments.integer(letter)) return nullptr;
  }
  return provider.call(kind, Binding::c);
}

template <std::size_t Count>
[[gnu::always_inline]] inline int wrap(Kind kind, const flight::Shape& shape, Binding binding, Word site,
                                       const std::array<Word, Count>& words) {
  const Arguments arguments(shape, binding, words.data());
  Provider& provider = provider_for(site);
  void* real = provider.call(kind, binding);
  if (!real && binding == Binding::large) real = older_twin(kind, arguments, provider);
  if (!real) return kNoSuchFunction;
  return intercept(kind, arguments, site, provider, [&]() __attribute__((always_inline)) {
    const int error =
        std::apply([&](auto... word) __attribute__((always_inline)) { return call(real, word...); }, words);
    if (!arguments.fortran()) return error;
    // Fortran's last argument takes the error, and may be absent. Its MPI_Init and MPI_Finalize have fewer
    // arguments than the list says.
    const bool listed = shape.pattern != Pattern::init && shape.pattern != Pattern::finalize;
    return listed && words.back() != 0 ? *reinterpret_cast<const int*>(words.back()) : 0;
  });
}

template <std::size_t Count>
[[gnu::noinline]] int wrap_rare(Kind kind, Binding binding, Word site, const std::array<Word, Count>& words) {
  return wrap(kind, flight::shape_of(kind), binding, site, words);
}

constexpr std::array kCommonest = {Kind::Send, Kind::Recv,    Kind::Isend, Kind::Irecv,    Kind::Sendrecv,
                                   Kind::Wait, Kind::Waitall, Kind::Test,  Kind::Allreduce};

// The three Fortran bindings of one of those share a copy.
template <Kind kind, std::size_t Count>
[[gnu::noinline]] int wrap_fortran(Binding binding, Word site, const std::array<Word, Count>& words) {
  static constexpr flight::Shape kShape = flight::shape_of(kind);
  if (binding < Binding::fortran) __builtin_unreachable();
  return wrap(kind, kShape, binding, site, words);
}

// Only the calls for messages are fast enough to be worth their own copy of the code.
template <Kind kind, Binding binding, typename... Words>
[[gnu::always_inline]] inline int dispatch(void* site, Words... words) {
  constexpr Pattern pattern = flight::shape_of(kind).pattern;
  constexpr bool frequent = pattern <= Pattern::exchange || pattern == Pattern::all ||
                            (pattern >= Pattern::start && pattern <= Pattern::test);
  if constexpr (binding == Binding::c && frequent) {
    // GCC folds reads of this copy, but not of the list.
    static constexpr flight::Shape kShape = flight::shape_of(kind);
    return wrap(kind, kShape, binding, reinterpret_cast<Word>(site), std::array{words...});
  } else if constexpr (binding >= Binding::fortran && std::ranges::count(kCommonest, kind) > 0) {
    return wrap_fortran<kind>(binding, reinterpret_cast<Word>(site), std::array{words...});
  } else {
    return wrap_rare(kind, binding, reinterpret_cast<Word>(site), std::array{words...});
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type or nothing
#define INQUEST_WORDS_1(T) T a
#define INQUEST_WORDS_2(T) INQUEST_WORDS_1(T), T b
#define INQUEST_WORDS_3(T) INQUEST_WORDS_2(T), T c
#define INQUEST_WORDS_4(T) INQUEST_WORDS_3(T), T d
#define INQUEST_WORDS_5(T) INQUEST_WORDS_4(T), T e
#define INQUEST_WORDS_6(T) INQUEST_WORDS_5(T), T f
#define INQUEST_WORDS_7(T) INQUEST_WORDS_6(T), T g
#define INQUEST_WORDS_8(T) INQUEST_WORDS_7(T), T h
#define INQUEST_WORDS_9(T) INQUEST_WORDS_8(T), T i
#define INQUEST_WORDS_10(T) INQUEST_WORDS_9(T), T j
#define INQUEST_WORDS_11(T) INQUEST_WORDS_10(T), T k
#define INQUEST_WORDS_12(T) INQUEST_WORDS_11(T), T l
#define INQUEST_WORDS_13(T) INQUEST_WORDS_12(T), T m
// NOLINTEND(bugprone-macro-parentheses)

#define INQUEST_C(symbol, Name, binding, count)                                                          \
  INQUEST_EXPORT int symbol(INQUEST_WORDS_##count(Word)) {                                               \
    return dispatch<Kind::Name, Binding::binding>(__builtin_return_address(0), INQUEST_WORDS_##count()); \
  }
#define INQUEST_FORTRAN(symbol, Name, binding, count)                                                    \
  INQUEST_EXPORT void symbol(INQUEST_WORDS_##count(Word), Word error) {                                  \
    dispatch<Kind::Name, Binding::binding>(__builtin_return_address(0), INQUEST_WORDS_##count(), error); \
  }
#define INQUEST_CALL(Name, name, count, ...)           \
  INQUEST_C(MPI_##Name, Name, c, count)                \
  INQUEST_FORTRAN(mpi_##name##_, Name, fortran, count) \
  INQUEST_FORTRAN(mpi_##name##_f08_, Name, f08, count) \
  INQUEST_FORTRAN(mpi_##name##_f08ts_, Name, f08_descriptor, count)
#define INQUEST_SIZED(Name, name, count, ...) \
  INQUEST_CALL(Name, name, count)             \
  INQUEST_C(MPI_##Name##_c, Name, large, count)

INQUEST_MPI_CALLS(INQUEST_CALL, INQUEST_SIZED)

}  // namespace inquest::agent
