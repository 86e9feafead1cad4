//===- Recorder.cpp - Writes down a circuit's inputs, probes and outputs --===//

#include "passes/Verify/Recorder.h"

using namespace maskc;
using namespace maskc::proof;
using namespace maskc::mask;

Sharing proof::sharingOf(std::string name, const NodeIds &shares, Type type) {
  return {std::move(name), shares, isa<BoolType>(type), modulusOf(type).value_or(0)};
}

NodeIds Recorder::newInput(Type type, std::string name, unsigned group) {
  auto sharing = dyn_cast<SharingType>(type);
  if (!sharing)
    return {circuit.graph.variable(Node::Public, bitsOf(type))};
  circuit.shares = sharing.getShares();
  auto number = static_cast<unsigned>(circuit.inputs.size());
  NodeIds shares;
  for (unsigned share = 0; share < circuit.shares; ++share) {
    shares.push_back(circuit.graph.add({.kind = Node::Share,
                                        .bits = sharing.getBits(),
                                        .modulus = modulusOf(type).value_or(0),
                                        .value = number,
                                        .share = share}));
    circuit.probes.push_back(
        {.kind = Probe::InputShare, .values = {shares.back()}, .input = number, .share = share});
  }
  circuit.inputs.push_back({sharingOf(std::move(name), shares, type), group});
  return shares;
}

NodeIds Recorder::newUnknown(Type type) {
  NodeIds nodes;
  while (nodes.size() < (sharingIn(type) ? sharingIn(type).getShares() : 1))
    nodes.push_back(circuit.graph.variable(isSecret(type) ? Node::Random : Node::Public,
                                           bitsOf(type), modulusOf(type).value_or(0)));
  llvm::append_range(circuit.unknown, nodes);
  return nodes;
}

void Recorder::probe(Probe::Kind kind, Operation *op, ArrayRef<NodeId> values) {
  llvm::SmallSetVector<NodeId, 4> hidden;
  for (NodeId value : values)
    if (circuit.graph[value].hidden && !(domain && domain->computed.contains(value)))
      hidden.insert(value);
  if (domain)
    domain->sources.insert_range(hidden);
  else if (!hidden.empty())
    circuit.probes.push_back(
        {.kind = kind, .values = NodeIds(hidden.getArrayRef()), .origin = op, .builtin = builtin});
}

void Recorder::compute(Operation *op, ArrayRef<NodeId> operands, NodeId result,
                       ArrayRef<NodeId> held) {
  auto isHidden = [&](NodeId id) { return circuit.graph[id].hidden; };
  if (domain) {
    probe(Probe::Value, op, operands);
    domain->computed.insert(result);
  } else if (llvm::count_if(operands, isHidden) > 1) {
    probe(Probe::Value, op, held);
  }
}

LogicalResult Recorder::inDomain(Operation *op, function_ref<LogicalResult()> run) {
  if (domain)
    return run();
  domain.emplace();
  LogicalResult result = run();
  OpenDomain closed = *std::exchange(domain, std::nullopt);
  probe(Probe::Domain, op, closed.sources.getArrayRef());
  return result;
}

void Recorder::probeOutputs() {
  if (circuit.outputs.empty())
    return;
  circuit.shares = circuit.outputs.front().shares.size();
  for (unsigned share = 0; share < circuit.shares; ++share) {
    Probe probe{.kind = Probe::OutputShare, .share = share};
    for (const Sharing &output : circuit.outputs)
      probe.values.push_back(output.shares[share]);
    circuit.probes.push_back(std::move(probe));
  }
}
