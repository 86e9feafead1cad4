//===- Memories.h - What the arrays of a source hold ----------------------===//

#pragma once

#include "passes/Analysis/Ranges.h"
#include "passes/Analysis/Written.h"

#include <deque>

namespace maskc::mask {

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
    bool isRow = false;
  };
  /// For each public array that a negative number is stored in, by its origin: such a store.
  using Negatives = DenseMap<Value, Operation *>;

  Memories(Negatives &negatives, bool followsWrites)
      : negatives(negatives), followsWrites(followsWrites) {}

  Array of(Value array) const { return arrays.lookup(array); }
  void bind(Value name, Array array) { arrays[name] = array; }
  void addArgument(BlockArgument array, bool isOutput, std::optional<Interval> elements);
  /// For an operation whose result is an array.
  void define(Operation *op);

  Integer load(memref::LoadOp load, Interval index) const;
  void noteStore(Operation *store, Value array, const Integer &value);

  /// Each is for all the elements that `op` may touch at `index`, or else for the whole array.
  void write(Operation *op, Value array, std::optional<Interval> index);
  std::optional<Fault> read(Operation *op, Value array, std::optional<Interval> index);
  /// What is known of an output at the end, unless it is all written.
  std::optional<Findings::Output> leftOf(BlockArgument output) const;

  Writes writes;
  /// The operations on arrays that start empty.
  DenseSet<Operation *> touchingEmpty;

private:
  Memory &add(Value origin, bool startsEmpty);

  Negatives &negatives;
  bool followsWrites;
  DenseMap<Value, Array> arrays;
  std::map<void *, Memory> memories;
  std::deque<Written> records;
};

} // namespace maskc::mask
