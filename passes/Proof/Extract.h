//===- Extract.h - Runs code on symbols, to get its circuit ---------------===//
// Requires: mask-inline, mask-form-sharewise and mask-expand-gadgets{keep-sharewise} have run.

#pragma once

#include "passes/Proof/Budget.h"
#include "passes/Proof/Circuit.h"
#include "passes/Proof/Leaves.h"

namespace maskc::proof {

/// `code` is a leaf, or a function whose arguments are arrays. Loops are unrolled and calls are
/// followed, as far as the budget allows. An array is one group of inputs for a leaf, as it
/// is one wire to its neighbours; for a function, each element is a group.
Circuit extract(Operation *code, const Budget &budget);

} // namespace maskc::proof
