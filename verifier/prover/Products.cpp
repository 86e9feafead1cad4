//===- Products.cpp - Gadgets whose products take many steps --------------===//

#include "verifier/prover/Products.h"

#include "verifier/prover/Outline.h"
#include "verifier/prover/Search.h"
#include "verifier/prover/Sources.h"

using namespace maskc;
using namespace maskc::proof;

/// A mask hides a sum only if it is as wide. Registers are wider than the field, and the top bits
/// of a reduced product are zero only because they cancel.
static void narrowSums(Circuit &circuit, const Gates &gates, Anf &anf) {
  const Graph &old = circuit.graph;
  llvm::DenseMap<std::pair<NodeId, NodeId>, NodeId> sums;
  circuit.rebuild([&](Graph &graph, NodeId id, Node node, ArrayRef<NodeId>) {
    // A mask that clears no bit would hide that a random word stays uniform.
    if (node.is(Opcode::And))
      for (auto [operand, original] : llvm::zip(node.operands, old[id].operands))
        if (gates.words.at(id) == gates.words.at(original))
          return operand;
    if (node.is(Opcode::Xor)) {
      while (node.bits > 1 && anf.isZero(gates.words.at(id)[node.bits - 1]))
        --node.bits;
      // A second, narrower sum of the same words would be a second use of their mask.
      auto [widest, isNew] = sums.try_emplace({node.operands[0], node.operands[1]});
      if (isNew || graph[widest->second].bits < node.bits)
        return widest->second = graph.add(std::move(node));
      return graph.resize(widest->second, node.bits);
    }
    if (node.kind == Node::Resize && graph[node.operands[0]].bits <= node.bits)
      return node.operands[0];
    if (node.kind == Node::Lookup || (node.kind == Node::Binary && node.opcode > Opcode::Xor)) {
      // These may go by the widths of their operands.
      for (auto [operand, original] : llvm::zip(node.operands, old[id].operands))
        operand = graph.resize(operand, old[original].bits);
    }
    return graph.add(std::move(node));
  });
}

bool proof::provesByProducts(Circuit &circuit, Property property, const Budget &budget) {
  auto isForeign = [&](NodeId id) {
    return circuit.graph[id].modulus || circuit.graph[id].kind == Node::Secret;
  };
  if (budget.isSpent() || !circuit.incomplete.empty() || !circuit.openings.empty() ||
      llvm::any_of(llvm::seq<NodeId>(circuit.graph.size()), isForeign) ||
      !Sources(circuit).hasLongProduct)
    return false;
  // The search for a witness gets the rest.
  Budget own = budget;
  own.deadline = budget.deadline - (budget.deadline - Clock::now()) / 4;
  std::optional<Gates> gates =
      Gates::of({circuit.graph, NodeIds(ArrayRef<NodeId>(circuit.roots()))}, own.maxGates);
  if (gates) {
    Anf anf(circuit.graph, *gates, own);
    // The inputs of an outline are not uniform sharings, so it gives probing security through NI.
    Property implying = property == Property::Probing ? Property::NI : property;
    std::optional<Circuit> outline = outlineOf(circuit, *gates, anf, implying, own);
    if (outline && confirms(*outline, implying, own))
      return true;
    narrowSums(circuit, *gates, anf);
  }
  // A factor that was refreshed in the same gadget keeps its random words inside the product.
  std::optional<std::vector<Probe>> probes = Sources(circuit).probes();
  if (!probes)
    return false;
  Circuit fewer = circuit;
  fewer.probes = std::move(*probes);
  fewer.dropWeakerProbes();
  return confirms(fewer, property, own);
}
