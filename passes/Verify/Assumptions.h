//===- Assumptions.h - What the proof of a leaf takes for granted ---------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::proof {

/// A leaf is proved for arrays that are apart, and for shares mod q that are below q. Returns a
/// call or a sharewise region that may give it others, or null.
Operation *findBrokenAssumption(ModuleOp module, ArrayRef<mask::LeafOp> leaves);

} // namespace maskc::proof
