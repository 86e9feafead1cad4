//===- Openings.cpp - Leaves that add up the shares of a secret -----------===//

#include "verifier/prover/Openings.h"

#include "verifier/prover/Linear.h"

using namespace maskc;
using namespace maskc::proof;

static void open(Circuit &circuit, const NodeIds &shares, Group group) {
  if (llvm::any_of(circuit.openings, [&](const Opening &own) { return own.shares == shares; }))
    return;
  Node secret{.kind = Node::Public, .bits = group.bits, .modulus = group.modulus};
  if (circuit.recombines) {
    secret.kind = Node::Share;
    secret.value = circuit.inputs.size();
    Input whole = circuit.inputs[circuit.graph[shares.front()].value];
    whole.name = "the recombined secret of " + whole.name;
    whole.shares = {circuit.graph.add(secret)};
    circuit.inputs.push_back(whole);
  }
  circuit.openings.push_back({shares, group.isXor, circuit.graph.add(secret)});
}

void proof::openInputs(Circuit &circuit) {
  for (const Input &input : std::vector(circuit.inputs))
    open(circuit, input.shares,
         {input.isBoolean, circuit.graph[input.shares.front()].bits, input.modulus});
}

LogicalResult proof::openSum(Circuit &circuit, NodeId value) {
  const Graph &graph = circuit.graph;
  Group group =
      Group::of(graph, graph[value]).value_or(Group{true, graph[value].bits, graph[value].modulus});
  std::map<unsigned, NodeId> byIndex;
  for (auto [term, multiple] : Forms(graph, group).of(value)) {
    const Node &node = graph[term];
    if (multiple == 0 || !node.hidden)
      continue;
    if (multiple != 1 || node.kind != Node::Share || node.bits > group.bits ||
        node.modulus != group.modulus || !byIndex.try_emplace(node.share, term).second)
      return failure();
  }
  if (!byIndex.empty())
    open(circuit, llvm::to_vector<4>(llvm::make_second_range(byIndex)), group);
  return success();
}

Tuple proof::withSecretsKnown(const Circuit &circuit, const Tuple &tuple, unsigned replaced) {
  const Graph &whole = circuit.graph;
  // Of two sums that have this share in common, one is left unused.
  llvm::DenseMap<uint64_t, const Opening *> ofInput;
  for (const Opening &opening : circuit.openings)
    for (NodeId share : opening.shares)
      if (whole[share].share == replaced)
        ofInput.try_emplace(whole[share].value, &opening);
  return Tuple::copy(tuple.graph, tuple.roots, nullptr, [&](Graph &graph, const Node &node) {
    const Opening *opening =
        node.kind == Node::Share && node.share == replaced ? ofInput.lookup(node.value) : nullptr;
    if (!opening)
      return graph.add(node);
    NodeId rest = graph.resize(graph.add(whole[opening->secret]), node.bits);
    for (NodeId other : opening->shares)
      if (whole[other].share != replaced)
        rest = graph.binary(opening->isBoolean ? Opcode::Xor : Opcode::Sub, rest,
                            graph.add(whole[other]), node.bits, node.modulus);
    return rest;
  });
}

bool proof::opensExactly(const Circuit &circuit, Property property) {
  // Under NI and SNI, each sum may leave out another index.
  if (property != Property::PINI && circuit.openings.size() > 1)
    return false;
  const Graph &graph = circuit.graph;
  llvm::DenseSet<NodeId> seen;
  return llvm::all_of(circuit.openings, [&](const Opening &opening) {
    return opening.shares.size() == circuit.shares &&
           llvm::all_of(opening.shares, [&](NodeId share) {
             return seen.insert(share).second && graph[share].bits == graph[opening.secret].bits;
           });
  });
}

bool proof::takeFreshSharesAsInputs(Circuit &circuit) {
  llvm::MapVector<NodeId, unsigned> indices;
  for (const Probe &probe : circuit.probes)
    for (NodeId value :
         probe.kind == Probe::OutputShare ? ArrayRef(probe.values) : ArrayRef<NodeId>())
      if (const Node &node = circuit.graph[value]; node.hidden)
        if (node.kind != Node::Random || probe.share == 0 ||
            indices.try_emplace(value, probe.share).first->second != probe.share)
          return false;
  auto countOf = [&](unsigned share) {
    return llvm::count(llvm::make_second_range(indices), share);
  };
  if (indices.empty() || !llvm::all_equal(llvm::map_range(llvm::seq(1U, circuit.shares), countOf)))
    return false;
  llvm::DenseMap<NodeId, size_t> numbers;
  for (NodeId draw : llvm::make_first_range(indices)) {
    numbers[draw] = circuit.inputs.size();
    circuit.inputs.push_back(
        {{"the fresh sharing", {draw}, false, circuit.graph[draw].modulus}, 0});
  }
  circuit.rebuild([&](Graph &graph, NodeId id, Node node, ArrayRef<NodeId>) {
    if (indices.contains(id)) {
      node.kind = Node::Share;
      node.value = numbers.lookup(id);
      node.share = indices.lookup(id);
    }
    return graph.add(std::move(node));
  });
  return true;
}
