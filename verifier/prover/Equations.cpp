//===- Equations.cpp - A circuit as a system of equations -----------------===//

#include "verifier/prover/Equations.h"

#include "verifier/prover/Linear.h"

#include <numeric>

using namespace maskc;
using namespace maskc::proof;

/// Whether the low bits of the result depend only on the low bits of the operands.
static bool readsUpwards(const Graph &graph, const Node &node) {
  return !node.modulus && node.kind == Node::Binary &&
         (node.opcode <= Opcode::Mul ||
          (node.is(Opcode::Shl) && graph.constantOf(node.operands[1]).value_or(32) < 32));
}

/// The low half of a rotated word whose halves are equal is the rotated half. That is how the
/// processor rotates a narrow word.
static std::optional<NodeId> rotatedHalf(Graph &graph, const Node &rotation, unsigned bits) {
  unsigned half = rotation.bits / 2;
  if (!rotation.is(Opcode::Rotl) || rotation.bits % 2 || half < bits)
    return std::nullopt;
  const Node &both = graph[rotation.operands[0]];
  if (!both.is(Opcode::Or) || both.bits != rotation.bits)
    return std::nullopt;
  NodeId low = both.operands[0];
  const Node &high = graph[both.operands[1]];
  if (graph[low].bits != half || !high.is(Opcode::Shl) || high.bits != both.bits ||
      high.operands[0] != low || graph.constantOf(high.operands[1]) != half || rotation.modulus ||
      both.modulus || high.modulus)
    return std::nullopt;
  return graph.binary(Opcode::Rotl, low, rotation.operands[1], half);
}

void proof::narrowOperands(Circuit &circuit) {
  constexpr unsigned kDeepest = 256;
  llvm::DenseMap<std::pair<NodeId, unsigned>, NodeId> known;
  // Gives a node that is equal to `node` mod 2^bits.
  auto narrowed = [&](auto &self, Graph &graph, Node node, unsigned bits,
                      unsigned depth) -> NodeId {
    node.bits = std::min(node.bits, bits);
    for (NodeId &id : MutableArrayRef(node.operands).take_front(node.is(Opcode::Shl) ? 1 : 2)) {
      while (graph[id].kind == Node::Resize && !graph[id].modulus &&
             graph[id].bits >= std::min(node.bits, graph[graph[id].operands[0]].bits))
        id = graph[id].operands[0];
      while (std::optional<NodeId> half = rotatedHalf(graph, graph[id], node.bits))
        id = *half;
      if (graph[id].bits <= node.bits || !readsUpwards(graph, graph[id]) || depth == kDeepest)
        continue;
      if (!known.contains({id, node.bits})) {
        NodeId narrow = self(self, graph, graph[id], node.bits, depth + 1);
        known[{id, node.bits}] = narrow;
      }
      id = known.lookup({id, node.bits});
    }
    return graph.add(std::move(node));
  };
  circuit.rebuild([&](Graph &graph, NodeId, Node node, ArrayRef<NodeId>) {
    unsigned bits = node.bits;
    return readsUpwards(graph, node) || isBitwise(node)
               ? narrowed(narrowed, graph, std::move(node), bits, 0)
               : graph.add(std::move(node));
  });
}

// With each leaf all zeros or all ones, every position gets every choice of its bits.
bool proof::holds(const Graph &graph, const Identity &identity) {
  constexpr size_t kMostLeaves = 8;
  const NodeIds &leaves = identity.leaves;
  if (std::max(identity.node, identity.equal) >= graph.size() || leaves.size() > kMostLeaves)
    return false;
  SmallVector<NodeId> cone = graph.cone({identity.node, identity.equal},
                                        [&](NodeId id) { return llvm::is_contained(leaves, id); });
  llvm::SmallDenseMap<NodeId, uint64_t, 32> values;
  for (unsigned choice = 0; choice < 1U << leaves.size(); ++choice) {
    for (NodeId id : cone) {
      const Node &node = graph[id];
      uint64_t value = node.value;
      if (const NodeId *leaf = llvm::find(leaves, id); leaf != leaves.end())
        value = choice >> (leaf - leaves.begin()) & 1 ? ~uint64_t{0} : 0;
      else if (isBitwise(node) && node.kind == Node::Resize)
        value = values.lookup(node.operands[0]);
      else if (isBitwise(node))
        value = graph.apply(node, values.lookup(node.operands[0]), values.lookup(node.operands[1]));
      else if (node.kind != Node::Constant)
        return false;
      values[id] = value & lowBits(node.bits);
    }
    if (values.lookup(identity.node) != values.lookup(identity.equal))
      return false;
  }
  return true;
}

LogicalResult proof::applyIdentities(Circuit &circuit, ArrayRef<Node> nodes,
                                     ArrayRef<Identity> identities) {
  Graph &graph = circuit.graph;
  auto own = static_cast<NodeId>(graph.size());
  for (const Node &node : nodes) {
    size_t next = graph.size();
    bool isConstant = node.kind == Node::Constant;
    size_t operands = isConstant ? 0 : node.kind == Node::Resize ? 1 : 2;
    if (node.bits > 64 || node.modulus || node.value > lowBits(node.bits) ||
        !(isConstant || isBitwise(node)) || node.operands.size() != operands ||
        llvm::any_of(node.operands, [&](NodeId id) { return id >= next; }) ||
        graph.add(node) != next)
      return failure();
  }
  llvm::DenseMap<NodeId, NodeId> equals;
  for (const Identity &identity : identities) {
    if (!holds(graph, identity))
      return failure();
    equals[identity.node] = identity.equal;
  }
  // Each node has the value of its image at all times.
  auto images = llvm::to_vector(llvm::seq<NodeId>(graph.size()));
  auto update = [&](NodeId id) {
    Node node = graph[id];
    for (NodeId &operand : node.operands)
      operand = images[operand];
    if (!ArrayRef(node.operands).equals(graph[id].operands))
      images[id] = graph.add(std::move(node));
  };
  for (NodeId id = 0; id < own; ++id) {
    update(id);
    if (auto equal = equals.find(id); equal != equals.end()) {
      for (NodeId added : graph.cone(equal->second, [&](NodeId other) { return other < own; }))
        if (added >= own)
          update(added);
      images[id] = graph.resize(images[equal->second], graph[id].bits);
    }
  }
  for (Probe &probe : circuit.probes)
    for (NodeId &value : probe.values)
      value = images[value];
  circuit.rebuild(
      [](Graph &into, NodeId, Node node, ArrayRef<NodeId>) { return into.add(std::move(node)); });
  return success();
}

/// Whether, for each value of its other `operands`, `gate` is a unit times `wire` plus a constant,
/// and `wire` takes every residue equally often. `known` has the value of one of the operands.
static bool isAffineBijection(const Graph &graph, NodeId gate, NodeId wire,
                              ArrayRef<NodeId> operands,
                              std::optional<std::pair<NodeId, uint64_t>> known = std::nullopt) {
  uint32_t q = graph[gate].modulus;
  unsigned bits = graph[gate].bits;
  auto valueOf = [&](NodeId id) {
    return known && id == known->first ? known->second : graph.constantOf(id);
  };
  auto isOperand = [&](NodeId id) { return llvm::is_contained(operands, id); };
  llvm::SmallDenseMap<NodeId, uint64_t, 8> slopes;
  for (NodeId id : graph.cone(gate, isOperand)) {
    const Node &node = graph[id];
    if (isOperand(id) || node.kind == Node::Constant) {
      slopes[id] = id == wire;
      continue;
    }
    if (node.kind != Node::Binary)
      return false;
    NodeId lhs = node.operands[0], rhs = node.operands[1];
    if (node.is(Opcode::Mul) && valueOf(lhs))
      std::swap(lhs, rhs);
    uint64_t left = slopes.lookup(lhs), right = slopes.lookup(rhs), slope = 0;
    if (node.is(Opcode::Add))
      slope = left + right;
    else if (node.is(Opcode::Sub) && (!q || graph[rhs].most <= q))
      slope = left + q - right;
    else if (node.is(Opcode::Mul) && valueOf(rhs))
      slope = left * *valueOf(rhs);
    else if (node.is(Opcode::Shl) && readsUpwards(graph, node))
      slope = left << *valueOf(rhs);
    else
      return false;
    // A product by one bit needs no reduction.
    bool isExact = node.is(Opcode::Mul) && !node.modulus && graph[rhs].most <= 1 &&
                   graph[lhs].most <= lowBits(node.bits);
    bool isInRing =
        node.modulus == q &&
        (q ? std::max(graph[lhs].most, graph[rhs].most) <= UINT32_MAX : node.bits >= bits);
    if (!isExact && !isInRing)
      return false;
    slopes[id] = q ? slope % q : slope;
  }
  const Node &free = graph[wire];
  return q ? free.most == q - 1 && free.ones == lowBits(free.bits) &&
                 std::gcd(slopes.lookup(gate), uint64_t{q}) == 1
           : free.most == free.ones && !(lowBits(bits) & ~free.ones) && slopes.lookup(gate) % 2;
}

bool proof::holds(const Graph &graph, const Selection &selection) {
  auto [node, wire, bit] = selection;
  return node < graph.size() && wire < node && bit < node && wire != bit && graph[bit].most <= 1 &&
         isAffineBijection(graph, node, wire, {wire, bit}, {{bit, 0}}) &&
         isAffineBijection(graph, node, wire, {wire, bit}, {{bit, 1}});
}

static bool isSolvableForOperand(const Graph &graph, NodeId gate, NodeId wire) {
  const Node &node = graph[gate], &free = graph[wire];
  if (llvm::count(node.operands, wire) != 1)
    return false;
  bool takesAll = !node.modulus && free.most == free.ones;
  if (node.is(Opcode::Xor) || node.kind == Node::Resize)
    return takesAll && !(node.ones & ~free.ones);
  if (node.is(Opcode::Rotl))
    return takesAll && node.operands[0] == wire && free.ones == lowBits(node.bits);
  return isAffineBijection(graph, gate, wire, node.operands);
}

bool proof::holds(const Circuit &circuit, const OpenedSum &sum) {
  const Graph &graph = circuit.graph;
  if (sum.probe >= circuit.probes.size() || sum.opening >= circuit.openings.size())
    return false;
  const Opening &opening = circuit.openings[sum.opening];
  const Node &secret = graph[opening.secret];
  Forms forms(graph, {opening.isBoolean, secret.bits, secret.modulus});
  Form rest;
  for (NodeId term : sum.terms) {
    // Each term must be the only one of its residue class.
    if (!llvm::is_contained(circuit.probes[sum.probe].values, term) ||
        llvm::count(sum.terms, term) != 1 || graph[term].most > secret.most)
      return false;
    forms.add(rest, forms.of(term), 1);
  }
  for (NodeId share : opening.shares)
    forms.add(rest, forms.of(share), forms.negated(1));
  return !sum.terms.empty() && llvm::all_of(rest, [](auto term) { return term.second == 0; });
}

std::optional<Equations> Equations::of(const Circuit &circuit, ArrayRef<Selection> selections,
                                       ArrayRef<OpenedSum> sums, unsigned spare) {
  const Graph &graph = circuit.graph;
  std::vector<NodeIds> seen;
  seen.reserve(circuit.probes.size());
  for (const Probe &probe : circuit.probes)
    seen.push_back(probe.values);
  for (const OpenedSum &sum : sums) {
    if (!holds(circuit, sum) || !llvm::all_of(sum.terms, [&](NodeId id) {
          return llvm::is_contained(seen[sum.probe], id);
        }))
      return std::nullopt;
    llvm::replace(seen[sum.probe], sum.terms[spare % sum.terms.size()],
                  circuit.openings[sum.opening].secret);
  }
  llvm::DenseMap<NodeId, Selection> selected;
  for (const Selection &selection : selections) {
    if (!holds(graph, selection))
      return std::nullopt;
    selected[selection.node] = selection;
  }

  Equations equations;
  for (auto *lists : {&equations.operands, &equations.solvable, &equations.gatesOn})
    lists->resize(graph.size());
  equations.probesOn.resize(graph.size());
  for (auto [probe, values] : llvm::enumerate(seen))
    for (NodeId value : values)
      equations.probesOn[value].push_back(probe);
  for (NodeId gate : llvm::reverse(llvm::seq<NodeId>(graph.size()))) {
    if (!graph[gate].hidden || graph[gate].isVariable() ||
        (equations.gatesOn[gate].empty() && equations.probesOn[gate].empty()))
      continue;
    auto selection = selected.find(gate);
    bool isSelected = selection != selected.end();
    llvm::SmallSetVector<NodeId, 2> operands;
    operands.insert_range(isSelected ? ArrayRef({selection->second.wire, selection->second.bit})
                                     : ArrayRef<NodeId>(graph[gate].operands));
    equations.gatesOn[gate].push_back(gate);
    equations.solvable[gate].push_back(gate);
    for (NodeId wire : operands) {
      equations.operands[gate].push_back(wire);
      equations.gatesOn[wire].push_back(gate);
      // Shares and public values are given, so they are no unknowns.
      bool isUnknown =
          graph[wire].kind == Node::Random || (graph[wire].hidden && !graph[wire].isVariable());
      if (isUnknown &&
          (isSelected ? wire == selection->second.wire : isSolvableForOperand(graph, gate, wire)))
        equations.solvable[gate].push_back(wire);
    }
  }
  return equations;
}
