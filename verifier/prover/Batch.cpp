//===- Batch.cpp - A batch of equal gates costs what one gate costs -------===//

#include "verifier/prover/Batch.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/IntEqClasses.h"

#include <set>

using namespace maskc;
using namespace maskc::proof;

namespace {

uint64_t mix(uint64_t hash, uint64_t number) {
  hash = (hash ^ number) * 0x9e37'79b9'7f4a'7c15 + 1;
  return hash ^ hash >> 29;
}

/// With `renamesGroups`, a part holds every value that reads one of its groups of inputs, and in
/// return its twin may read other groups.
class Splitter {
public:
  Splitter(Circuit &circuit, bool renamesGroups)
      : circuit(circuit), graph(circuit.graph), renamesGroups(renamesGroups), sets(graph.size()),
        isTied(graph.size()), colours(graph.size()) {
    for (auto [index, probe] : llvm::enumerate(circuit.probes))
      for (NodeId value : probe.values)
        seenBy[value].push_back(index);
    tie();
    sets.compress();
    for (NodeId id : llvm::make_first_range(seenBy))
      parts[sets[id]].roots.push_back(id);
    for (const Opening &opening : circuit.openings)
      parts[sets[opening.secret]].openings.push_back(&opening);
  }

  void run(const Budget &budget) {
    // Only parts that look alike are worth writing out, and only those written alike are equal.
    std::map<uint64_t, SmallVector<const Part *>> lookalikes;
    for (Part &part : llvm::make_second_range(parts)) {
      llvm::sort(part.roots, [&](NodeId lhs, NodeId rhs) {
        return std::pair(colours[lhs], lhs) < std::pair(colours[rhs], rhs);
      });
      uint64_t look = 0;
      for (NodeId root : part.roots)
        look = withProbes(mix(look, colours[root]), root);
      lookalikes[look].push_back(&part);
    }
    llvm::DenseSet<NodeId> dropped;
    for (const auto &alike : llvm::make_second_range(lookalikes)) {
      std::set<std::vector<uint64_t>> kept;
      for (const Part *part : alike) {
        if (alike.size() == 1 || budget.isSpent() || kept.insert(spell(*part)).second)
          continue;
        dropped.insert_range(part->roots);
        for (const Opening *opening : part->openings)
          dropped.insert(opening->secret);
      }
    }
    for (Probe &probe : circuit.probes)
      llvm::erase_if(probe.values, [&](NodeId value) { return dropped.contains(value); });
    llvm::erase_if(circuit.openings,
                   [&](const Opening &own) { return dropped.contains(own.secret); });
  }

private:
  struct Part {
    NodeIds roots;
    SmallVector<const Opening *, 1> openings;
  };

  unsigned groupOf(const Node &share) const { return circuit.inputs[share.value].group; }

  uint64_t withProbes(uint64_t hash, NodeId id) const {
    for (unsigned probe : seenBy.lookup(id))
      hash = mix(hash, probe);
    return hash;
  }

  static bool commutes(const Node &node) {
    return node.kind == Node::Binary && node.opcode <= Opcode::MulHi && !node.is(Opcode::Sub);
  }

  /// An order that does not depend on how the compiler happened to place them.
  NodeIds operandsOf(NodeId id) const {
    NodeIds operands(ArrayRef<NodeId>(graph[id].operands));
    if (commutes(graph[id]) && colours[operands[1]] < colours[operands[0]])
      std::swap(operands[0], operands[1]);
    return operands;
  }

  /// All of a node but its operands and its group.
  static std::array<uint64_t, 2> shapeOf(const Node &node) {
    return {node.shape(), node.kind == Node::Constant ? node.value : node.operands.size()};
  }

  void tie() {
    NodeIds roots = llvm::to_vector<4>(llvm::make_first_range(seenBy));
    for (const Opening &opening : circuit.openings) {
      roots.push_back(opening.secret);
      isTied.set(opening.secret);
      for (NodeId share : opening.shares) {
        roots.push_back(share);
        isTied.set(share);
        sets.join(share, opening.secret);
      }
    }
    llvm::DenseMap<unsigned, NodeId> firstOfGroup;
    for (NodeId id : graph.cone(roots)) {
      const Node &node = graph[id];
      uint64_t colour = mix(mix(0, shapeOf(node)[0]), shapeOf(node)[1]);
      if (node.kind == Node::Share && renamesGroups)
        sets.join(id, firstOfGroup.try_emplace(groupOf(node), id).first->second);
      else if (node.kind == Node::Share)
        colour = mix(colour, groupOf(node));
      if (node.kind == Node::Random || (node.kind == Node::Share && renamesGroups))
        isTied.set(id);
      for (NodeId operand : operandsOf(id)) {
        colour = mix(colour, colours[operand]);
        if (isTied[operand]) {
          isTied.set(id);
          sets.join(id, operand);
        }
      }
      colours[id] = isTied[id] ? withProbes(colour, id) : colour;
    }
  }

  /// The whole part, with its nodes numbered in the order in which they are met.
  std::vector<uint64_t> spell(const Part &part) const {
    std::vector<uint64_t> text{part.roots.size(), part.openings.size()};
    llvm::DenseMap<NodeId, unsigned> numbers;
    llvm::DenseMap<unsigned, unsigned> groups;
    NodeIds met;
    auto put = [&](ArrayRef<NodeId> ids) {
      for (NodeId id : ids) {
        auto [entry, isNew] = numbers.try_emplace(id, met.size());
        if (isNew)
          met.push_back(id);
        text.push_back(entry->second);
      }
    };
    for (NodeId root : part.roots) {
      put(root);
      SmallVector<unsigned, 4> probes = seenBy.lookup(root);
      text.push_back(probes.size());
      llvm::append_range(text, probes);
    }
    for (const Opening *opening : part.openings) {
      text.insert(text.end(), {opening->isBoolean, opening->shares.size()});
      put(opening->secret);
      put(opening->shares);
    }
    for (size_t next = 0; next < met.size(); ++next) {
      const Node &node = graph[met[next]];
      llvm::append_range(text, shapeOf(node));
      if (node.kind == Node::Share)
        text.push_back(renamesGroups
                           ? groups.try_emplace(groupOf(node), groups.size()).first->second
                           : groupOf(node));
      put(operandsOf(met[next]));
    }
    return text;
  }

  Circuit &circuit;
  const Graph &graph;
  bool renamesGroups;
  llvm::MapVector<NodeId, SmallVector<unsigned, 4>> seenBy;
  llvm::IntEqClasses sets;
  /// Whether a node belongs to one part only. Each other value that is seen is a part of its own.
  llvm::BitVector isTied;
  std::vector<uint64_t> colours;
  /// By their first nodes, so that it is the first gate of a batch that stays.
  std::map<NodeId, Part> parts;
};

/// Numbers what is left afresh, so that the digest does not show what was dropped.
void dropUnseenInputs(Circuit &circuit) {
  std::vector<Input> all = std::exchange(circuit.inputs, {});
  llvm::DenseMap<unsigned, unsigned> numbers, groups;
  for (NodeId id : circuit.graph.cone(circuit.roots())) {
    const Node &node = circuit.graph[id];
    if (node.kind != Node::Share || !numbers.try_emplace(node.value, numbers.size()).second)
      continue;
    Input &input = circuit.inputs.emplace_back(all[node.value]);
    input.group = groups.try_emplace(input.group, groups.size()).first->second;
  }
  for (Probe &probe : circuit.probes)
    if (probe.kind == Probe::InputShare)
      probe.input = numbers.lookup(probe.input);
  circuit.rebuild([&](Graph &graph, NodeId, Node node, ArrayRef<NodeId>) {
    if (node.kind == Node::Share)
      node.value = numbers.lookup(node.value);
    return graph.add(std::move(node));
  });
}

} // namespace

void proof::dropRepeatedParts(Circuit &circuit, Property property, const Budget &budget) {
  // PINI counts the indices of all inputs together.
  if (property == Property::PINI)
    for (Input &input : circuit.inputs)
      input.group = 0;
  Splitter(circuit, /*renamesGroups=*/false).run(budget);
  if (property != Property::PINI)
    Splitter(circuit, /*renamesGroups=*/true).run(budget);
  dropUnseenInputs(circuit);
}
