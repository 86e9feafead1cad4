//===- Addresses.h - From array indices to registers and offsets ----------===//

#pragma once

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Locals.h"
#include "passes/Analysis/Scalar.h"
#include "passes/M4/MachineBuilder.h"

namespace maskc::m4 {

using mask::Affine;

/// base + offset, or base + (index << shift).
struct Address {
  Value base, index;
  uint32_t offset = 0;
  unsigned shift = 0;
};

/// Half of what a load can reach, since spills will come between `sp` and the arrays.
constexpr int64_t kMaxOffsetFromSp = 2047;
/// More would be spilled, and cost more than computing the addresses.
constexpr size_t kMaxPointers = 8;

/// Every address is an affine sum, whose terms are kept in the order of their definitions. The
/// first terms of a sum then change most rarely, and are shared by the most accesses: a loop
/// carries them as one pointer.
class Addresses {
public:
  /// A prefix of a sum: the number of each value, and its multiple.
  using Terms = SmallVector<std::pair<unsigned, int64_t>, 4>;
  using Pointers = std::map<Terms, Value>;

  /// `registers` maps each value of `function` to its selected one, once there is one.
  Addresses(func::FuncOp function, MachineBuilder &b, const IRMapping &registers)
      : b(b), registers(registers), locals(function) {
    auto number = [&](ValueRange values) {
      for (Value value : values) {
        numbers[value] = ordered.size();
        ordered.push_back(value);
      }
    };
    auto arrays = llvm::filter_to_vector(function.getArguments(), [](Value argument) {
      return isa<MemRefType>(argument.getType());
    });
    for (auto [index, array] : llvm::enumerate(arrays))
      for (Value earlier : ArrayRef(arrays).take_front(index))
        argumentsOverlap |= mask::mayAlias(array, earlier);
    // Arrays come first, so that each sum starts with its base.
    function.walk([&](memref::GetGlobalOp table) { number(table.getResult()); });
    function.walk([&](Operation *op, const WalkStage &stage) {
      if (!stage.isAfterAllRegions())
        number(op->getRegion(stage.getNextRegion()).getArguments());
      else if (!isa<memref::GetGlobalOp>(op))
        number(op->getResults());
    });
  }

  uint32_t localBytes() const { return locals.bytes; }

  /// What a load or a store accesses, from `byte` of the element on.
  Address ofAccess(Operation *access, unsigned byte = 0) {
    Affine sum = sumOfAccess(access);
    sum.constant += byte;
    return split(sum, /*mayUseSp=*/true, /*mayIndex=*/true);
  }

  /// The index may be secret, so it goes to the load as it is, and into no sum.
  Address ofLookup(mask::LookupOp lookup) {
    return {.base = pointerTo(lookup.getTable()),
            .index = registers.lookup(lookup.getIndex()),
            .shift = llvm::Log2_32(mask::elementBytes(lookup.getTable().getType()))};
  }

  /// The start of an array, as a base and an offset. `sp` is a base only if `mayUseSp`.
  Address ofArray(Value array, bool mayUseSp) {
    return split(sumOf(array), mayUseSp, /*mayIndex=*/false);
  }

  Value pointerTo(Value array) {
    Affine sum = sumOf(array);
    if (sum.terms.size() == 1 && sum.terms.contains(Value()))
      return LocalOp::create(b, b.reg(), sum.constant);
    return b.add(build(sorted(sum)), sum.constant);
  }

  /// Equal for arrays and rows that may overlap while both are in use.
  uint32_t numberOf(Value array) {
    if (auto row = array.getDefiningOp<mask::RowOp>())
      array = row.getArray();
    if (auto view = array.getDefiningOp<mask::ViewOp>())
      array = view.getInput();
    return argumentsOverlap && isa<BlockArgument>(array) ? 0 : numbers.lookup(array);
  }

  /// The pointers that are worth carrying round `loop`; the last term of each is its counter.
  SmallVector<Terms> pointersFor(scf::ForOp loop) {
    unsigned counter = numbers.lookup(loop.getInductionVar());
    SmallVector<Terms> pointers;
    loop.walk([&](Operation *access) {
      // An inner loop works out its first addresses once, which costs less than carrying them.
      if (!mask::Access::of(access) || access->getParentOfType<scf::ForOp>() != loop)
        return;
      Terms terms = sorted(sumOfAccess(access));
      llvm::erase_if(terms, [&](auto term) { return term.first > counter; });
      if (terms.back().first == counter && !llvm::is_contained(pointers, terms) &&
          pointers.size() < kMaxPointers)
        pointers.push_back(terms);
    });
    return pointers;
  }

  Value firstValue(const Terms &pointer, scf::ForOp loop) {
    Affine sum;
    for (auto [number, multiple] : llvm::drop_end(pointer))
      sum.terms[ordered[number]] = multiple;
    sum.add(mask::affineOf(loop.getLowerBound()), pointer.back().second);
    return b.add(build(sorted(sum)), sum.constant);
  }

  /// The sums that are in registers here. A region restores this when it ends.
  Pointers known;

private:
  Affine sumOf(Value array) {
    Affine sum;
    if (auto row = array.getDefiningOp<mask::RowOp>()) {
      sum = sumOf(row.getArray());
      if (Value start = row.getStart())
        sum.add(mask::affineOf(start), mask::elementBytes(row.getType()));
      else
        sum.add(mask::affineOf(row.getShare()), mask::strideBytes(row.getArray().getType()));
    } else if (auto view = array.getDefiningOp<mask::ViewOp>()) {
      sum = sumOf(view.getInput());
    } else if (locals.offsets.contains(array)) {
      sum.terms[Value()] = 1;
      sum.constant = locals.offsets[array];
    } else {
      sum.terms[array] = 1;
    }
    return sum;
  }

  Affine sumOfAccess(Operation *access) {
    ValueRange arrayAndIndex = access->getOperands().take_back(2);
    Affine sum = sumOf(arrayAndIndex[0]);
    sum.add(mask::affineOf(arrayAndIndex[1]), mask::Access::of(access)->bytes);
    return sum;
  }

  Terms sorted(const Affine &sum) {
    Terms terms;
    for (auto [value, multiple] : sum.terms)
      terms.emplace_back(numbers.lookup(value), multiple);
    llvm::sort(terms);
    return terms;
  }

  Value build(Terms terms) {
    if (auto found = known.find(terms); found != known.end())
      return found->second;
    auto [number, multiple] = terms.pop_back_val();
    Value value = ordered[number];
    if (!value)
      return LocalOp::create(b, b.reg(), 0);
    if (auto table = value.getDefiningOp<memref::GetGlobalOp>())
      return AddressOp::create(b, b.reg(), table.getName());
    Value term = registers.lookup(value);
    if (terms.empty())
      return b.multiply(term, b.constant(multiple));
    Value prefix = build(terms);
    Value scaled = b.multiply(term, b.constant(std::abs(multiple)));
    return multiple < 0 ? b.subtract(prefix, scaled) : b.add(prefix, scaled);
  }

  Address split(const Affine &sum, bool mayUseSp, bool mayIndex) {
    Terms terms = sorted(sum);
    auto constant = static_cast<uint32_t>(sum.constant);
    auto [last, multiple] = terms.back();
    if (terms.size() == 1 && last == 0) {
      if (mayUseSp && constant <= kMaxOffsetFromSp)
        return {.base = b.name(Register::SP), .offset = constant};
      return {.base = LocalOp::create(b, b.reg(), constant & ~kMaxOffset),
              .offset = constant & kMaxOffset};
    }
    if (mayIndex && terms.size() > 1 && constant == 0 && !known.contains(terms) &&
        llvm::is_contained({1, 2, 4, 8}, multiple) && !isa<MemRefType>(ordered[last].getType())) {
      terms.pop_back();
      return {.base = build(terms),
              .index = registers.lookup(ordered[last]),
              .shift = llvm::Log2_32(multiple)};
    }
    return {.base = b.add(build(terms), constant & ~kMaxOffset), .offset = constant & kMaxOffset};
  }

  MachineBuilder &b;
  const IRMapping &registers;
  /// Number 0 is the null value, which stands for the start of the function's arrays.
  SmallVector<Value> ordered{Value()};
  DenseMap<Value, unsigned> numbers;
  mask::Locals locals;
  bool argumentsOverlap = false;
};

} // namespace maskc::m4
