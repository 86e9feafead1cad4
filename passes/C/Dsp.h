//===- Dsp.h - The instructions of mask.word.dsp, in portable C -----------===//

#pragma once

#include "passes/C/Expressions.h"

namespace maskc {

/// Each result is the low 32 bits of what this gives for it.
SmallVector<Value, 2> lowerDsp(Expressions &c, mask::Dsp kind, ArrayRef<Value> inputs);

} // namespace maskc
