//===- Tables.h - A lookup as a formula of its index ----------------------===//
// A table that a loop has filled has one formula for all its entries, with constants that follow
// the index. The formula is guessed from a few entries, and then checked on every one.

#pragma once

#include "verifier/prover/Graph.h"

namespace maskc::proof {

class TableFormulas {
public:
  TableFormulas(Graph &graph, size_t maxTerms) : graph(graph), maxTerms(maxTerms) {}

  /// A node without that lookup which has its value, if its index has no bit outside `indexOnes`.
  std::optional<NodeId> rewrite(const Node &lookup, uint64_t indexOnes);

  /// A node, and which of its operands.
  using Operand = std::pair<NodeId, unsigned>;

private:
  /// The last entry, some of whose constants stand for sums of multiples of the index's bits.
  struct Formula {
    NodeId entry;
    /// By how much each such constant is less if a bit of the index is 0.
    std::map<Operand, std::map<unsigned, uint64_t>> steps;
  };

  std::optional<Formula> find(ArrayRef<NodeId> entries, uint64_t last);
  NodeId apply(const Formula &formula, NodeId index);

  Graph &graph;
  size_t maxTerms;
  std::map<std::pair<NodeIds, uint64_t>, std::optional<Formula>> known;
};

} // namespace maskc::proof
