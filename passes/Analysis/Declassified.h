//===- Declassified.h - What a declassified value may be a function of ----===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// Empty if each is a function of the entry's secrets. Otherwise "drawn" if one may come from a
/// sharing of nothing but random words, which is a new secret, and else "shares": it comes from
/// work on single shares, which may or may not keep a secret apart from its masks.
StringRef doubtfulOriginOfDeclassified(ModuleOp module);

} // namespace maskc::mask
