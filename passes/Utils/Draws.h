//===- Draws.h - Which random residues can share their words --------------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// Two values mod q are drawn as the digits of one mod q^2, if that is a modulus too.
constexpr bool isDrawnInPairs(uint32_t q) { return uint64_t{q} * q <= kMaxModulus; }

} // namespace maskc::mask
