//===- Products.cpp - Gadgets whose products take many steps --------------===//

#include "verifier/prover/Products.h"

#include "verifier/prover/Certify.h"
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

static bool hasCertificate(const Circuit &circuit, Property property, Budget budget) {
  budget.deadline = Clock::now() + (budget.deadline - Clock::now()) / 2;
  return circuit.shares > 2 && check(circuit, property, findCertificate(circuit, property, budget));
}

bool proof::provesByProducts(const Circuit &circuit, Property property, ArrayRef<Probe> outputs,
                             const Budget &budget) {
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
  // Neither an outline nor a certificate knows uniform sharings, so probing security comes from NI.
  Property implying = property == Property::Probing ? Property::NI : property;
  Circuit narrow = circuit;
  if (property == Property::Probing)
    llvm::append_range(narrow.probes, outputs);

  std::optional<Circuit> outline;
  if (std::optional<Gates> gates =
          Gates::of({narrow.graph, NodeIds(ArrayRef<NodeId>(narrow.roots()))}, own.maxGates)) {
    Anf anf(narrow.graph, *gates, own);
    outline = outlineOf(narrow, *gates, anf, implying, own);
    if (outline && hasCertificate(*outline, implying, own))
      return true;
    narrowSums(narrow, *gates, anf);
  }
  if (outline && confirms(*outline, implying, own))
    return true;

  // A factor that was refreshed in the same gadget keeps its random words inside the product.
  std::optional<std::vector<Probe>> probes = Sources(narrow).probes();
  if (!probes)
    return false;
  narrow.probes = std::move(*probes);
  narrow.dropWeakerProbes();
  if (property == Property::Probing)
    llvm::erase_if(narrow.probes,
                   [](const Probe &probe) { return probe.kind == Probe::OutputShare; });
  return confirms(narrow, property, own);
}
