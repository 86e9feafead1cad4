//===- CodeFacts.h - How long code takes to follow, and what it holds -----===//

#pragma once

#include "dialect/Mask/Mask.h"

#include <map>

namespace maskc::proof {

/// Each answer counts the functions that are called, and is kept for the next run.
class CodeFacts {
public:
  /// The first iteration, one from the middle and the last.
  static constexpr unsigned kFewestIterations = 3;

  /// The operations that `op` runs at most, if no loop runs over `iterations` times.
  double stepsOf(Operation *op, unsigned iterations);
  /// How often each loop in `op` may run, so that it takes about `steps` at most.
  unsigned iterationsWithin(Operation *op, double steps);
  /// Whether `op` is or holds a leaf that is not built in.
  bool handlesShares(Operation *op);
  /// Whether it holds an operation that only the expansion of a transform has.
  bool holdsTransform(Operation *op);
  /// Whether `op` may write to `array`, which comes from outside it.
  bool mayWrite(Operation *op, Value array);
  ArrayRef<Operation *> callsOf(func::FuncOp function);

  /// Hand-written leaves that are known to be PINI, and so need not be followed.
  DenseSet<Operation *> provedLeaves;

private:
  DenseMap<std::pair<Operation *, unsigned>, double> knownSteps;
  DenseMap<Operation *, bool> knownHandling, knownTransforms;
  DenseMap<std::pair<Operation *, Value>, bool> knownWrites;
  std::map<Operation *, SmallVector<Operation *>> knownCalls;
};

} // namespace maskc::proof
