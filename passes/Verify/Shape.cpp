//===- Shape.cpp - What a probe looks like, whatever its inputs are called ===//

#include "passes/Verify/Shape.h"

#include "llvm/Support/xxhash.h"

using namespace maskc;
using namespace maskc::proof;

uint64_t proof::hashOf(ArrayRef<uint64_t> words) {
  return llvm::xxh3_64bits(
      ArrayRef(reinterpret_cast<const uint8_t *>(words.data()), 8 * words.size()));
}

ProbeShape ProbeShape::of(const SourceCircuit &circuit, const Memberships &memberships,
                          const Probe &probe) {
  constexpr size_t kNearest = 48;
  SmallVector<uint64_t, 512> words{probe.kind, probe.values.size()};
  if (opOf(probe)->getNumResults() == 1)
    words.push_back(mask::bitsOf(opOf(probe)->getResult(0).getType()));
  SmallVector<uint64_t, kNearest> constants;
  SmallVector<NodeId, kNearest> nodes;
  SmallVector<const Sharing *> sharings;
  bool isWhole = true;
  auto numberIn = [](auto &list, auto item) -> uint64_t {
    size_t number = llvm::find(list, item) - list.begin();
    if (number == list.size())
      list.push_back(item);
    return number;
  };
  auto reach = [&](ArrayRef<NodeId> ids) {
    for (NodeId id : ids) {
      isWhole &= nodes.size() < kNearest;
      if (!isWhole)
        return;
      words.push_back(numberIn(nodes, id));
    }
  };
  reach(probe.values);
  for (size_t next = 0; next < nodes.size(); ++next) {
    NodeId id = nodes[next];
    const Node &node = circuit.graph[id];
    words.append({node.kind, static_cast<uint64_t>(node.opcode), node.bits, node.modulus,
                  node.operands.size(), circuit.draws.contains(id)});
    if (node.kind == Node::Constant)
      constants.push_back(node.value);
    if (auto own = memberships.find(id); own != memberships.end())
      for (const Sharing *sharing : own->second)
        words.append(
            {numberIn(sharings, sharing), sharing->isBoolean, sharing->modulus,
             static_cast<uint64_t>(llvm::find(sharing->shares, id) - sharing->shares.begin())});
    reach(node.operands);
  }
  uint64_t outline = hashOf(words);
  constants.push_back(outline);
  return {outline, isWhole ? std::optional(hashOf(constants)) : std::nullopt};
}
