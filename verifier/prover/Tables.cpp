//===- Tables.cpp - A lookup as a formula of its index --------------------===//

#include "verifier/prover/Tables.h"

#include "verifier/prover/Carries.h"

using namespace maskc;
using namespace maskc::proof;

namespace {

/// Guesses which constants of one expression to change, to get another. It overlooks widths.
class Matcher {
public:
  explicit Matcher(const Graph &graph) : graph(graph) {}

  SmallVector<std::pair<TableFormulas::Operand, uint64_t>> changes;

  bool match(NodeId own, NodeId other) {
    own = unsized(own);
    other = unsized(other);
    if (own == other)
      return true;
    if (++steps > kMostSteps)
      return false;
    size_t before = changes.size();
    if (matchOperands(own, other))
      return true;
    // An operation with a constant of 0 has been folded away.
    const Node &node = graph[own];
    for (unsigned side = 0; side < 2 && mayChange(node); ++side) {
      changes.truncate(before);
      changes.push_back({{own, side}, 0});
      if (graph.constantOf(node.operands[side]) && match(node.operands[1 - side], other))
        return true;
    }
    return false;
  }

private:
  static constexpr unsigned kMostSteps = 1024;

  /// The width of a constant means nothing to these.
  static bool mayChange(const Node &node) {
    return node.kind == Node::Binary && node.opcode <= Opcode::Mul && !node.modulus;
  }

  NodeId unsized(NodeId id) const {
    while (graph[id].kind == Node::Resize)
      id = graph[id].operands[0];
    return id;
  }

  bool matchOperands(NodeId own, NodeId other) {
    const Node &node = graph[own], &theirs = graph[other];
    if (node.operands.empty() || node.kind != theirs.kind || node.opcode != theirs.opcode ||
        node.operands.size() != theirs.operands.size())
      return false;
    for (auto [side, mine, yours] : llvm::enumerate(node.operands, theirs.operands)) {
      std::optional<uint64_t> from = graph.constantOf(mine), to = graph.constantOf(yours);
      if (!from || !to ? !match(mine, yours) : from != to && !mayChange(node))
        return false;
      if (from && to && from != to)
        changes.push_back({{own, side}, *to});
    }
    return true;
  }

  const Graph &graph;
  unsigned steps = 0;
};

} // namespace

NodeId TableFormulas::apply(const Formula &formula, NodeId index) {
  llvm::DenseMap<NodeId, NodeId> copies;
  NodeId first = formula.steps.empty() ? formula.entry + 1 : formula.steps.begin()->first.first;
  for (NodeId id : graph.cone(formula.entry, [&](NodeId own) { return own < first; })) {
    Node node = graph[id];
    for (auto [side, operand] : llvm::enumerate(node.operands)) {
      auto steps = formula.steps.find({id, side});
      if (steps == formula.steps.end()) {
        operand = copies.lookup_or(operand, operand);
        continue;
      }
      uint64_t start = *graph.constantOf(operand);
      for (uint64_t step : llvm::make_second_range(steps->second))
        start -= step;
      operand = graph.constant(start, node.bits);
      for (auto [position, step] : steps->second) {
        NodeId bit = graph.binary(Opcode::Shr, index, graph.constant(position, 32), 1);
        NodeId term = graph.binary(Opcode::Mul, graph.constant(step, node.bits), bit, node.bits);
        operand = graph.binary(Opcode::Add, operand, term, node.bits);
      }
    }
    if (node.operands != graph[id].operands)
      copies[id] = graph.add(std::move(node));
  }
  return copies.lookup_or(formula.entry, formula.entry);
}

std::optional<TableFormulas::Formula> TableFormulas::find(ArrayRef<NodeId> entries, uint64_t last) {
  Formula formula{entries[last], {}};
  for (unsigned position = 0; last >> position; ++position) {
    Matcher matcher(graph);
    if (!matcher.match(formula.entry, entries[last & ~(uint64_t{1} << position)]))
      return std::nullopt;
    for (auto [operand, value] : matcher.changes)
      formula.steps[operand][position] =
          *graph.constantOf(graph[operand.first].operands[operand.second]) - value;
  }
  // All that came before was a guess.
  CarryForms forms(graph, maxTerms);
  for (uint64_t index = 0; index <= last; ++index) {
    if (index & ~last)
      continue;
    NodeId guess = apply(formula, graph.constant(index, 32));
    if (guess == entries[index])
      continue;
    std::optional<Bits> difference =
        forms.bitsOf(graph.binary(Opcode::Xor, guess, entries[index], 64));
    if (!difference || llvm::any_of(*difference, [](Bit bit) { return bit != kZero; }))
      return std::nullopt;
  }
  return formula;
}

std::optional<NodeId> TableFormulas::rewrite(const Node &lookup, uint64_t indexOnes) {
  NodeIds entries(llvm::drop_begin(lookup.operands));
  uint64_t last = indexOnes & lowBits(llvm::bit_width(entries.size() - 1));
  if (last >= entries.size())
    return std::nullopt;
  auto [entry, isNew] = known.try_emplace({entries, last});
  if (isNew)
    entry->second = find(entries, last);
  if (!entry->second)
    return std::nullopt;
  return graph.resize(apply(*entry->second, lookup.operands[0]), lookup.bits);
}
