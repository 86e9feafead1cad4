//===- Polynomials.cpp - Whether a gadget's results depend on its masks ---===//
// It multiplies out the sum of an output's shares, in the ring of that sharing. The variable for
// share 0 of an input stands for its secret, so the share is that less the other shares.
// Where that fails and the inputs are a few Boolean bits, it tries each value of their shares.

#include "passes/Verify/Polynomials.h"

#include "verifier/prover/MaskParts.h"

#include <map>

using namespace maskc;
using namespace maskc::proof;

namespace {

using Polynomial = std::map<NodeIds, uint64_t>;

/// Words under XOR and AND, or integers mod q or mod 2^bits.
class Ring {
public:
  Ring(const Circuit &circuit, const Sharing &output)
      : circuit(circuit), graph(circuit.graph), output(output) {
    for (NodeId share : output.shares)
      bits = std::max(bits, graph[share].bits);
  }

  std::optional<Polynomial> secret(const Budget &budget) {
    for (NodeId id : graph.cone(output.shares, [&](NodeId own) { return !graph[own].hidden; }))
      if (std::optional<Polynomial> own = budget.isSpent() ? std::nullopt : expand(id))
        expanded[id] = std::move(*own);
      else
        return std::nullopt;
    Polynomial sum;
    for (NodeId share : output.shares)
      add(sum, of(share));
    return sum;
  }

  bool ignoresMasks(const Budget &budget) {
    std::optional<Polynomial> sum = secret(budget);
    return sum && llvm::all_of(llvm::make_first_range(*sum), [&](const NodeIds &monomial) {
             return llvm::all_of(monomial, [&](NodeId id) {
               return !graph[id].hidden || (graph[id].kind == Node::Share && graph[id].share == 0);
             });
           });
  }

private:
  uint64_t apply(Opcode opcode, uint64_t lhs, uint64_t rhs) const {
    if (output.isBoolean)
      return opcode == Opcode::Mul ? lhs & rhs : lhs ^ rhs;
    if (uint64_t q = output.modulus)
      return (opcode == Opcode::Mul ? lhs % q * (rhs % q)
                                    : lhs % q + (opcode == Opcode::Add ? rhs % q : q - rhs % q)) %
             q;
    return (opcode == Opcode::Mul   ? lhs * rhs
            : opcode == Opcode::Add ? lhs + rhs
                                    : lhs - rhs) &
           lowBits(bits);
  }

  void add(Polynomial &sum, const Polynomial &other, Opcode sign = Opcode::Add) const {
    for (const auto &[monomial, coefficient] : other) {
      auto &own = sum[monomial];
      own = apply(sign, own, coefficient);
      if (own == 0)
        sum.erase(monomial);
    }
  }

  Polynomial times(const Polynomial &lhs, const Polynomial &rhs) const {
    Polynomial product;
    for (const auto &[left, first] : lhs) {
      for (const auto &[right, second] : rhs) {
        NodeIds monomial;
        std::ranges::merge(left, right, std::back_inserter(monomial));
        if (output.isBoolean)
          monomial.erase(llvm::unique(monomial), monomial.end());
        add(product, {{monomial, apply(Opcode::Mul, first, second)}});
      }
    }
    return product;
  }

  Polynomial variable(NodeId id) const {
    return {{{id}, output.isBoolean ? lowBits(graph[id].bits) : 1}};
  }

  Polynomial of(NodeId id) const {
    if (std::optional<uint64_t> known = graph.constantOf(id))
      return {{{}, *known}};
    return graph[id].hidden ? expanded.at(id) : variable(id);
  }

  /// Whether a result that is reduced as `node` is stays the same in this ring.
  bool keeps(const Node &node, uint32_t modulus) const {
    return modulus == output.modulus && (modulus || node.bits >= bits);
  }

  std::optional<Polynomial> expandShare(NodeId id) const {
    const Input &input = circuit.inputs[graph[id].value];
    if (input.isBoolean != output.isBoolean ||
        (!input.isBoolean && !keeps(graph[id], input.modulus)))
      return std::nullopt;
    Polynomial share = variable(id);
    for (NodeId other : graph[id].share ? ArrayRef<NodeId>() : ArrayRef(input.shares).drop_front())
      add(share, variable(other), Opcode::Sub);
    return share;
  }

  std::optional<Polynomial> expand(NodeId id) const {
    constexpr size_t kMostProducts = 1 << 16;
    const Node &node = graph[id];
    if (!node.hidden)
      return of(id);
    if (node.kind == Node::Random)
      return variable(id);
    if (node.kind == Node::Share)
      return expandShare(id);
    if (node.kind != Node::Resize && node.kind != Node::Binary)
      return std::nullopt;
    Polynomial lhs = of(node.operands.front()), rhs = of(node.operands.back());
    if (lhs.size() * rhs.size() > kMostProducts)
      return std::nullopt;
    if (output.isBoolean) {
      if (node.modulus || (node.kind == Node::Binary && node.opcode > Opcode::Xor))
        return std::nullopt;
      Polynomial result =
          node.is(Opcode::And) || node.is(Opcode::Or) ? times(lhs, rhs) : Polynomial();
      if (!node.is(Opcode::And))
        add(result, lhs);
      if (node.is(Opcode::Or) || node.is(Opcode::Xor))
        add(result, rhs);
      return times(result, {{{}, lowBits(node.bits)}});
    }
    if (node.kind == Node::Resize)
      return keeps(node, 0) || graph[node.operands.front()].most <= lowBits(node.bits)
                 ? std::optional(lhs)
                 : std::nullopt;
    if (!keeps(node, node.modulus) || node.opcode < Opcode::Add || node.opcode > Opcode::Mul)
      return std::nullopt;
    if (node.is(Opcode::Mul))
      return times(lhs, rhs);
    add(lhs, rhs, node.opcode);
    return lhs;
  }

  const Circuit &circuit;
  const Graph &graph;
  const Sharing &output;
  unsigned bits = 0;
  std::map<NodeId, Polynomial> expanded;
};

/// With constants for the input shares, the secret of `output` must be a constant too, and the same
/// one for all sharings of the same secrets.
bool ignoresMasksInEachCase(const Circuit &circuit, const Sharing &output, const Budget &budget) {
  constexpr unsigned kMostBits = 12;
  const Graph &graph = circuit.graph;
  SmallVector<NodeId> cone = graph.cone(output.shares);
  // Also the shares that are not read, on which the secrets depend all the same.
  llvm::SetVector<NodeId> shares;
  for (NodeId id : cone)
    if (graph[id].kind == Node::Share)
      shares.insert_range(circuit.inputs[graph[id].value].shares);
  unsigned bits = 0;
  for (NodeId id : shares)
    bits += circuit.inputs[graph[id].value].isBoolean ? graph[id].bits : kMostBits + 1;
  if (bits > kMostBits)
    return false;

  std::map<std::map<uint64_t, uint64_t>, Polynomial> results;
  for (uint64_t number = 0; number >> bits == 0; ++number) {
    Circuit fixed;
    llvm::DenseMap<NodeId, NodeId> copies;
    std::map<uint64_t, uint64_t> secrets;
    uint64_t rest = number;
    for (NodeId id : shares) {
      copies[id] = fixed.graph.constant(rest, graph[id].bits);
      secrets[graph[id].value] ^= rest & lowBits(graph[id].bits);
      rest >>= graph[id].bits;
    }
    for (NodeId id : cone) {
      Node node = graph[id];
      for (NodeId &operand : node.operands)
        operand = copies.at(operand);
      if (node.kind != Node::Share)
        copies[id] = fixed.graph.add(std::move(node));
    }
    Sharing own = output;
    for (NodeId &share : own.shares)
      share = copies.at(share);
    std::optional<Polynomial> sum = Ring(fixed, own).secret(budget);
    if (!sum || sum->size() > sum->count({}) ||
        results.try_emplace(secrets, *sum).first->second != *sum)
      return false;
  }
  return true;
}

} // namespace

bool proof::outputsIgnoreMasks(const Circuit &circuit, const Budget &budget) {
  auto ignoresMasks = [&](const Sharing &output) {
    return Ring(circuit, output).ignoresMasks(budget) ||
           ignoresMasksInEachCase(circuit, output, budget);
  };
  // Over many rounds the polynomials are too large.
  return circuit.incomplete.empty() &&
         (masksCancelInOutputs(circuit, budget) || llvm::all_of(circuit.outputs, ignoresMasks));
}
