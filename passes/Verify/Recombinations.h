//===- Recombinations.h - What the source's conversions unmask ------------===//

#pragma once

#include "passes/Verify/Leaves.h"
#include "verifier/prover/Budget.h"

#include <set>

namespace maskc::proof {

struct Recombinations {
  /// A leaf whose secret is not known to be uniform, or null.
  Operation *unproved = nullptr;
  /// For each leaf that recombines, the leaves that draw its fresh shares.
  llvm::MapVector<mask::LeafOp, llvm::SetVector<Operation *>> freshLeaves;
  /// Those that need the converted value to be below a modulus, with that modulus.
  llvm::MapVector<Operation *, uint32_t> assumedBelow;
};

/// Proves the conversions (verifier/conversions/Conversions.h) of those of the `leaves` that
/// recombine. The outputs of the `fresh` leaves must be fresh shares (Openings.h).
Recombinations proveRecombinations(ArrayRef<mask::LeafOp> leaves,
                                   const DenseSet<Operation *> &fresh, const Budget &budget);

} // namespace maskc::proof
