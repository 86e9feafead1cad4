//===- WrapLeaves.h - Marks the code that handles shares one by one -------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// A function that handles shares is one leaf, with the function's claim. In a plain function only
/// each stretch from an unpacking to its last word is one, which claims PINI, so that the rest
/// composes.
void wrapLeaves(func::FuncOp function);

} // namespace maskc::mask
