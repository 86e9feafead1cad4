//===- Encoding.h - What Thumb-2 can encode, and in how many bytes --------===//

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

/// Whether `value` is a "modified immediate", which every data-processing instruction takes.
bool isModifiedImmediate(uint32_t value);
/// Whether `op` has a 16-bit encoding that leaves the flags alone.
bool hasNarrowEncoding(Operation *op);
/// Whether a constant needs both `movw` and `movt`.
bool needsTwoMoves(uint32_t value);
unsigned sizeOf(Operation *op);
LogicalResult verifyEncodable(Instruction op);

} // namespace maskc::m4
