//===- Field.h - Signed, lazy arithmetic mod q for butterflies ------------===//

#pragma once

#include "passes/NTT/Builder.h"

namespace maskc::mask {

/// One signed value that is right mod q, or two in the halves of a word.
struct Residue {
  Value word;
  /// The most that it can be from zero.
  uint64_t most;
  /// Whether it is from 0 to q - 1.
  bool isCanonical = false;
  /// A multiple of q on top of all that in the bottom half, which keeps it from being negative.
  uint64_t bias = 0;

  Residue withBiasInBound() const { return bias ? Residue{word, most + bias} : *this; }
};

constexpr uint32_t kHalf = 1 << 15;

/// Mod 2^32.
inline uint32_t inverseOf(uint32_t odd) {
  return APInt(kRegisterBits, odd).multiplicativeInverse().getZExtValue();
}

/// Plantard's product on 16 bits where q allows that (Huang et al., TCHES 2022), and otherwise
/// Montgomery's or Shoup's on 32. No step can overflow: an operand is reduced first where one
/// could. Only `addAndSubtractProduct` takes a bias.
class Field {
public:
  Field(TransformBuilder &b, uint32_t q, unsigned lanes) : b(b), q(q), lanes(lanes) {}

  /// The bytes of one value. Only so many of a word's low bytes mean anything.
  /// What Plantard's product drops is from -5q/4 to q/4, and must stay within kHalf of zero.
  static unsigned bytesFor(uint32_t q) { return 5 * uint64_t{q} <= 4 * uint64_t{kHalf} ? 2 : 4; }

  /// The word that stands for the multiplier `w`.
  static uint32_t factorOf(uint32_t w, uint32_t q) {
    uint32_t scaled = (uint64_t{w} << 32) % q;
    uint32_t centred = scaled > q / 2 ? scaled - q : scaled;
    return bytesFor(q) == 2 ? -centred * inverseOf(q) : centred;
  }

  /// The first 64 bits of w / q, mod 1, as a high word and a signed low one.
  static std::pair<uint32_t, uint32_t> ratioOf(uint32_t w, uint32_t q) {
    uint64_t high = llvm::divideNearest(uint64_t{w} << 32, q), rest = (uint64_t{w} << 32) % q;
    return {high, llvm::divideNearest(rest << 32, q)};
  }

  /// Whether a word is precise enough for the sum of two products by such ratios.
  static bool mayAddRatios(uint32_t q) { return q < 1U << 29; }

  /// The most that a value may be from zero.
  uint64_t capacity() const { return lowBits(8 * bytesFor(q) - 1); }
  /// The same for a product, or for a reduced value.
  uint64_t productBound() const { return isPlantard() ? q / 2 : 3 * uint64_t{q} / 4 + 1; }

  std::pair<Residue, Residue> sumAndDifference(Residue x, Residue y) {
    makeRoom(x, y);
    if (lanes == 2 || !isPlantard())
      return {sum(x, y), difference(x, y)};
    // With one use, the shift that ends a product costs nothing, and nor does the one that doubles
    // x.
    Residue total = sum(x, y);
    return {total, {mirrored(total.word, x.word), differenceBound(x, y)}};
  }

  Residue sum(Residue x, Residue y) {
    makeRoom(x, y);
    return {lanes == 2 ? b.dsp(Dsp::QADD16, {x.word, y.word})
                       : b.apply(Opcode::Add, x.word, y.word),
            x.most + y.most};
  }

  Residue difference(Residue x, Residue y) {
    makeRoom(x, y);
    return {lanes == 2 ? b.dsp(Dsp::QSUB16, {x.word, y.word})
                       : b.apply(Opcode::Sub, x.word, y.word),
            differenceBound(x, y)};
  }

  /// A bias that lasts for so many more products, if there is room for it.
  std::optional<uint32_t> biasFor(uint64_t most, size_t products) const {
    most += products * productBound();
    uint64_t bias = llvm::alignTo(most, q);
    return bias + most <= capacity() ? std::optional<uint32_t>(bias) : std::nullopt;
  }

  /// x must be canonical, so that its bottom half carries nothing into the top one.
  Residue withBias(Residue x, uint32_t bias) {
    return {b.apply(Opcode::Add, x.word, bias), x.most, false, bias};
  }

  /// x + y w and x - y w, where the steps of the product add to x on their way. With `quotient`,
  /// the product is Shoup's. Otherwise x must have a bias, so that its halves never borrow from
  /// each other, and plain sums serve both.
  std::pair<Residue, Residue> addAndSubtractProduct(Residue x, Residue y, Value factor,
                                                    Value quotient) {
    using enum Opcode;
    Value sum;
    if (quotient) {
      if (x.most + productBound() > capacity())
        x = reduce(x);
      Value multiple = b.dsp(Dsp::SMMULR, {y.word, quotient});
      sum = b.apply(Add, x.word, b.apply(Mul, y.word, factor));
      sum = b.apply(Sub, sum, b.apply(Mul, multiple, q));
    } else {
      Value modulus = b.constant(q), margin = b.constant(marginOf(1));
      sum = b.dsp(Dsp::SMLAWB, {modulus, b.dsp(Dsp::SMLAWB, {factor, y.word, margin}), x.word});
      Value top = b.dsp(Dsp::SMULWB, {modulus, b.dsp(Dsp::SMLAWT, {factor, y.word, margin})});
      sum = b.apply(Add, sum, b.apply(Shl, top, 16));
    }
    uint64_t most = x.most + productBound();
    return {{sum, most, false, x.bias}, {mirrored(sum, x.word), most, false, x.bias}};
  }

  /// Whether the fractions of two products are precise enough to be added up.
  bool mayAddFractions() const {
    constexpr uint32_t kLargest = 14561;
    return q > 3 && q <= kLargest;
  }

  /// The canonical x v + y w and x v - y w, from the sum and the difference of two fractions.
  std::pair<Residue, Residue> canonicalSumAndDifference(Residue x, Value v, Residue y, Value w) {
    if (!v)
      v = b.constant(factorOf(1, q));
    Value offset = canonicalOffset();
    bool mayOverflow = fractionBound(x, v) + fractionBound(y, w) + *constantOf(offset) > INT32_MAX;
    auto lane = [&](Dsp product, Dsp productAndSum) {
      Value left = b.dsp(productAndSum, {v, x.word, offset});
      Value sum = mayOverflow ? b.apply(Opcode::Add, left, b.dsp(product, {w, y.word}))
                              : b.dsp(productAndSum, {w, y.word, left});
      Value difference = mirrored(sum, left);
      return std::array{timesModulus(sum, offset), timesModulus(difference, offset)};
    };
    std::array<Value, 2> bottom = lane(Dsp::SMULWB, Dsp::SMLAWB), top;
    if (lanes == 2)
      top = lane(Dsp::SMULWT, Dsp::SMLAWT);
    return {{topHalves(top[0], bottom[0]), q - 1, true},
            {topHalves(top[1], bottom[1]), q - 1, true}};
  }

  /// The same on 32 bits for v = 1, with the words of `ratioOf(w)`. The fractions fill a word. The
  /// sum is up to 3/2 too small, and the difference from 5/2 too small to 3/2 too large.
  std::pair<Residue, Residue> canonicalSumAndDifference(Residue x, Residue y, Value high,
                                                        Value low) {
    using enum Opcode;
    auto [highOfOne, lowOfOne] = ratioOf(1, q);
    auto part = DspOp::create(b, Dsp::SMULL, ValueRange{x.word, b.constant(lowOfOne)});
    Value left = b.apply(Add, part.getResult(1), b.apply(Mul, x.word, highOfOne));
    left = b.apply(Add, left, marginOf(2));
    Value sum = b.apply(Add, left, b.apply(Mul, y.word, high));
    sum =
        DspOp::create(b, Dsp::SMLAL, ValueRange{y.word, low, part.getResult(0), sum}).getResult(1);
    Value difference = mirrored(sum, left);
    return {{b.apply(MulHi, sum, q), q - 1, true}, {b.apply(MulHi, difference, q), q - 1, true}};
  }

  /// A null `factor` is 1. Where `wantsCanonical` costs nothing, it is honoured.
  Residue multiply(Residue x, Value factor, bool wantsCanonical = false) {
    if (!factor)
      return x;
    if (isPlantard())
      return {plantard(x.word, factor, wantsCanonical), wantsCanonical ? q - 1 : productBound(),
              wantsCanonical};
    ValueRange product = DspOp::create(b, Dsp::SMULL, ValueRange{x.word, factor}).getResults();
    Value multiple = b.apply(Opcode::Mul, product[0], -inverseOf(q));
    ValueRange sum =
        DspOp::create(b, Dsp::SMLAL, ValueRange{multiple, b.constant(q), product[0], product[1]})
            .getResults();
    return {sum[1], productBound()};
  }

  Residue reduce(Residue x) {
    if (isPlantard())
      return multiply(x, b.constant(factorOf(1, q)));
    // Barrett's reduction.
    Value quotient =
        b.dsp(Dsp::SMMULR, {x.word, b.constant(llvm::divideNearest(uint64_t{1} << 32, q))});
    return {b.apply(Opcode::Sub, x.word, b.apply(Opcode::Mul, quotient, q)), productBound()};
  }

  Residue canonical(Residue x) {
    if (x.isCanonical)
      return x;
    if (isPlantard())
      return multiply(x, b.constant(factorOf(1, q)), /*wantsCanonical=*/true);
    Value word = x.most < q ? x.word : reduce(x).word;
    Value correction = b.apply(Opcode::And, b.apply(Opcode::Sar, word, 31), q);
    return {b.apply(Opcode::Add, word, correction), q - 1, true};
  }

private:
  bool isPlantard() const { return bytesFor(q) == 2; }
  uint64_t differenceBound(Residue x, Residue y) const {
    return x.isCanonical && y.isCanonical ? q - 1 : x.most + y.most;
  }
  void makeRoom(Residue &x, Residue &y) {
    while (x.most + y.most > capacity()) {
      Residue &larger = x.most > y.most ? x : y;
      larger = reduce(larger);
    }
  }

  /// 2 `centre` - `word`.
  Value mirrored(Value word, Value centre) {
    return b.apply(Opcode::Sub, b.apply(Opcode::Shl, centre, 1), word);
  }

  // Bits 16 to 31 of x times a factor are the *fraction* t: the product's remainder over q, in
  // units of 2^-16, from 5/4 too small to 1/4 too large. The remainder is the top half of tq.

  /// What lifts a sum of so many fractions above its true value.
  static uint32_t marginOf(unsigned fractions) { return fractions + 1; }

  /// The most that the word with a fraction can be from zero. A sum that overflows would set Q.
  static uint64_t fractionBound(Residue x, Value factor) {
    int64_t largest = static_cast<int32_t>(constantOf(factor).value_or(1U << 31));
    return (std::abs(largest) * x.most >> 16) + 1;
  }

  /// Added to t, it adds the margin and takes off 2^15, since q is odd. Added to the signed tq, it
  /// puts that back. The result is below q for every t, which the checker can see.
  Value canonicalOffset() { return b.constant(kHalf * q + marginOf(mayAddFractions() ? 2 : 1)); }

  Value timesModulus(Value fraction, Value offset) {
    return b.dsp(Dsp::SMLABB, {fraction, b.constant(q), offset});
  }

  Value topHalves(Value top, Value bottom) {
    return top ? b.dsp(Dsp::PKHTB, {top, bottom}) : b.apply(Opcode::Shr, bottom, 16);
  }

  /// Taking t as signed centres the product, and taking it as unsigned makes it canonical.
  Value plantard(Value word, Value factor, bool isCanonical) {
    Value offset = isCanonical ? canonicalOffset() : b.constant(kHalf);
    auto lane = [&](Dsp product, Dsp productAndSum) {
      return timesModulus(isCanonical ? b.dsp(productAndSum, {factor, word, offset})
                                      : b.dsp(product, {factor, word}),
                          offset);
    };
    Value bottom = lane(Dsp::SMULWB, Dsp::SMLAWB);
    return topHalves(lanes == 2 ? lane(Dsp::SMULWT, Dsp::SMLAWT) : nullptr, bottom);
  }

  TransformBuilder &b;
  uint32_t q;
  unsigned lanes;
};

} // namespace maskc::mask
