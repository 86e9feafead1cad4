//===- Steering.h - Control flow that no single circuit stands for --------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// Whether `op`, or anything in it, takes or gives a secret.
bool touchesSecrets(Operation *op);

/// Whether a loop of so many iterations is too long to be worth unrolling for a proof.
bool isLong(scf::ForOp loop, int64_t iterations);

/// Whether unrolling `code` takes a time that grows with the length of an array of sharings.
bool sweepsAnArray(Operation *code);

/// Whether `op` is a long loop, or a loop, a branch or an access to secrets that depends on a value
/// which `scope` gets at run time. So is a call that reaches one of those, or a leaf; and so is a
/// leaf that keeps a state.
bool isSteered(Operation *op, Operation *scope);
/// The same for any operation in `scope`, outside built-in gadgets.
bool holdsSteered(Operation *scope);

/// The loop that holds all the work of `scope` on secrets, if it runs at most once, and if each of
/// its iterations has elements of its own and passes no secret on. Otherwise null.
scf::ForOp elementwiseLoopOf(Operation *scope);

} // namespace maskc::mask
