//===- SourceCircuit.h - A circuit and the operations that it came from ---===//

#pragma once

#include "passes/Analysis/Names.h"
#include "verifier/prover/Circuit.h"

namespace maskc::proof {

struct SourceCircuit : Circuit {
  /// The operation that draws each random word, until the circuit is rebuilt.
  DenseMap<NodeId, Operation *> draws;
  /// The leaves of mask.declassify that it contains, each of which stands for probes on single
  /// shares.
  llvm::SetVector<Operation *> unmaskings;
  /// The variables that stand for the results of code that was not run.
  NodeIds unknown;
};

/// Null for a share of an input or an output.
inline Operation *opOf(const Probe &probe) { return static_cast<Operation *>(probe.origin); }

inline Property propertyOf(mask::LeafOp leaf) {
  return propertyNamed(stringifyClaim(leaf.getClaim()));
}

} // namespace maskc::proof
