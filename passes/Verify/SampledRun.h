//===- SampledRun.h - The circuit of one path through the code ------------===//
// Secrets stay symbols, and a sample of the public inputs decides each branch, bound and index.
// Three things keep a run short, and make its circuit good for finding leaks but not for proofs:
//  - a long loop runs its first iterations, one that the sample picks, and its last;
//  - long code on whole sharings, and a transform, give new, independent sharings;
//  - an unmasked call gives new public inputs.

#pragma once

#include "passes/Verify/CodeFacts.h"
#include "passes/Verify/PublicValues.h"
#include "passes/Verify/SourceCircuit.h"

namespace maskc::proof {

/// A place where a run took the value that a public node has in its sample.
struct Decision {
  enum Kind : uint8_t {
    /// A condition.
    Branch,
    /// A condition that held, and without which the call would have failed.
    Guard,
    /// Of an element of an array of secrets, below `limit`.
    Element,
    /// Of a public element, a row or a call, below `limit`.
    Index,
    /// A loop's upper bound less its lower one.
    Span,
    /// An operand of work on secrets.
    Operand
  };

  Kind kind;
  Operation *op;
  NodeId node;
  uint64_t value, limit = 0;
  /// How many `SampledRun::indices` came before it.
  size_t position = 0;
};

/// Which ways an operation went. True is the `then` block of a branch, the body of a loop, and an
/// index in range.
struct Sides {
  std::array<bool, 2> taken{};
  bool dependsOnInputs = false;
};

/// Whether the call fails on that side of `op`, before it has touched a secret.
bool onlyFails(Operation *op, bool side);

struct SampledRun {
  /// Runs `code`, which is a leaf or the entry. It abridges loops and skips calls so as to take
  /// about `allowance` steps, and stops where its graph outweighs `maxWeight`.
  SampledRun(Operation *code, Sample sample, CodeFacts &facts, size_t allowance, size_t maxWeight);
  SampledRun(const SampledRun &) = delete;

  SourceCircuit circuit;
  PublicValues values;
  std::vector<Decision> decisions;
  /// Each index into an array of secrets, in order.
  std::vector<NodeId> indices;
  llvm::MapVector<Operation *, Sides> sides;
  size_t steps = 0;
  /// Whether it reached the end of the code, and whether it left anything out on the way.
  bool isFinished = false, isAbridged = false;
  /// What it could not follow; `circuit.incomplete` says why. Null if the call only failed.
  Operation *stoppedAt = nullptr;
};

} // namespace maskc::proof
