//===- Elimination.h - Bounds on a linear form, by Fourier-Motzkin --------===//

#pragma once

#include "verifier/checker/Form.h"

namespace maskc::checker {

/// A range that holds each value of `goal` at the integer points where all `constraints` are at
/// least 0. If it is empty, there is no such point. It may be wider than the exact one.
Range boundsUnder(const Form &goal, ArrayRef<Form> constraints);

/// Divides the constraint `form` >= 0 by its stride, which on integers may make it stronger.
Form tightened(const Form &form);

} // namespace maskc::checker
