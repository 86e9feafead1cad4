//===- Field.cpp - Signed, lazy arithmetic mod q for butterflies ----------===//

#include "passes/NTT/Field.h"

using namespace maskc;
using namespace maskc::mask;

constexpr uint32_t kHalf = 1 << 15;

/// Mod 2^32.
static uint32_t inverseOf(uint32_t odd) {
  return APInt(kRegisterBits, odd).multiplicativeInverse().getZExtValue();
}

/// What Plantard's product drops is from -5q/4 to q/4, and must stay within kHalf of zero.
unsigned Field::bytesFor(uint32_t q) { return 5 * uint64_t{q} <= 4 * uint64_t{kHalf} ? 2 : 4; }

uint32_t Field::factorOf(uint32_t w, uint32_t q) {
  uint32_t scaled = (uint64_t{w} << 32) % q;
  uint32_t centred = scaled > q / 2 ? scaled - q : scaled;
  return bytesFor(q) == 2 ? -centred * inverseOf(q) : centred;
}

void Field::makeRoom(Residue &x, Residue &y) {
  while (x.most + y.most > capacity()) {
    Residue &larger = x.most > y.most ? x : y;
    larger = reduce(larger);
  }
}

Residue Field::sum(Residue x, Residue y) {
  makeRoom(x, y);
  return {lanes == 2 ? b.dsp(Dsp::QADD16, {x.word, y.word}) : b.apply(Opcode::Add, x.word, y.word),
          x.most + y.most};
}

Residue Field::difference(Residue x, Residue y) {
  makeRoom(x, y);
  return {lanes == 2 ? b.dsp(Dsp::QSUB16, {x.word, y.word}) : b.apply(Opcode::Sub, x.word, y.word),
          differenceBound(x, y)};
}

std::pair<Residue, Residue> Field::sumAndDifference(Residue x, Residue y) {
  makeRoom(x, y);
  if (lanes == 2 || !isPlantard())
    return {sum(x, y), difference(x, y)};
  // With one use, the shift that ends a product costs nothing, and nor does the one that doubles x.
  Residue total = sum(x, y);
  Value rest = b.apply(Opcode::Sub, b.apply(Opcode::Shl, x.word, 1), total.word);
  return {total, {rest, differenceBound(x, y)}};
}

/// The product is the top half of tq, where t is bits 16 to 31 of word * factor. Taking t as signed
/// centres it. Taking t from -1 to 2^16 - 2 makes it canonical, and the two sums do just that.
Value Field::plantard(Value word, Value factor, bool isCanonical) {
  auto lane = [&](Dsp product, Dsp productAndSum) {
    Value t = isCanonical ? b.dsp(productAndSum, {factor, word, b.constant(kHalf + 1)})
                          : b.dsp(product, {factor, word});
    Value modulus = b.constant(q);
    return b.dsp(Dsp::SMLABB,
                 {t, modulus, b.constant(kHalf + (isCanonical ? (kHalf - 1) * q : 0))});
  };
  Value bottom = lane(Dsp::SMULWB, Dsp::SMLAWB);
  return lanes == 2 ? b.dsp(Dsp::PKHTB, {lane(Dsp::SMULWT, Dsp::SMLAWT), bottom})
                    : b.apply(Opcode::Shr, bottom, 16);
}

Residue Field::multiply(Residue x, Value factor, bool wantsCanonical) {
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

Residue Field::reduce(Residue x) {
  if (isPlantard())
    return multiply(x, b.constant(factorOf(1, q)));
  // Barrett's reduction.
  Value quotient =
      b.dsp(Dsp::SMMULR, {x.word, b.constant(llvm::divideNearest(uint64_t{1} << 32, q))});
  return {b.apply(Opcode::Sub, x.word, b.apply(Opcode::Mul, quotient, q)), productBound()};
}

Residue Field::canonical(Residue x) {
  if (x.isCanonical)
    return x;
  if (isPlantard())
    return multiply(x, b.constant(factorOf(1, q)), /*wantsCanonical=*/true);
  Value word = x.most < q ? x.word : reduce(x).word;
  Value correction = b.apply(Opcode::And, b.apply(Opcode::Sar, word, 31), q);
  return {b.apply(Opcode::Add, word, correction), q - 1, true};
}
