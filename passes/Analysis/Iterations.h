//===- Iterations.h - How often a loop may run ----------------------------===//

#pragma once

#include "dialect/Upstream.h"

namespace maskc::mask {

/// A number of iterations that `loop` never exceeds. It goes only by the few operations that
/// compute the bounds, also in callers, so that the check of the binary finds the same.
std::optional<uint32_t> mostIterations(scf::ForOp loop);

/// Whether the bounds of `loop` show that it has an iteration, as those of `loop(n + 1)` do.
bool isSureToRun(scf::ForOp loop);

} // namespace maskc::mask
