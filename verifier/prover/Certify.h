//===- Certify.h - Looks for a certificate --------------------------------===//
// All of this is guesswork, and may be wrong: only `check` in Certificate.h decides.

#pragma once

#include "verifier/prover/Equations.h"

namespace maskc::proof {

/// The best certificate that it finds for NI, SNI or PINI, which may fall short.
Certificate findCertificate(const Circuit &circuit, Property property, const Budget &budget);

// Its stages.

/// Writes x & (y ^ r), and what is added to that, in terms of r ^ x y where it can.
void findIdentities(const Circuit &circuit, Certificate &certificate);
std::vector<Selection> findSelections(const Graph &graph);
std::vector<OpenedSum> findSums(const Circuit &circuit);

/// For each wire, the indices of the outputs that it goes into.
std::vector<ShareSet> findColumns(const Circuit &circuit, const Equations &equations,
                                  ArrayRef<OpenedSum> sums);
std::vector<Price> findPrices(const Circuit &circuit, Property property, unsigned part,
                              const Equations &equations, ArrayRef<OpenedSum> sums,
                              ArrayRef<ShareSet> columns);

struct DerivationGoal {
  const Circuit &circuit;
  const Equations &equations;
  ArrayRef<Price> prices;
  ArrayRef<ShareSet> columns;
  /// The shares to hide.
  ArrayRef<NodeId> shares;
  /// An index that is given to be unpaid, or `Price::kNone`.
  unsigned spare;
};

/// Fails if a gate that reads one of the shares is left. `steps` then eliminate the others.
LogicalResult findDerivation(const DerivationGoal &goal, const Budget &budget,
                             std::vector<Step> &steps);

} // namespace maskc::proof
