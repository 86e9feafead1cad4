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
  Position without(uint32_t bit) const {
    Position rank{{}, offset % bit + offset / (2 * bit) * bit};
    for (Part part : parts)
      rank.parts.push_back(part.step > bit ? Part{part.value, part.step / 2, part.end / 2} : part);
    return rank;
  }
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
  Value divided(const Position &at, uint32_t unit = 1) {
    Value sum = constant(0);
    for (auto [value, step, end] : at.parts)
      if (end > unit)
        sum = compute<arith::AddIOp>(
            sum, step >= unit ? compute<arith::MulIOp>(value, step / unit)
                              : compute<arith::ShRUIOp>(value, llvm::Log2_32(unit / step)));
    return add(sum, at.offset / unit);
  }

  /// The lower position of butterfly `number`.
  Value positionOf(Value number, uint32_t span) {
    return compute<arith::AddIOp>(number, compute<arith::AndIOp>(number, -span));
  }

  Value dsp(Dsp kind, ValueRange inputs) { return DspOp::create(*this, kind, inputs).getResult(0); }

  /// Runs `body` for each number below `count`.
  void repeat(uint32_t count, function_ref<void(Value)> body) {
    Value first = constant(0);
    if (count == 1)
      return body(first);
    InsertionGuard guard(*this);
    Value end = constant(count);
    auto loop = scf::ForOp::create(*this, first, end, constant(1));
    setInsertionPointToStart(loop.getBody());
    body(loop.getInductionVar());
  }

  /// Runs `body` for `start` plus each multiple of `step` below `end`, up to `unroll` in an
  /// iteration.
  void forEach(Position start, uint32_t step, uint32_t end, uint32_t unroll,
               function_ref<void(const Position &)> body) {
    uint32_t stride = std::min(step * std::max(unroll, 1U), end);
    repeat(end / stride, [&](Value iteration) {
      if (stride < end)
        start.parts.push_back({iteration, stride, end});
      for (uint32_t offset = 0; offset < stride; offset += step)
        body(start + offset);
    });
  }

  /// Entry `index` of a constant table, which is made unless the module has an equal one.
  Value lookUp(ArrayRef<uint32_t> table, Value index) {
    if (llvm::all_equal(table))
      return constant(table.front());
    if (std::optional<uint64_t> known = constantOf(index))
      return constant(table[*known]);
    unsigned bits =
        std::max<unsigned>(llvm::PowerOf2Ceil(llvm::bit_width(*llvm::max_element(table))), 8);
    auto type = MemRefType::get({static_cast<int64_t>(table.size())}, getIntegerType(bits));
    auto values = DenseElementsAttr::get(
        RankedTensorType::get(type.getShape(), type.getElementType()),
        llvm::map_to_vector(table, [&](uint32_t entry) { return APInt(bits, entry); }));
    auto tables = cast<ModuleOp>(symbols.getOp()).getOps<memref::GlobalOp>();
    auto equal = llvm::find_if(
        tables, [&](memref::GlobalOp other) { return other.getInitialValueAttr() == values; });
    OpBuilder apart(getContext());
    StringAttr name = equal != tables.end()
                          ? (*equal).getSymNameAttr()
                          : symbols.insert(memref::GlobalOp::create(
                                apart, getLoc(), tableName, getStringAttr("private"), type, values,
                                /*constant=*/true, IntegerAttr()));
    Value array = memref::GetGlobalOp::create(*this, type, name.getValue());
    Value entry = memref::LoadOp::create(*this, array, asIndex(index));
    return bits < kRegisterBits ? arith::ExtUIOp::create(*this, getI32Type(), entry) : entry;
  }

  /// Entry `index` of each column. Those that vary lie row by row in one table, so that a loop
  /// needs only one pointer to them.
  Values lookUpRow(ArrayRef<std::vector<uint32_t>> columns, Value index) {
    auto varies = [](ArrayRef<uint32_t> column) { return !llvm::all_equal(column); };
    std::vector<uint32_t> table;
    for (size_t row = 0; row < columns.front().size(); ++row)
      for (ArrayRef<uint32_t> column : llvm::make_filter_range(columns, varies))
        table.push_back(column[row]);
    Value start = compute<arith::MulIOp>(index, llvm::count_if(columns, varies));
    uint32_t place = 0;
    return llvm::map_to_vector(columns, [&](ArrayRef<uint32_t> column) {
      return varies(column) ? lookUp(table, add(start, place++)) : constant(column.front());
    });
  }

  /// Both count in `bytes`, and move 32-bit values.
  Value load(Value array, Value index, unsigned bytes) {
    Type type = isSecret(array.getType()) ? Type(getType<WordType>(kRegisterBits)) : getI32Type();
    return LoadWordOp::create(*this, type, array, asIndex(index), bytes);
  }

  Operation *store(Value value, Value array, Value index, unsigned bytes) {
    return StoreWordOp::create(*this, value, array, asIndex(index), bytes);
  }

private:
  Value asIndex(Value number) { return createOrFold<arith::IndexCastOp>(getIndexType(), number); }

  SymbolTable &symbols;
  StringRef tableName;
};

} // namespace maskc::mask
