//===- Builder.h - Public numbers, loops and tables for a transform -------===//

#pragma once

#include "passes/Support/WordBuilder.h"

namespace maskc::mask {

/// `value` << `zeros`, plus an `offset` that has no bit in common with that.
struct Position {
  Value value;
  unsigned zeros = 0;
  uint32_t offset = 0;

  Position operator+(uint32_t more) const { return {value, zeros, offset + more}; }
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
  /// `at` >> `shift`, in a form from which the back end can tell how it advances.
  Value shifted(Position at, unsigned shift);
  /// The lowest position of unit `number`, if each unit has `size` positions that are `span` apart.
  Value positionOf(Value number, uint32_t span, uint32_t size = 2);
  Value dsp(Dsp kind, ValueRange inputs) { return DspOp::create(*this, kind, inputs).getResult(0); }

  /// Runs `body` for each number below `count`, with up to `unroll` of them in a turn.
  void repeat(uint32_t count, uint32_t unroll, function_ref<void(Value)> body);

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
