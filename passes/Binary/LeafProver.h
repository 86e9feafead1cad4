//===- LeafProver.h - Proves each run of a leaf ---------------------------===//

#pragma once

#include "passes/Binary/Idioms.h"
#include "passes/Binary/Tracker.h"
#include "passes/Proof/Proofs.h"
#include "llvm/ADT/StringSet.h"

namespace maskc::binary {

class LeafProver {
public:
  using Describe = std::function<llvm::json::Object(const Meeting &)>;

  /// `property` is asked of the leaves that claim none that composes.
  LeafProver(const Firmware &firmware, proof::Proofs &proofs, Observations &seen,
             mask::Claim property, Describe describe)
      : firmware(firmware), proofs(proofs), seen(seen), property(property),
        describe(std::move(describe)) {}

  /// Adds the proof to the verdict, and returns the property that it is about.
  mask::Claim prove(const Leaf &leaf);

  bool hasLoneLeaf = false, hasComposedLeaf = false, hasLooseTransitions = false;

private:
  /// Nothing if it cannot be tried.
  std::optional<proof::Proof> prove(const Leaf &leaf, Lifted &lifted, mask::Claim wanted,
                                    RawWords raw, bool &rawMatters);
  void proveAnew(const Leaf &leaf, mask::Claim wanted);
  LogicalResult open(const Leaf &leaf, proof::Circuit &circuit, ArrayRef<NodeId> sums);
  void stop(const Leaf &leaf, StringRef obstacle);

  const Firmware &firmware;
  proof::Proofs &proofs;
  Observations &seen;
  mask::Claim property;
  Describe describe;
  llvm::StringSet<> transcripts;
  size_t transcriptBytes = 0;
  /// The leaves that draw the fresh shares of a conversion.
  DenseSet<uint32_t> freshLeaves;
};

} // namespace maskc::binary
