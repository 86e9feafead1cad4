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

/// With x_i y_i taken into the multiplexer, both shares use one y ^ r. The result is added to those
/// of `z` that are not null.
Values buildPiniAndOfTwo(WordBuilder &b, const Values &x, const Values &y, size_t i, size_t j,
                         const Values &z = {nullptr, nullptr}) {
  auto add = [&](Value one, Value other, Value sum) {
    return b.domainOfOne([&] {
      Value term = b.apply(Xor, one, other);
      return sum ? b.apply(Xor, term, sum) : term;
    });
  };
  Values first = b.domainOn(i, [&] {
    Value r = randomLike(b, x[0]);
    return Values{r, unless(b, r, x[0]), b.apply(Xor, r, y[0])};
  });
  Value blinded = b.domainOn(j, [&] { return Values{b.apply(Xor, y[1], first[2])}; })[0];
  Value whereSet = b.domainOn(i, [&] { return Values{b.apply(And, blinded, x[0])}; })[0];
  Value z0 = add(whereSet, first[1], z[0]);
  Value whereClear = b.domainOn(j, [&] { return Values{unless(b, first[0], x[1])}; })[0];
  whereSet = b.domainOn(j, [&] { return Values{b.apply(And, x[1], blinded)}; })[0];
  return {z0, add(whereClear, whereSet, z[1])};
}

class Gate {
public:
  Gate(WordBuilder &b, const Values &x, const Values &y, ArrayRef<size_t> indices)
      : b(b), x(x), y(y), indices(indices), z(x.size()) {}

  /// Shares i and j each take one cross term, under the same mask (Cassiers and Standaert).
  void addPair(size_t i, size_t j) {
    Masked first = blind(j);
    addTo(i, select(i, first));
    addTo(j, select(j, blind(i, first.mask)));
  }

  /// The same from a gate on just those two shares, which also adds x_i y_i and x_j y_j.
  void addPairAndOwnTerms(size_t i, size_t j) {
    Values terms =
        buildPiniAndOfTwo(b, {x[i], x[j]}, {y[i], y[j]}, indices[i], indices[j], {z[i], z[j]});
    z[i] = terms[0];
    z[j] = terms[1];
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
    Values words = b.domainOn(indices[j], [&] {
      Value own = mask ? mask : randomLike(b, y[j]);
      return Values{b.apply(Xor, y[j], own), own};
    });
    return {mask ? mask : words[1], words[0]};
  }

  Halves select(size_t i, Masked word) {
    Value whereSet =
        b.domainOn(indices[i], [&] { return Values{b.apply(And, word.blinded, x[i])}; })[0];
    return {b.domainOn(indices[i], [&] { return Values{unless(b, word.mask, x[i])}; })[0],
            whereSet};
  }

  Value sum(Halves halves) { return b.apply(Xor, halves.whereClear, halves.whereSet); }

  void addTo(size_t i, Halves halves) {
    auto add = [&] {
      Value term = sum(halves);
      return Values{b.apply(Xor, term, z[i] ? z[i] : b.apply(And, x[i], y[i]))};
    };
    z[i] = (z[i] ? b.domain(add) : b.domainOn(indices[i], add))[0];
  }

  /// The first cross term, under its mask, is the mask of the second.
  void addBothTerms(size_t i, size_t j, Masked shareOfI) {
    Halves first = select(j, shareOfI);
    Values words = b.domainOn(indices[j], [&] {
      Value mask = sum(first);
      return Values{mask, b.apply(Xor, y[j], mask)};
    });
    if (x.size() == 3)
      return addTo(i, select(i, {words[0], words[1]}));
    Halves second = select(i, {words[0], words[1]});
    z[i] = b.domainOfOne([&] { return sum(second); });
  }

  WordBuilder &b;
  const Values &x, &y;
  ArrayRef<size_t> indices;
  Values z;
};

} // namespace

Values mask::buildPiniAnd(WordBuilder &b, const Values &x, const Values &y,
                          ArrayRef<size_t> indices, bool savesAWord) {
  size_t n = x.size();
  if (n == 1)
    return {b.domainOfOne([&] { return b.apply(And, x[0], y[0]); })};
  if (n == 2)
    return buildPiniAndOfTwo(b, x, y, indices[0], indices[1]);
  Gate gate(b, x, y, indices);
  if (!savesAWord) {
    for (size_t i = 0; i < n; ++i)
      for (size_t j = i + 1; j < n; ++j)
        gate.addPair(i, j);
    return gate.shares();
  }
  gate.addTriangle(0, 1, 2);
  // A fourth share is in three such pairs, so it too gets its own term once.
  for (size_t i = 0; n == 4 && i < 3; ++i)
    gate.addPairAndOwnTerms(i, 3);
  return gate.shares();
}
