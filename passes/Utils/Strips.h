//===- Strips.h - Strip mining --------------------------------------------===//

#pragma once

#include "dialect/Upstream.h"

namespace maskc::mask {

struct Strip {
  /// Its upper bound less its lower bound. Only the last strip's may be short.
  Value span;
  /// Those of a full strip.
  uint64_t iterations;
};

/// Puts `loop`, whose step is constant, inside another that runs it on at most `most` iterations at
/// a time, or inside a branch if that is all of them.
Strip putInStrips(scf::ForOp loop, uint64_t most);

/// If the iterations of `loop` are known, and strips of about `most` would not divide them, moves
/// the last ones to a copy of the loop.
void peelLastStrip(scf::ForOp loop, uint64_t most);

} // namespace maskc::mask
