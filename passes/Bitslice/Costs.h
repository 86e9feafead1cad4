//===- Costs.h - Rough prices of nonlinear work ---------------------------===//
// The unit is one pair of shares in one AND gate, which is about 50 cycles.

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

constexpr uint64_t kCyclesOfUnit = 50;

/// With the loads and stores that they bring.
inline uint64_t cyclesOfLinear(uint64_t instructions, unsigned shares) {
  return 2 * instructions * shares;
}

inline uint64_t costOfGate(unsigned shares, unsigned bits = kRegisterBits) {
  return uint64_t{shares} * (shares - 1) / 2 * llvm::divideCeil(bits, kRegisterBits);
}

/// For over 16 bits, Sklansky's adder has one gate less than Han and Carlson's, and more linear
/// work.
inline bool prefersSklansky(unsigned shares) {
  constexpr uint64_t kFurtherInstructions = 16;
  return cyclesOfLinear(kFurtherInstructions, shares) < costOfGate(shares) * kCyclesOfUnit;
}

/// As Carries.h builds it.
inline uint64_t costOfAdder(unsigned shares, unsigned bits) {
  if (shares < 2 || bits < 2)
    return 0;
  if (bits > kRegisterBits)
    return costOfAdder(shares, kRegisterBits) + costOfGate(shares) +
           costOfAdder(shares, bits - kRegisterBits);
  bool isLong = bits > kRegisterBits / 2, isSklansky = isLong && prefersSklansky(shares);
  uint64_t gates = llvm::Log2_32_Ceil(bits) + (isLong && !isSklansky);
  uint64_t instructions = gates * (isSklansky ? 8 : 3);
  return gates * costOfGate(shares) + cyclesOfLinear(instructions, shares) / kCyclesOfUnit;
}

inline uint64_t costOfA2B(unsigned shares, unsigned bits) {
  return shares < 2 ? 0
                    : costOfA2B(shares / 2, bits) + costOfA2B(shares - shares / 2, bits) +
                          costOfAdder(shares, bits);
}

inline uint64_t costOfB2A(unsigned shares, unsigned bits) {
  return costOfA2B(shares - 1, bits) + costOfAdder(shares, bits) + costOfGate(shares, bits);
}

} // namespace maskc::mask
