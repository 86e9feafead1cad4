//===- Draws.cpp - Random values that are made of random words ------------===//
// Given what is drawn, its words are independent of everything else. So a simulator of the drawn
// value can also give any function of those words.

#include "verifier/checker/Idioms.h"
#include "verifier/prover/Linear.h"

using namespace maskc;
using namespace maskc::checker;
using namespace maskc::proof;

static bool isWholeRandom(const Node &node) {
  return node.kind == Node::Random && node.bits == 32 && !node.modulus;
}

/// The words of the draw that `id` is, or none.
static NodeIds wordsDrawn(const Graph &graph, NodeId id) {
  constexpr unsigned kSpareBits = 40;
  const Node &node = graph[id];
  if (node.kind == Node::Resize && node.bits < 32 && isWholeRandom(graph[node.operands[0]]))
    return {node.operands[0]};
  if (!node.modulus || !node.is(Opcode::Add))
    return {};
  NodeIds words;
  SmallVector<uint64_t, 3> weights, wanted;
  for (auto [term, multiple] : Forms(graph, {false, node.bits, node.modulus}).of(id)) {
    if (!isWholeRandom(graph[term]))
      return {};
    words.push_back(term);
    weights.push_back(multiple);
    wanted.push_back(wanted.empty() ? 1 : (wanted.back() << 32) % node.modulus);
  }
  bool isWide = 32 * words.size() >= llvm::Log2_32_Ceil(node.modulus) + kSpareBits;
  return isWide && std::ranges::is_permutation(weights, wanted) ? words : NodeIds();
}

namespace {

struct Draws {
  llvm::MapVector<NodeId, NodeIds> wordsOf;
  /// For the words of a draw and all else that is computed from them alone, that draw.
  llvm::DenseMap<NodeId, NodeId> owners;

  /// What is `kept` must keep its value.
  Draws(const Graph &graph, ArrayRef<NodeId> roots, ArrayRef<NodeId> kept) {
    SmallVector<NodeId> cone = graph.cone(roots);
    for (NodeId id : cone) {
      NodeIds words = wordsDrawn(graph, id);
      if (words.empty() || llvm::any_of(words, [&](NodeId word) { return owners.contains(word); }))
        continue;
      for (NodeId word : words)
        owners[word] = id;
      wordsOf[id] = words;
    }
    llvm::DenseSet<NodeId> misused;
    for (NodeId id : cone) {
      llvm::SmallSetVector<NodeId, 2> from;
      bool readsMore = false;
      for (NodeId operand : graph[id].operands) {
        if (auto owner = owners.find(operand); owner != owners.end())
          from.insert(owner->second);
        else
          readsMore |= graph[operand].kind != Node::Constant;
      }
      bool isDraw = wordsOf.contains(id);
      if (readsMore || from.size() > 1 || (isDraw && !from.contains(id)))
        misused.insert_range(from);
      else if (!from.empty() && !isDraw)
        owners[id] = from.front();
      if (isDraw && (readsMore || !from.contains(id)))
        misused.insert(id);
    }
    for (NodeId id : kept)
      if (auto owner = owners.find(id); owner != owners.end())
        misused.insert(owner->second);
    wordsOf.remove_if([&](const auto &draw) { return misused.contains(draw.first); });
    for (NodeId id : cone)
      if (auto owner = owners.find(id); owner != owners.end() && misused.contains(owner->second))
        owners.erase(owner);
  }
};

} // namespace

bool checker::liftDraws(Circuit &circuit, MutableArrayRef<NodeId> more, RawWords raw) {
  SmallVector<NodeId> roots = circuit.roots(), kept(more);
  llvm::append_range(roots, more);
  // Other leaves go on with an output, so it is more than a thing to be seen.
  for (const Probe &probe : circuit.probes)
    if (probe.kind == Probe::OutputShare)
      llvm::append_range(kept, probe.values);
  Draws draws(circuit.graph, roots, kept);
  if (draws.wordsOf.empty())
    return false;

  bool matters = false;
  for (Probe &probe : circuit.probes) {
    llvm::DenseSet<NodeId> seen(probe.values.begin(), probe.values.end());
    auto isSeen = [&](NodeId id) { return seen.contains(id); };
    NodeIds values;
    for (NodeId value : probe.values) {
      NodeId draw = draws.owners.lookup_or(value, value);
      bool isExact = isSeen(draw) || llvm::all_of(draws.wordsOf.find(draw)->second, isSeen);
      matters |= !isExact;
      if (isExact || raw == RawWords::SeeTheDraw)
        values.push_back(draw);
    }
    probe.values = values;
  }
  llvm::erase_if(circuit.probes, [](const Probe &probe) { return probe.values.empty(); });
  circuit.rebuild(
      [&](Graph &graph, NodeId id, Node node, ArrayRef<NodeId>) {
        return draws.wordsOf.contains(id) ? graph.variable(Node::Random, node.bits, node.modulus)
                                          : graph.add(std::move(node));
      },
      more);
  return matters;
}
