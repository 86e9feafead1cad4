//===- Gates.h - Words as AND and XOR gates on bits -----------------------===//

#pragma once

#include "verifier/prover/Graph.h"

namespace maskc::proof {

/// Twice the number of a gate, plus 1 if it is inverted. Gate 0 is the constant 0.
using Bit = uint32_t;
using Bits = SmallVector<Bit, 32>;

constexpr Bit kZero = 0, kOne = 1;

/// What operations on words are built from.
class Logic {
public:
  virtual ~Logic() = default;

  /// Is asked once for each bit of a variable.
  virtual Bit input(NodeId variable, unsigned position) = 0;
  virtual Bit both(Bit lhs, Bit rhs) = 0;
  virtual Bit differ(Bit lhs, Bit rhs) = 0;
  /// Mod 2^`bits`. An operand may have any number of bits.
  virtual Bits sum(const Bits &lhs, const Bits &rhs, size_t bits, bool subtracts) = 0;
};

/// The bits of a node, lowest first. `words` has those of its operands.
Bits blast(Logic &logic, const Graph &graph, NodeId id, const llvm::DenseMap<NodeId, Bits> &words);

struct Gate {
  enum Kind : uint8_t { Input, And, Xor };

  Kind kind;
  /// The operands; for an input, its variable and which bit of it.
  uint32_t lhs, rhs;
};

struct Gates {
  std::vector<Gate> gates{{Gate::Xor, 0, 0}};
  /// The bits of the tuple, without constants and repetitions.
  Bits outputs;
  /// For each variable mod q, whether its bits make a number below q.
  llvm::DenseMap<NodeId, Bit> inRange;

  /// Gives nothing if it takes over `maxGates` gates.
  static std::optional<Gates> of(const Tuple &tuple, size_t maxGates);
};

} // namespace maskc::proof
