//===- Outline.cpp - A circuit's sums, with its products left open --------===//

#include "verifier/prover/Outline.h"

#include "verifier/prover/Batch.h"
#include "verifier/prover/Sources.h"

using namespace maskc;
using namespace maskc::proof;

namespace {

class Outliner {
public:
  Outliner(const Circuit &circuit, const Gates &gates, Anf &anf)
      : circuit(circuit), gates(gates), anf(anf), supports(gates.gates.size()) {
    outline.shares = circuit.shares;
    for (auto [number, gate] : llvm::enumerate(gates.gates)) {
      if (gate.kind == Gate::Input && circuit.graph[gate.lhs].kind == Node::Share)
        supports[number] = sets.single(placeOf(gate.lhs));
      else if (gate.kind != Gate::Input && !anf.readsRandomness(number))
        supports[number] = sets.both(supports[gate.lhs / 2], supports[gate.rhs / 2]);
    }
  }

  std::optional<Circuit> run() {
    std::optional<std::vector<Probe>> probes = Sources(circuit, [&](NodeId sum, bool addsMask) {
                                                 return isSource(sum, addsMask);
                                               }).probes();
    if (!probes)
      return std::nullopt;
    for (const Probe &probe : *probes) {
      llvm::SetVector<NodeId> seen;
      for (NodeId word : probe.values) {
        std::optional<NodeIds> bits = bitsOf(word);
        if (!bits)
          return std::nullopt;
        seen.insert_range(*bits);
      }
      if (!seen.empty())
        outline.probes.push_back(
            {.kind = probe.kind == Probe::InputShare ? Probe::Value : probe.kind,
             .values = NodeIds(seen.getArrayRef()),
             .share = probe.share});
    }
    return std::move(outline);
  }

private:
  /// The group and the index of a share, as one number.
  uint32_t placeOf(NodeId share) const {
    const Node &node = circuit.graph[share];
    return circuit.inputs[node.value].group * circuit.shares + node.share;
  }

  NodeId newInput(uint32_t place) {
    outline.inputs.push_back({{"", {}, true, 0}, place / circuit.shares});
    return outline.graph.add({.kind = Node::Share,
                              .bits = 1,
                              .value = outline.inputs.size() - 1,
                              .share = place % circuit.shares});
  }

  /// Stands for any function of those shares. A simulator knows one that reads none.
  std::optional<NodeId> newTerm(NumberedSets::Id support) {
    if (support == NumberedSets::kTooLarge)
      return std::nullopt;
    std::optional<NodeId> product;
    for (uint32_t place : sets[support]) {
      NodeId input = newInput(place);
      product = product ? outline.graph.binary(Opcode::And, *product, input, 1) : input;
    }
    return product ? *product : outline.graph.constant(0, 1);
  }

  bool seemsSeparable(NodeId word) const {
    return llvm::all_of(gates.words.at(word), [&](Bit bit) { return anf.seemsSeparable(bit / 2); });
  }

  /// Besides the sums that add a mask, those in which one cancels out of two products.
  bool isSource(NodeId sum, bool addsMask) {
    auto isSeparable = [&](NodeId word) { return seemsSeparable(word); };
    return isSeparable(sum) &&
           (addsMask || !llvm::all_of(circuit.graph[sum].operands, isSeparable)) && bitsOf(sum);
  }

  std::optional<NodeIds> bitsOf(NodeId word) {
    if (circuit.graph[word].kind == Node::Share) {
      auto [entry, isNew] = wholeShares.try_emplace(placeOf(word));
      if (isNew)
        entry->second = newInput(entry->first);
      return NodeIds{entry->second};
    }
    NodeIds bits;
    for (Bit bit : gates.words.at(word)) {
      std::optional<NodeId> node = nodeOf(bit / 2);
      if (!node)
        return std::nullopt;
      if (outline.graph[*node].hidden)
        bits.push_back(*node);
    }
    return bits;
  }

  /// The gate up to a constant, unless a random bit stays in a product.
  std::optional<NodeId> nodeOf(uint32_t gate) {
    if (auto known = nodes.find(gate); known != nodes.end())
      return known->second;
    std::optional<NodeId> node =
        !anf.readsRandomness(gate)
            ? newTerm(anf.isConstant(gate) ? NumberedSets::kEmpty : supports[gate])
        : gates.gates[gate].kind == Gate::Input ? outline.graph.variable(Node::Random, 1)
                                                : sumAt(gate);
    if (node)
      nodes[gate] = *node;
    return node;
  }

  std::optional<NodeId> sumAt(uint32_t gate) {
    auto isLeaf = [&](uint32_t own) { return nodes.contains(own) || !anf.readsRandomness(own); };
    SmallVector<uint32_t> plain, products;
    for (uint32_t summand : anf.summandsOf(gate, isLeaf))
      (isLeaf(summand) || gates.gates[summand].kind == Gate::Input ? plain : products)
          .push_back(summand);
    std::optional<Anf::Polynomial> rest =
        products.empty() ? Anf::Polynomial() : anf.sumOf(products);
    if (!rest)
      return std::nullopt;
    NumberedSets::Id support = NumberedSets::kEmpty;
    for (const Anf::Monomial &monomial : *rest) {
      for (uint32_t input : monomial) {
        if (!anf.readsRandomness(input))
          support = sets.both(support, supports[input]);
        else if (monomial[1])
          return std::nullopt;
        else
          plain.push_back(input);
      }
    }
    std::optional<NodeId> sum = newTerm(support);
    for (uint32_t summand : llvm::reverse(plain)) {
      std::optional<NodeId> term = nodeOf(summand);
      if (!sum || !term)
        return std::nullopt;
      sum = outline.graph.binary(Opcode::Xor, *sum, *term, 1);
    }
    return sum;
  }

  const Circuit &circuit;
  const Gates &gates;
  Anf &anf;
  Circuit outline;
  NumberedSets sets;
  /// For each gate that reads no random bit, the places of the shares that it reads.
  std::vector<NumberedSets::Id> supports;
  llvm::DenseMap<uint32_t, NodeId> nodes, wholeShares;
};

} // namespace

std::optional<Circuit> proof::outlineOf(const Circuit &circuit, const Gates &gates, Anf &anf,
                                        Property property, const Budget &budget) {
  std::optional<Circuit> outline = Outliner(circuit, gates, anf).run();
  if (!outline)
    return std::nullopt;
  // The positions of a word are usually a batch of equal parts.
  outline->dropWeakerProbes();
  dropRepeatedParts(*outline, property, budget);
  for (auto [number, input] : llvm::enumerate(outline->inputs))
    for (unsigned share = 0; share < outline->shares; ++share)
      input.shares.push_back(
          outline->graph.add({.kind = Node::Share, .bits = 1, .value = number, .share = share}));
  return outline;
}
