//===- Forms.h - Each bit of a secret as a sum of other bits --------------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// One bit of a numbered word: 32 times that number, plus the bit's position.
using Atom = uint32_t;
/// Word 0 stands for the constant.
constexpr Atom kOneAtom = 0;
/// A sum over GF(2), in ascending order.
using Form = SmallVector<Atom, 4>;
/// The bits of a value, lowest first.
using Forms = std::vector<Form>;

Form sumOf(const Form &lhs, const Form &rhs);

/// Whether `op` works on the bits of Boolean sharings, so that it may turn out to be affine.
bool worksOnBits(Operation *op);

/// The result of such an operation, or nothing if it is not affine after all. `formsOf` is asked
/// for each operand that is no constant, which may be a public value.
std::optional<Forms> affineResultOf(Operation *op, function_ref<Forms(Value)> formsOf);

} // namespace maskc::mask
