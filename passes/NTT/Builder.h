//===- Builder.h - Public numbers, loops and tables for a transform -------===//

#pragma once

#include "passes/Utils/WordBuilder.h"

namespace maskc::mask {

/// A sum of `parts` and an `offset`, no two of which have a bit in common.
struct Position {
  /// `value` * `step`, which is below `end`; `step` and `end` are powers of two.
  struct Part {
    Value value;
    uint32_t step, end;
  };

  SmallVector<Part, 3> parts;
  uint32_t offset = 0;

  Position operator+(uint32_t more) const { return {parts, offset + more}; }
  /// Its rank among the positions that lack `bit`, which must lie in no part.
  Position without(uint32_t bit) const;
};

/// Its numbers are public values of type i32.
class TransformBuilder : public WordBuilder {
public:
  TransformBuilder(TransformOp transform, SymbolTable &symbols, StringRef tableName)
      : WordBuilder(transform), symbols(symbols), tableName(tableName) {}

  template <typename Op>
  Value compute(Value x, Value y) {
    return createOrFold<Op>(x, y);
  }
  template <typename Op>
  Value compute(Value x, uint32_t y) {
    return compute<Op>(x, constant(y));
  }
  Value add(Value x, uint32_t y) { return compute<arith::AddIOp>(x, y); }
  /// `at` / `unit`, for a power of two, in a form from which the back end can tell how it advances.
  Value divided(const Position &at, uint32_t unit = 1);
  /// The lower position of butterfly `number`.
  Value positionOf(Value number, uint32_t span);
  Value dsp(Dsp kind, ValueRange inputs) { return DspOp::create(*this, kind, inputs).getResult(0); }

  /// Runs `body` for each number below `count`.
  void repeat(uint32_t count, function_ref<void(Value)> body);
  /// Runs `body` for `start` plus each multiple of `step` below `end`, up to `unroll` in an
  /// iteration.
  void forEach(Position start, uint32_t step, uint32_t end, uint32_t unroll,
               function_ref<void(const Position &)> body);

  /// Entry `index` of a constant table, which is made unless the module has an equal one.
  Value lookUp(ArrayRef<uint32_t> table, Value index);
  /// Both count in `bytes`, and move 32-bit values.
  Value load(Value array, Value index, unsigned bytes);
  Operation *store(Value value, Value array, Value index, unsigned bytes);

private:
  Value asIndex(Value number) { return createOrFold<arith::IndexCastOp>(getIndexType(), number); }

  SymbolTable &symbols;
  StringRef tableName;
};

} // namespace maskc::mask
