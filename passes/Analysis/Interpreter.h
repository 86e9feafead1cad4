//===- Interpreter.h - Runs the public part of a source on ranges ---------===//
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

/// If the caller is taken to keep its promises: a bound, or 0, for each of the first arguments.
using Promises = std::optional<ArrayRef<uint64_t>>;

/// A loop is followed one iteration at a
/// time only if ranges for all of them at once leave something that `isInDoubt`.
Findings interpret(func::FuncOp gadget, Language language, Promises below,
                   function_ref<bool(Operation *, const Findings &)> isInDoubt);

} // namespace maskc::mask
