//===- Overwrites.h - Whether the zeros of a wipe are ever seen -----------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// What may take the place of a zero. Another wipe always may.
enum class Replacement : uint8_t { OnlyWipes, WholeWords, AnyStores };

/// Whether the rest of its block is sure to replace every byte of `wipe` before it reads that byte.
/// The caller's array must also be complete before anything can fail. Needs share-level code.
bool isOverwritten(WipeOp wipe, Replacement allowed);

} // namespace maskc::mask
