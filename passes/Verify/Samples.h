//===- Samples.h - Runs code on samples until all of it has run -----------===//
// Each run suggests others: the other side of a branch, another length of a loop, an index that
// equals its neighbour. Those that reach new code come first, and the rest run as far as a budget
// allows. A side that no sample was found for is then forced, so none goes unseen.

#pragma once

#include "passes/Verify/SampledRun.h"

namespace maskc::proof {

struct Coverage {
  /// Where the code could not be followed, if anywhere, and why.
  Operation *stoppedAt = nullptr;
  std::string reason;
  /// Whether every run that was suggested took place, and none left anything out.
  bool isExhaustive = true;
};

/// Gives `check` the circuit of each distinct path through `code`, a leaf or the entry, and fails
/// as soon as that does. `spareSteps` is the budget of the runs that reach no new code.
FailureOr<Coverage> checkPaths(Operation *code, CodeFacts &facts, size_t spareSteps,
                               function_ref<LogicalResult(SourceCircuit &)> check);

} // namespace maskc::proof
