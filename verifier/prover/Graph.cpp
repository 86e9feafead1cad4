//===- Graph.cpp - Words as functions of shares and randomness ------------===//

#include "verifier/prover/Graph.h"

using namespace maskc;
using namespace maskc::proof;

NodeId Graph::constant(uint64_t value, unsigned bits) {
  return add({.kind = Node::Constant, .bits = bits, .value = value & lowBits(bits)});
}

NodeId Graph::variable(Node::Kind kind, unsigned bits, uint32_t modulus) {
  return add({.kind = kind, .bits = bits, .modulus = modulus});
}

NodeId Graph::resize(NodeId input, unsigned bits) {
  return add({.kind = Node::Resize, .bits = bits, .operands = {input}});
}

NodeId Graph::binary(Opcode opcode, NodeId lhs, NodeId rhs, unsigned bits, uint32_t modulus) {
  return add({.kind = Node::Binary,
              .opcode = opcode,
              .bits = bits,
              .modulus = modulus,
              .operands = {lhs, rhs}});
}

std::optional<uint64_t> Graph::constantOf(NodeId id) const {
  return nodes[id].kind == Node::Constant ? std::optional(nodes[id].value) : std::nullopt;
}

static bool isShift(const Node &node) {
  return node.is(Opcode::Shl) || node.is(Opcode::Shr) || node.is(Opcode::Sar);
}

std::optional<NodeId> Graph::fold(const Node &node) {
  if (node.operands.empty())
    return std::nullopt;
  NodeId first = node.operands[0];
  std::optional<uint64_t> lhs = constantOf(first);
  if (node.kind == Node::Lookup)
    return lhs ? std::optional(resize(node.operands[1 + *lhs], node.bits)) : std::nullopt;
  if (node.kind == Node::Resize) {
    if (nodes[first].bits == node.bits)
      return first;
    return lhs ? std::optional(constant(*lhs, node.bits)) : std::nullopt;
  }
  std::optional<uint64_t> rhs = constantOf(node.operands[1]);
  if (lhs && rhs)
    return constant(apply(node, *lhs, *rhs), node.bits);
  if ((lhs == 0 || rhs == 0) && (node.is(Opcode::And) || node.is(Opcode::Mul)))
    return constant(0, node.bits);
  if (lhs == 0 && (isShift(node) || node.is(Opcode::Rotl)))
    return constant(0, node.bits);
  bool isSum = node.is(Opcode::Xor) || node.is(Opcode::Or) || node.is(Opcode::Add);
  if (rhs == 0 && (isSum || isShift(node) || node.is(Opcode::Sub)))
    return resize(first, node.bits);
  if (lhs == 0 && isSum)
    return resize(node.operands[1], node.bits);
  return std::nullopt;
}

void Graph::bound(Node &node) const {
  node.ones = lowBits(node.bits);
  node.most = node.modulus ? node.modulus - 1 : node.ones;
  auto ones = [&](size_t operand) { return nodes[node.operands[operand]].ones; };
  if (node.kind == Node::Constant) {
    node.ones = node.value;
  } else if (node.kind == Node::Resize) {
    node.ones &= ones(0);
    node.most = std::min(node.most, nodes[node.operands[0]].most);
  } else if (node.is(Opcode::And)) {
    node.ones &= ones(0) & ones(1);
  } else if (node.is(Opcode::Or) || node.is(Opcode::Xor)) {
    node.ones &= ones(0) | ones(1);
  } else if (node.is(Opcode::Shl) && constantOf(node.operands[1]) && ones(1) < 32) {
    node.ones &= ones(0) << ones(1);
  }
  node.most = std::min(node.most, node.ones);
}

NodeId Graph::add(Node node) {
  if (std::optional<NodeId> folded = fold(node))
    return *folded;
  auto id = static_cast<NodeId>(nodes.size());
  if (node.kind != Node::Random && node.kind != Node::Public && node.kind != Node::Lookup) {
    uint64_t operands =
        node.operands.empty() ? 0 : uint64_t{node.operands.front()} << 32 | node.operands.back();
    if (auto [entry, isNew] = known.try_emplace({node.shape(), node.value, operands}, id); !isNew)
      return entry->second;
  }
  node.hidden = (node.isVariable() && node.kind != Node::Public) ||
                llvm::any_of(node.operands, [&](NodeId operand) { return nodes[operand].hidden; });
  bound(node);
  edges += node.operands.size();
  nodes.push_back(std::move(node));
  return id;
}

SmallVector<NodeId> Graph::cone(ArrayRef<NodeId> roots,
                                llvm::function_ref<bool(NodeId)> isCut) const {
  llvm::SetVector<NodeId, SmallVector<NodeId>> reached(roots.begin(), roots.end());
  for (size_t next = 0; next < reached.size(); ++next)
    if (NodeId id = reached[next]; !isCut || !isCut(id))
      reached.insert_range(nodes[id].operands);
  SmallVector<NodeId> ordered = reached.takeVector();
  llvm::sort(ordered);
  return ordered;
}

Tuple Tuple::copy(const Graph &from, ArrayRef<NodeId> roots,
                  llvm::function_ref<bool(NodeId)> isFresh,
                  llvm::function_ref<NodeId(Graph &, Node)> rebuild) {
  Tuple tuple;
  llvm::DenseMap<NodeId, NodeId> copies;
  for (NodeId id : from.cone(roots, isFresh)) {
    Node node = from[id];
    if (isFresh && isFresh(id))
      node = {.kind = Node::Random, .bits = node.bits, .modulus = node.modulus};
    for (NodeId &operand : node.operands)
      operand = copies.lookup(operand);
    copies[id] = rebuild ? rebuild(tuple.graph, std::move(node)) : tuple.graph.add(std::move(node));
  }
  llvm::SmallDenseSet<NodeId, 16> taken;
  for (NodeId root : roots)
    if (NodeId copy = copies.lookup(root); tuple.graph[copy].hidden && taken.insert(copy).second)
      tuple.roots.push_back(copy);
  return tuple;
}
