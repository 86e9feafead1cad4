//===- Budget.h - What a proof may spend ----------------------------------===//

#pragma once

#include <chrono>
#include <cstddef>

namespace maskc::proof {

struct Budget {
  using Clock = std::chrono::steady_clock;

  Clock::time_point deadline = Clock::time_point::max();
  /// A distribution is enumerated if it has at most so many bits of randomness and inputs.
  unsigned exactBits;
  /// The same, for the parts of a larger one in which a leak is sought.
  unsigned searchBits;
  size_t maxGates;
  /// The largest `Graph::weight`.
  size_t maxWeight;

  bool isSpent() const { return deadline != Clock::time_point::max() && Clock::now() > deadline; }

  static Clock::time_point after(double seconds) {
    return Clock::now() +
           std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  }
};

} // namespace maskc::proof
