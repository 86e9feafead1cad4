//===- Interval.cpp - Bounds on an integer --------------------------------===//

#include "passes/Analysis/Interval.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

using namespace maskc::mask;

/// A sum of two bounds up to this is still exact.
constexpr double kLargest = 0x1p52;

Interval::Interval(double lo, double hi)
    : lo(lo < -kLargest ? -kInfinity : std::min(lo, kLargest)),
      hi(hi > kLargest ? kInfinity : std::max(hi, -kLargest)) {}

Interval Interval::hull(Interval other) const {
  return {std::min(lo, other.lo), std::max(hi, other.hi)};
}

std::optional<Interval> Interval::intersect(Interval other) const {
  if (other.hi < lo || hi < other.lo)
    return std::nullopt;
  return Interval(std::max(lo, other.lo), std::min(hi, other.hi));
}

Interval Interval::operator*(Interval other) const {
  auto times = [](double a, double b) { return a == 0 || b == 0 ? 0 : a * b; };
  auto [least, greatest] = std::minmax(
      {times(lo, other.lo), times(lo, other.hi), times(hi, other.lo), times(hi, other.hi)});
  return {least, greatest};
}

/// All the values that have no more bits than one of `a` or `b`, in two's complement.
static Interval sameWidth(Interval a, Interval b) {
  Interval both = a.hull(b);
  double largest = std::max(both.hi, -both.lo - 1);
  double limit = largest < 1 ? 1 : std::exp2(std::logb(largest) + 1);
  return {both.lo < 0 ? -limit : 0, limit - 1};
}

static Interval complement(Interval a) { return Interval(-1) - a; }

Interval Interval::operator&(Interval other) const {
  if (isConstant() && other.isConstant())
    return Interval(static_cast<int64_t>(lo) & static_cast<int64_t>(other.lo));
  if (lo < 0 && other.lo < 0)
    return {sameWidth(*this, other).lo,
            hi < 0 && other.hi < 0 ? std::min(hi, other.hi) : std::max(hi, other.hi)};
  return {0, std::min(lo < 0 ? kInfinity : hi, other.lo < 0 ? kInfinity : other.hi)};
}

Interval Interval::operator|(Interval other) const {
  Interval result = complement(complement(*this) & complement(other));
  return lo < 0 || other.lo < 0 ? result : *result.intersect({0, hi + other.hi});
}

Interval Interval::operator^(Interval other) const {
  if (hi < 0)
    return complement(complement(*this) ^ other);
  if (other.hi < 0)
    return other ^ *this;
  if (isConstant() && other.isConstant())
    return Interval(static_cast<int64_t>(lo) ^ static_cast<int64_t>(other.lo));
  if (*this == Interval(0) || other == Interval(0))
    return *this + other;
  return sameWidth(*this, other);
}

Interval Interval::operator<<(Interval amount) const {
  return *this * Interval(std::exp2(amount.lo), std::exp2(amount.hi));
}

Interval Interval::operator>>(Interval amount) const {
  auto shifted = [](double value, double by) {
    return std::floor(value / std::exp2(std::min(by, 64.0)));
  };
  return {shifted(lo, lo < 0 ? amount.lo : amount.hi), shifted(hi, hi < 0 ? amount.hi : amount.lo)};
}

Interval Interval::wrapped() const {
  if (hi - lo >= kWords - 1)
    return below(kWords);
  return *this - Interval(std::floor(hi / kWords) * kWords);
}

Interval Interval::asUnsigned() const {
  Interval result = wrapped();
  return result.lo < 0 ? below(kWords) : result;
}

Interval Interval::asSigned() const {
  Interval half(kWords / 2);
  return (*this + half).asUnsigned() - half;
}

std::optional<Interval> Interval::intersectWrapped(Interval other) const {
  Interval own = wrapped();
  other = other.wrapped();
  if (own.hi - own.lo > other.hi - other.lo)
    std::swap(own, other);
  std::optional<Interval> result;
  for (double offset : {-kWords, 0.0, kWords})
    if (std::optional<Interval> part = own.intersect(other + Interval(offset)))
      result = result ? result->hull(*part) : *part;
  return result;
}
