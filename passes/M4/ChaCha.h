//===- ChaCha.h - The generator of `--rng chacha8` ------------------------===//

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

/// `void (uint32_t *state)`, and `int (uint32_t *words, size_t count, uint32_t *state)`.
constexpr StringRef kSeedGenerator = "maskc_chacha8_seed", kRunGenerator = "maskc_chacha8_fill";

/// The checker follows these apart from their callers. So, as with the user's random source,
/// neither side may rely on what the other leaves in the processor.
inline bool isGenerator(StringRef function) {
  return function == kSeedGenerator || function == kRunGenerator;
}

/// Adds both functions, before allocation.
void defineGenerator(Block &destination, MLIRContext *context, bool harden);

} // namespace maskc::m4
