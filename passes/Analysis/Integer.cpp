//===- Integer.cpp - A public value, in the machine and in Python ---------===//

#include "passes/Analysis/Integer.h"

#include "passes/Analysis/Scalar.h"

using namespace maskc;
using namespace maskc::mask;
using Predicate = arith::CmpIPredicate;

/// Lets each of the two values tighten the other.
static std::optional<Integer> normalized(Integer value) {
  value.bits = value.bits.wrapped();
  value.isLoose &= value.whole.hi >= 0 && !value.whole.isConstant();
  if (value.agreed < kRegisterBits)
    return value;
  value.lostSign = false;
  std::optional<Interval> bits = value.bits.intersectWrapped(value.whole);
  if (bits && value.isExact())
    bits = value.whole.intersect(bits->asUnsigned());
  if (!bits)
    return std::nullopt;
  value.bits = *bits;
  if (value.isExact())
    value = {*bits, *bits, kRegisterBits, false, value.isLoose};
  return value;
}

Integer Integer::join(const Integer &other) const {
  bool isLooseNow = (isLoose || other.isLoose) && !getsNegative() && !other.getsNegative();
  return *normalized({bits.hull(other.bits), whole.hull(other.whole),
                      std::min(agreed, other.agreed), lostSign || other.lostSign, isLooseNow,
                      cause ? cause : other.cause});
}

std::optional<Integer> Integer::meet(const Integer &other) const {
  std::optional<Interval> bothBits = bits.intersectWrapped(other.bits);
  std::optional<Interval> bothWhole = whole.intersect(other.whole);
  if (!bothBits || !bothWhole)
    return std::nullopt;
  return normalized({*bothBits, *bothWhole, std::max(agreed, other.agreed),
                     lostSign && other.lostSign, isLoose, cause});
}

std::optional<Integer> Integer::narrowed(Interval allowedBits) const {
  return meet({allowedBits, whole, agreed, lostSign});
}

Integer Integer::widened(const Integer &next, ArrayRef<double> thresholds) const {
  auto widen = [&](Interval before, Interval after) {
    if (after.lo < before.lo) {
      const auto *above = llvm::upper_bound(thresholds, after.lo);
      after.lo = above == thresholds.begin() ? -kInfinity : above[-1];
    }
    if (after.hi > before.hi) {
      const auto *least = llvm::lower_bound(thresholds, after.hi);
      after.hi = least == thresholds.end() ? kInfinity : *least;
    }
    return after;
  };
  Integer result = join(next);
  result.bits = widen(bits, result.bits).wrapped();
  result.whole = widen(whole, result.whole);
  result.agreed = result.agreed < agreed ? 0 : agreed;
  return result;
}

Interval mask::comparedAs(Predicate predicate, const Integer &operand) {
  bool isSigned = predicate >= Predicate::slt && predicate <= Predicate::sge;
  return isSigned ? operand.bits.asSigned() : operand.bits.asUnsigned();
}

static Interval compare(Predicate predicate, const Integer &lhs, const Integer &rhs) {
  Interval difference = comparedAs(predicate, lhs) - comparedAs(predicate, rhs);
  bool mayHold = false, mayFail = false;
  // The predicate depends only on the sign of the difference.
  for (auto [sign, possible] :
       {std::pair(0, difference.lo < 0), std::pair(1, difference.contains(Interval(0))),
        std::pair(2, difference.hi > 0)})
    if (possible)
      (arith::applyCmpPredicate(predicate, APInt(8, sign), APInt(8, 1)) ? mayHold : mayFail) = true;
  return {mayFail ? 0.0 : 1.0, mayHold ? 1.0 : 0.0};
}

static Interval apply(Opcode opcode, Interval lhs, Interval rhs) {
  switch (opcode) {
  case Opcode::Add:
    return lhs + rhs;
  case Opcode::Sub:
    return lhs - rhs;
  case Opcode::Mul:
    return lhs * rhs;
  case Opcode::And:
    return lhs & rhs;
  case Opcode::Or:
    return lhs | rhs;
  default:
    return lhs ^ rhs;
  }
}

static Integer arithmetic(Opcode opcode, const Integer &lhs, const Integer &rhs) {
  Integer result{apply(opcode, lhs.bits, rhs.bits), apply(opcode, lhs.whole, rhs.whole),
                 std::min(lhs.agreed, rhs.agreed), lhs.lostSign || rhs.lostSign};
  // A product of two words is too long for the bounds to be exact.
  if (opcode == Opcode::Mul && lhs.bits.isConstant() && rhs.bits.isConstant())
    result.bits = Interval(static_cast<uint32_t>(lhs.bits.lo) * static_cast<uint32_t>(rhs.bits.lo));
  auto hides = [](const Integer &mask, const Integer &other) {
    return mask.isExact() && mask.whole.hi < std::exp2(other.agreed);
  };
  if (opcode == Opcode::And && (hides(lhs, rhs) || hides(rhs, lhs)))
    result.agreed = kRegisterBits;
  return result;
}

static Integer shift(Operation *op, Opcode opcode, const Integer &value, const Integer &by) {
  Interval amount = by.bits.asUnsigned();
  Operation *source = op->getOperand(1).getDefiningOp();
  if (amount.hi >= kRegisterBits && !(source && kAmountAttr.isOn(source)))
    return Integer::exact(Interval::below(kWords));
  Interval within(std::min<double>(amount.lo, kRegisterBits),
                  std::min<double>(amount.hi, kRegisterBits));
  if (opcode == Opcode::Sar)
    return {value.bits.asSigned() >> within, value.bits.asSigned() >> within};
  if (opcode == Opcode::Shl) {
    Integer result =
        arithmetic(Opcode::Mul, value, Integer::exact((Interval(1) << within).wrapped()));
    result.whole = value.whole << amount;
    result.agreed = std::min<unsigned>(value.agreed + within.lo, kRegisterBits);
    return result;
  }
  unsigned agreed = value.isExact() ? kRegisterBits : std::max(value.agreed - within.hi, 0.0);
  return {value.bits.asUnsigned() >> within, value.whole >> amount, agreed, value.mayBeNegative()};
}

/// A narrow type cuts a value off, as its declaration says. But a negative one stays remembered.
static Integer cut(const Integer &value, unsigned width) {
  Interval all = Interval::below(std::exp2(width));
  Interval bits = all.contains(value.bits) ? value.bits : value.bits & Interval(all.hi);
  if (!value.mayBeNegative())
    return Integer::exact(bits);
  return {bits, value.whole, std::min(value.agreed, width), true};
}

static Integer compute(Operation *op, ArrayRef<Integer> operands) {
  if (std::optional<uint64_t> known = constantOf(op->getResult(0))) {
    Interval bits(static_cast<uint32_t>(*known));
    return {bits, kNegativeAttr.isOn(op) ? bits - Interval(kWords) : bits};
  }
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    return Integer::exact(compare(comparison.getPredicate(), operands[0], operands[1]));
  if (isa<arith::SelectOp>(op))
    return operands[0].bits.isConstant() ? operands[operands[0].bits.lo == 1 ? 1 : 2]
                                         : operands[1].join(operands[2]);
  if (isResize(op) || kAmountAttr.isOn(op))
    return operands[0];
  Opcode opcode = *opcodeOf(op);
  if (llvm::is_contained({Opcode::Shl, Opcode::Shr, Opcode::Sar}, opcode))
    return shift(op, opcode, operands[0], operands[1]);
  return arithmetic(opcode, operands[0], operands[1]);
}

Integer mask::evaluate(Operation *op, ArrayRef<Integer> operands) {
  Integer result = compute(op, operands);
  result.bits = result.bits.wrapped();
  if (unsigned width = bitsOf(op->getResult(0).getType()); width < kRegisterBits)
    result = cut(result, width);
  const auto *inexact = llvm::find_if_not(operands, std::mem_fn(&Integer::isExact));
  result.cause = inexact == operands.end() ? op : inexact->cause;
  auto isLiteral = [](Value operand) { return constantOf(operand).has_value(); };
  if (!isa<arith::SelectOp, arith::CmpIOp>(op))
    result.isLoose = llvm::any_of(operands, std::mem_fn(&Integer::isLoose)) ||
                     (isa<arith::SubIOp>(op) && llvm::none_of(op->getOperands(), isLiteral));
  // Operands that contradict each other belong to a path that is never taken.
  return normalized(result).value_or(result);
}
