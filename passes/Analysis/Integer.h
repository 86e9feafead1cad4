//===- Integer.h - A public value, in the machine and in Python -----------===//

#pragma once

#include "dialect/Mask/Mask.h"
#include "passes/Analysis/Interval.h"

namespace maskc::mask {

/// What is known of a public value. The machine computes it in 32 bits, and Python in as many as it
/// takes, so this follows both, and how far they agree.
struct Integer {
  /// The machine's value, mod 2^32.
  Interval bits;
  /// Python's value.
  Interval whole;
  /// How many of the low bits are the same in both.
  unsigned agreed = kRegisterBits;
  /// Whether the others may differ because a negative number was shifted or stored.
  bool lostSign = false;
  /// Whether its bounds may be wide only because they miss a relation: it comes from a difference
  /// of two run-time values, or from one that a loop carries.
  bool isLoose = false;
  /// Where the two first came to differ.
  Operation *cause = nullptr;

  /// A value that is the same in both.
  static Integer exact(Interval range) { return {range, range}; }

  bool isExact() const {
    return agreed == kRegisterBits && Interval::below(kWords).contains(whole);
  }
  bool mayBeNegative() const { return whole.lo < 0 || lostSign; }
  /// Whether, as far as can be told, some input makes it negative.
  bool getsNegative() const { return mayBeNegative() && !isLoose; }
  /// Whether it may be negative, and the machine's value does not show when.
  bool hidesSign() const {
    return mayBeNegative() &&
           (agreed < kRegisterBits || whole.lo < -kWords / 2 || whole.hi - whole.lo >= kWords);
  }

  Integer join(const Integer &other) const;
  /// From two descriptions of one value. There is none if they contradict each other.
  std::optional<Integer> meet(const Integer &other) const;
  std::optional<Integer> narrowed(Interval allowedBits) const;
  /// Includes `next`, with each bound that grows moved on to one of the sorted `thresholds`.
  Integer widened(const Integer &next, ArrayRef<double> thresholds) const;

  auto key() const {
    return std::tuple(bits.lo, bits.hi, whole.lo, whole.hi, agreed, lostSign, isLoose);
  }
};

/// The result of an operation of the arith dialect.
Integer evaluate(Operation *op, ArrayRef<Integer> operands);

/// The machine's values, as `predicate` reads them.
Interval comparedAs(arith::CmpIPredicate predicate, const Integer &operand);

} // namespace maskc::mask
