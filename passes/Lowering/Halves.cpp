//===- Halves.cpp - Arithmetic on words that are held in two halves -------===//
// Carries are computed with bit operations, because no secret may reach the flags.

#include "passes/Lowering/Halves.h"

using namespace maskc;
using namespace maskc::mask;
using enum Opcode;

/// An operation on 32 bits, where null stands for zero.
static Value apply(WordBuilder &b, Opcode opcode, Value x, Value y, unsigned bits = kRegisterBits) {
  if (x && y)
    return b.apply(opcode, x, y, bits);
  if (opcode == Sub && y)
    return b.apply(Sub, b.constant(0), y, bits);
  if (opcode == And)
    return nullptr;
  return x ? x : y;
}

static Value shifted(WordBuilder &b, Opcode opcode, Value x, unsigned amount) {
  return x && amount ? b.apply(opcode, x, b.constant(amount), kRegisterBits) : x;
}

static Halves shiftLeft(WordBuilder &b, Halves x, unsigned amount) {
  if (amount >= kRegisterBits)
    return {nullptr, shifted(b, Shl, x.low, amount - kRegisterBits)};
  Value crossing = amount ? shifted(b, Shr, x.low, kRegisterBits - amount) : nullptr;
  return {shifted(b, Shl, x.low, amount), apply(b, Or, shifted(b, Shl, x.high, amount), crossing)};
}

static Halves shiftRight(WordBuilder &b, Halves x, unsigned amount) {
  if (amount >= kRegisterBits)
    return {shifted(b, Shr, x.high, amount - kRegisterBits), nullptr};
  Value crossing = amount ? shifted(b, Shl, x.high, kRegisterBits - amount) : nullptr;
  return {apply(b, Or, shifted(b, Shr, x.low, amount), crossing), shifted(b, Shr, x.high, amount)};
}

/// The carry out of x + y, given the low 32 bits of that sum.
static Value carryOf(WordBuilder &b, Value x, Value y, Value sum) {
  Value cleared = apply(b, Xor, sum, b.constant(~0U));
  // Where one operand has no bit 31, there is a carry if the other has it and the sum does not.
  if (bitsOf(x.getType()) < kRegisterBits)
    std::swap(x, y);
  if (bitsOf(y.getType()) < kRegisterBits)
    return shifted(b, Shr, apply(b, And, x, cleared), 31);
  Value propagated = apply(b, And, apply(b, Or, x, y), cleared);
  return shifted(b, Shr, apply(b, Or, apply(b, And, x, y), propagated), 31);
}

Values mask::resizeHalves(WordBuilder &b, Halves x, unsigned bits) {
  auto word = [&](Value half, unsigned width) {
    return b.resize(half ? half : b.constant(0), width);
  };
  if (bits <= kRegisterBits)
    return {word(x.low, bits)};
  return {word(x.low, kRegisterBits), word(x.high, bits - kRegisterBits)};
}

Values mask::combineHalves(WordBuilder &b, Opcode opcode, Halves x, Halves y, unsigned bits) {
  if (bits <= kRegisterBits)
    return {b.apply(opcode, x.low, y.low, bits)};
  if (opcode != Add && opcode != Sub) {
    Value low = apply(b, opcode, x.low, y.low);
    return resizeHalves(b, {low, apply(b, opcode, x.high, y.high, bits - kRegisterBits)}, bits);
  }
  // The steps of a carry reveal no more than both operands do together.
  return b.domain([&] {
    Value low = apply(b, opcode, x.low, y.low);
    // x - y borrows if adding y back to the difference carries.
    Value carry = opcode == Add ? carryOf(b, x.low, y.low, low) : carryOf(b, low, y.low, x.low);
    Value high = apply(b, opcode, apply(b, opcode, x.high, y.high), carry);
    return resizeHalves(b, {low, high}, bits);
  });
}

Values mask::moveHalves(WordBuilder &b, Opcode opcode, Halves x, unsigned amount, unsigned bits) {
  // Everything here comes from one word, so one probe reveals it all anyway.
  return b.domain([&] {
    Halves moved = opcode == Shr ? shiftRight(b, x, amount) : shiftLeft(b, x, amount);
    if (opcode == Rotl && amount) {
      Halves wrapped = shiftRight(b, x, bits - amount);
      moved = {apply(b, Or, moved.low, wrapped.low), apply(b, Or, moved.high, wrapped.high)};
    }
    return resizeHalves(b, moved, bits);
  });
}
