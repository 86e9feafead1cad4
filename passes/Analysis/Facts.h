//===- Facts.h - What holds of the public values on one path --------------===//

#pragma once

#include "passes/Analysis/Integer.h"

namespace maskc::mask {

/// A trace computes an expression again wherever the source repeats it. So values are numbered, and
/// what a condition says of one holds for all that have its number.
class Facts {
public:
  void set(Value value, const Integer &integer);
  /// Evaluates an operation of the arith dialect.
  void compute(Operation *op);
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
  void forgetSince(Mark mark);

  /// Whether exactly one of the two conditions holds, as far as their form shows.
  bool areOpposite(Value first, Value second) const;

private:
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
  unsigned newNumber(Value value);
  Integer current(Value value) const;
  Integer refined(Value value, unsigned depth) const;
  Integer evaluateWithOrders(Operation *op, ArrayRef<Integer> operands) const;
  void addTo(Linear &sum, Value value, double factor, unsigned depth) const;
  bool narrow(Value value, Interval bits, unsigned depth);
  bool narrowOperands(Operation *op, Interval bits, unsigned depth);
  bool narrowComparison(arith::CmpIPredicate predicate, Value lhs, Value rhs, unsigned depth);

  DenseMap<Value, Cell> cells;
  DenseMap<std::tuple<OperationName, Attribute, Type, unsigned, unsigned>, unsigned> numbers;
  /// What has been assumed of the bits, by number, and the bounds that those replaced.
  SmallVector<std::optional<Interval>> bounds;
  SmallVector<std::pair<unsigned, std::optional<Interval>>> replaced;
  /// The comparisons that are known to hold, each as a sum that is at least zero.
  SmallVector<Linear> orders;
};

} // namespace maskc::mask
