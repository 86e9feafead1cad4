//===- Generator.h - The state of the generator of `--rng chacha8` --------===//
// The compiler lays it out so, and the checker holds the code to that. It starts with ChaCha's 16
// input words, all of them random.

#pragma once

namespace maskc::generator {

constexpr unsigned kBlockWords = 16, kSeedWords = 16;
/// The word of the seed that grows by 1 with each block.
constexpr unsigned kCounter = 12;
/// A public word. It falls by at least 1 with each block, so the counter never comes round.
constexpr unsigned kAllowance = kSeedWords;
/// From here on: the three columns of the first round that do not depend on the counter.
constexpr unsigned kColumns = kAllowance + 1;
constexpr unsigned kStateWords = kColumns + 12;

} // namespace maskc::generator
