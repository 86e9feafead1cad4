//===- Widths.cpp - Inputs that are narrower than their labels show -------===//
// To the engine, the top bits of such a word would be a share that no random bit masks. Where the
// source has a gate of that width, the labels may be at fault, and so that is no leak of the code.

#include "verifier/checker/Idioms.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace maskc;
using namespace maskc::checker;
using namespace maskc::proof;

NodeId checker::addNarrowly(Graph &graph, Node node, const Graph &old, NodeId original) {
  if (node.operands.empty())
    return graph.add(std::move(node));
  unsigned left = graph[node.operands.front()].bits, right = graph[node.operands.back()].bits;
  if (node.kind == Node::Resize && left <= node.bits)
    return node.operands[0];
  if (node.is(Opcode::And))
    node.bits = std::min({node.bits, left, right});
  if (node.is(Opcode::Or) || node.is(Opcode::Xor))
    node.bits = std::min(node.bits, std::max(left, right));
  // These two go by the width of their first operand.
  if (node.kind == Node::Lookup || node.is(Opcode::Rotl))
    node.operands[0] = graph.resize(node.operands[0], old[old[original].operands[0]].bits);
  return graph.add(std::move(node));
}

void checker::splitInputs(Circuit &circuit, MutableArrayRef<NodeId> more) {
  Graph &old = circuit.graph;
  SmallVector<NodeId> roots = circuit.roots();
  llvm::append_range(roots, more);
  // How many low bits of each share are computed with.
  llvm::MapVector<NodeId, unsigned> used;
  auto use = [&](NodeId id, unsigned bits) {
    if (old[id].kind == Node::Share && !old[id].modulus)
      used[id] = std::max(used[id], bits);
  };
  for (NodeId id : more)
    use(id, old[id].bits);
  for (NodeId id : old.cone(roots)) {
    const Node &node = old[id];
    bool readsLowBits = node.kind == Node::Resize ||
                        (node.kind == Node::Binary && node.opcode <= Opcode::Mul && !node.modulus);
    for (NodeId operand : node.operands)
      use(operand, readsLowBits ? node.bits : old[operand].bits);
  }
  used.remove_if([&](const auto &own) { return own.second >= old[own.first].bits; });
  if (used.empty())
    return;

  // The others are only seen, and so one bit stands for them all.
  for (NodeId id : llvm::make_first_range(used)) {
    Input upper = circuit.inputs[old[id].value];
    upper.name = "the upper bits of " + upper.name;
    for (auto [share, node] : llvm::enumerate(upper.shares))
      node = old.add({.kind = Node::Share,
                      .bits = 1,
                      .value = circuit.inputs.size(),
                      .share = static_cast<unsigned>(share)});
    for (Probe &probe : circuit.probes)
      if (llvm::is_contained(probe.values, id))
        probe.values.push_back(upper.shares[old[id].share]);
    circuit.inputs.push_back(std::move(upper));
  }
  circuit.rebuild(
      [&](Graph &graph, NodeId id, Node node, ArrayRef<NodeId>) {
        if (used.contains(id))
          node.bits = used.lookup(id);
        return graph.add(std::move(node));
      },
      more);
}

std::map<unsigned, unsigned> checker::narrowInputs(Circuit &circuit, MutableArrayRef<NodeId> more,
                                                   ArrayRef<unsigned> widths) {
  const Graph &old = circuit.graph;
  SmallVector<NodeId> cone = old.cone(circuit.roots());
  llvm::IntEqClasses gates(old.size());
  for (NodeId id : cone) {
    const Node &node = old[id];
    bool keepsWidth = node.kind == Node::Binary && node.opcode <= Opcode::Mul && !node.modulus;
    for (NodeId operand : node.operands)
      if (old[operand].hidden &&
          (keepsWidth || (node.kind == Node::Resize && old[operand].kind != Node::Share)))
        gates.join(id, operand);
  }
  llvm::DenseMap<unsigned, unsigned> widestDraw;
  for (NodeId id : cone)
    if (const Node &node = old[id]; node.kind == Node::Random) {
      unsigned &widest = widestDraw[gates.findLeader(id)];
      widest = std::max(widest, node.modulus ? 32 : node.bits);
    }
  llvm::DenseMap<NodeId, unsigned> narrowed;
  for (NodeId id : cone)
    if (unsigned bits = widestDraw.lookup(gates.findLeader(id));
        old[id].kind == Node::Share && !old[id].modulus && old[id].bits > bits &&
        llvm::is_contained(widths, bits))
      narrowed[id] = bits;
  if (narrowed.empty())
    return {};
  std::map<unsigned, unsigned> taken;
  for (auto [id, bits] : narrowed)
    taken[old[id].value] = std::min(bits, taken.try_emplace(old[id].value, bits).first->second);
  circuit.rebuild(
      [&](Graph &graph, NodeId id, Node node, ArrayRef<NodeId>) {
        node.bits = narrowed.lookup_or(id, node.bits);
        return addNarrowly(graph, std::move(node), old, id);
      },
      more);
  return taken;
}
