//===- Enumerate.h - Which inputs a distribution really depends on --------===//

#pragma once

#include "verifier/prover/Distribution.h"

namespace maskc::proof {

/// Changing `variable` from its value here to `otherValue` changes the distribution. Variables that
/// are not listed are 0.
struct Evidence {
  Node variable;
  SmallVector<std::pair<Node, uint64_t>, 2> values;
  uint64_t otherValue;
  /// Other variables that change with it, which count against the same allowance.
  SmallVector<std::pair<Node, uint64_t>, 0> alsoChanged;
};

struct Dependence {
  /// The variables that it certainly depends on.
  SmallVector<Evidence, 0> certain;
  /// Those, and the ones that could not be ruled out.
  SmallVector<Node, 0> possible;
};

/// Output bits that share no random bit are independent, so each set of them that do is enumerated
/// alone. In one that is too large, what a few of its bits depend on is still certain.
class Enumerator {
public:
  explicit Enumerator(const Budget &budget) : budget(budget) {}

  Dependence dependenceOf(const Tuple &tuple);
  /// Roughly the gates that it has visited, as a measure of time.
  size_t work() const { return visited; }

private:
  /// Whether the answer is complete.
  bool examine(const Tuple &tuple, const Part &part, bool wholly, Dependence &dependence);

  const Budget &budget;
  std::map<std::vector<uint32_t>, SmallVector<Contrast>> known;
  size_t knownWords = 0, visited = 0;
};

} // namespace maskc::proof
