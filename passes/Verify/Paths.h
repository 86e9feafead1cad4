//===- Paths.h - A circuit for each way through some code -----------------===//
// Control flow is public, so code has a property if each of its paths has it. Not every path here
// need be one that an input takes, so a leak on one is no witness (Instances.h).

#pragma once

#include "passes/Verify/SourceCircuit.h"
#include "verifier/prover/Budget.h"

namespace maskc::proof {

/// What was assumed of one public value, and how many values it can have.
struct Choice {
  uint64_t value, count;
};

class Paths {
public:
  /// `code` is as for `extract`. With `elementwise`, which is the loop of that name in Steering.h,
  /// each circuit is one iteration. That is enough for probing security, NI and SNI: iterations
  /// have independent inputs and masks, and one probe is at most one probe in each of them.
  Paths(Operation *code, const Budget &budget, scf::ForOp elementwise = nullptr)
      : code(code), budget(budget), elementwise(elementwise) {}

  /// The last one is incomplete if there are too many.
  std::optional<SourceCircuit> next();
  /// Whether the code is sure to run as the latest circuit says.
  bool isExact() const { return !hasForked && !elementwise; }

private:
  Operation *code;
  const Budget &budget;
  scf::ForOp elementwise;
  SmallVector<Choice> choices;
  size_t given = 0;
  bool hasForked = false, isDone = false;
};

} // namespace maskc::proof
