//===- Search.h - Every set of probes, the smallest first -----------------===//

#pragma once

#include "verifier/prover/Decide.h"

namespace maskc::proof {

struct Verdict {
  /// From the strongest to the weakest.
  enum Kind { Proved, Undecided, Leak } kind = Proved;
  double decidedSets = 0, totalSets = 0;
  /// For a leak that sampling found, the runs for each assignment of the inputs.
  size_t runs = 0;
  /// All sets of up to so many probes are secure.
  unsigned secureUpTo = 0;
  /// Why it is undecided.
  std::string reason;
  /// The probes that leak, or else the first that could not be decided.
  SmallVector<size_t> probes;
  SmallVector<Evidence, 0> evidence;
  /// The most shares that a simulator of those probes may use.
  unsigned limit = 0;

  bool holds() const { return kind == Proved; }
};

inline StringRef nameOf(Verdict::Kind kind) {
  return std::array{"proved", "undecided", "leak"}[kind];
}

/// Of up to t probes.
double countSets(const Circuit &circuit);

/// After one set has proved too hard, it goes on enumerating others for `patience` seconds at most.
/// What is left then is sampled.
Verdict search(const Circuit &circuit, Property property, Budget budget, double patience);

/// Whether `property` is proved. It stops at the first set of probes that is not.
bool confirms(const Circuit &circuit, Property property, const Budget &budget);

/// The verdict on a circuit whose sets of probes were all proved at once.
Verdict provedAtOnce(const Circuit &circuit);

} // namespace maskc::proof
