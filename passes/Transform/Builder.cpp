//===- Builder.cpp - Public numbers, loops and tables for a transform -----===//

#include "passes/Transform/Builder.h"

using namespace maskc;
using namespace maskc::mask;

Value TransformBuilder::shifted(Position at, unsigned shift) {
  Value moved = at.zeros >= shift ? compute<arith::MulIOp>(at.value, 1U << (at.zeros - shift))
                                  : compute<arith::ShRUIOp>(at.value, shift - at.zeros);
  return add(moved, at.offset >> shift);
}

Value TransformBuilder::positionOf(Value number, uint32_t span, uint32_t size) {
  Value wholeGroups = compute<arith::AndIOp>(number, -span);
  return compute<arith::AddIOp>(number, compute<arith::MulIOp>(wholeGroups, size - 1));
}

void TransformBuilder::repeat(uint32_t count, uint32_t unroll, function_ref<void(Value)> body) {
  InsertionGuard guard(*this);
  Value first = constant(0);
  if (count > unroll) {
    Value end = constant(count);
    auto loop = scf::ForOp::create(*this, first, end, constant(unroll));
    setInsertionPointToStart(loop.getBody());
    first = loop.getInductionVar();
  }
  for (uint32_t turn = 0; turn < std::min(count, unroll); ++turn)
    body(add(first, turn));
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
