//===- Butterflies.h - What the body of a transform amounts to ------------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// Butterflies on positions p and p + span, for each p that lacks the bit `span`. Those between two
/// multiples of 2 span are a *group*.
struct Layer {
  Butterfly kind;
  uint32_t span;
  /// How many masks its results carry: 0 for none, and one each if `hasRandomMasks`.
  uint32_t masks;
  bool hasRandomMasks;
  /// For both positions of each butterfly; below the order of the root.
  std::vector<uint32_t> exponents;
  Location loc;
};

using Layers = std::vector<Layer>;

/// Runs the body. Fails with an error unless it is whole layers, the last of which has no masks.
FailureOr<Layers> layersOf(TransformOp transform);

} // namespace maskc::mask
