//===- Freshness.h - Where the shares of the inputs are still needed ------===//
// A sharing is *stale* if an input of the entry is among its sources (Flow.h), and else *fresh*.
// Flow takes an array for one wire, so there an `inout` array stays stale. This follows the code in
// order, with an invariant for each loop, and sees when every element has been overwritten.

#pragma once

#include "passes/Verify/Leaves.h"
#include "verifier/prover/Budget.h"

namespace maskc::proof {

struct Freshness {
  /// The inputs of leaves that may be stale when the leaf runs.
  DenseSet<std::pair<Operation *, Value>> staleInputs;
  /// The arguments of the entry that may have a stale element when it returns.
  DenseSet<Value> staleArguments;

  /// `stops` says whether a leaf is SNI. Gives nothing if the time runs out.
  static std::optional<Freshness> of(ModuleOp module, function_ref<bool(mask::LeafOp)> stops,
                                     const Budget &budget);
};

} // namespace maskc::proof
