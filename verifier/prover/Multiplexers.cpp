//===- Multiplexers.cpp - Masks that pass through multiplexers ------------===//

#include "verifier/prover/Multiplexers.h"

#include "verifier/prover/Equations.h"
#include "verifier/prover/Search.h"

using namespace maskc;
using namespace maskc::proof;

namespace {

/// Guesses the identities, which `applyIdentities` checks again.
class Finder {
public:
  explicit Finder(const Graph &own) : graph(own), isMasked(own.size()) {
    for (NodeId id = 0; id < own.size(); ++id) {
      const Node &node = own[id];
      isMasked[id] = node.kind == Node::Random ||
                     llvm::any_of(node.operands, [&](NodeId operand) { return isMasked[operand]; });
      if (node.is(Opcode::Xor) && !match(id, node.operands[0], node.operands[1]))
        match(id, node.operands[1], node.operands[0]);
    }
  }

  /// With the nodes that the identities need.
  Graph graph;
  std::vector<Identity> identities;

private:
  struct Operands {
    NodeId masked, bare;
  };

  /// Those of an `opcode`, if a random word goes into just one of them.
  std::optional<Operands> operandsOf(NodeId id, Opcode opcode) const {
    const Node &node = graph[id];
    if (!node.is(opcode) || isMasked[node.operands[0]] == isMasked[node.operands[1]])
      return std::nullopt;
    unsigned side = isMasked[node.operands[1]];
    return Operands{node.operands[side], node.operands[1 - side]};
  }

  bool match(NodeId sum, NodeId clearHalf, NodeId setHalf) {
    std::optional<Operands> clear = operandsOf(clearHalf, Opcode::And),
                            set = operandsOf(setHalf, Opcode::And);
    if (!clear || !set)
      return false;
    NodeId mask = clear->masked, equal = mask;
    NodeIds bare{clear->bare, set->bare};
    // The other half takes the mask plus some shares of y: two in the gate of two shares, and none
    // where a share is known to be zero.
    for (NodeId word = set->masked; word != mask;) {
      std::optional<Operands> blinded = operandsOf(word, Opcode::Xor);
      if (!blinded)
        return false;
      unsigned bits = graph[sum].bits;
      equal = graph.binary(Opcode::Xor, equal,
                           graph.binary(Opcode::And, set->bare, blinded->bare, bits), bits);
      bare.push_back(blinded->bare);
      word = blinded->masked;
    }
    NodeIds leaves{mask};
    auto isLeaf = [&](NodeId id) { return !isBitwise(graph[id]); };
    for (NodeId id : graph.cone(bare, isLeaf))
      if (isLeaf(id) && !graph.constantOf(id))
        leaves.push_back(id);
    auto half = [&](NodeId id, NodeId selector) {
      return Identity{id, graph.binary(Opcode::And, equal, selector, graph[id].bits), leaves};
    };
    std::array found{half(clearHalf, clear->bare), half(setHalf, set->bare),
                     Identity{sum, equal, leaves}};
    if (!llvm::all_of(found, [&](const Identity &identity) { return holds(graph, identity); }))
      return false;
    llvm::append_range(identities, found);
    return true;
  }

  std::vector<bool> isMasked;
};

/// A probe on the AND of two words gets both.
void revealFactors(Circuit &circuit) {
  const Graph &graph = circuit.graph;
  for (Probe &probe : circuit.probes) {
    llvm::SmallSetVector<NodeId, 8> values;
    for (NodeId value : probe.values) {
      const Node &node = graph[value];
      if (node.is(Opcode::And) && !graph.constantOf(node.operands[1]))
        values.insert_range(node.operands);
      else
        values.insert(value);
    }
    probe.values.assign(values.begin(), values.end());
  }
}

} // namespace

bool proof::provesByMultiplexers(const Circuit &circuit, Property property, Budget budget) {
  // At order 1 the search takes one probe at a time, so it is as fast.
  if (circuit.shares < 3 || !circuit.incomplete.empty() || budget.isSpent())
    return false;
  Circuit linear = circuit;
  narrowOperands(linear);
  Finder finder(linear.graph);
  std::vector<Node> nodes;
  for (NodeId id = linear.graph.size(); id < finder.graph.size(); ++id)
    nodes.push_back(finder.graph[id]);
  if (finder.identities.empty() || failed(applyIdentities(linear, nodes, finder.identities)))
    return false;
  revealFactors(linear);
  // The search for a witness gets the rest.
  budget.deadline = Clock::now() + (budget.deadline - Clock::now()) / 2;
  return confirms(linear, property, budget);
}
