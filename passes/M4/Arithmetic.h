//===- Arithmetic.h - Instructions for each operation on words ------------===//

#pragma once

#include "dialect/Mask/Mask.h"
#include "passes/M4/MachineBuilder.h"

namespace maskc::m4 {

/// The bits that a number up to `most` may have.
inline uint64_t onesUpTo(uint64_t most) { return lowBits(llvm::bit_width(most)); }

/// Every value is held extended with zeros. This knows which bits may be set, so a result is cut to
/// its width only where it could exceed it.
class Arithmetic {
public:
  explicit Arithmetic(MachineBuilder &b) : b(b) {}

  Value apply(Opcode opcode, Value lhs, Value rhs, unsigned bits) {
    Value result = cut(uncut(opcode, lhs, rhs, bits), bits);
    if (opcode == Opcode::Sub && knownValue(lhs) == 0U && bits >= 5)
      opposites[result] = rhs;
    return result;
  }

  SmallVector<Value> apply(mask::Dsp kind, ValueRange operands, unsigned results) {
    OperationState state(b.getLoc(), ("m4." + mask::stringifyDsp(kind)).str(), operands,
                         SmallVector(results, b.reg()));
    return b.OpBuilder::create(state)->getResults();
  }

  Value cut(Value value, unsigned bits) {
    if ((possibleOnes(value) & ~lowBits(bits)) == 0)
      return value;
    return uncut(Opcode::And, value, b.constant(lowBits(bits)), 32);
  }

  /// Records that `value` is below 2^bits.
  Value bounded(Value value, unsigned bits) { return within(value, lowBits(bits)); }

  /// The negated amounts that are in registers here. A region restores this when it ends.
  DenseMap<Value, Value> negations;

private:
  uint32_t possibleOnes(Value value) {
    return knownValue(value).value_or(possible.lookup_or(value, ~0U));
  }

  Value within(Value value, uint64_t ones) {
    uint32_t narrowed = possibleOnes(value) & ones;
    possible[value] = narrowed;
    return value;
  }

  Value uncut(Opcode opcode, Value lhs, Value rhs, unsigned bits) {
    uint64_t left = possibleOnes(lhs), right = possibleOnes(rhs);
    switch (opcode) {
    case Opcode::And:
      if (knownValue(rhs) && (left & ~right) == 0)
        return lhs;
      return within(b.bitAnd(lhs, rhs), left & right);
    case Opcode::Or:
      return within(b.bitOr(lhs, rhs), left | right);
    case Opcode::Xor:
      return within(b.bitXor(lhs, rhs), left | right);
    case Opcode::Add:
      return within(b.add(lhs, rhs), onesUpTo(left + right));
    case Opcode::Sub:
      return b.subtract(lhs, rhs);
    case Opcode::Mul:
      return within(b.multiply(lhs, rhs), onesUpTo(left * right));
    case Opcode::MulHi:
      return within(UmullOp::create(b, b.reg(), b.reg(), lhs, rhs).getHigh(),
                    onesUpTo(left * right >> 32));
    case Opcode::Shl:
      return shift(Shift::LSL, lhs, rhs);
    case Opcode::Shr:
      return shift(Shift::LSR, lhs, rhs);
    case Opcode::Sar:
      return shift(Shift::ASR, lhs, rhs);
    case Opcode::Rotl:
      return rotateLeft(lhs, rhs, bits);
    }
    llvm_unreachable("unknown opcode");
  }

  Value shift(Shift kind, Value value, Value amount) {
    uint64_t ones = possibleOnes(value);
    if (std::optional<uint32_t> known = knownValue(amount)) {
      unsigned by = *known % 32;
      Value shifted = b.shift(kind, value, by);
      return kind == Shift::ASR ? shifted
                                : within(shifted, kind == Shift::LSL ? ones << by : ones >> by);
    }
    amount = cut(amount, 5);
    if (kind == Shift::LSR)
      return within(LsrOp::create(b, b.reg(), value, amount), onesUpTo(ones));
    if (kind == Shift::ASR)
      return AsrOp::create(b, b.reg(), value, amount);
    return within(LslOp::create(b, b.reg(), value, amount), onesUpTo(ones << possibleOnes(amount)));
  }

  Value rotateLeft(Value value, Value amount, unsigned bits) {
    if (std::optional<uint32_t> known = knownValue(amount)) {
      unsigned by = *known % bits;
      if (by == 0 || bits == 32)
        return b.shift(Shift::ROR, value, (32 - by) % 32);
      Value low = b.shift(Shift::LSR, value, bits - by);
      return b.bitOr(low, b.shift(Shift::LSL, value, by));
    }
    // A word full of copies rotates as each copy would, and shows no more than the result does.
    for (unsigned filled = bits; filled < 32; filled *= 2)
      value = b.bitOr(value, b.shift(Shift::LSL, value, filled));
    if (Value opposite = opposites.lookup(amount))
      return RorOp::create(b, b.reg(), value, opposite);
    Value &negated = negations[amount];
    if (!negated)
      negated = b.immediate<RsbOp>(amount, 0);
    return RorOp::create(b, b.reg(), value, negated);
  }

  MachineBuilder &b;
  DenseMap<Value, uint32_t> possible;
  /// The value that each of these is the negative of, mod 32.
  DenseMap<Value, Value> opposites;
};

} // namespace maskc::m4
