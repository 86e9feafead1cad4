//===- Decide.h - Whether one set of probes keeps to a property -----------===//
// From cheap to dear: eliminate the random words that are used once; combine sums; cancel masks bit
// by bit; compare automata; enumerate. No step changes which inputs the distribution depends on, so
// each may only confirm or sharpen the last.

#pragma once

#include "verifier/prover/Cancel.h"
#include "verifier/prover/Eliminate.h"
#include "verifier/prover/Enumerate.h"

namespace maskc::proof {

/// Bit i stands for share i.
using ShareSet = uint32_t;

/// What a simulator of one set of probes may ask for.
struct Allowance {
  Property property;
  unsigned shares;
  unsigned internalProbes = 0;
  ShareSet outputProbes = 0;

  unsigned limit() const {
    return property == Property::Probing ? shares - 1
           : property == Property::NI    ? internalProbes + llvm::popcount(outputProbes)
                                         : internalProbes;
  }

  /// `needed` has the shares that are needed of each group of inputs.
  bool covers(ArrayRef<ShareSet> needed) const {
    ShareSet any = 0;
    for (ShareSet shares : needed) {
      if (property != Property::PINI && static_cast<unsigned>(llvm::popcount(shares)) > limit())
        return false;
      any |= shares;
    }
    return property != Property::PINI ||
           static_cast<unsigned>(llvm::popcount(any & ~outputProbes)) <= limit();
  }
};

struct Outcome {
  enum { Secure, Leak, Unknown } kind;
  /// For a leak, the secrets or the shares that the distribution certainly depends on.
  SmallVector<Evidence, 0> evidence;
};

class Decider {
public:
  Decider(const Circuit &circuit, const Budget &budget)
      : circuit(circuit), budget(budget), eliminator(circuit.graph), enumerator(budget) {}

  /// Fewer words with fewer masks, whose distribution depends on the same inputs.
  Tuple simplified(ArrayRef<NodeId> values);
  Outcome decide(ArrayRef<NodeId> values, const Allowance &allowance);
  size_t work() const { return enumerator.work(); }

private:
  /// Gathers the shares of each group that some variables stand for.
  class Needs;

  Outcome decideOpened(const Tuple &tuple, const Allowance &allowance);
  /// Returns whether what is left of `tuple` is allowed.
  bool simplifies(Tuple &tuple, const Allowance &allowance) const;
  /// `tuple` is what `simplifies` has left of `values`.
  Outcome decideCarries(ArrayRef<NodeId> values, const Tuple &tuple, const Allowance &allowance);
  Outcome outcomeOf(Dependence dependence, const Allowance &allowance) const;
  Outcome enumerateAtAnyWidth(const Tuple &tuple, const Allowance &allowance);
  Outcome enumerate(const Tuple &tuple, const Allowance &allowance);
  std::optional<Tuple> withoutCancelledMasks(const Tuple &tuple);
  Tuple withSecrets(const Tuple &tuple) const;

  const Circuit &circuit;
  const Budget &budget;
  Eliminator eliminator;
  Enumerator enumerator;
  /// Over the shares, and over the secrets.
  std::array<std::unique_ptr<Canceller>, 2> cancellers;
};

} // namespace maskc::proof
