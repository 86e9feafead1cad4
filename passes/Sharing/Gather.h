//===- Gather.h - Move scattered bits of a word to their places -----------===//

#pragma once

#include "dialect/Upstream.h"

#include <map>

namespace maskc::mask {

/// The bits that move right by each distance. As a step, it is the XOR of all that has moved.
using Moves = std::map<int, uint32_t>;
using Steps = SmallVector<Moves>;

/// About the number of instructions.
unsigned costOf(const Steps &steps);

/// Steps that together do what `moves` does, to a word that is zero outside `present`.
Steps gather(const Moves &moves, uint32_t present);

} // namespace maskc::mask
