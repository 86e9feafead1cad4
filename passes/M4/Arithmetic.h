//===- Arithmetic.h - Instructions for each operation on words ------------===//

#pragma once

#include "dialect/Mask/Mask.h"
#include "passes/M4/MachineBuilder.h"

namespace maskc::m4 {

/// Every value is held extended with zeros. This knows which bits may be set, so a result is cut to
/// its width only where it could exceed it.
class Arithmetic {
public:
  explicit Arithmetic(MachineBuilder &b) : b(b) {}

  Value apply(Opcode opcode, Value lhs, Value rhs, unsigned bits);
  SmallVector<Value> apply(mask::Dsp kind, ValueRange operands, unsigned results);
  Value cut(Value value, unsigned bits);
  /// Records that `value` is below 2^bits.
  Value bounded(Value value, unsigned bits) { return within(value, lowBits(bits)); }

  /// The negated amounts that are in registers here. A region restores this when it ends.
  DenseMap<Value, Value> negations;

private:
  uint32_t possibleOnes(Value value);
  Value within(Value value, uint64_t ones);
  Value uncut(Opcode opcode, Value lhs, Value rhs, unsigned bits);
  Value shift(Shift kind, Value value, Value amount);
  Value rotateLeft(Value value, Value amount, unsigned bits);

  MachineBuilder &b;
  DenseMap<Value, uint32_t> possible;
  /// The value that each of these is the negative of, mod 32.
  DenseMap<Value, Value> opposites;
};

} // namespace maskc::m4
