//===- Memories.h - What the arrays of a source hold ----------------------===//

#pragma once

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Lengths.h"
#include "passes/Analysis/Ranges.h"
#include "passes/Analysis/Written.h"

#include <deque>

namespace maskc::mask {

/// The least that one store writes: an element, or a word of a wide one.
inline unsigned unitBytes(Value array) { return std::min(elementBytes(typeOf(array)), 4U); }

inline unsigned unitsPerElement(Value array) {
  return elementBytes(typeOf(array)) / unitBytes(array);
}

/// An array of run-time length is one unit.
inline unsigned unitsIn(Value origin) {
  return hasRunTimeLength(origin) ? 1 : typeOf(origin).getNumElements() * unitsPerElement(origin);
}

/// Follows the arrays that matter to the range analysis: public ones for their values, and outputs
/// and tables for what has been written.
class Memories {
public:
  struct Memory {
    /// The allocation, or the gadget's argument.
    Value origin;
    DenseIntElementsAttr constants;
    /// Of a public array.
    Interval elements;
    /// Whether it starts with nothing in it.
    bool startsEmpty = false;
    Written *written = nullptr;
  };
  /// An array, or with `isRow` one of its shares. `memory` is null if it does not matter.
  struct Array {
    Memory *memory = nullptr;
    bool isRow = false, isSlice = false;
    /// The element of `memory` that it starts at.
    Interval start = Interval(0);
  };
  /// For each public array that a negative number is stored in, by its origin: such a store.
  using Negatives = DenseMap<Value, Operation *>;

  Memories(Negatives &negatives, bool followsWrites)
      : negatives(negatives), followsWrites(followsWrites) {}

  Array of(Value array) const { return arrays.lookup(array); }
  void bind(Value name, Array array) { arrays[name] = array; }
  void addArgument(BlockArgument array, bool isOutput, std::optional<Interval> elements) {
    if (!isOutput && isSecret(array.getType()))
      return;
    Memory &memory = add(array, isOutput);
    if (elements)
      memory.elements = *memory.elements.intersect(*elements);
  }

  /// For an operation whose result is an array. A slice starts at `start` of its operand.
  void define(Operation *op, Interval start = Interval(0)) {
    Value array = op->getResult(0);
    if (isView(op)) {
      Array whole = of(op->getOperand(0));
      bind(array, {whole.memory, whole.isRow || isa<RowOp>(op), whole.isSlice || isa<SliceOp>(op),
                   whole.start + start});
    } else if (auto address = dyn_cast<memref::GetGlobalOp>(op)) {
      if (Memory &memory = add(array, false); !memory.constants)
        memory.constants = contentsOf(address);
    } else if (isa<TableOp>(op) || !isSecret(array.getType())) {
      add(array, isa<TableOp>(op));
    }
  }

  Integer load(memref::LoadOp load, Interval index) const {
    const Memory &memory = *of(load.getMemRef()).memory;
    if (memory.constants) {
      Interval all = Interval::below(memory.constants.size());
      index = (index + of(load.getMemRef()).start).intersect(all).value_or(all);
      // A search of a long table would be repeated at each load.
      constexpr double kLongestSearch = 4096;
      if (index.hi - index.lo > kLongestSearch)
        return Integer::exact(memory.elements);
      auto entries = memory.constants.getValues<APInt>();
      Interval found(entries[index.lo].getZExtValue());
      for (auto at = static_cast<size_t>(index.lo); at <= index.hi; ++at)
        found = found.hull(Interval(entries[at].getZExtValue()));
      return Integer::exact(found);
    }
    if (Operation *store = negatives.lookup(memory.origin))
      return {memory.elements, {-kInfinity, kInfinity}, bitsOf(load.getType()), true, true, store};
    return Integer::exact(memory.elements);
  }

  void noteStore(Operation *store, Value array, const Integer &value) {
    if (value.mayBeNegative() && !isSecret(array.getType()))
      negatives.try_emplace(of(array).memory->origin, store);
  }

  /// Each is for all the elements that `op` may touch at `index`, or else for the whole array.
  void write(Operation *op, Value array, std::optional<Interval> index) {
    Memory *memory = of(array).memory;
    if (!memory || !memory->startsEmpty)
      return;
    if (!followsWrites)
      touchingEmpty.insert(op);
    else if (of(array).isRow || !isPinned(array, index))
      memory->written->mayWrite(unitsAt(op, array, index));
    else
      writes.write(*memory->written, unitsAt(op, array, index));
  }

  /// For an array of run-time length.
  void writeWhole(Value array) {
    if (Array part = of(array); part.memory && part.memory->written && !part.isRow && !part.isSlice)
      writes.write(*part.memory->written, part.memory->written->all());
  }

  std::optional<Fault> read(Operation *op, Value array, std::optional<Interval> index) {
    Memory *memory = of(array).memory;
    if (!memory || !memory->startsEmpty)
      return std::nullopt;
    if (!followsWrites) {
      touchingEmpty.insert(op);
      return std::nullopt;
    }
    const Written &written = *memory->written;
    if (written.isComplete())
      return std::nullopt;
    Written::Units units = unitsAt(op, array, index);
    auto at = [&](Fault::Kind kind, std::optional<unsigned> unit) -> std::optional<Fault> {
      if (!unit)
        return std::nullopt;
      unsigned element = *unit / unitsPerElement(array);
      return Fault{kind, op, Interval(element)};
    };
    if (!memory->origin.getDefiningOp<TableOp>()) {
      return isPinned(array, index) || written.isUntouched(units)
                 ? at(Fault::UnwrittenOutput, written.firstNeverWritten(units))
                 : std::nullopt;
    }
    if (std::optional<Fault> never = at(Fault::UnwrittenEntry, written.firstNeverWritten(units)))
      return never;
    return at(Fault::DoubtfulEntry, written.firstInDoubt(units));
  }

  /// What is known of an output at the end, unless it is all written.
  std::optional<Findings::Output> leftOf(BlockArgument output) const {
    Memory *memory = of(output).memory;
    if (!memory || !memory->written || memory->written->isComplete())
      return std::nullopt;
    std::optional<unsigned> unit = memory->written->firstNeverWritten(memory->written->all());
    return Findings::Output{output.getArgNumber(),
                            unit ? std::optional(*unit / unitsPerElement(output)) : std::nullopt};
  }

  Writes writes;
  /// The operations on arrays that start empty.
  DenseSet<Operation *> touchingEmpty;

private:
  Memory &add(Value origin, bool startsEmpty) {
    MemRefType type = typeOf(origin);
    auto [place, isNew] = memories.try_emplace(origin.getAsOpaquePointer());
    Memory &memory = place->second;
    if (isNew)
      memory = {origin, {}, Interval::below(std::exp2(bitsOf(type.getElementType()))), startsEmpty};
    if (startsEmpty && followsWrites)
      memory.written = &records.emplace_back(unitsIn(origin));
    bind(origin, {&memory});
    return memory;
  }

  Written::Units unitsAt(Operation *op, Value array, std::optional<Interval> index) const {
    Array part = of(array);
    Interval range = index.value_or(Interval::below(capacityOf(typeOf(array))));
    std::optional<Access> access = Access::of(op);
    double each = access ? access->bytes / unitBytes(array) : unitsPerElement(array);
    Interval first = part.start * Interval(unitsPerElement(array)) + range * Interval(each);
    double all = unitsIn(part.memory->origin);
    return {static_cast<unsigned>(std::min(first.lo, all - 1)),
            static_cast<unsigned>(std::min(first.hi + each, all))};
  }

  /// Whether the units of an access are exactly those that it touches.
  bool isPinned(Value array, std::optional<Interval> index) const {
    Array part = of(array);
    return !hasRunTimeLength(part.memory->origin) && part.start.isConstant() &&
           (index ? index->isConstant() : !hasRunTimeLength(array));
  }

  Negatives &negatives;
  bool followsWrites;
  DenseMap<Value, Array> arrays;
  std::map<void *, Memory> memories;
  std::deque<Written> records;
};

} // namespace maskc::mask
