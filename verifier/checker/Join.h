//===- Join.h - Makes one path of two -------------------------------------===//

#pragma once

#include "verifier/checker/Core.h"

namespace maskc::checker {

/// Not inside a leaf, each run of which is a circuit of its own, nor with different masks in hand.
bool canJoin(const Core &one, const Core &other);

/// Leaves in `one` only what also holds for `other`. If they are the two sides of one branch, it
/// also records which values go with which side, since compiled code tests a condition, keeps the
/// result as 0 or 1, and branches on that later.
void join(Core &one, Core &other, bool areSidesOfBranch);

} // namespace maskc::checker
