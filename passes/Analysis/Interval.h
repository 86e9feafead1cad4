//===- Interval.h - Bounds on an integer ----------------------------------===//

#pragma once

#include <limits>
#include <optional>

namespace maskc::mask {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// The number of values of a 32-bit word.
constexpr double kWords = 0x1p32;

/// The integers from `lo` to `hi`. The bounds are doubles for the sake of their infinities, and are
/// rounded outwards where a double would lose a bit. The operators are Python's, and never wrap.
struct Interval {
  double lo, hi;

  Interval(double lo, double hi);
  explicit Interval(double value = 0) : Interval(value, value) {}
  static Interval below(double limit) { return {0, limit - 1}; }

  bool isConstant() const { return lo == hi; }
  bool contains(Interval other) const { return lo <= other.lo && other.hi <= hi; }
  Interval hull(Interval other) const;
  std::optional<Interval> intersect(Interval other) const;
  bool operator==(const Interval &) const = default;

  Interval operator+(Interval other) const { return {lo + other.lo, hi + other.hi}; }
  Interval operator-(Interval other) const { return {lo - other.hi, hi - other.lo}; }
  Interval operator*(Interval other) const;
  Interval operator&(Interval other) const;
  Interval operator|(Interval other) const;
  Interval operator^(Interval other) const;
  /// An amount is not negative.
  Interval operator<<(Interval amount) const;
  Interval operator>>(Interval amount) const;

  /// The same values mod 2^32, with `hi` from 0 to 2^32 - 1. `lo` is negative if they wrap.
  Interval wrapped() const;
  /// What the low 32 bits are as an unsigned, and as a signed number.
  Interval asUnsigned() const;
  Interval asSigned() const;
  /// Bounds, mod 2^32, on what is in both mod 2^32.
  std::optional<Interval> intersectWrapped(Interval other) const;
};

} // namespace maskc::mask
