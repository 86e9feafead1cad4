//===- LayerLoops.h - The loops that take one share through a transform ---===//

#pragma once

#include "passes/Analysis/Butterflies.h"
#include "passes/NTT/Builder.h"

namespace maskc::mask {

/// `from` and `to` are rows, and may be one. `to` must hold zeros or shares of its own index.
void buildLayerLoops(TransformBuilder &b, TransformOp transform, const Layers &layers, Value from,
                     Value to);

} // namespace maskc::mask
