//===- Halves.h - Arithmetic on words that are held in two halves ---------===//

#pragma once

#include "passes/Utils/WordBuilder.h"

namespace maskc::mask {

/// Bits 0 to 31, and the rest. Each is a word or a public value, or null for zero.
struct Halves {
  Value low, high;
};

/// The low `bits` bits of `x`, as words: one of 32 bits and one of the rest, or a single one.
Values resizeHalves(WordBuilder &b, Halves x, unsigned bits);
/// AND, OR, XOR, a sum or a difference, in the form that `resizeHalves` gives.
Values combineHalves(WordBuilder &b, Opcode opcode, Halves x, Halves y, unsigned bits);
/// A shift or a rotation by less than 64, in the same form.
Values moveHalves(WordBuilder &b, Opcode opcode, Halves x, unsigned amount, unsigned bits);

} // namespace maskc::mask
