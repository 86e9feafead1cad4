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
};

constexpr uint32_t kHalf = 1 << 15;

/// Mod 2^32.
inline uint32_t inverseOf(uint32_t odd) {
  return APInt(kRegisterBits, odd).multiplicativeInverse().getZExtValue();
}

/// Plantard's product on 16 bits where q allows that (Huang et al., TCHES 2022), and otherwise
/// Montgomery's on 32. No step can overflow: an operand is reduced first where one could.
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
    Value rest = b.apply(Opcode::Sub, b.apply(Opcode::Shl, x.word, 1), total.word);
    return {total, {rest, differenceBound(x, y)}};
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

  /// The product is the top half of tq, where t is bits 16 to 31 of word * factor. Taking t as
  /// signed centres it. Taking t + 1 as unsigned, and adding q - 1, makes it canonical. It is then
  /// below q for every t, which the checker can see.
  Value plantard(Value word, Value factor, bool isCanonical) {
    auto lane = [&](Dsp product, Dsp productAndSum) {
      Value t = isCanonical ? b.dsp(productAndSum, {factor, word, b.constant(kHalf + 1)})
                            : b.dsp(product, {factor, word});
      Value modulus = b.constant(q);
      return b.dsp(Dsp::SMLABB, {t, modulus, b.constant(isCanonical ? kHalf * q + q - 1 : kHalf)});
    };
    Value bottom = lane(Dsp::SMULWB, Dsp::SMLAWB);
    return lanes == 2 ? b.dsp(Dsp::PKHTB, {lane(Dsp::SMULWT, Dsp::SMLAWT), bottom})
                      : b.apply(Opcode::Shr, bottom, 16);
  }

  TransformBuilder &b;
  uint32_t q;
  unsigned lanes;
};

} // namespace maskc::mask
