#pragma once

#include "collector/agent/mpi/abi.h"

namespace inquest::agent {

// The arguments of one call, by the letters of mpi_calls.h and whatever the binding. A null pointer reads as
// zero: it is for MPI to report. Give it by value to a function that is not inlined, or the compiler can no
// longer treat the shape as a constant.
class Arguments {
 public:
  [[gnu::always_inline]] Arguments(const flight::Shape& shape, Binding binding, const Word* words)
      : shape_(shape), binding_(binding), words_(words) {}

  [[gnu::always_inline]] [[nodiscard]] const flight::Shape& shape() const { return shape_; }
  [[gnu::always_inline]] [[nodiscard]] bool fortran() const { return binding_ >= Binding::fortran; }
  [[gnu::always_inline]] [[nodiscard]] bool by_descriptor() const {
    return binding_ == Binding::f08_descriptor;
  }
  [[gnu::always_inline]] [[nodiscard]] Word word(char letter) const { return words_[shape_.at(letter)]; }

  [[gnu::always_inline]] [[nodiscard]] std::int32_t integer(char letter) const {
    return fortran() ? element<std::int32_t>(letter, 0) : static_cast<std::int32_t>(word(letter));
  }

  [[gnu::always_inline]] [[nodiscard]] std::int64_t count(char letter) const {
    return binding_ == Binding::large ? static_cast<std::int64_t>(word(letter)) : integer(letter);
  }

  [[gnu::always_inline]] [[nodiscard]] Word buffer(char letter) const {
    if (!fortran()) return word(letter);
    // An array descriptor starts with the address of its data.
    return buffer_from_fortran(by_descriptor() ? element<Word>(letter, 0) : word(letter));
  }

  [[gnu::always_inline]] [[nodiscard]] Word handle(char letter, Abi::Handle kind) const {
    return fortran() ? handle_at(letter, kind, 0) : word(letter) & abi.handle_mask;
  }

  // For an argument that points to handles.
  [[gnu::always_inline]] [[nodiscard]] Word handle_at(char letter, Abi::Handle kind,
                                                      std::size_t index) const {
    if (fortran()) return handle_from_fortran(kind, element<std::int32_t>(letter, index));
    return abi.family == Abi::Family::mpich ? element<std::uint32_t>(letter, index)
                                            : element<Word>(letter, index);
  }

  template <typename Value>
  [[gnu::always_inline]] [[nodiscard]] Value element(char letter, std::size_t index) const {
    const auto* values = reinterpret_cast<const Value*>(word(letter));
    return values ? values[index] : 0;
  }

 private:
  const flight::Shape& shape_;
  Binding binding_;
  const Word* words_;
};

}  // namespace inquest::agent
