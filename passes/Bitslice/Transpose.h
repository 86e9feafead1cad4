//===- Transpose.h - Between 32 elements and their bit planes -------------===//
// A bit is found by the number of its word and by its position in that word. One *round* of masked
// swaps exchanges a digit of the one with a digit of the other. Rounds go on until the position is
// made of the digits of the lane alone; in which order is free, if it is the same for all values.

#pragma once

#include "passes/Utils/WordBuilder.h"

namespace maskc::mask {

constexpr unsigned kLanes = 32;

class Transposition {
public:
  /// For elements of 8, 16 or 32 bits in memory. All transpositions with the same `narrowest` such
  /// size agree on the order of the lanes.
  Transposition(unsigned elementBits, unsigned narrowest);

  using Read = function_ref<Value(unsigned)>;
  using Write = function_ref<void(unsigned, Value)>;

  /// Writes the planes in `wanted`, from the words of elements that are below 2^`bits`.
  void toPlanes(WordBuilder &b, unsigned bits, uint32_t wanted, Read word, Write plane) const;
  /// Writes all the words, from the planes in `present`. The others are zero.
  void fromPlanes(WordBuilder &b, uint32_t present, Read plane, Write word) const;

private:
  struct Round {
    unsigned wordDigit, positionDigit;
  };
  class Network;

  unsigned elementBits;
  SmallVector<Round> rounds;
  /// Which plane each word is after all the rounds.
  SmallVector<unsigned, kLanes> planeIn;
};

} // namespace maskc::mask
