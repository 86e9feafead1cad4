//===- Expressions.cpp - Builds unsigned C that has no undefined behaviour ===//

#include "passes/C/Expressions.h"

#include "mlir/Dialect/EmitC/IR/EmitC.h"

using namespace maskc;
using namespace mlir::emitc;
using mask::Opcode;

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

Value Expressions::barrier(Value value) {
  return CallOpaqueOp::create(*this, word(), "maskc_barrier", value).getResult(0);
}

Value Expressions::cut(Value value, unsigned bits) {
  return bits < 32 ? binary<BitwiseAndOp>(value, constant(mask::lowBits(bits))) : value;
}

Value Expressions::apply(Opcode opcode, Value lhs, Value rhs, unsigned bits) {
  return cut(uncut(opcode, lhs, rhs, bits), bits);
}

Value Expressions::uncut(Opcode opcode, Value lhs, Value rhs, unsigned bits) {
  switch (opcode) {
  case Opcode::And:
    return binary<BitwiseAndOp>(lhs, rhs);
  case Opcode::Or:
    return binary<BitwiseOrOp>(lhs, rhs);
  case Opcode::Xor:
    return binary<BitwiseXorOp>(lhs, rhs);
  case Opcode::Add:
    return binary<AddOp>(lhs, rhs);
  case Opcode::Sub:
    return binary<SubOp>(lhs, rhs);
  case Opcode::Mul:
    return binary<MulOp>(lhs, rhs);
  case Opcode::MulHi: {
    Value product = binary<MulOp>(cast(lhs, unsignedOf(64)), rhs);
    return cast(binary<BitwiseRightShiftOp>(product, constant(32)), word());
  }
  case Opcode::Shl:
    return binary<BitwiseLeftShiftOp>(lhs, cut(rhs, 5));
  case Opcode::Shr:
    return binary<BitwiseRightShiftOp>(lhs, cut(rhs, 5));
  case Opcode::Sar: {
    Value top = barrier(binary<BitwiseRightShiftOp>(lhs, constant(31)));
    Value sign = barrier(binary<SubOp>(constant(0), top));
    return binary<BitwiseXorOp>(uncut(Opcode::Shr, binary<BitwiseXorOp>(lhs, sign), rhs, bits),
                                sign);
  }
  case Opcode::Rotl: {
    // Unless the width is a power of two, the amount is a constant below it.
    auto reduced = [&](Value amount) {
      return llvm::isPowerOf2_32(bits) ? cut(amount, llvm::Log2_32(bits)) : amount;
    };
    Value left = reduced(rhs);
    Value right = reduced(binary<SubOp>(constant(bits), left));
    Value high = binary<BitwiseLeftShiftOp>(lhs, left);
    return binary<BitwiseOrOp>(high, binary<BitwiseRightShiftOp>(lhs, right));
  }
  }
  llvm_unreachable("unknown opcode");
}

Value Expressions::compare(arith::CmpIPredicate predicate, Value lhs, Value rhs) {
  using enum CmpPredicate;
  // In the order of arith's predicates: equality, signed, unsigned.
  constexpr std::array kPredicates{eq, ne, lt, le, gt, ge, lt, le, gt, ge};
  bool isSigned = predicate >= arith::CmpIPredicate::slt && predicate <= arith::CmpIPredicate::sge;
  Type type = isSigned ? getI32Type() : word();
  lhs = cast(lhs, type);
  rhs = cast(rhs, type);
  return cast(
      CmpOp::create(*this, getI1Type(), kPredicates[static_cast<size_t>(predicate)], lhs, rhs),
      word());
}

Value Expressions::choose(Value condition, Value ifTrue, Value ifFalse) {
  return ConditionalOp::create(*this, word(), cast(condition, getI1Type()), ifTrue, ifFalse);
}

Value Expressions::declareWord() {
  return VariableOp::create(*this, LValueType::get(word()), getAttr<emitc::OpaqueAttr>(""));
}

Value Expressions::declareArray(MemRefType array) {
  auto elements = static_cast<int64_t>(mask::sizeBytes(array) / mask::elementBytes(array));
  Value storage = VariableOp::create(*this, emitc::ArrayType::get({elements}, elementOf(array)),
                                     getAttr<emitc::OpaqueAttr>(""));
  Value first = SubscriptOp::create(*this, LValueType::get(elementOf(array)), storage, constant(0));
  return AddressOfOp::create(*this, pointerTo(array, /*isConst=*/false), first);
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

Value Expressions::load(Value place) {
  Type type = mlir::cast<LValueType>(place.getType()).getValueType();
  return cast(LoadOp::create(*this, type, place), word());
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
    Value whole = load(element(pointer, binary<BitwiseRightShiftOp>(bit, constant(5))));
    return apply(Opcode::Shr, whole, bit, 8 * moved);
  }
  if (bytes == 8) {
    Value place = element(pointer, binary<BitwiseRightShiftOp>(index, constant(1)));
    return choose(cut(index, 1), loadHigh(place), load(place));
  }
  Value whole = load(partOfWord(pointer, 4 / bytes, index, 0));
  for (unsigned part = 1; part < 4 / bytes; ++part) {
    Value next = load(partOfWord(pointer, 4 / bytes, index, part));
    whole =
        binary<BitwiseOrOp>(whole, binary<BitwiseLeftShiftOp>(next, constant(8 * bytes * part)));
  }
  return whole;
}

void Expressions::storeWord(Value pointer, MemRefType row, Value index, Value value,
                            unsigned moved) {
  unsigned bytes = mask::elementBytes(row);
  if (moved < 4)
    return store(element(pointer, index), value);
  if (bytes == 8) {
    Value place = element(pointer, binary<BitwiseRightShiftOp>(index, constant(1)));
    Value isHigh = cut(index, 1), low = choose(isHigh, load(place), value);
    return storeHalves(place, low, choose(isHigh, value, loadHigh(place)));
  }
  for (unsigned part = 0; part < 4 / bytes; ++part) {
    Value place = partOfWord(pointer, 4 / bytes, index, part);
    store(place, binary<BitwiseRightShiftOp>(value, constant(8 * bytes * part)));
  }
}
