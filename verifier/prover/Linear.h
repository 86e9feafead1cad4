//===- Linear.h - Sums as linear forms, and Gaussian elimination ----------===//

#pragma once

#include "verifier/prover/Budget.h"
#include "verifier/prover/Graph.h"

namespace maskc::proof {

/// Words under XOR, or under addition mod 2^bits or mod q.
struct Group {
  bool isXor;
  unsigned bits;
  uint32_t modulus;

  /// The group that `node` is a sum in, if it is one.
  static std::optional<Group> of(const Graph &graph, const Node &node);
  bool operator==(const Group &) const = default;
};

/// The multiple of each term of a sum, apart from its constant. A term that cancels keeps a 0.
using Form = std::map<NodeId, uint64_t>;

/// Looks through the sums of one group.
class Forms {
public:
  Forms(const Graph &graph, Group group) : graph(graph), group(group) {}

  Form of(NodeId id) const;
  /// sum += factor * other
  void add(Form &sum, const Form &other, uint64_t factor) const;
  uint64_t negated(uint64_t multiple) const;

private:
  uint64_t reduced(unsigned __int128 multiple) const;

  const Graph &graph;
  Group group;
};

/// Replaces sums by combinations of them, and drops those that a random word then makes uniform.
/// The distribution depends on the same inputs as before. Returns whether anything became simpler.
bool reduceSums(Tuple &tuple, const Budget &budget);

} // namespace maskc::proof
