//===- Declassified.h - Take declassified values out of the registers -----===//

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

/// A value that proofs take to be public may still be a secret of the caller's, as a shared key is.
/// So this zeroes the dead registers where other code can first see them after an `m4.reveal`.
/// Needs allocated code that is not flattened.
void zeroAfterDeclassifying(FuncOp function);

} // namespace maskc::m4
