//===- Lanes.h - From the terms of a conversion to a circuit for each lane ===//

#pragma once

#include "verifier/conversions/Lane.h"
#include "verifier/conversions/Terms.h"

namespace maskc::proof {

struct FreshShare {
  TermId term;
  /// The first term of the run of the leaf that drew it.
  TermId run;
  unsigned index;
  /// 0 for a power of two.
  uint32_t modulus;
  /// For the caller to know the leaf by.
  uint64_t leaf;

  bool operator==(const FreshShare &) const = default;
};

/// One value in each bit of a word, or a single one.
struct Conversion {
  /// In the order of their terms.
  std::vector<FreshShare> shares;
  /// The recombined terms, from the lowest bits of the values up.
  std::vector<TermId> words;

  uint32_t modulus() const { return shares.empty() ? 0 : shares.front().modulus; }
};

/// A recombined term, and a position in it.
using TermBit = std::pair<TermId, unsigned>;

struct PlacedLane {
  Lane lane;
  /// Where each of its outputs is.
  std::vector<TermBit> bits;
};

/// Fails unless each recombined bit is a constant or belongs to a lane, and no two lanes have a
/// fresh bit in common. Mod 2^k, each recombined bit must bring one new bit of each fresh share,
/// all from one run, and none may be left over.
std::optional<std::vector<PlacedLane>> lanesOf(const Terms &terms, const Conversion &conversion,
                                               unsigned shares);

} // namespace maskc::proof
