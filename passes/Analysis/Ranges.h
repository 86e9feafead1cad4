//===- Ranges.h - Abstract interpretation of public values ----------------===//
// MLIR's own range analysis sees neither the conditions on a path nor the arguments of one call,
// and an index is seldom shown to be in range without them.

#pragma once

#include "passes/Analysis/Bounds.h"

namespace maskc::mask {

/// Something that is wrong whatever the inputs are.
struct Fault {
  enum Kind { Outside, UnwrittenOutput, UnwrittenEntry, DoubtfulEntry } kind;
  Operation *op;
  /// The index, the element or the entry.
  Interval where;
  /// The calls that lead to `op`, outermost first.
  SmallVector<Operation *> calls;
};

/// These hold provided that each index and each bound that they leave in doubt is checked at run
/// time. An operation that is never reached has no entry.
struct Findings {
  /// All the values of each public operand of a comparison, and of what is not public arithmetic.
  DenseMap<OpOperand *, Integer> operands;
  /// The accesses that may at some time be inside their array.
  DenseSet<Operation *> mayBeInside;
  /// The slices, and the accesses to arrays of run-time length, that are not shown to be inside.
  DenseSet<Operation *> mayReachOutside;
  std::optional<Fault> fault;

  struct Output {
    unsigned argument;
    std::optional<unsigned> neverWritten;
  };
  /// The gadget's outputs that are not shown to be wholly written when it returns.
  SmallVector<Output> incomplete;

  const Integer *of(OpOperand &operand) const {
    auto found = operands.find(&operand);
    return found == operands.end() ? nullptr : &found->second;
  }
};

/// For each of the first arguments, a bound that it is assumed to be below, or 0. Without them,
/// the caller may break every assumption.
using AssumedBounds = std::optional<ArrayRef<uint64_t>>;

/// Loops are first summarised. One is then unrolled only if that leaves something that `isInDoubt`.
Findings analyzeRanges(func::FuncOp gadget, Language language, AssumedBounds below,
                       function_ref<bool(Operation *, const Findings &)> isInDoubt);

} // namespace maskc::mask
