//===- Sampler.h - Random numbers and orders that hide --------------------===//
// Random words are read as a fraction below 1, and numbers are its digits in mixed bases. If it has
// kBiasBits more bits than the product of the bases, the digits together are that close to uniform.

#pragma once

#include "passes/NTT/Builder.h"

namespace maskc::mask {

inline uint32_t wordsFor(uint32_t digits, uint32_t largestBase) {
  return llvm::divideCeil(digits * llvm::Log2_32_Ceil(largestBase) + kBiasBits, kRegisterBits);
}

/// Public words on the stack: as many as are ever asked for, from the start of `scope` on.
class Buffer {
public:
  Buffer(TransformBuilder &b, Block *scope) : b(b), scope(scope) {}

  Value array;

  void reserve(uint32_t words) {
    auto type = MemRefType::get({words}, b.getI32Type());
    if (!array) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(scope);
      array = memref::AllocaOp::create(b, type);
    } else if (cast<MemRefType>(array.getType()).getNumElements() < words) {
      array.setType(type);
    }
  }

  /// Makes its first `bytes` random.
  void fill(uint32_t bytes) {
    uint32_t words = llvm::divideCeil(bytes, 4);
    reserve(words);
    FillOp::create(b, array, b.index(words));
  }

private:
  TransformBuilder &b;
  Block *scope;
};

/// Every draw takes the same time, and is within 2^-kBiasBits of uniform.
class Sampler {
public:
  Sampler(TransformBuilder &b, Block *scope) : b(b), words(b, scope), order(b, scope) {}

  Value drawBelow(uint32_t bound) {
    uint32_t length = wordsFor(1, bound);
    words.fill(4 * length);
    Values fraction = loadFraction(b.constant(0), length);
    return nextDigit(fraction, b.constant(bound));
  }

  /// Orders the `count` butterflies of a layer at random, each `together` among themselves.
  /// The inside-out form of Fisher and Yates's shuffle.
  void permute(uint32_t count, uint32_t span, uint32_t together) {
    // More digits from one fraction save random words, but each then takes more products.
    uint32_t digits = std::min(count, 8U), length = wordsFor(digits, together);
    order.reserve(count);
    words.fill(4 * length * (count / digits));
    b.repeat(count / digits, [&](Value batch) {
      Values fraction = loadFraction(b.compute<arith::MulIOp>(batch, length), length);
      Value first = b.compute<arith::MulIOp>(batch, digits);
      Value firstRank = together == count ? first : b.compute<arith::AndIOp>(first, together - 1);
      Value firstPosition = b.positionOf(first, span);
      Value start = together == count ? b.constant(0) : b.compute<arith::AndIOp>(first, -together);
      auto baseOf = [&](uint32_t next) {
        return together <= digits ? b.constant(next % together + 1) : b.add(firstRank, next + 1);
      };
      Value base = baseOf(0);
      for (uint32_t next = 0; next < digits; ++next) {
        Value number = b.add(first, next), position = b.add(firstPosition, next + (next & -span));
        // `other` may be this very place. The checker cannot tell, so it must hold a position
        // already.
        b.store(position, order.array, number, 4);
        uint32_t rank = next % together;
        Value digit = rank == 0 && together <= digits ? nullptr : nextDigit(fraction, base);
        // Here it fills the cycle that the load would wait for its address.
        base = baseOf(next + 1);
        if (!digit)
          continue;
        Value other = b.add(b.compute<arith::AddIOp>(start, digit), next - rank);
        b.store(positionAt(other), order.array, number, 4);
        b.store(position, order.array, other, 4);
      }
    });
  }

  /// The lower position of the butterfly that then comes in place `number`.
  Value positionAt(Value number) { return b.load(order.array, number, 4); }

  /// Draws a byte for each of `count` butterflies.
  void drawBytes(uint32_t count) { words.fill(count); }
  Value byteAt(Value number) { return b.load(words.array, number, 1); }

private:
  Values loadFraction(Value first, uint32_t length) {
    return llvm::map_to_vector(llvm::seq(length), [&](uint32_t number) {
      return b.load(words.array, b.add(first, number), 4);
    });
  }

  Value nextDigit(Values &fraction, Value base) {
    Value carry;
    for (Value &word : fraction) {
      auto product =
          carry ? DspOp::create(b, Dsp::UMLAL, ValueRange{word, base, carry, b.constant(0)})
                : DspOp::create(b, Dsp::UMULL, ValueRange{word, base});
      word = product.getResult(0);
      carry = product.getResult(1);
    }
    return carry;
  }

  TransformBuilder &b;
  Buffer words, order;
};

} // namespace maskc::mask
