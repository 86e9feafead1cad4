//===- Relations.cpp - Linear inequalities between public values ----------===//
// Intervals cannot show that 16 i + j is below n after i < n >> 4. This states what Facts knows of
// Python's values as a system of inequalities, and asks MLIR's Presburger library.

#include "mlir/Analysis/Presburger/IntegerRelation.h"
#include "mlir/Analysis/Presburger/Simplex.h"
#include "passes/Analysis/Bounds.h"
#include "passes/Analysis/Facts.h"
#include "passes/Analysis/Scalar.h"

#include <map>

using namespace maskc;
using namespace maskc::mask;
using llvm::DynamicAPInt;

namespace {

/// A double is exact below this.
constexpr double kExact = 0x1p53;

/// Multiples of variables, and a constant.
struct Sum {
  std::map<unsigned, DynamicAPInt> terms;
  DynamicAPInt constant;

  Sum(int64_t value = 0) : constant(value) {}

  Sum operator+(const Sum &other) const {
    Sum sum = *this;
    sum.constant += other.constant;
    for (const auto &[variable, multiple] : other.terms)
      sum.terms[variable] += multiple;
    return sum;
  }
  Sum operator*(int64_t factor) const {
    Sum product = *this;
    product.constant *= factor;
    for (DynamicAPInt &multiple : llvm::make_second_range(product.terms))
      multiple *= factor;
    return product;
  }
  Sum operator-(const Sum &other) const { return *this + other * -1; }
};

} // namespace

class Facts::Relations {
public:
  explicit Relations(const Facts &facts) : facts(facts) {
    constexpr size_t kLatestOrders = 24;
    ++facts.programCount;
    for (const Linear &order : ArrayRef(facts.orders).take_back(kLatestOrders)) {
      Sum sum(static_cast<int64_t>(order.constant));
      for (auto [term, multiple] : llvm::make_second_range(order.terms))
        sum = sum + of(term) * static_cast<int64_t>(multiple);
      known.push_back(sum);
    }
  }

  /// Python's value.
  Sum of(Value value, unsigned depth = 2 * kDepth) {
    unsigned number = facts.numberOf(value);
    if (auto found = sums.find(number); found != sums.end())
      return found->second;
    std::optional<Sum> defined = depth ? definitionOf(value, depth - 1) : std::nullopt;
    std::optional<int64_t> fixed = constantIn(value);
    Sum sum = defined ? *defined : fixed ? Sum(*fixed) : newVariable();
    Interval whole = facts.current(value).whole;
    if (!sum.terms.empty() && std::abs(whole.lo) < kExact)
      known.push_back(sum - static_cast<int64_t>(whole.lo));
    if (!sum.terms.empty() && std::abs(whole.hi) < kExact)
      known.push_back(Sum(static_cast<int64_t>(whole.hi)) - sum);
    return sums[number] = sum;
  }

  bool showsNotNegative(const Sum &sum) const {
    presburger::IntegerPolyhedron counterexamples = polyhedron();
    counterexamples.addInequality(rowOf(Sum(-1) - sum));
    return presburger::Simplex(counterexamples).isEmpty() || counterexamples.isIntegerEmpty();
  }

  Interval boundsOf(const Sum &sum) const {
    presburger::Simplex simplex(polyhedron());
    if (simplex.isEmpty())
      return {-kInfinity, kInfinity};
    auto [least, most] = simplex.computeIntegerBounds(rowOf(sum));
    auto orElse = [](const presburger::MaybeOptimum<DynamicAPInt> &bound, double none) {
      return bound.isBounded() && abs(*bound) < static_cast<int64_t>(kExact)
                 ? static_cast<double>(static_cast<int64_t>(*bound))
                 : none;
    };
    double lo = orElse(least, -kInfinity), hi = orElse(most, kInfinity);
    return lo <= hi ? Interval(lo, hi) : Interval(-kInfinity, kInfinity);
  }

private:
  Sum newVariable() {
    Sum sum;
    sum.terms[variables++] = 1;
    return sum;
  }

  std::optional<int64_t> constantIn(Value value) const {
    Interval whole = facts.current(value).whole;
    if (!whole.isConstant() || std::abs(whole.lo) >= kExact)
      return std::nullopt;
    return static_cast<int64_t>(whole.lo);
  }

  Sum quotient(Value value, int64_t divisor, unsigned depth) {
    std::pair key(facts.numberOf(value), divisor);
    if (auto found = quotients.find(key); found != quotients.end())
      return found->second;
    Sum result = newVariable(), remainder = of(value, depth) - result * divisor;
    known.push_back(remainder);
    known.push_back(Sum(divisor - 1) - remainder);
    return quotients[key] = result;
  }

  std::optional<Sum> definitionOf(Value value, unsigned depth) {
    Operation *op = value.getDefiningOp();
    if (!op)
      return counterOf(value, depth);
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      unsigned number = cast<OpResult>(value).getResultNumber();
      return extremumOf(branch.getCondition(), branch.thenYield().getOperand(number),
                        branch.elseYield().getOperand(number), depth);
    }
    if (!isa<arith::ArithDialect>(op->getDialect()) || !op->getNumOperands())
      return std::nullopt;
    if (passesOn(op))
      return of(op->getOperand(0), depth + 1);
    if (op->getNumOperands() < 2 || bitsOf(value.getType()) != kRegisterBits)
      return std::nullopt;
    if (auto select = dyn_cast<arith::SelectOp>(op))
      return extremumOf(select.getCondition(), select.getTrueValue(), select.getFalseValue(),
                        depth);
    Value lhs = op->getOperand(0), rhs = op->getOperand(1);
    if (isa<arith::AddIOp>(op))
      return of(lhs, depth) + of(rhs, depth);
    if (isa<arith::SubIOp>(op))
      return of(lhs, depth) - of(rhs, depth);
    if (isa<arith::MulIOp, arith::AndIOp>(op) && !constantIn(rhs))
      std::swap(lhs, rhs);
    std::optional<int64_t> constant = constantIn(rhs);
    if (!constant)
      return std::nullopt;
    if (isa<arith::MulIOp>(op))
      return of(lhs, depth) * *constant;
    if (isa<arith::AndIOp>(op))
      return maskedOf(lhs, *constant, depth);
    if (!isa<arith::ShLIOp, arith::ShRUIOp>(op) || *constant < 0 || *constant >= kRegisterBits ||
        !facts.current(rhs).isExact())
      return std::nullopt;
    int64_t power = int64_t{1} << *constant;
    return isa<arith::ShLIOp>(op) ? of(lhs, depth) * power : quotient(lhs, power, depth);
  }

  std::optional<Sum> maskedOf(Value value, int64_t mask, unsigned depth) {
    if (mask >= 0 && llvm::isPowerOf2_64(mask + 1))
      return of(value, depth) - quotient(value, mask + 1, depth) * (mask + 1);
    bool isExact = facts.current(value).isExact();
    if (int64_t power = mask < 0 ? -mask : static_cast<int64_t>(kWords) - mask;
        (mask < 0 || isExact) && power > 0 && llvm::isPowerOf2_64(power))
      return quotient(value, power, depth) * power;
    if (!isExact)
      return std::nullopt;
    Sum result = newVariable();
    known.push_back(of(value, depth) - result);
    return result;
  }

  /// A counter is its start and a multiple of its step.
  std::optional<Sum> counterOf(Value value, unsigned depth) {
    scf::ForOp loop = scf::getForInductionVarOwner(value);
    if (!loop || constantIn(value) || constantOf(loop.getStep()) == 1)
      return std::nullopt;
    Integer start = facts.current(loop.getLowerBound());
    if (!start.isExact() || start.whole.hi >= kLoopLimit - 1)
      return std::nullopt;
    return of(loop.getLowerBound(), depth) + newVariable() * *constantOf(loop.getStep());
  }

  /// The lesser or the greater of two values, if that is what `condition` chooses.
  std::optional<Sum> extremumOf(Value condition, Value first, Value second, unsigned depth) {
    using enum arith::CmpIPredicate;
    auto test = condition.getDefiningOp<arith::CmpIOp>();
    // A side that never runs has no values.
    if (!test || test.getPredicate() < ult || !facts.cells.contains(first) ||
        !facts.cells.contains(second))
      return std::nullopt;
    bool isLesser = test.getPredicate() <= ule;
    if (!facts.areSame(first, test.getLhs())) {
      std::swap(first, second);
      isLesser = !isLesser;
    }
    if (!facts.areSame(first, test.getLhs()) || !facts.areSame(second, test.getRhs()) ||
        !facts.current(test.getLhs()).isExact() || !facts.current(test.getRhs()).isExact())
      return std::nullopt;
    Sum result = newVariable();
    for (Value side : test.getOperands())
      known.push_back((of(side, depth) - result) * (isLesser ? 1 : -1));
    return result;
  }

  SmallVector<DynamicAPInt> rowOf(const Sum &sum) const {
    SmallVector<DynamicAPInt> row(variables + 1);
    for (const auto &[variable, multiple] : sum.terms)
      row[variable] = multiple;
    row.back() = sum.constant;
    return row;
  }

  presburger::IntegerPolyhedron polyhedron() const {
    presburger::IntegerPolyhedron all(presburger::PresburgerSpace::getSetSpace(variables));
    for (const Sum &sum : known)
      all.addInequality(rowOf(sum));
    return all;
  }

  const Facts &facts;
  unsigned variables = 0;
  /// None is negative.
  std::vector<Sum> known;
  std::map<unsigned, Sum> sums;
  std::map<std::pair<unsigned, int64_t>, Sum> quotients;
};

Interval Facts::relatedBoundsOf(Value value) const {
  Relations relations(*this);
  return relations.boundsOf(relations.of(value));
}

Facts::Fit Facts::fitOf(const Reach &reach) const {
  Value start = reach.start->get(), size = lengthOf(reach.array);
  Value length = reach.length ? reach.length->get() : nullptr;
  Integer first = get(start),
          count = length ? get(length) : Integer::exact(Interval(reach.fixedLength));
  Integer all = size ? get(size) : Integer::exact(Interval(capacityOf(reach.type())));
  // The size has been checked, so it is Python's value unless that may be 2^32 away.
  if (std::min({first.agreed, count.agreed, all.agreed}) < kRegisterBits ||
      !Interval(-kWords / 2, kWords - 1).contains(all.whole))
    return Fit::InDoubt;
  int64_t bytes = elementBytes(reach.type());
  Interval room =
      all.whole * Interval(bytes) - (first.whole + count.whole) * Interval(reach.unitBytes);
  if (std::min({first.whole.lo, count.whole.lo, room.lo}) >= 0)
    return Fit::Inside;

  Relations relations(*this);
  Sum from = relations.of(start), units = length ? relations.of(length) : reach.fixedLength;
  Sum left = (size ? relations.of(size) : capacityOf(reach.type())) * bytes -
             (from + units) * reach.unitBytes;
  if ((first.whole.lo >= 0 || relations.showsNotNegative(from)) &&
      (count.whole.lo >= 0 || relations.showsNotNegative(units)) &&
      relations.showsNotNegative(left))
    return Fit::Inside;
  // The machine's value of a number that is far outside may be inside.
  auto isNear = [](const Integer &value) {
    return Interval(-kWords / 2, kWords - 1).contains(value.whole);
  };
  bool leaves =
      first.whole.hi < 0 || count.whole.hi < 0 || relations.showsNotNegative(Sum(-1) - left);
  return leaves && isNear(first) && isNear(count) ? Fit::Outside : Fit::InDoubt;
}
