//===- Shape.h - What a probe looks like, whatever its inputs are called --===//

#pragma once

#include "passes/Verify/SourceCircuit.h"

namespace maskc::proof {

/// The sharings that each node is a share of.
using Memberships = DenseMap<NodeId, SmallVector<const Sharing *, 1>>;

/// The same in every build, unlike LLVM's hashes for tables.
uint64_t hashOf(ArrayRef<uint64_t> words);

struct ProbeShape {
  /// A hash of the nodes nearest to the probe, without the values of constants.
  uint64_t outline;
  /// If those are all its nodes, a hash that is equal only for probes that leak alike.
  std::optional<uint64_t> exact;

  static ProbeShape of(const SourceCircuit &circuit, const Memberships &memberships,
                       const Probe &probe);
};

} // namespace maskc::proof
