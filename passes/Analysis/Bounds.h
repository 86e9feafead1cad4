//===- Bounds.h - What indices and the bounds of loops must stay within ---===//

#pragma once

#include "passes/Analysis/Integer.h"

namespace maskc::mask {

/// With bounds and a step below this, a counter cannot overflow on its last step.
constexpr int64_t kLoopLimit = 1 << 30;

/// A public index, which must be below `size`.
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

/// The bounds of a loop in a Python source mean what those of `range` do. In an MLIR source they
/// are signed.
enum class Language { Mlir, Python };

inline Interval asBound(const Integer &bound, Language language) {
  return language == Language::Python ? bound.withSign() : bound.bits.asSigned();
}

/// The distance between the bounds of a loop that is like `range(p, p + 4)`, wherever it starts.
std::optional<int64_t> spanOf(scf::ForOp loop, Language language);

} // namespace maskc::mask
