//===- Sampler.h - Random numbers and orders that hide --------------------===//

#pragma once

#include "passes/NTT/Builder.h"

namespace maskc::mask {

/// Public words on the stack: as many as are ever asked for, from the start of `scope` on.
class Buffer {
public:
  Buffer(TransformBuilder &b, Block *scope) : b(b), scope(scope) {}

  Value array;

  void reserve(uint32_t words);
  /// Makes its first `bytes` random.
  void fill(uint32_t bytes);

private:
  TransformBuilder &b;
  Block *scope;
};

/// Every draw takes the same time, and is within 2^-kBiasBits of uniform.
class Sampler {
public:
  Sampler(TransformBuilder &b, Block *scope) : b(b), words(b, scope), order(b, scope) {}

  Value drawBelow(uint32_t bound);

  /// Orders the `count` butterflies of a layer at random, each `together` among themselves.
  void permute(uint32_t count, uint32_t span, uint32_t together);
  /// The lower position of the butterfly that then comes in place `number`.
  Value positionAt(Value number) { return b.load(order.array, number, 4); }

  /// Draws a byte for each of `count` butterflies.
  void drawBytes(uint32_t count) { words.fill(count); }
  Value byteAt(Value number) { return b.load(words.array, number, 1); }

private:
  Values loadFraction(Value first, uint32_t length);
  Value nextDigit(Values &fraction, Value base);

  TransformBuilder &b;
  Buffer words, order;
};

} // namespace maskc::mask
