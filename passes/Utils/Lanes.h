//===- Lanes.h - Loops whose iterations are independent -------------------===//

#pragma once

#include "passes/Analysis/Access.h"

namespace maskc::mask {

/// The AND or the XOR that folds a value of each iteration into what `loop` carries at `position`,
/// if that is all that it does with it.
Operation *reductionOf(scf::ForOp loop, unsigned position);

/// Why the iterations of `loop` cannot run side by side, or nothing if they can.
std::string whyNotLanes(scf::ForOp loop);

/// Both take a loop whose iterations are independent.
/// Joins the next loop to it, if that reads what it writes and the iterations stay independent.
bool absorbNextLoop(scf::ForOp loop);
/// Replaces each load of what the iteration has stored or loaded, and drops the stores that nothing
/// will see.
void forwardStores(scf::ForOp loop);

} // namespace maskc::mask
