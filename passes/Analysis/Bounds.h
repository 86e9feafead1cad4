//===- Bounds.h - What indices and the bounds of loops must stay within ---===//

#pragma once

#include "passes/Analysis/Integer.h"

namespace maskc::mask {

/// With bounds and a step below this, a counter cannot overflow on its last step.
constexpr int64_t kLoopLimit = 1 << 30;

/// A public index, which must be below `size`. For a length at run time, see Reach.
struct Indexing {
  OpOperand *index;
  Value array;
  int64_t size;
  /// What it counts.
  StringRef noun;

  static std::optional<Indexing> of(Operation *op);
};

/// A number that a word never exceeds, as far as the operations that compute it show.
uint64_t largestOf(Value word);

/// Whether `value` mod `trips`, a power of two, is different in each iteration of a loop from 0.
bool permutesCounter(Value value, scf::ForOp loop, uint64_t trips);

/// The bounds of a loop in a Python source mean what those of `range` do. In an MLIR source they
/// are signed.
enum class Language { Mlir, Python };

/// What a bound, or an index, stands for.
inline Interval asBound(const Integer &bound, Language language) {
  if (language == Language::Mlir || bound.hidesSign())
    return bound.bits.asSigned();
  return bound.mayBeNegative() ? bound.whole : bound.bits.asUnsigned();
}

} // namespace maskc::mask
