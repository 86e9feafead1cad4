//===- Facts.h - What holds of the public values on one path --------------===//

#pragma once

#include "passes/Analysis/Integer.h"
#include "passes/Analysis/Lengths.h"
#include "passes/Analysis/Scalar.h"

namespace maskc::mask {

using Predicate = arith::CmpIPredicate;

inline Operation *arithmeticOf(Value value) {
  Operation *op = value.getDefiningOp();
  return op && isa<arith::ArithDialect>(op->getDialect()) ? op : nullptr;
}

/// Whether `op` gives its first operand's value, in another type.
inline bool passesOn(Operation *op) {
  return kAmountAttr.isOn(op) || (isResize(op) && bitsOf(op->getResult(0).getType()) >=
                                                      bitsOf(op->getOperand(0).getType()));
}

/// A trace computes an expression again wherever the source repeats it. So values are numbered, and
/// what a condition says of one holds for all that have its number.
class Facts {
public:
  /// If it `relates`, it bounds differences by linear programming, which is slower.
  explicit Facts(bool relates) : relates(relates) {}

  void set(Value value, const Integer &integer) {
    if (auto known = cells.find(value); known != cells.end())
      known->second.integer = integer;
    else
      cells.insert({value, {integer, newNumber(value)}});
  }

  /// Evaluates an operation of the arith dialect.
  void compute(Operation *op) {
    Value result = op->getResult(0);
    if (op->getNumOperands() == 0 && cells.contains(result))
      return;
    auto operands = llvm::map_to_vector<3>(op->getOperands(), [&](Value v) { return current(v); });
    Integer integer = evaluateWithOrders(op, operands);
    set(result, integer);
    if (relates && isa<arith::SubIOp>(op) && !integer.whole.isConstant()) {
      Integer related = integer;
      related.whole = relatedBoundsOf(result);
      set(result, integer.meet(related).value_or(integer));
    }
  }

  /// With all that has been assumed, also since the value was computed.
  Integer get(Value value) const { return refined(value, kDepth); }

  /// Each is false if the path can then never be taken.
  bool assume(Value value, Interval bits) { return narrow(value, bits, kDepth); }
  bool assume(arith::CmpIPredicate predicate, Value lhs, Value rhs) {
    return narrowComparison(predicate, lhs, rhs, kDepth);
  }

  struct Mark {
    size_t bounds, orders;
  };
  Mark mark() const { return {replaced.size(), orders.size()}; }
  void forgetSince(Mark mark) {
    for (; replaced.size() > mark.bounds; replaced.pop_back())
      bounds[replaced.back().first] = replaced.back().second;
    orders.truncate(mark.orders);
  }

  /// Whether exactly one of the two conditions holds, as far as their form shows.
  bool areOpposite(Value first, Value second) const {
    bool opposite = false;
    auto tested = [&](Value condition) {
      while (Operation *op = arithmeticOf(condition)) {
        auto comparison = dyn_cast<arith::CmpIOp>(op);
        if (comparison && comparison.getPredicate() <= Predicate::ne &&
            constantOf(comparison.getRhs()) == 0)
          opposite ^= comparison.getPredicate() == Predicate::eq;
        else if (!passesOn(op))
          break;
        condition = op->getOperand(0);
      }
      return numberOf(condition);
    };
    return tested(first) == tested(second) && opposite;
  }

  bool areSame(Value first, Value second) const { return numberOf(first) == numberOf(second); }

  enum class Fit { Inside, InDoubt, Outside };
  Fit fitOf(const Reach &reach) const;
  /// How many linear programs have been set up.
  size_t programs() const { return programCount; }

private:
  /// In Relations.cpp.
  class Relations;
  Interval relatedBoundsOf(Value value) const;

  /// How far expressions are followed. Operands may be shared, so the time is exponential in this.
  static constexpr unsigned kDepth = 6;

  /// A sum of multiples of Python's values, by their numbers, and a constant.
  struct Linear {
    llvm::SmallMapVector<unsigned, std::pair<Value, double>, 4> terms;
    double constant = 0;
  };
  struct Cell {
    Integer integer;
    unsigned number;
  };

  unsigned numberOf(Value value) const { return cells.find(value)->second.number; }
  unsigned newNumber(Value value) {
    Operation *op = arithmeticOf(value);
    if (op && passesOn(op))
      return numberOf(op->getOperand(0));
    unsigned number = bounds.size();
    if (op && op->getNumOperands() <= 2) {
      auto operand = [&](unsigned at) {
        return at < op->getNumOperands() ? numberOf(op->getOperand(at)) : 0;
      };
      std::tuple key(op->getName(), op->getAttrDictionary(), value.getType(), operand(0),
                     operand(1));
      number = numbers.try_emplace(key, number).first->second;
    }
    bounds.resize(std::max<size_t>(bounds.size(), number + 1));
    return number;
  }

  Integer current(Value value) const {
    const Cell &cell = cells.find(value)->second;
    const std::optional<Interval> &bound = bounds[cell.number];
    return bound ? cell.integer.narrowed(*bound).value_or(cell.integer) : cell.integer;
  }

  Integer refined(Value value, unsigned depth) const {
    Integer known = current(value);
    if (known.whole.isConstant() || replaced.empty() || !depth || !arithmeticOf(value))
      return known;
    Operation *op = value.getDefiningOp();
    auto operands =
        llvm::map_to_vector<3>(op->getOperands(), [&](Value v) { return refined(v, depth - 1); });
    return known.meet(evaluateWithOrders(op, operands)).value_or(known);
  }

  /// Intervals alone cannot show that `n - i` is not negative after `i < n`, so this also uses the
  /// comparisons that are known to hold.
  Integer evaluateWithOrders(Operation *op, ArrayRef<Integer> operands) const {
    constexpr size_t kLatestOrders = 16;
    Integer result = evaluate(op, operands);
    if (result.whole.lo >= 0 || result.whole.isConstant() || !isa<arith::SubIOp>(op) ||
        bitsOf(op->getResult(0).getType()) < kRegisterBits)
      return result;
    auto tighten = [&](Linear excess, double most) {
      addTo(excess, op->getResult(0), -1, kDepth);
      Interval rest(-excess.constant);
      for (auto [term, multiple] : llvm::make_second_range(excess.terms))
        rest = rest - current(term).whole * Interval(multiple);
      Integer ordered = result;
      ordered.whole = rest + Interval(0, most);
      result = result.meet(ordered).value_or(result);
    };
    tighten({}, 0);
    for (const Linear &order : ArrayRef(orders).take_back(kLatestOrders))
      tighten(order, kInfinity);
    return result;
  }

  void addTo(Linear &sum, Value value, double factor, unsigned depth) const {
    // Keeps the products of factors and values exact.
    constexpr double kMaxFactor = 0x1p16;
    Operation *op = depth ? arithmeticOf(value) : nullptr;
    if (op && bitsOf(value.getType()) == kRegisterBits) {
      if (isa<arith::AddIOp, arith::SubIOp>(op)) {
        addTo(sum, op->getOperand(0), factor, depth - 1);
        addTo(sum, op->getOperand(1), isa<arith::SubIOp>(op) ? -factor : factor, depth - 1);
        return;
      }
      if (isa<arith::MulIOp>(op))
        if (Interval by = current(op->getOperand(1)).whole;
            by.isConstant() && std::abs(by.lo * factor) <= kMaxFactor)
          return addTo(sum, op->getOperand(0), by.lo * factor, depth - 1);
    }
    auto &[term, multiple] = sum.terms[numberOf(value)];
    term = value;
    multiple += factor;
  }

  bool narrow(Value value, Interval bits, unsigned depth) {
    Integer before = current(value);
    std::optional<Integer> after = before.narrowed(bits);
    if (!after)
      return false;
    if (before.bits.isConstant())
      return true;
    unsigned number = numberOf(value);
    replaced.emplace_back(number, std::exchange(bounds[number], after->bits));
    Operation *op = arithmeticOf(value);
    while (op && passesOn(op))
      op = arithmeticOf(op->getOperand(0));
    return !op || !depth || narrowOperands(op, after->bits, depth - 1);
  }

  bool narrowOperands(Operation *op, Interval bits, unsigned depth) {
    if (op->getNumOperands() != 2)
      return true;
    Value lhs = op->getOperand(0), rhs = op->getOperand(1);
    if (auto comparison = dyn_cast<arith::CmpIOp>(op)) {
      Predicate predicate = comparison.getPredicate();
      return !bits.isConstant() ||
             narrowComparison(bits.lo == 1 ? predicate : arith::invertPredicate(predicate), lhs,
                              rhs, depth);
    }
    Interval left = current(lhs).bits, right = current(rhs).bits;
    Interval range = bits.asUnsigned();
    if (isa<arith::AndIOp>(op))
      return range.lo == 0 || (narrow(lhs, {range.lo, kWords - 1}, depth) &&
                               narrow(rhs, {range.lo, kWords - 1}, depth));
    if (isa<arith::OrIOp>(op))
      return narrow(lhs, {0, range.hi}, depth) && narrow(rhs, {0, range.hi}, depth);
    if (isa<arith::XOrIOp>(op))
      return narrow(lhs, bits ^ right, depth);
    if (bitsOf(lhs.getType()) < kRegisterBits)
      return true;
    if (isa<arith::AddIOp>(op))
      return narrow(lhs, bits - right, depth) && narrow(rhs, bits - left, depth);
    if (isa<arith::SubIOp>(op))
      return narrow(lhs, bits + right, depth) && narrow(rhs, left - bits, depth);
    if (isa<arith::ShRUIOp>(op) && right.isConstant() && right.lo < kRegisterBits)
      return narrow(lhs, (range << right) + Interval::below(std::exp2(right.lo)), depth);
    return true;
  }

  bool narrowComparison(Predicate predicate, Value lhs, Value rhs, unsigned depth) {
    if (llvm::is_contained({Predicate::ugt, Predicate::uge, Predicate::sgt, Predicate::sge},
                           predicate))
      std::swap(lhs, rhs);
    Integer first = get(lhs), second = get(rhs);
    Interval left = comparedAs(predicate, first), right = comparedAs(predicate, second);
    if (predicate == Predicate::eq && relates && first.isExact() && second.isExact()) {
      addOrder(lhs, rhs, 0);
      addOrder(rhs, lhs, 0);
    }
    if (predicate == Predicate::eq)
      return narrow(lhs, second.bits, depth) && narrow(rhs, first.bits, depth);
    if (predicate == Predicate::ne) {
      auto exclude = [&](Value value, Interval range, Interval other) {
        if (!other.isConstant())
          return true;
        return range != other &&
               narrow(value, {range.lo + (range.lo == other.lo), range.hi - (range.hi == other.lo)},
                      depth);
      };
      return exclude(lhs, left, right) && exclude(rhs, right, left);
    }

    double gap = llvm::is_contained(
        {Predicate::ult, Predicate::ugt, Predicate::slt, Predicate::sgt}, predicate);
    if (left.lo + gap > right.hi)
      return false;
    bool isSigned = predicate >= Predicate::slt && predicate <= Predicate::sge;
    Interval comparable = Interval::below(kWords) - Interval(isSigned ? kWords / 2 : 0);
    auto isPythons = [&](const Integer &integer) {
      return integer.agreed == kRegisterBits && comparable.contains(integer.whole);
    };
    // Against a constant, the bounds say it all, unless a relation such as n & 15 == 0 is sought.
    int constants = left.isConstant() + right.isConstant();
    if (isPythons(first) && isPythons(second) && constants <= relates)
      addOrder(lhs, rhs, gap);
    return narrow(lhs, {left.lo, std::min(left.hi, right.hi - gap)}, depth) &&
           narrow(rhs, {std::max(right.lo, left.lo + gap), right.hi}, depth);
  }

  void addOrder(Value lesser, Value greater, double gap) {
    Linear order{.constant = -gap};
    addTo(order, greater, 1, kDepth);
    addTo(order, lesser, -1, kDepth);
    orders.push_back(std::move(order));
  }

  bool relates;
  mutable size_t programCount = 0;
  DenseMap<Value, Cell> cells;
  DenseMap<std::tuple<OperationName, Attribute, Type, unsigned, unsigned>, unsigned> numbers;
  /// What has been assumed of the bits, by number, and the bounds that those replaced.
  SmallVector<std::optional<Interval>> bounds;
  SmallVector<std::pair<unsigned, std::optional<Interval>>> replaced;
  /// The comparisons that are known to hold, each as a sum that is at least zero.
  SmallVector<Linear> orders;
};

} // namespace maskc::mask
