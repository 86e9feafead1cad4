//===- Gadgets.cpp - The built-in gadgets, at any number of shares --------===//
// The grouping of every sum here matters: regrouping one can leak.

#include "passes/Sharing/Gadgets.h"

using namespace maskc;
using namespace maskc::mask;
using enum Opcode;

static Value randomLike(WordBuilder &b, Value share) { return b.random(bitsOf(share.getType())); }

namespace {
/// The group that the shares of a sharing are summed in.
struct Group {
  Value draw() const { return b.random(bitsOf(sharing), modulusOf(sharing)); }
  Value plus(Value x, Value y) const { return apply(Add, x, y); }
  Value minus(Value x, Value y) const { return apply(Sub, x, y); }

  Value apply(Opcode arithmetic, Value x, Value y) const {
    return b.apply(isa<BoolType>(sharing) ? Xor : arithmetic, x, y, bitsOf(sharing),
                   modulusOf(sharing));
  }

  WordBuilder &b;
  Type sharing;
};
} // namespace

static Values productsOfEqualIndex(WordBuilder &b, const Values &x, const Values &y) {
  Values z;
  for (size_t i = 0; i < x.size(); ++i)
    z.push_back(b.domainOfOne([&] { return b.apply(And, x[i], y[i]); }));
  return z;
}

Values mask::buildIswAnd(WordBuilder &b, const Values &x, const Values &y) {
  Values z = productsOfEqualIndex(b, x, y);
  auto plusProduct = [&](Value sum, size_t i, size_t j) {
    return b.domainOfOne([&] { return b.apply(Xor, sum, b.apply(And, x[i], y[j])); });
  };
  for (size_t i = 0; i < x.size(); ++i) {
    for (size_t j = i + 1; j < x.size(); ++j) {
      Value r = randomLike(b, x[i]);
      z[i] = b.domainOfOne([&] { return b.apply(Xor, z[i], r); });
      Value cross = plusProduct(plusProduct(r, i, j), j, i);
      z[j] = b.domainOfOne([&] { return b.apply(Xor, z[j], cross); });
    }
  }
  return z;
}

/// Share i gains (~x_i & r) ^ (x_i & (y_j ^ r)), which is r ^ x_i y_j. A domain that held both r
/// and y_j ^ r next to share i would reveal y_j, so the two halves meet only in the sum.
Values mask::buildPiniAnd(WordBuilder &b, const Values &x, const Values &y) {
  Values z = productsOfEqualIndex(b, x, y);
  Type word = x[0].getType();
  uint64_t allOnes = lowBits(bitsOf(word));
  auto ones = [&]() -> Value {
    return isWide(word) ? ConstantOp::create(b, word, allOnes) : b.constant(allOnes);
  };
  auto blind = [&](size_t i, Value r) {
    return b.domain(
        [&] { return Values{b.apply(And, r, b.apply(Xor, x[i], ones())), b.apply(Xor, y[i], r)}; });
  };
  auto accumulate = [&](size_t i, Value ownHalf, Value blindedY) {
    Value crossHalf = b.domainOfOne([&] { return b.apply(And, x[i], blindedY); });
    z[i] = b.domainOfOne([&] { return b.apply(Xor, z[i], b.apply(Xor, ownHalf, crossHalf)); });
  };
  for (size_t i = 0; i < x.size(); ++i) {
    for (size_t j = i + 1; j < x.size(); ++j) {
      Value r = randomLike(b, x[i]);
      Values fromI = blind(i, r);
      Values fromJ = blind(j, r);
      accumulate(i, fromI[0], fromJ[1]);
      accumulate(j, fromJ[0], fromI[1]);
    }
  }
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

Value mask::buildDeclassify(WordBuilder &b, const Values &x, Type sharing) {
  Group group{b, sharing};
  Values fresh = buildSniRefresh(b, x, sharing);
  // Together the fresh shares say no more than their sum, which is about to be public.
  Value sum = b.domainOfOne([&] {
    Value partial = fresh.front();
    for (Value share : llvm::drop_begin(fresh))
      partial = group.plus(partial, share);
    return partial;
  });
  return RevealOp::create(b, b.getI32Type(), sum);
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
