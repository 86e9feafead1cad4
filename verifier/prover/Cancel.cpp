//===- Cancel.cpp - Which inputs are left of sums and lookups -------------===//

#include "verifier/prover/Cancel.h"

using namespace maskc;
using namespace maskc::proof;

/// Drops the side of an OR that is shifted out. Its shape may differ between a table's entries.
static void dropShiftedOut(const Graph &graph, Node &shift) {
  const Node &word = graph[shift.operands[0]];
  std::optional<uint64_t> amount = graph.constantOf(shift.operands[1]);
  for (unsigned side = 0; side < 2 && word.is(Opcode::Or) && amount && *amount < 32; ++side)
    if (!(graph[word.operands[side]].ones >> *amount) &&
        graph[word.operands[1 - side]].bits == word.bits)
      shift.operands[0] = word.operands[1 - side];
}

std::optional<NodeId> Canceller::copy(NodeId id) {
  const Graph &old = circuit.graph;
  Node node = old[id];
  auto isWord = [&](NodeId operand) { return !old.constantOf(operand) && old[operand].ones > 1; };
  if (node.modulus || node.is(Opcode::MulHi) ||
      (node.is(Opcode::Mul) && llvm::all_of(node.operands, isWord)))
    return std::nullopt;
  for (NodeId &operand : node.operands) {
    std::optional<NodeId> own = work->copies.lookup(operand);
    if (!own)
      return std::nullopt;
    operand = *own;
  }
  if (node.kind == Node::Share && overSecrets) {
    NodeIds &shares = work->sharings[node.value];
    if (shares.empty())
      shares = circuit.uniformSharing(work->graph, node);
    return shares[node.share];
  }
  if (node.is(Opcode::Shr))
    dropShiftedOut(work->graph, node);
  if (node.kind == Node::Lookup)
    if (std::optional<NodeId> formula = work->tables.rewrite(node, old[old[id].operands[0]].ones))
      return formula;
  return work->graph.add(std::move(node));
}

std::optional<Bits> Canceller::addToWork(ArrayRef<NodeId> values) {
  for (NodeId id :
       circuit.graph.cone(values, [&](NodeId own) { return work->copies.contains(own); })) {
    if (budget.isSpent())
      return std::nullopt;
    if (!work->copies.contains(id))
      work->copies.try_emplace(id, copy(id));
  }
  if (!llvm::all_of(values, [&](NodeId value) { return work->copies.lookup(value).has_value(); }))
    return std::nullopt;
  Bits all;
  for (NodeId value : values) {
    std::optional<Bits> own = work->forms.bitsOf(*work->copies.lookup(value));
    if (!own)
      return std::nullopt;
    all.append(*own);
  }
  return all;
}

std::optional<Bits> Canceller::bitsOf(ArrayRef<NodeId> values) {
  // A term takes some 16 bytes, so that is an eighth of the memory.
  constexpr size_t kTermsPerNode = 8;
  while (!isTooLarge) {
    bool isFirst = !work;
    if (isFirst)
      work.emplace(kTermsPerNode * budget.maxWeight);
    if (std::optional<Bits> bits = addToWork(values))
      return bits;
    if (!work->forms.isFull())
      break;
    // If these values alone fill the memory, others of this circuit would only cost as much.
    isTooLarge = isFirst;
    work.reset();
  }
  return std::nullopt;
}

std::optional<SmallVector<Node, 0>> Canceller::variablesLeft(ArrayRef<NodeId> values) {
  std::optional<Bits> bits = bitsOf(values);
  if (!bits)
    return std::nullopt;
  return llvm::map_to_vector<0>(work->forms.variablesLeft(*bits),
                                [&](NodeId id) { return work->graph[id]; });
}

std::optional<Tuple> Canceller::tupleLeft(ArrayRef<NodeId> values) {
  std::optional<Bits> bits = bitsOf(values);
  return bits ? work->forms.tupleLeft(*bits) : std::nullopt;
}
