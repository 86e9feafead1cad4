//===- Builder.cpp - Public numbers, loops and tables for a transform -----===//

#include "passes/NTT/Builder.h"

using namespace maskc;
using namespace maskc::mask;

Position Position::without(uint32_t bit) const {
  Position rank{{}, offset % bit + offset / (2 * bit) * bit};
  for (Part part : parts)
    rank.parts.push_back(part.step > bit ? Part{part.value, part.step / 2, part.end / 2} : part);
  return rank;
}

Value TransformBuilder::divided(const Position &at, uint32_t unit) {
  Value sum = constant(0);
  for (auto [value, step, end] : at.parts)
    if (end > unit)
      sum = compute<arith::AddIOp>(
          sum, step >= unit ? compute<arith::MulIOp>(value, step / unit)
                            : compute<arith::ShRUIOp>(value, llvm::Log2_32(unit / step)));
  return add(sum, at.offset / unit);
}

Value TransformBuilder::positionOf(Value number, uint32_t span) {
  return compute<arith::AddIOp>(number, compute<arith::AndIOp>(number, -span));
}

void TransformBuilder::repeat(uint32_t count, function_ref<void(Value)> body) {
  Value first = constant(0);
  if (count == 1)
    return body(first);
  InsertionGuard guard(*this);
  Value end = constant(count);
  auto loop = scf::ForOp::create(*this, first, end, constant(1));
  setInsertionPointToStart(loop.getBody());
  body(loop.getInductionVar());
}

void TransformBuilder::forEach(Position start, uint32_t step, uint32_t end, uint32_t unroll,
                               function_ref<void(const Position &)> body) {
  uint32_t stride = std::min(step * std::max(unroll, 1U), end);
  repeat(end / stride, [&](Value iteration) {
    if (stride < end)
      start.parts.push_back({iteration, stride, end});
    for (uint32_t offset = 0; offset < stride; offset += step)
      body(start + offset);
  });
}

Value TransformBuilder::lookUp(ArrayRef<uint32_t> table, Value index) {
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

Value TransformBuilder::load(Value array, Value index, unsigned bytes) {
  Type type = isSecret(array.getType()) ? Type(getType<WordType>(kRegisterBits)) : getI32Type();
  return LoadWordOp::create(*this, type, array, asIndex(index), bytes);
}

Operation *TransformBuilder::store(Value value, Value array, Value index, unsigned bytes) {
  return StoreWordOp::create(*this, value, array, asIndex(index), bytes);
}
