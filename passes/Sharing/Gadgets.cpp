//===- Gadgets.cpp - The built-in gadgets, at any number of shares --------===//
// The grouping of every sum here matters: regrouping one can leak.

#include "passes/Sharing/Gadgets.h"

using namespace maskc;
using namespace maskc::mask;
using enum Opcode;

static Value randomLike(WordBuilder &b, Value share) { return b.random(bitsOf(share.getType())); }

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
  uint32_t ones = lowBits(bitsOf(x[0].getType()));
  auto blind = [&](size_t i, Value r) {
    return b.domain(
        [&] { return Values{b.apply(And, r, b.apply(Xor, x[i], ones)), b.apply(Xor, y[i], r)}; });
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

Values mask::buildSniRefresh(WordBuilder &b, const Values &x, bool arithmetic) {
  size_t n = x.size();
  SmallVector<Values> owed(n);
  Values y;
  for (size_t i = 0; i < n; ++i) {
    Values drawnThenShare = b.domain([&] {
      Value share = x[i];
      for (Value r : owed[i])
        share = b.apply(arithmetic ? Sub : Xor, share, r);
      Values results;
      for (size_t j = i + 1; j < n; ++j) {
        results.push_back(randomLike(b, share));
        share = b.apply(arithmetic ? Add : Xor, share, results.back());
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
static Values stepAndRefresh(WordBuilder &b, const Values &x, bool arithmetic,
                             function_ref<Value(Value)> step) {
  Values firstThenDrawn = b.domain([&] {
    Values results{step(x[0])};
    for (size_t i = 1; i < x.size(); ++i) {
      results.push_back(randomLike(b, x[0]));
      results[0] = b.apply(arithmetic ? Sub : Xor, results[0], results[i]);
    }
    return results;
  });
  Values y{firstThenDrawn[0]};
  for (size_t i = 1; i < x.size(); ++i)
    y.push_back(b.domainOfOne(
        [&] { return b.apply(arithmetic ? Add : Xor, step(x[i]), firstThenDrawn[i]); }));
  return y;
}

Values mask::buildLinearRefresh(WordBuilder &b, const Values &x, bool arithmetic) {
  return stepAndRefresh(b, x, arithmetic, [](Value share) { return share; });
}

/// Algorithm 2 of "One-Hot Conversion" (D'Anvers, EUROCRYPT 2023).
Values mask::buildRotateByShare(WordBuilder &b, const Values &x, const Values &amount) {
  Values rotated = x;
  for (Value by : amount)
    rotated = stepAndRefresh(b, rotated, /*arithmetic=*/false,
                             [&](Value share) { return b.apply(Rotl, share, by); });
  return rotated;
}
