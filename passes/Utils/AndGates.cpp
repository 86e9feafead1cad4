//===- AndGates.cpp - AND gates that are PINI -----------------------------===//
// A cross term is a multiplexer: r ^ x_i y_j is y_j ^ r where x_i is set, and r elsewhere. No word
// of that depends on two share indices.
//
// The order of the operations and of their operands matters. Each operand and each result shares a
// domain with the one before it in the same latch, so a multiplexer needs no clear within it.

#include "passes/Utils/AndGates.h"

using namespace maskc;
using namespace maskc::mask;

namespace {
using enum Opcode;

Value randomLike(WordBuilder &b, Value share) { return b.random(bitsOf(share.getType())); }

Value unless(WordBuilder &b, Value word, Value condition) {
  Type type = condition.getType();
  uint64_t allOnes = lowBits(bitsOf(type));
  Value ones = isWide(type) ? ConstantOp::create(b, type, allOnes) : b.constant(allOnes);
  return b.apply(And, word, b.apply(Xor, condition, ones));
}

/// With x_i y_i taken into the multiplexer, both shares use one y ^ r.
Values buildPiniAndOfTwo(WordBuilder &b, const Values &x, const Values &y) {
  Values first = b.domain([&] {
    Value r = randomLike(b, x[0]);
    return Values{r, b.apply(Xor, y[0], r), unless(b, r, x[0])};
  });
  Value ownHalf = b.domainOfOne([&] { return unless(b, first[0], x[1]); });
  Values second = b.domain([&] {
    Value blinded = b.apply(Xor, first[1], y[1]);
    return Values{blinded, b.apply(And, x[1], blinded)};
  });
  Value crossHalf = b.domainOfOne([&] { return b.apply(And, x[0], second[0]); });
  Value z1 = b.domainOfOne([&] { return b.apply(Xor, ownHalf, second[1]); });
  return {b.domainOfOne([&] { return b.apply(Xor, first[2], crossHalf); }), z1};
}

class Gate {
public:
  Gate(WordBuilder &b, const Values &x, const Values &y) : b(b), x(x), y(y), z(x.size()) {}

  /// Shares i and j each take one cross term, under the same mask (Cassiers and Standaert).
  void addPair(size_t i, size_t j) {
    Masked first = blind(j);
    addTo(i, select(i, first));
    addTo(j, select(j, blind(i, first.mask)));
  }

  /// Each of three shares takes both cross terms of one pair. Their masks sum to zero, and any two
  /// are independent. Unmasking a pair takes two probes on it, or one on each of the three.
  void addTriangle(size_t i, size_t j, size_t k) {
    Masked first = blind(i);
    addBothTerms(i, j, first);
    Values masks = b.domain([&] {
      Value second = randomLike(b, x[0]);
      return Values{second, b.apply(Xor, first.mask, second)};
    });
    addBothTerms(k, i, blind(k, masks[0]));
    addBothTerms(j, k, blind(j, masks[1]));
  }

  const Values &shares() const { return z; }

private:
  /// A uniform word, and a share of y under it. A probe that saw both, or one of them next to the
  /// other's half of the multiplexer, would see that share.
  struct Masked {
    Value mask, blinded;
  };

  struct Halves {
    Value whereClear, whereSet;
  };

  /// It draws the mask if that is null.
  Masked blind(size_t j, Value mask = nullptr) {
    Values words = b.domain([&] {
      Value own = mask ? mask : randomLike(b, y[j]);
      return Values{b.apply(Xor, y[j], own), own};
    });
    return {mask ? mask : words[1], words[0]};
  }

  Halves select(size_t i, Masked word) {
    Value whereSet = b.domainOfOne([&] { return b.apply(And, word.blinded, x[i]); });
    return {b.domainOfOne([&] { return unless(b, word.mask, x[i]); }), whereSet};
  }

  Value sum(Halves halves) { return b.apply(Xor, halves.whereClear, halves.whereSet); }

  void addTo(size_t i, Halves halves) {
    z[i] = b.domainOfOne([&] {
      Value term = sum(halves);
      return b.apply(Xor, term, z[i] ? z[i] : b.apply(And, x[i], y[i]));
    });
  }

  /// The first cross term, under its mask, is the mask of the second.
  void addBothTerms(size_t i, size_t j, Masked shareOfI) {
    Halves first = select(j, shareOfI);
    Values words = b.domain([&] {
      Value mask = sum(first);
      return Values{mask, b.apply(Xor, y[j], mask)};
    });
    addTo(i, select(i, {words[0], words[1]}));
  }

  WordBuilder &b;
  const Values &x, &y;
  Values z;
};

} // namespace

Values mask::buildPiniAnd(WordBuilder &b, const Values &x, const Values &y, bool savesAWord) {
  size_t n = x.size();
  if (n == 1)
    return {b.domainOfOne([&] { return b.apply(And, x[0], y[0]); })};
  if (n == 2)
    return buildPiniAndOfTwo(b, x, y);
  Gate gate(b, x, y);
  if (savesAWord)
    gate.addTriangle(0, 1, 2);
  for (size_t i = 0; i < n; ++i)
    for (size_t j = std::max<size_t>(i + 1, savesAWord ? 3 : 0); j < n; ++j)
      gate.addPair(i, j);
  return gate.shares();
}
