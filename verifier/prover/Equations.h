//===- Equations.h - A circuit as a system of equations -------------------===//
// Each wire ranges over the values that its node's bounds allow. Given the shares, the system has
// one solution for each choice of the random words. So the probability of an observation is the
// number of solutions that agree with it, up to a constant factor.

#pragma once

#include "verifier/prover/Certificate.h"

namespace maskc::proof {

/// A gate has the number of its result.
class Equations {
public:
  /// Each sum's probe sees the secret instead of the term that `spare` picks. Gives nothing if a
  /// selection or a sum is not what it claims to be.
  static std::optional<Equations> of(const Circuit &circuit, ArrayRef<Selection> selections,
                                     ArrayRef<OpenedSum> sums, unsigned spare);

  size_t size() const { return operands.size(); }
  /// Whether the gate has equally many solutions for `wire`, whatever its other wires are.
  bool isSolvable(NodeId gate, NodeId wire) const {
    return llvm::is_contained(solvable[gate], wire);
  }

  /// For each gate, what it reads, and the wires that it can be solved for.
  std::vector<NodeIds> operands, solvable;
  /// For each wire, the gates that make or read it, and the probes that see it.
  std::vector<NodeIds> gatesOn;
  std::vector<SmallVector<unsigned, 2>> probesOn;
};

inline bool isBitwise(const Node &node) {
  return !node.modulus &&
         (node.kind == Node::Resize || (node.kind == Node::Binary && node.opcode <= Opcode::Xor));
}

/// Computes each operand of a sum, a product or a bitwise operation only as wide as the result.
void narrowOperands(Circuit &circuit);

bool holds(const Graph &graph, const Identity &identity);
bool holds(const Graph &graph, const Selection &selection);
bool holds(const Circuit &circuit, const OpenedSum &sum);

/// Replaces the left side of each identity by its right side, or fails if one does not hold.
LogicalResult applyIdentities(Circuit &circuit, ArrayRef<Node> nodes,
                              ArrayRef<Identity> identities);

} // namespace maskc::proof
