//===- Residues.h - Unsigned, lazy arithmetic mod q -----------------------===//

#pragma once

#include "passes/Utils/Draws.h"
#include "passes/Utils/WordBuilder.h"

#include <variant>

namespace maskc::mask {

/// A word that is right mod q, and the most that it can be.
struct Bounded {
  Value word;
  uint64_t most;
};

/// Two factors, whose product is not computed yet.
struct Product {
  Bounded x, y;
};

/// The same as `Bounded` in two words. It is below 2^63.
struct LongSum {
  Value low, high;
  uint64_t most;
};

using Term = std::variant<Bounded, Product, LongSum>;

inline bool fits(uint64_t most) { return most <= UINT32_MAX; }

/// No step can overflow: an operand is reduced first where one could.
class Residues {
  using enum Opcode;

public:
  Residues(WordBuilder &b, uint32_t q) : b(b), q(q) {}

  Bounded add(Bounded x, Bounded y) {
    if (!fits(x.most + y.most)) {
      x = reduce(x);
      y = reduce(y);
    }
    return {wide(Add, x.word, y.word), x.most + y.most};
  }

  Bounded subtract(Bounded x, Bounded y) {
    if (!fits(x.most + llvm::alignTo(y.most, q))) {
      x = reduce(x);
      y = reduce(y);
    }
    uint64_t multiple = llvm::alignTo(y.most, q);
    if (constantOf(x.word) == 0)
      return {wide(Sub, b.constant(multiple), y.word), multiple};
    return {wide(Add, wide(Sub, x.word, y.word), b.constant(multiple)), x.most + multiple};
  }

  Bounded multiply(Bounded x, Bounded y) {
    if (constantOf(x.word))
      std::swap(x, y);
    if (std::optional<uint64_t> known = constantOf(y.word)) {
      uint64_t factor = *known % q;
      // A small product is left as it is. A large one would need the same steps later, and one
      // more.
      bool isSmall = factor <= 2 && fits(factor * x.most);
      return isSmall ? Bounded{wide(Mul, x.word, b.constant(factor)), factor * x.most}
                     : scale(x.word, factor);
    }
    if (x.most < y.most)
      std::swap(x, y);
    if (!fits(x.most * y.most) && !needsTwoWords(x, y))
      x = scale(x.word, 1);
    Value low = wide(Mul, x.word, y.word);
    if (fits(x.most * y.most))
      return {low, x.most * y.most};
    Bounded lower = reduce({low, UINT32_MAX});
    return add(lower, reduce(scale(wide(MulHi, x.word, y.word), (uint64_t{1} << 32) % q)));
  }

  /// Whether the product is too long for a word, even after a partial reduction of one factor.
  bool needsTwoWords(Bounded x, Bounded y) const {
    return !constantOf(x.word) && !constantOf(y.word) && !fits(x.most * y.most) &&
           !fits((2 * uint64_t{q} - 1) * std::min(x.most, y.most));
  }

  /// A product takes one instruction here, and a difference one or two more.
  LongSum accumulate(Term lhs, Term rhs, bool subtracts) {
    if (!subtracts &&
        (std::holds_alternative<LongSum>(rhs) ||
         (std::holds_alternative<Product>(lhs) && std::holds_alternative<Bounded>(rhs))))
      std::swap(lhs, rhs);
    LongSum sum = lengthen(lhs);
    auto *product = std::get_if<Product>(&rhs);
    auto [x, y] = product ? *product : Product{shorten(rhs), {b.constant(1), 1}};
    if (subtracts) {
      Bounded &negated = constantOf(y.word) || x.most < y.most ? x : y;
      negated = subtract({b.constant(0), 0}, negated);
    }
    makeRoom(x, y);
    if (sum.most + x.most * y.most >= kLongLimit)
      sum = lengthen(shorten(sum));
    ValueRange words = dsp(Dsp::UMLAL, {x.word, y.word, sum.low, sum.high});
    return {words[0], words[1], sum.most + x.most * y.most};
  }

  /// One word. For an odd q, Montgomery's reduction divides by 2^32, and Shoup's product undoes
  /// that.
  Bounded shorten(const Term &term) {
    if (const auto *word = std::get_if<Bounded>(&term))
      return *word;
    LongSum sum = lengthen(term);
    uint64_t weight = (uint64_t{1} << 32) % q;
    if (q % 2 == 0) {
      Bounded low = scale(sum.low, 1);
      return add(low, scale(sum.high, weight));
    }
    uint32_t inverse = APInt(kRegisterBits, q).multiplicativeInverse().getZExtValue();
    Value multiple = wide(Mul, sum.low, b.constant(-inverse));
    return scale(dsp(Dsp::UMLAL, {multiple, b.constant(q), sum.low, sum.high})[1], weight);
  }

  /// Below q.
  Bounded reduce(Bounded x) {
    if (x.most < q)
      return x;
    return correct(x.most < 2 * uint64_t{q} ? x.word : scale(x.word, 1).word, b.constant(q));
  }

  /// The quotient and the remainder, or nothing if no reciprocal is exact. Below 2^31, one is.
  /// Granlund and Montgomery: the reciprocal is rounded up, and its excess never adds up to one.
  Values divide(Bounded x) {
    for (unsigned shift = 0; 1ULL << shift < q; ++shift) {
      if (!isExact(shift, x.most))
        continue;
      Value quotient = b.apply(Shr, wide(MulHi, x.word, b.constant(reciprocal(shift))), shift);
      return {quotient, wide(Sub, x.word, b.apply(Mul, quotient, q))};
    }
    return {};
  }

  /// Below q, by an exact quotient where one fits. The proof of a leaf does not know this form.
  Bounded reduceByQuotient(Bounded x) {
    // Of a sum of products, the checker may know only how many bits it has (PairHalfwords.cpp).
    Bounded seen{x.word, std::min<uint64_t>(2 * x.most, UINT32_MAX)};
    // Where a shift is needed anyway, one reciprocal serves all sums, and can stay in a register.
    if (!isExact(0, seen.most))
      seen.most = std::max<uint64_t>(seen.most, INT32_MAX);
    Values parts = x.most >= 2 * uint64_t{q} ? divide(seen) : Values();
    return parts.empty() ? reduce(x) : Bounded{parts.back(), q - 1};
  }

  /// The same as `reduce(subtract(x, y))` with one step fewer, if both are below q.
  Bounded subtractReduced(Bounded x, Bounded y) { return correct(x.word, y.word); }

  /// A random number of at least `kBiasBits` bits more than q has, reduced.
  Bounded draw() {
    Bounded sum = reduce({b.random(32), UINT32_MAX});
    uint64_t weight = 1;
    for (unsigned bits = 32; bits < llvm::Log2_32_Ceil(q) + kBiasBits; bits += 32) {
      weight = (weight << 32) % q;
      sum = reduce(add(sum, reduce(scale(b.random(32), weight))));
    }
    return sum;
  }

private:
  /// Leaves room for the multiple of q that Montgomery's reduction adds.
  static constexpr uint64_t kLongLimit = uint64_t{1} << 63;

  uint64_t reciprocal(unsigned shift) const {
    return llvm::divideCeil(uint64_t{1} << (32 + shift), q);
  }

  /// Whether that reciprocal gives the quotient of all numbers up to `most`.
  bool isExact(unsigned shift, uint64_t most) const {
    uint64_t one = uint64_t{1} << (32 + shift);
    return (reciprocal(shift) * q - one) * most < one;
  }

  ValueRange dsp(Dsp kind, Values operands) {
    for (Value &operand : operands)
      operand = b.resize(operand, kRegisterBits, /*exact=*/true);
    return DspOp::create(b, kind, operands).getResults();
  }

  /// Afterwards their product is at most half the limit.
  void makeRoom(Bounded &x, Bounded &y) {
    while (x.most * y.most > kLongLimit / 2) {
      Bounded &larger = x.most > y.most ? x : y;
      larger = reduce(larger);
    }
  }

  LongSum lengthen(const Term &term) {
    if (const auto *sum = std::get_if<LongSum>(&term))
      return *sum;
    if (const auto *word = std::get_if<Bounded>(&term))
      return {b.resize(word->word, kRegisterBits, /*exact=*/true),
              b.resize(b.constant(0), kRegisterBits), word->most};
    auto [x, y] = std::get<Product>(term);
    makeRoom(x, y);
    ValueRange words = dsp(Dsp::UMULL, {x.word, y.word});
    return {words[0], words[1], x.most * y.most};
  }

  Value wide(Opcode opcode, Value x, Value y) { return b.apply(opcode, x, y, kRegisterBits); }

  /// x - y mod q, for x - y from -q to q - 1.
  Bounded correct(Value x, Value y) {
    Value difference = wide(Sub, x, y);
    return {wide(Add, difference, b.apply(And, b.apply(Sar, difference, 31), q)), q - 1};
  }

  /// Below 2q, for any x.
  /// Shoup's method. The estimate of the quotient is exact or one too small.
  Bounded scale(Value x, uint64_t factor) {
    Value quotient = wide(MulHi, x, b.constant((factor << 32) / q));
    Value product = factor == 1 ? x : wide(Mul, x, b.constant(factor));
    return {wide(Sub, product, b.apply(Mul, quotient, q)), 2 * uint64_t{q} - 1};
  }

  WordBuilder &b;
  uint32_t q;
};

} // namespace maskc::mask
