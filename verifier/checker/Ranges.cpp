//===- Ranges.cpp - The values that a result can have ---------------------===//

#include "verifier/checker/Ranges.h"

using namespace maskc;
using namespace maskc::checker;

constexpr unsigned kDepth = 4;

static uint32_t shifted(uint32_t bits, int left) {
  return std::abs(left) > 31 ? 0 : left < 0 ? bits >> -left : bits << left;
}

uint32_t checker::possibleOnes(Opcode opcode, const Word &lhs, const Word &rhs) {
  bool isConstant = rhs.kind == Word::Known;
  uint32_t aligned = shifted(~0U, llvm::countr_zero(lhs.ones | rhs.ones));
  if (opcode == Opcode::And)
    return lhs.ones & rhs.ones;
  if (opcode == Opcode::Or || opcode == Opcode::Xor)
    return lhs.ones | rhs.ones;
  if (opcode == Opcode::Add)
    return lowBits(llvm::bit_width(uint64_t{lhs.ones} + rhs.ones)) & aligned;
  if (isConstant && (opcode == Opcode::Shl || opcode == Opcode::Shr))
    return evaluate(opcode, lhs.ones, rhs.ones, 32);
  return opcode == Opcode::Shr   ? lowBits(llvm::bit_width(lhs.ones))
         : opcode == Opcode::Sub ? aligned
                                 : ~0U;
}

/// As signed numbers.
static Range signedRange(const Word &word) {
  Range own = word.interval();
  int64_t least = static_cast<int32_t>(own.least), most = least + own.most - own.least;
  return most <= INT32_MAX ? Range{least, most} : Range{INT32_MIN, INT32_MAX};
}

Range checker::possibleValues(Opcode opcode, const Word &lhs, const Word &rhs) {
  Range a = lhs.interval(), b = rhs.interval(), x = lhs.range(), y = rhs.range();
  auto product = [](Range one, Range other) {
    if (std::max({-one.least, one.most, -other.least, other.most}) > -int64_t{INT32_MIN})
      return kAnyWord;
    auto [least, most] = std::minmax({one.least * other.least, one.least * other.most,
                                      one.most * other.least, one.most * other.most});
    return Range{least, most};
  };
  unsigned amount = rhs.ones % 32;
  bool isConstant = rhs.kind == Word::Known;
  switch (opcode) {
  case Opcode::Add:
    return {a.least + b.least, a.most + b.most};
  case Opcode::Sub:
    return {a.least - b.most, a.most - b.least};
  case Opcode::Mul:
    return product(signedRange(lhs), signedRange(rhs));
  case Opcode::MulHi:
    return {0, static_cast<int64_t>(static_cast<uint64_t>(x.most) * y.most >> 32)};
  case Opcode::And:
    return {0, isConstant && llvm::isMask_32(~rhs.ones) ? x.most & rhs.ones
                                                        : std::min(x.most, y.most)};
  case Opcode::Or:
    return {std::max(x.least, y.least), std::min<int64_t>(lhs.ones | rhs.ones, x.most + y.most)};
  case Opcode::Shl: {
    if (!isConstant)
      return kAnyWord;
    Range whole = product(signedRange(lhs), {int64_t{1} << amount, int64_t{1} << amount});
    // A product of halves starts so, with a word that holds two values.
    Range half{0, int64_t{lhs.mostOfHalf(/*isUpper=*/false)} << 16};
    return amount == 16 && half.most < whole.most - whole.least ? half : whole;
  }
  case Opcode::Shr:
    return isConstant ? Range{x.least >> amount, x.most >> amount} : Range{0, x.most};
  case Opcode::Sar:
    return isConstant ? Range{signedRange(lhs).least >> amount, signedRange(lhs).most >> amount}
                      : kAnyWord;
  default:
    return kAnyWord;
  }
}

Range checker::signedHighWord(const Word &x, const Word &y, const Word &high) {
  Range a = signedRange(x), b = signedRange(y), sum = signedRange(high);
  auto [least, most] =
      std::minmax({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
  return {(least >> 32) + sum.least, (most >> 32) + sum.most + 1};
}

void History::recordRoundedProduct(Word &result, const Word &x, const Word &y) {
  steps[result.serial % steps.size()] = {result.serial, Opcode::MulHi, x, y, /*isRounded=*/true};
  result.limit(signedHighWord(x, y, {}));
}

void History::record(Word &result, Opcode opcode, const Word &lhs, const Word &rhs) {
  steps[result.serial % steps.size()] = {result.serial, opcode, lhs, rhs};
  auto isHoisted = [&](const Word &word) {
    return word.serial && hoisted[word.serial % hoisted.size()].serial == word.serial;
  };
  bool continues = opcode == Opcode::Shr || opcode == Opcode::Mul || opcode == Opcode::And;
  if (result.isPublic() && (opcode == Opcode::MulHi || opcode == Opcode::Sar ||
                            (continues && (isHoisted(lhs) || isHoisted(rhs)))))
    hoisted[result.serial % hoisted.size()] = {result.serial, opcode, lhs, rhs};
  if (opcode == Opcode::Xor) {
    // In x ^ ((x ^ y) & m), the bits under m are those of y.
    for (auto [one, other] : {std::pair(&lhs, &rhs), {&rhs, &lhs}}) {
      auto [same, rest] = overlap(*one, 0, *other, kDepth);
      result.ones &= ~same | rest;
    }
    return;
  }
  result.limit(possibleValues(opcode, lhs, rhs));
  if (opcode == Opcode::And || opcode == Opcode::Or) {
    int left = lhs.mostOfHalf(false), right = rhs.mostOfHalf(false);
    result.mostOfLow =
        opcode == Opcode::And ? std::min(left, right) : std::min(left + right, UINT16_MAX);
    if (result.ones <= UINT16_MAX)
      result.limit({result.range().least, result.mostOfHalf(false)});
  }
  if (opcode == Opcode::Add || opcode == Opcode::Sub) {
    limitBySign(result);
    limitByQuotient(result);
  }
}

const History::Step *History::stepOf(const Word &word) const {
  for (const std::vector<Step> *all : {&steps, &hoisted})
    if (const Step &step = (*all)[word.serial % all->size()];
        word.kind != Word::Known && step.serial == word.serial)
      return &step;
  return nullptr;
}

const History::Step *History::find(const Word &word, Opcode opcode, unsigned depth) const {
  const Step *step = depth ? stepOf(word) : nullptr;
  if (!step ||
      (step->opcode == opcode && (step->lhs.kind == Word::Known || step->rhs.kind == Word::Known)))
    return step;
  const Step *left = find(step->lhs, opcode, depth - 1),
             *right = find(step->rhs, opcode, depth - 1);
  return !left || (right && right->serial > left->serial) ? right : left;
}

Word History::evaluateWith(const Word &word, const Word &given, unsigned depth) const {
  const Step *step = depth ? stepOf(word) : nullptr;
  if (word.serial == given.serial || !step || step->isRounded || word.serial < given.serial)
    return word.serial == given.serial ? given : word;
  Word lhs = evaluateWith(step->lhs, given, depth - 1),
       rhs = evaluateWith(step->rhs, given, depth - 1);
  if (lhs.kind == Word::Known && rhs.kind == Word::Known)
    return Word::known(evaluate(step->opcode, lhs.ones, rhs.ones, 32));
  Word result{.kind = Word::Shared, .ones = ~0U};
  result.limit(possibleValues(step->opcode, lhs, rhs));
  // It may end another reduction, which was scheduled between the steps of this one.
  result.limit(word.interval());
  return result.span ? result : Word::known(result.least);
}

/// For d + ((d >> 31) & q) and the like, tries each sign of d.
void History::limitBySign(Word &result) const {
  const Step *sign = find(result, Opcode::Sar, kDepth);
  if (!sign || sign->rhs.kind != Word::Known)
    return;
  Range values = signedRange(sign->lhs);
  std::optional<Range> all;
  for (Range side : {values.within({INT32_MIN, -1}), values.within({0, INT32_MAX})}) {
    Word given{.kind = Word::Shared, .ones = ~0U, .serial = sign->lhs.serial};
    given.limit(side);
    if (Range own = evaluateWith(result, given, kDepth).range(); !side.isEmpty())
      all = all.value_or(own).hull(own);
  }
  result.limit(*all);
}

bool History::expand(const Word &word, uint32_t factor, const Word &x, uint64_t quotient,
                     std::array<uint32_t, 3> &sum, unsigned depth) const {
  if (word.kind == Word::Known || word.serial == x.serial || word.serial == quotient) {
    sum[word.kind == Word::Known ? 2 : word.serial == quotient] +=
        factor * (word.kind == Word::Known ? word.ones : 1);
    return true;
  }
  const Step *step = depth ? stepOf(word) : nullptr;
  auto add = [&](const Word &part, uint32_t times) {
    return expand(part, factor * times, x, quotient, sum, depth - 1);
  };
  if (!step)
    return false;
  const auto &[serial, opcode, lhs, rhs, isRounded] = *step;
  if (opcode == Opcode::Add || opcode == Opcode::Sub)
    return add(lhs, 1) && add(rhs, opcode == Opcode::Add ? 1 : ~0U);
  if (opcode == Opcode::Mul && lhs.kind == Word::Known)
    return add(rhs, lhs.ones);
  return rhs.kind == Word::Known && (opcode == Opcode::Mul || opcode == Opcode::Shl) &&
         add(lhs, opcode == Opcode::Mul ? rhs.ones : 1U << rhs.ones % 32);
}

/// Barrett's and Shoup's f x - q (x m >> s). Times 2^s, that is x (2^s f - q m) + q r, where r is
/// what the shift drops.
void History::limitByQuotient(Word &result) const {
  const Step *high = find(result, Opcode::MulHi, kDepth);
  if (!high)
    return;
  auto [x, m] = high->rhs.kind == Word::Known ? std::tie(high->lhs, high->rhs)
                                              : std::tie(high->rhs, high->lhs);
  const Step *quotient = find(result, Opcode::Shr, kDepth);
  if (!quotient || quotient->lhs.serial != high->serial || high->isRounded)
    quotient = high;
  std::array<uint32_t, 3> sum{};
  if (!expand(result, 1, x, quotient->serial, sum, kDepth))
    return;
  unsigned shift = 32 + (quotient == high ? 0 : quotient->rhs.ones % 32);
  __int128 one = __int128{1} << shift, q = static_cast<uint32_t>(-sum[1]);
  __int128 error = sum[0] * one - q * (high->isRounded ? signedRange(m).least : m.ones);
  Range values = high->isRounded ? signedRange(x) : x.range();
  auto [lowest, highest] = std::minmax({error * values.least, error * values.most});
  __int128 dropped = high->isRounded ? -one / 2 : 0;
  __int128 least = -(-(lowest + q * dropped) >> shift),
           most = (highest + q * (dropped + one - 1)) >> shift;
  if (most - least < kWordValues && most < kWordValues && least > -kWordValues)
    result.limit({static_cast<int64_t>(least) + sum[2], static_cast<int64_t>(most) + sum[2]});
}

std::pair<uint32_t, uint32_t> History::overlap(const Word &word, int shift, const Word &other,
                                               unsigned depth) const {
  if (word.kind == Word::Shared && word.serial == other.serial)
    return {shift == 0 ? ~0U : 0, 0};
  const Step *step = depth && word.serial > other.serial ? stepOf(word) : nullptr;
  if (!step)
    return {0, 0};
  for (auto [one, rest] : {std::pair(&step->lhs, &step->rhs), {&step->rhs, &step->lhs}}) {
    bool isShift = step->opcode == Opcode::Shl || step->opcode == Opcode::Shr;
    if (step->opcode != Opcode::Xor &&
        (rest->kind != Word::Known ||
         (step->opcode != Opcode::And && (!isShift || one != &step->lhs))))
      continue;
    int own =
        !isShift ? 0 : static_cast<int>(rest->ones % 32) * (step->opcode == Opcode::Shl ? 1 : -1);
    auto [same, ones] = overlap(*one, shift + own, other, depth - 1);
    // Bits that this word lacks are lost, whichever way it is shifted later.
    same &= shifted(isShift                       ? shifted(~0U, own)
                    : step->opcode == Opcode::And ? rest->ones
                                                  : ~0U,
                    shift);
    if (same)
      return {same, ones | (step->opcode == Opcode::Xor ? shifted(rest->ones, shift) : 0)};
  }
  return {0, 0};
}
