//===- Gadgets.cpp - The built-in gadgets, at any number of shares --------===//
// The grouping of every sum here matters: regrouping one can leak.

#include "passes/Sharing/Gadgets.h"

using namespace maskc;
using namespace maskc::mask;
using enum Opcode;

static Value randomLike(WordBuilder &b, Value share) { return b.random(bitsOf(share.getType())); }

namespace {
/// The ring that the shares of a sharing are summed in.
struct Group {
  Value draw() const { return b.random(bitsOf(sharing), modulusOf(sharing)); }
  Value plus(Value x, Value y) const { return apply(Add, x, y); }
  Value minus(Value x, Value y) const { return apply(Sub, x, y); }

  Value times(Value x, Value y) const { return apply(Mul, x, y); }
  Value apply(Opcode arithmetic, Value x, Value y) const {
    Opcode boolean = arithmetic == Mul ? And : Xor;
    return b.apply(isa<BoolType>(sharing) ? boolean : arithmetic, x, y, bitsOf(sharing),
                   modulusOf(sharing));
  }

  WordBuilder &b;
  Type sharing;
};
} // namespace

Values mask::buildIswProduct(WordBuilder &b, const Values &x, const Values &y, Type sharing) {
  Group group{b, sharing};
  Values z;
  for (size_t i = 0; i < x.size(); ++i)
    z.push_back(b.domainOfOne([&] { return group.times(x[i], y[i]); }));
  auto plusProduct = [&](Value sum, size_t i, size_t j) {
    return b.domainOfOne([&] { return group.plus(sum, group.times(x[i], y[j])); });
  };
  for (size_t i = 0; i < x.size(); ++i) {
    for (size_t j = i + 1; j < x.size(); ++j) {
      Value r = group.draw();
      z[i] = b.domainOfOne([&] { return group.minus(z[i], r); });
      Value cross = plusProduct(plusProduct(r, i, j), j, i);
      z[j] = b.domainOfOne([&] { return group.plus(z[j], cross); });
    }
  }
  return z;
}

static Value unless(WordBuilder &b, Value word, Value condition) {
  Type type = condition.getType();
  uint64_t allOnes = lowBits(bitsOf(type));
  Value ones = isWide(type) ? ConstantOp::create(b, type, allOnes) : b.constant(allOnes);
  return b.apply(And, word, b.apply(Xor, condition, ones));
}

/// The same gate as below, with x_i y_i taken into the second half: both shares then use one y ^ r.
static Values buildPiniAndOfTwo(WordBuilder &b, const Values &x, const Values &y) {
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

/// Share i gains (~x_i & r) ^ (x_i & (y_j ^ r)), which is r ^ x_i y_j. A domain that held y_j ^ r
/// next to r, or next to ~x_i & r, would reveal y_j. So the second half has a domain of its own,
/// and joins the sum in the next domain of share i.
Values mask::buildPiniAnd(WordBuilder &b, const Values &x, const Values &y) {
  size_t n = x.size();
  if (n == 2)
    return buildPiniAndOfTwo(b, x, y);
  Values z(n), crossHalves(n);
  auto sumSoFar = [&](size_t i) {
    if (!z[i])
      return b.apply(And, x[i], y[i]);
    return b.apply(Xor, z[i], crossHalves[i]);
  };
  // Returns y_i ^ r. It draws r if that is null.
  auto blind = [&](size_t i, Value &r) {
    Values results = b.domain([&] {
      Value sum = sumSoFar(i), mask = r ? r : randomLike(b, x[i]);
      sum = b.apply(Xor, sum, unless(b, mask, x[i]));
      return Values{sum, b.apply(Xor, y[i], mask), mask};
    });
    z[i] = results[0];
    r = r ? r : results[2];
    return results[1];
  };
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = i + 1; j < n; ++j) {
      Value r, fromI = blind(i, r), fromJ = blind(j, r);
      crossHalves[i] = b.domainOfOne([&] { return b.apply(And, x[i], fromJ); });
      crossHalves[j] = b.domainOfOne([&] { return b.apply(And, x[j], fromI); });
    }
  }
  for (size_t i = 0; i < n; ++i)
    z[i] = b.domainOfOne([&] { return sumSoFar(i); });
  return z;
}

Values mask::buildSniRefresh(WordBuilder &b, const Values &x, Type sharing) {
  Group group{b, sharing};
  size_t n = x.size();
  SmallVector<Values> owed(n);
  Values y;
  for (size_t i = 0; i < n; ++i) {
    Values drawnThenShare = b.domain([&] {
      Value share = x[i];
      for (Value r : owed[i])
        share = group.minus(share, r);
      Values results;
      for (size_t j = i + 1; j < n; ++j) {
        results.push_back(group.draw());
        share = group.plus(share, results.back());
      }
      results.push_back(share);
      return results;
    });
    y.push_back(drawnThenShare.pop_back_val());
    for (auto [offset, r] : llvm::enumerate(drawnThenShare))
      owed[i + 1 + offset].push_back(r);
  }
  return y;
}

/// Applies `step` to each share, and refreshes linearly in the same domain.
static Values stepAndRefresh(WordBuilder &b, const Values &x, Type sharing,
                             function_ref<Value(Value)> step) {
  Group group{b, sharing};
  Values firstThenDrawn = b.domain([&] {
    Values results{step(x[0])};
    for (size_t i = 1; i < x.size(); ++i) {
      results.push_back(group.draw());
      results[0] = group.minus(results[0], results[i]);
    }
    return results;
  });
  Values y{firstThenDrawn[0]};
  for (size_t i = 1; i < x.size(); ++i)
    y.push_back(b.domainOfOne([&] { return group.plus(step(x[i]), firstThenDrawn[i]); }));
  return y;
}

Values mask::buildLinearRefresh(WordBuilder &b, const Values &x, Type sharing) {
  return stepAndRefresh(b, x, sharing, [](Value share) { return share; });
}

static Value buildSecret(WordBuilder &b, const Values &x, Type sharing) {
  Group group{b, sharing};
  Values fresh = buildSniRefresh(b, x, sharing);
  // Together the fresh shares say no more than their sum.
  return b.domainOfOne([&] {
    Value partial = fresh.front();
    for (Value share : llvm::drop_begin(fresh))
      partial = group.plus(partial, share);
    return partial;
  });
}

Value mask::buildDeclassify(WordBuilder &b, const Values &x, Type sharing) {
  return RevealOp::create(b, b.getI32Type(), buildSecret(b, x, sharing));
}

Values mask::buildRecombine(WordBuilder &b, const Values &x, Type sharing) {
  Values y{buildSecret(b, x, sharing)};
  y.resize(x.size(), ConstantOp::create(b, x[0].getType(), 0));
  return y;
}

Values mask::buildFresh(WordBuilder &b, SharingType sharing) {
  Values y{ConstantOp::create(b, shareTypeOf(sharing), 0)};
  while (y.size() < sharing.getShares())
    y.push_back(b.domainOfOne([&] { return Group{b, sharing}.draw(); }));
  return y;
}

/// Algorithm 2 of "One-Hot Conversion" (D'Anvers, EUROCRYPT 2023).
Values mask::buildRotateByShare(WordBuilder &b, const Values &x, const Values &amount) {
  Type sharing = b.getType<BoolType>(bitsOf(x[0].getType()), static_cast<unsigned>(x.size()));
  Values rotated = x;
  for (Value by : amount)
    rotated =
        stepAndRefresh(b, rotated, sharing, [&](Value share) { return b.apply(Rotl, share, by); });
  return rotated;
}
