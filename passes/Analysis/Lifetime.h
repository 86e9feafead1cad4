//===- Lifetime.h - When an array is in use -------------------------------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

struct Lifetime {
  /// The first and the last operation of the array's own block that use it or a row of it.
  Operation *first = nullptr, *last = nullptr;
  /// Whether the first zeroes all of it, or is a wipe of no words: then nothing before matters.
  bool startsWiped = false;
};

Lifetime lifetimeOf(Value array);

} // namespace maskc::mask
