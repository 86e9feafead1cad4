//===- Recorder.h - Writes down a circuit's inputs, probes and outputs ----===//

#pragma once

#include "passes/Verify/SourceCircuit.h"

namespace maskc::proof {

Sharing sharingOf(std::string name, const NodeIds &shares, Type type);

class Recorder {
public:
  explicit Recorder(SourceCircuit &circuit) : circuit(circuit) {}

  /// The claim of the built-in gadget that is running, if any.
  Property builtin = Property::None;

  /// One node for a public value, and one for each share of a sharing.
  NodeIds newInput(Type type, std::string name, unsigned group);
  /// The same for a value that is not known, which is no input.
  NodeIds newUnknown(Type type);
  unsigned newGroup() { return groups++; }
  /// In a domain, the values go to the probe on that.
  void probe(Probe::Kind kind, Operation *op, ArrayRef<NodeId> values);
  /// `op` has computed `result`. Outside a domain, a probe on it reveals `held`.
  void compute(Operation *op, ArrayRef<NodeId> operands, NodeId result, ArrayRef<NodeId> held);
  bool isInDomain() const { return domain.has_value(); }
  LogicalResult inDomain(Operation *op, function_ref<LogicalResult()> run);
  void probeOutputs();

private:
  struct OpenDomain {
    llvm::SetVector<NodeId> sources;
    DenseSet<NodeId> computed;
  };

  SourceCircuit &circuit;
  unsigned groups = 0;
  std::optional<OpenDomain> domain;
};

} // namespace maskc::proof
