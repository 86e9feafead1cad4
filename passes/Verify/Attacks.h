//===- Attacks.h - Looks for one value that gives a secret away -----------===//
// A value is refused only with an attack: that value and all but two shares of a sharing reveal a
// secret. A random word that cancels out of a share is refused too.

#pragma once

#include "passes/Verify/SourceCircuit.h"
#include "llvm/ADT/SmallSet.h"

#include <set>

namespace maskc::proof {

/// Remembers what it has checked, since iterations and paths mostly repeat each other.
class AttackSearch {
public:
  /// Reports the first attack on `circuit`. If that `isWhole`, it leaves the values with a long
  /// history to the circuits of single leaves.
  LogicalResult check(const SourceCircuit &circuit, bool isWhole);
  /// Whether it has left any.
  bool hasDeferred() const { return deferred; }

private:
  class Checker;

  /// What has been seen of the probes on one operation.
  struct History {
    unsigned firsts = 0, smallOutlines = 0;
    llvm::SmallSet<uint64_t, 2> outlines;
  };

  bool deferred = false;
  /// Roughly the nodes and gates that have been visited, by how much the probes mattered.
  size_t work = 0, spareWork = 0;
  std::set<uint64_t> harmlessShapes;
  /// For leaves, and for the whole.
  std::array<size_t, 2> likelyWork{};
  std::array<DenseMap<Operation *, History>, 2> histories;
};

} // namespace maskc::proof
