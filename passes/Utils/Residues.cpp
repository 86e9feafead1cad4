//===- Residues.cpp - Arithmetic mod q on 32-bit words --------------------===//

#include "passes/Utils/Residues.h"

using namespace maskc;
using namespace maskc::mask;
using enum Opcode;

static bool fits(uint64_t most) { return most <= UINT32_MAX; }

Bounded Residues::correct(Value x, Value y) {
  Value difference = wide(Sub, x, y);
  return {wide(Add, difference, b.apply(And, b.apply(Sar, difference, 31), q)), q - 1};
}

/// Shoup's method. The estimate of the quotient is exact or one too small.
Bounded Residues::scale(Value x, uint64_t factor) {
  Value quotient = wide(MulHi, x, b.constant((factor << 32) / q));
  Value product = factor == 1 ? x : wide(Mul, x, b.constant(factor));
  return {wide(Sub, product, b.apply(Mul, quotient, q)), 2 * uint64_t{q} - 1};
}

Bounded Residues::reduce(Bounded x) {
  if (x.most < q)
    return x;
  return correct(x.most < 2 * uint64_t{q} ? x.word : scale(x.word, 1).word, b.constant(q));
}

/// Granlund and Montgomery: the reciprocal is rounded up, and its excess never adds up to one.
Bounded Residues::reduceByQuotient(Bounded x) {
  for (unsigned shift = 0; x.most >= 2 * uint64_t{q} && 1ULL << shift < q; ++shift) {
    uint64_t one = uint64_t{1} << (32 + shift), reciprocal = llvm::divideCeil(one, q);
    if ((reciprocal * q - one) * x.most >= one)
      continue;
    Value quotient = b.apply(Shr, wide(MulHi, x.word, b.constant(reciprocal)), shift);
    return {wide(Sub, x.word, b.apply(Mul, quotient, q)), q - 1};
  }
  return reduce(x);
}

Bounded Residues::add(Bounded x, Bounded y) {
  if (!fits(x.most + y.most)) {
    x = reduce(x);
    y = reduce(y);
  }
  return {wide(Add, x.word, y.word), x.most + y.most};
}

Bounded Residues::subtract(Bounded x, Bounded y) {
  if (!fits(x.most + llvm::alignTo(y.most, q))) {
    x = reduce(x);
    y = reduce(y);
  }
  uint64_t multiple = llvm::alignTo(y.most, q);
  return {wide(Add, wide(Sub, x.word, y.word), b.constant(multiple)), x.most + multiple};
}

Bounded Residues::subtractAndReduce(Bounded x, Bounded y) {
  return x.most < q && y.most < q ? correct(x.word, y.word) : reduce(subtract(x, y));
}

Bounded Residues::multiply(Bounded x, Bounded y) {
  if (constantOf(x.word))
    std::swap(x, y);
  if (std::optional<uint64_t> known = constantOf(y.word)) {
    uint64_t factor = *known % q;
    // A small product is left as it is. A large one would need the same steps later, and one more.
    bool isSmall = factor <= 2 && fits(factor * x.most);
    return isSmall ? Bounded{wide(Mul, x.word, b.constant(factor)), factor * x.most}
                   : scale(x.word, factor);
  }
  if (x.most < y.most)
    std::swap(x, y);
  if (!fits(x.most * y.most) && fits((2 * uint64_t{q} - 1) * y.most))
    x = scale(x.word, 1);
  Value low = wide(Mul, x.word, y.word);
  if (fits(x.most * y.most))
    return {low, x.most * y.most};
  Bounded lower = reduce({low, UINT32_MAX});
  return add(lower, reduce(scale(wide(MulHi, x.word, y.word), (uint64_t{1} << 32) % q)));
}

Bounded Residues::draw() {
  Bounded sum = reduce({b.random(32), UINT32_MAX});
  uint64_t weight = 1;
  for (unsigned bits = 32; bits < llvm::Log2_32_Ceil(q) + kBiasBits; bits += 32) {
    weight = (weight << 32) % q;
    sum = reduce(add(sum, reduce(scale(b.random(32), weight))));
  }
  return sum;
}
