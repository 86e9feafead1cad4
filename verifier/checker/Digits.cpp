//===- Digits.cpp - Two random values mod q as the digits of one mod q^2 --===//

#include "verifier/checker/Digits.h"

#include <cmath>

using namespace maskc;
using namespace maskc::checker;
using namespace maskc::proof;

std::optional<HighDigit> checker::highDigitAt(const Graph &graph, NodeId id,
                                              llvm::function_ref<uint32_t(NodeId)> modulusOf) {
  const Node &node = graph[id];
  bool isShifted = node.is(Opcode::Shr);
  const Node &product = isShifted ? graph[node.operands[0]] : node;
  std::optional<uint64_t> shift = isShifted ? graph.constantOf(node.operands[1]) : 0;
  if (!product.is(Opcode::MulHi) || product.bits != 32 || !shift || *shift >= 32)
    return std::nullopt;
  for (unsigned side = 0; side < 2; ++side) {
    std::optional<uint64_t> reciprocal = graph.constantOf(product.operands[side]);
    NodeId number = product.operands[1 - side];
    uint64_t square = modulusOf(number), q = std::lround(std::sqrt(square));
    if (!reciprocal || !square || q * q != square || q > lowBits(node.bits))
      continue;
    // Granlund and Montgomery: the reciprocal is rounded up, and its excess never adds up to one.
    __int128 one = __int128{1} << (32 + *shift), excess = __int128{*reciprocal} * q - one;
    if (excess >= 0 && excess * (square - 1) < one)
      return HighDigit{number, static_cast<uint32_t>(q)};
  }
  return std::nullopt;
}

namespace {

struct Digits {
  uint32_t base = 0;
  /// The low one first. A digit has operands, so it is never node 0.
  std::array<NodeId, 2> nodes = {};
};

/// As `liftReductions` leaves them: y mod q, and floor(y / q) mod q.
llvm::MapVector<NodeId, Digits> digitsIn(const Graph &graph, ArrayRef<NodeId> roots) {
  auto modulusOf = [&](NodeId id) {
    return graph[id].kind == Node::Random ? graph[id].modulus : 0;
  };
  llvm::MapVector<NodeId, Digits> found;
  for (NodeId id : graph.cone(roots)) {
    const Node &node = graph[id];
    if (!node.is(Opcode::Mul) || !node.modulus || graph.constantOf(node.operands[1]) != 1)
      continue;
    std::optional<HighDigit> high = highDigitAt(graph, node.operands[0], modulusOf);
    NodeId number = high ? high->number : node.operands[0];
    if (modulusOf(number) != uint64_t{node.modulus} * node.modulus)
      continue;
    found[number].base = node.modulus;
    found[number].nodes[high.has_value()] = id;
  }
  found.remove_if([](const auto &own) { return llvm::is_contained(own.second.nodes, 0); });
  return found;
}

} // namespace

void checker::liftDigits(Circuit &circuit, MutableArrayRef<NodeId> more) {
  SmallVector<NodeId> roots = circuit.roots();
  llvm::append_range(roots, more);
  llvm::MapVector<NodeId, Digits> found = digitsIn(circuit.graph, roots);
  if (found.empty())
    return;
  for (Probe &probe : circuit.probes) {
    NodeIds values;
    for (NodeId value : probe.values)
      if (const auto *own = found.find(value); own != found.end())
        llvm::append_range(values, own->second.nodes);
      else
        values.push_back(value);
    probe.values = values;
  }
  llvm::DenseMap<NodeId, NodeId> variables;
  circuit.rebuild(
      [&](Graph &graph, NodeId id, Node node, ArrayRef<NodeId>) {
        if (auto variable = variables.find(id); variable != variables.end())
          return variable->second;
        const auto *own = found.find(id);
        if (own == found.end())
          return graph.add(std::move(node));
        auto [q, digits] = own->second;
        for (NodeId digit : digits)
          variables[digit] = graph.variable(Node::Random, llvm::bit_width(q), q);
        NodeId upper = graph.binary(Opcode::Mul, variables[digits[1]], graph.constant(q, node.bits),
                                    node.bits);
        return graph.binary(Opcode::Add, variables[digits[0]], upper, node.bits);
      },
      more);
}
