//===- Gates.h - Words as AND and XOR gates on bits -----------------------===//

#pragma once

#include "verifier/prover/Graph.h"

namespace maskc::proof {

/// Twice the number of a gate, plus 1 if it is inverted. Gate 0 is the constant 0.
using Bit = uint32_t;
using Bits = SmallVector<Bit, 32>;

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
  /// The bits of each node, the lowest first.
  llvm::DenseMap<NodeId, Bits> words;

  /// Gives nothing if it takes over `maxGates` gates.
  static std::optional<Gates> of(const Tuple &tuple, size_t maxGates);
};

} // namespace maskc::proof
