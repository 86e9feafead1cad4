//===- Expressions.cpp - Builds unsigned C that has no undefined behaviour ===//

#include "passes/C/Expressions.h"

#include "mlir/Dialect/EmitC/IR/EmitC.h"

using namespace maskc;
using namespace mlir::emitc;

Type Expressions::opaque(const Twine &name) {
  return emitc::OpaqueType::get(getContext(), name.str());
}

Type Expressions::pointerTo(MemRefType array, bool isConst) {
  return emitc::PointerType::get(
      isConst ? opaque("const uint" + Twine(8 * mask::elementBytes(array)) + "_t")
              : elementOf(array));
}

void Expressions::line(StringRef text, ValueRange values) {
  VerbatimOp::create(*this, text, values);
}

Value Expressions::literal(StringRef text, Type type) {
  return LiteralOp::create(*this, type, text);
}

Value Expressions::constant(uint32_t value) {
  return literal(llvm::formatv(value < 256 ? "UINT32_C({0})" : "UINT32_C({0:x})", value).str(),
                 word());
}

Value Expressions::cast(Value value, Type type) {
  return value.getType() == type ? value : CastOp::create(*this, type, value);
}

Value Expressions::helper(StringRef name, ArrayRef<Value> words) {
  return CallOpaqueOp::create(*this, word(), name, ValueRange(words)).getResult(0);
}

Value Expressions::barrier(Value value) {
  if (value.getType() == narrow())
    return CallOpaqueOp::create(*this, narrow(), "maskc_barrier16", value).getResult(0);
  return helper("maskc_barrier", value);
}

Value Expressions::asSum(Value value) {
  line("MASKC_SUM({});", value);
  return value;
}

Value Expressions::cut(Value value, unsigned bits) {
  return bits < 32 ? binary<BitwiseAndOp>(value, constant(lowBits(bits))) : value;
}

Value Expressions::up(Value value, unsigned amount) {
  return binary<BitwiseLeftShiftOp>(amount < 16 ? value : cast(value, word()), constant(amount));
}

Value Expressions::down(Value value, unsigned amount) {
  if (amount == 31)
    return helper("maskc_top_bit", value);
  return binary<BitwiseRightShiftOp>(amount < 16 ? value : cast(value, word()), constant(amount));
}

Value Expressions::withSign(Value value, function_ref<Value(Value)> shift) {
  Value sign = helper("maskc_sign", value);
  return binary<BitwiseXorOp>(shift(binary<BitwiseXorOp>(sign, value)), sign);
}

Value Expressions::apply(Opcode opcode, Value lhs, Value rhs, unsigned bits) {
  return cut(cast(uncut(opcode, lhs, rhs, bits), typeFor(bits)), bits);
}

Value Expressions::uncut(Opcode opcode, Value lhs, Value rhs, unsigned bits) {
  switch (opcode) {
  case Opcode::And:
    return binary<BitwiseAndOp>(cast(lhs, typeFor(bits)), rhs);
  case Opcode::Or:
    return binary<BitwiseOrOp>(cast(lhs, typeFor(bits)), rhs);
  case Opcode::Xor:
    return binary<BitwiseXorOp>(cast(lhs, typeFor(bits)), rhs);
  case Opcode::Add:
    return asSum(binary<AddOp>(cast(lhs, typeFor(bits)), rhs));
  case Opcode::Sub:
    return asSum(binary<SubOp>(cast(lhs, typeFor(bits)), rhs));
  case Opcode::Mul:
    return asSum(helper("maskc_mul", {lhs, rhs}));
  case Opcode::MulHi:
    return asSum(helper("maskc_mulhi", {lhs, rhs}));
  case Opcode::Shl:
    return helper("maskc_shl", {lhs, rhs});
  case Opcode::Shr:
    return helper("maskc_shr", {lhs, rhs});
  case Opcode::Sar:
    return withSign(lhs, [&](Value value) { return helper("maskc_shr", {value, rhs}); });
  case Opcode::Rotl: {
    // The width is a power of two.
    Value left = cut(rhs, llvm::Log2_32(bits));
    Value right = cut(binary<SubOp>(constant(bits), left), llvm::Log2_32(bits));
    Value high = helper("maskc_shl", {lhs, left});
    return binary<BitwiseOrOp>(high, helper("maskc_shr", {lhs, right}));
  }
  }
  llvm_unreachable("unknown opcode");
}

Value Expressions::move(Opcode opcode, Value lhs, uint64_t amount, unsigned bits) {
  unsigned by = amount % (opcode == Opcode::Rotl ? bits : 32);
  Value moved;
  if (opcode == Opcode::Shr)
    moved = down(lhs, by);
  else if (opcode == Opcode::Sar && by == 31)
    moved = helper("maskc_sign", lhs);
  else if (opcode == Opcode::Sar)
    moved = withSign(lhs, [&](Value value) { return down(value, by); });
  else
    moved = up(cast(lhs, typeFor(bits)), by);
  if (opcode == Opcode::Rotl && by)
    moved = binary<BitwiseOrOp>(moved, down(lhs, bits - by));
  return cut(cast(moved, typeFor(bits)), bits);
}

Value Expressions::compare(arith::CmpIPredicate predicate, Value lhs, Value rhs) {
  using enum arith::CmpIPredicate;
  auto isAny = [&](auto... predicates) { return ((predicate == predicates) || ...); };
  if (isAny(slt, sle, sgt, sge))
    for (Value *operand : {&lhs, &rhs})
      *operand = binary<BitwiseXorOp>(*operand, constant(1U << 31));
  if (isAny(sgt, ugt, sle, ule))
    std::swap(lhs, rhs);
  Value bit = helper(isAny(eq, ne) ? "maskc_differ" : "maskc_less", {lhs, rhs});
  return isAny(eq, sle, ule, sge, uge) ? binary<BitwiseXorOp>(bit, constant(1)) : bit;
}

Value Expressions::choose(Value condition, Value ifTrue, Value ifFalse) {
  return helper("maskc_choose", {condition, ifTrue, ifFalse});
}

Value Expressions::declareWord() {
  return VariableOp::create(*this, LValueType::get(word()), getAttr<emitc::OpaqueAttr>(""));
}

Value Expressions::declareArray(unsigned elementBytes, uint64_t bytes) {
  auto elements = static_cast<int64_t>(bytes / elementBytes);
  return VariableOp::create(*this, emitc::ArrayType::get({elements}, unsignedOf(8 * elementBytes)),
                            getAttr<emitc::OpaqueAttr>(""));
}

Value Expressions::addressOf(Value array, uint32_t index) {
  Type type = mlir::cast<emitc::ArrayType>(array.getType()).getElementType();
  Value place = SubscriptOp::create(*this, LValueType::get(type), array, constant(index));
  return AddressOfOp::create(*this, emitc::PointerType::get(type), place);
}

void Expressions::defineTable(memref::GlobalOp table) {
  Type element = elementOf(table.getType());
  auto values = mlir::cast<DenseElementsAttr>(table.getInitialValueAttr()).bitcast(element);
  GlobalOp::create(*this, table.getSymName(),
                   emitc::ArrayType::get(table.getType().getShape(), element), values,
                   /*extern_specifier=*/false, /*static_specifier=*/true, /*const_specifier=*/true);
}

Value Expressions::row(Value pointer, MemRefType array, Value share) {
  Value stride = constant(mask::strideBytes(array) / mask::elementBytes(array));
  return binary<AddOp>(pointer, binary<MulOp>(share, stride));
}

Value Expressions::element(Value pointer, Value index) {
  Type pointee = mlir::cast<emitc::PointerType>(pointer.getType()).getPointee();
  return SubscriptOp::create(*this, LValueType::get(pointee), pointer, index);
}

Value Expressions::load(Value place, unsigned bits) {
  Type type = mlir::cast<LValueType>(place.getType()).getValueType();
  return cast(LoadOp::create(*this, type, place), typeFor(bits));
}

void Expressions::store(Value place, Value value) {
  AssignOp::create(*this, place,
                   cast(value, mlir::cast<LValueType>(place.getType()).getValueType()));
}

Value Expressions::loadHigh(Value place) {
  Type type = mlir::cast<LValueType>(place.getType()).getValueType();
  Value whole = cast(LoadOp::create(*this, type, place), unsignedOf(64));
  return cast(binary<BitwiseRightShiftOp>(whole, constant(32)), word());
}

void Expressions::storeHalves(Value place, Value low, Value high) {
  Value upper = binary<BitwiseLeftShiftOp>(cast(high, unsignedOf(64)), constant(32));
  store(place, binary<BitwiseOrOp>(upper, low));
}

Value Expressions::partOfWord(Value pointer, unsigned parts, Value index, unsigned part) {
  return element(pointer, binary<AddOp>(binary<MulOp>(index, constant(parts)), constant(part)));
}

Value Expressions::loadWord(Value pointer, MemRefType row, Value index, unsigned moved) {
  unsigned bytes = mask::elementBytes(row);
  if (bytes == moved && moved < 4)
    return load(element(pointer, index));
  if (moved < 4) {
    Value bit = binary<MulOp>(index, constant(8 * moved));
    Value whole = load(element(pointer, down(bit, 5)));
    return cut(helper("maskc_shr", {whole, bit}), 8 * moved);
  }
  if (bytes == 8) {
    Value place = element(pointer, down(index, 1));
    return choose(cut(index, 1), loadHigh(place), load(place));
  }
  Value whole = load(partOfWord(pointer, 4 / bytes, index, 0));
  for (unsigned part = 1; part < 4 / bytes; ++part) {
    Value next = load(partOfWord(pointer, 4 / bytes, index, part));
    whole = binary<BitwiseOrOp>(whole, up(next, 8 * bytes * part));
  }
  return whole;
}

void Expressions::storeWord(Value pointer, MemRefType row, Value index, Value value,
                            unsigned moved) {
  unsigned bytes = mask::elementBytes(row);
  if (moved < 4)
    return store(element(pointer, index), value);
  if (bytes == 8) {
    Value place = element(pointer, down(index, 1));
    Value isHigh = cut(index, 1), low = choose(isHigh, load(place), value);
    return storeHalves(place, low, choose(isHigh, value, loadHigh(place)));
  }
  for (unsigned part = 0; part < 4 / bytes; ++part) {
    Value place = partOfWord(pointer, 4 / bytes, index, part);
    store(place, down(value, 8 * bytes * part));
  }
}
