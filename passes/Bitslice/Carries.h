//===- Carries.h - The carries of a sum within one word -------------------===//
// A column of a sum either propagates the carry that comes in, or has a carry of its own. So does a
// span of columns, and a multiplexer joins two spans. One gate holds all the multiplexers of a
// level, for both the carries and the propagate bits.

#pragma once

#include "passes/Bitslice/SharingBuilder.h"

namespace maskc::mask {

/// Up to 32 columns, in sharings of 32 bits that are zero above `count`.
struct Columns {
  unsigned count;
  /// A bit of `own` matters only where the column does not propagate.
  Value propagates, own;
  /// In bit 0. Null stands for zero.
  Value carryIn;
};

/// Bit i is the carry into column i. The bits above the last column may be anything.
Value buildCarriesIn(SharingBuilder &b, const Columns &columns, ShareSet among);
/// Bit 0 is the carry out of the last column, and the others are zero. `carriesIn` may be null.
Value buildCarryOut(SharingBuilder &b, const Columns &columns, Value carriesIn, ShareSet among);

} // namespace maskc::mask
