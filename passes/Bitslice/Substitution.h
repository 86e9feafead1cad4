//===- Substitution.h - An S-box, on bit planes or on whole words ---------===//
// A plane here has a bit for each of its *lanes*, and is a sharing of zero elsewhere. If rotated
// copies of the lanes fit side by side, independent ANDs share one gate.

#pragma once

#include "passes/Bitslice/SharingBuilder.h"

namespace maskc::mask {

/// The planes of its result, except that none is inverted as its edge says. A constant has none.
Values buildOnPlanes(SharingBuilder &b, SubstituteOp op, ArrayRef<Value> planes, uint32_t lanes);
/// Its result, for this one input.
Value buildOnWords(SharingBuilder &b, SubstituteOp op);

/// Both in cycles, roughly.
uint64_t cyclesOnPlanes(SubstituteOp op, uint32_t lanes);
uint64_t cyclesOnWords(SubstituteOp op);

} // namespace maskc::mask
