//===- Lane.h - The circuit that gives one recombined number --------------===//

#pragma once

#include "support/LLVM.h"

namespace maskc::proof {

/// The XOR of these wires, in order.
using Parity = SmallVector<uint32_t, 6>;

inline Parity operator^(const Parity &lhs, const Parity &rhs) {
  Parity sum;
  std::ranges::set_symmetric_difference(lhs, rhs, std::back_inserter(sum));
  return sum;
}

/// One bit. A gate comes after the wires that it reads.
struct Wire {
  /// An outside wire depends on none of the fresh shares.
  enum Kind : uint8_t { One, Outside, Fresh, And } kind;
  /// For a bit of a fresh share.
  uint8_t share = 0, position = 0;
  /// The indices of the fresh shares that it depends on. Bit 0 stands for the outside wires.
  uint32_t support = 0;
  Parity lhs = {}, rhs = {};
};

struct Lane {
  unsigned shares;
  /// 0 for two to the number of outputs.
  uint32_t modulus;
  /// The first is the constant 1.
  std::vector<Wire> wires;
  /// From the lowest bit up.
  std::vector<Parity> outputs;
};

/// Whether, for some number x that the outside wires give, a lane's outputs are x less all its
/// fresh shares, mod 2^k or mod q.
enum class LaneSum { Wrong, Right, RightIfReduced };

/// `RightIfReduced` means that x may reach q, and that the sum is right where it does not.
LaneSum checkSum(Lane lane);

} // namespace maskc::proof
