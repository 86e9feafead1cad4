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

inline uint64_t costOfAdder(unsigned shares, unsigned bits) {
  return bits < 2 ? 0 : costOfGate(shares, bits) * std::max(1U, 2 * llvm::Log2_32_Ceil(bits - 1));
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
