//===- Budget.h - What a proof may spend ----------------------------------===//

#pragma once

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <chrono>
#include <ctime>

namespace maskc::proof {

/// The processor time of this process, so that no verdict depends on the machine's load.
struct Clock {
  using duration = std::chrono::microseconds;
  using time_point = std::chrono::time_point<Clock, duration>;

  static time_point now() {
    return time_point(duration(std::clock() * 1'000'000 / CLOCKS_PER_SEC));
  }
};

struct Budget {
  Clock::time_point deadline = Clock::time_point::max();
  /// A distribution is enumerated if it has at most so many bits of randomness and inputs.
  unsigned exactBits;
  /// The same, for the parts of a larger one in which a leak is sought.
  unsigned searchBits;
  size_t maxGates;
  /// The largest `Graph::weight`.
  size_t maxWeight;
  /// Of an automaton, after any one bit.
  size_t maxStates = 2048;

  bool isSpent() const { return deadline != Clock::time_point::max() && Clock::now() > deadline; }

  static Budget of(double seconds, uint64_t mebibytes) {
    // Generous estimates of the bytes for each point, gate and node, with room for all three at
    // once.
    constexpr uint64_t kPerPoint = 256, kPerGate = 2048, kPerNode = 1024;
    constexpr unsigned kExactBits = 24, kSearchBits = 18;
    uint64_t bytes = std::max<uint64_t>(mebibytes, 1) << 20;
    unsigned exactBits = std::min(kExactBits, llvm::Log2_64(bytes / kPerPoint));
    return {.deadline = after(seconds),
            .exactBits = exactBits,
            .searchBits = std::min(kSearchBits, exactBits),
            .maxGates = bytes / kPerGate,
            .maxWeight = bytes / kPerNode};
  }

  static Clock::time_point after(double seconds) {
    return Clock::now() +
           std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  }
};

} // namespace maskc::proof
