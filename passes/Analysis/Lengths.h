//===- Lengths.h - Arrays whose length is known only at run time ----------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

inline MemRefType typeOf(Value array) { return cast<MemRefType>(array.getType()); }

inline bool hasRunTimeLength(Value value) {
  auto array = dyn_cast<MemRefType>(value.getType());
  return array && !array.hasStaticShape();
}

/// The i32 that is the length of `array`, or null if its type says that. For an argument of the
/// entry, it is the array that holds the i32.
Value lengthOf(Value array);

/// The greatest value of an argument that is a length, or nothing for any other.
std::optional<int64_t> largestLength(BlockArgument argument);

/// What a slice, or an access to an array of run-time length, needs of its array. `start` and the
/// length count in units of `unitBytes`.
struct Reach {
  Value array;
  OpOperand *start;
  /// Null if the length is `fixedLength`.
  OpOperand *length;
  int64_t fixedLength;
  unsigned unitBytes;

  static std::optional<Reach> of(Operation *op);

  MemRefType type() const { return cast<MemRefType>(array.getType()); }
  /// The most units that the array can have.
  int64_t capacity() const { return capacityOf(type()) * elementBytes(type()) / unitBytes; }
};

} // namespace maskc::mask
