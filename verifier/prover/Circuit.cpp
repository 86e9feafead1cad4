//===- Circuit.cpp - A gadget as the probing engine sees it ---------------===//

#include "verifier/prover/Circuit.h"

#include "llvm/Support/SHA256.h"

using namespace maskc;
using namespace maskc::proof;

SmallVector<NodeId> Circuit::roots() const {
  SmallVector<NodeId> all;
  for (const Input &input : inputs)
    llvm::append_range(all, input.shares);
  for (const Probe &probe : probes)
    llvm::append_range(all, probe.values);
  for (const Opening &opening : openings) {
    llvm::append_range(all, opening.shares);
    all.push_back(opening.secret);
  }
  return all;
}

NodeIds Circuit::uniformSharing(Graph &to, const Node &share) const {
  NodeIds all;
  while (all.size() + 1 < shares)
    all.push_back(to.variable(Node::Random, share.bits, share.modulus));
  NodeId rest = to.add(
      {.kind = Node::Secret, .bits = share.bits, .modulus = share.modulus, .value = share.value});
  for (NodeId other : all)
    rest = to.binary(inputs[share.value].isBoolean ? Opcode::Xor : Opcode::Sub, rest, other,
                     share.bits, share.modulus);
  all.insert(all.begin(), rest);
  return all;
}

void Circuit::rebuild(Remake remake, MutableArrayRef<NodeId> more) {
  SmallVector<NodeId> needed = roots();
  llvm::append_range(needed, more);
  Graph rebuilt;
  std::vector<NodeId> copies(graph.size());
  auto update = [&](MutableArrayRef<NodeId> ids) {
    for (NodeId &id : ids)
      id = copies[id];
  };
  for (NodeId id : graph.cone(needed)) {
    Node node = graph[id];
    update(node.operands);
    copies[id] = remake(rebuilt, id, std::move(node), copies);
  }
  graph = std::move(rebuilt);
  update(more);
  for (Input &input : inputs)
    update(input.shares);
  for (Probe &probe : probes) {
    update(probe.values);
    llvm::sort(probe.values);
    probe.values.erase(llvm::unique(probe.values), probe.values.end());
  }
  for (Opening &opening : openings) {
    update(opening.shares);
    update(opening.secret);
  }
  outputs.clear();
  unpacked.clear();
}

void Circuit::dropWeakerProbes() {
  llvm::DenseMap<NodeId, SmallVector<size_t, 2>> holders;
  for (auto [index, probe] : llvm::enumerate(probes)) {
    llvm::sort(probe.values);
    if (probe.kind != Probe::OutputShare)
      for (NodeId value : probe.values)
        holders[value].push_back(index);
  }
  std::vector<Probe> kept;
  for (auto [index, probe] : llvm::enumerate(probes)) {
    NodeId rarest =
        std::ranges::min(probe.values, {}, [&](NodeId id) { return holders[id].size(); });
    auto isStronger = [&](size_t other) {
      const NodeIds &values = probes[other].values;
      return (values.size() > probe.values.size() || other < index) &&
             std::ranges::includes(values, probe.values);
    };
    if (probe.kind == Probe::OutputShare || llvm::none_of(holders[rarest], isStronger))
      kept.push_back(probe);
  }
  probes = std::move(kept);
}

std::string Circuit::digest() const {
  llvm::SHA256 hash;
  auto put = [&](std::initializer_list<uint64_t> numbers, ArrayRef<NodeId> ids) {
    SmallVector<uint64_t> words(numbers);
    words.push_back(ids.size());
    llvm::append_range(words, ids);
    hash.update(ArrayRef(reinterpret_cast<const uint8_t *>(words.data()), 8 * words.size()));
  };
  put({shares, recombines, openings.size(), graph.size(), inputs.size(), probes.size()}, {});
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node &node = graph[id];
    put({node.kind, static_cast<uint64_t>(node.opcode), node.bits, node.modulus, node.value,
         node.share},
        node.operands);
  }
  for (const Input &input : inputs)
    put({input.isBoolean, input.group}, input.shares);
  for (const Opening &opening : openings)
    put({opening.isBoolean, opening.secret}, opening.shares);
  for (const Probe &probe : probes)
    put({probe.kind == Probe::OutputShare, probe.share}, probe.values);
  return llvm::toHex(hash.final(), /*LowerCase=*/true);
}
