//===- Expressions.h - Builds unsigned C that has no undefined behaviour --===//

#pragma once

#include "dialect/Mask/Mask.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"

namespace maskc {

class Expressions : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Type unsignedOf(unsigned bits) { return getIntegerType(bits, /*isSigned=*/false); }
  Type word() { return unsignedOf(32); }
  /// Holds words of up to 16 bits: C promotes it to nothing signed, and it is fast everywhere.
  Type narrow() { return opaque("unsigned"); }
  Type typeFor(unsigned bits) { return bits <= 16 ? narrow() : word(); }
  Type opaque(const Twine &name) { return emitc::OpaqueType::get(getContext(), name.str()); }

  Type pointerTo(MemRefType array, bool isConst) {
    return emitc::PointerType::get(
        isConst ? opaque("const uint" + Twine(8 * mask::elementBytes(array)) + "_t")
                : elementOf(array));
  }

  /// A line of C, in which each `{}` stands for one of `values`.
  void line(StringRef text, ValueRange values = {}) {
    emitc::VerbatimOp::create(*this, text, values);
  }

  Value literal(StringRef text, Type type) { return emitc::LiteralOp::create(*this, type, text); }

  Value constant(uint32_t value) {
    return literal(llvm::formatv(value < 256 ? "UINT32_C({0})" : "UINT32_C({0:x})", value).str(),
                   word());
  }

  Value cast(Value value, Type type) {
    return value.getType() == type ? value : emitc::CastOp::create(*this, type, value);
  }

  template <typename Op>
  Value binary(Value lhs, Value rhs) {
    return Op::create(*this, lhs.getType(), lhs, rhs);
  }

  /// Calls a function of the prelude on words.
  Value helper(StringRef name, ArrayRef<Value> words) {
    return emitc::CallOpaqueOp::create(*this, word(), name, ValueRange(words)).getResult(0);
  }

  Value barrier(Value value) {
    if (value.getType() == narrow())
      return emitc::CallOpaqueOp::create(*this, narrow(), "maskc_barrier16", value).getResult(0);
    return helper("maskc_barrier", value);
  }

  /// For a result that a C compiler may compute by an addition: see MASKC_SUM.
  Value asSum(Value value) {
    line("MASKC_SUM({});", value);
    return value;
  }

  Value cut(Value value, unsigned bits) {
    return bits < 32 ? binary<emitc::BitwiseAndOp>(value, constant(lowBits(bits))) : value;
  }

  Value up(Value value, unsigned amount) {
    return binary<emitc::BitwiseLeftShiftOp>(amount < 16 ? value : cast(value, word()),
                                             constant(amount));
  }

  Value down(Value value, unsigned amount) {
    if (amount == 31)
      return helper("maskc_top_bit", value);
    return binary<emitc::BitwiseRightShiftOp>(amount < 16 ? value : cast(value, word()),
                                              constant(amount));
  }

  /// The operands may be narrow, and so may the result.
  Value apply(Opcode opcode, Value lhs, Value rhs, unsigned bits) {
    return cut(cast(uncut(opcode, lhs, rhs, bits), typeFor(bits)), bits);
  }

  /// A shift or a rotation by a constant.
  Value move(Opcode opcode, Value lhs, uint64_t amount, unsigned bits) {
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
      moved = binary<emitc::BitwiseOrOp>(moved, down(lhs, bits - by));
    return cut(cast(moved, typeFor(bits)), bits);
  }

  /// Neither branches: a public value may still be the index of a shuffle.
  Value compare(arith::CmpIPredicate predicate, Value lhs, Value rhs) {
    using enum arith::CmpIPredicate;
    auto isAny = [&](auto... predicates) { return ((predicate == predicates) || ...); };
    if (isAny(slt, sle, sgt, sge))
      for (Value *operand : {&lhs, &rhs})
        *operand = binary<emitc::BitwiseXorOp>(*operand, constant(1U << 31));
    if (isAny(sgt, ugt, sle, ule))
      std::swap(lhs, rhs);
    Value bit = helper(isAny(eq, ne) ? "maskc_differ" : "maskc_less", {lhs, rhs});
    return isAny(eq, sle, ule, sge, uge) ? binary<emitc::BitwiseXorOp>(bit, constant(1)) : bit;
  }

  Value choose(Value condition, Value ifTrue, Value ifFalse) {
    return helper("maskc_choose", {condition, ifTrue, ifFalse});
  }

  /// Each result is the low 32 bits of what this gives for it.
  /// All is done on unsigned words: small processors multiply 64 bits in routines that branch.
  SmallVector<Value, 2> dsp(mask::Dsp kind, ArrayRef<Value> inputs) {
    using enum mask::Dsp;
    auto extended = [&](Value half) {
      Value sign = constant(0x8000);
      return binary<emitc::SubOp>(barrier(binary<emitc::BitwiseXorOp>(cut(half, 16), sign)), sign);
    };
    auto accumulated = [&](Value sum) {
      return inputs.size() > 2 ? binary<emitc::AddOp>(sum, inputs[2]) : sum;
    };
    auto join = [&](Value top, Value bottom) {
      Value high = up(top, 16);
      return binary<emitc::BitwiseOrOp>(high, cut(bottom, 16));
    };
    Value x = inputs[0], y = inputs[1];
    auto ofHalves = [&](bool topOfX, bool topOfY) {
      return helper("maskc_mul",
                    {extended(topOfX ? down(x, 16) : x), extended(topOfY ? down(y, 16) : y)});
    };
    auto longProduct = [&](StringRef highHalf) {
      Value product = helper("maskc_mul", {x, y}), high = helper(highHalf, {x, y});
      Value low = accumulated(product);
      if (inputs.size() > 3) {
        Value carry = helper("maskc_less", {low, product});
        high = binary<emitc::AddOp>(binary<emitc::AddOp>(high, inputs[3]), carry);
      }
      return SmallVector<Value, 2>{low, high};
    };

    switch (kind) {
    case SMULWB:
    case SMLAWB:
      return {accumulated(helper("maskc_signed_mulhi", {x, up(y, 16)}))};
    case SMULWT:
    case SMLAWT:
      return {accumulated(helper("maskc_signed_mulhi", {x, up(down(y, 16), 16)}))};
    case SMULBB:
    case SMLABB:
      return {accumulated(ofHalves(false, false))};
    case SMULBT:
    case SMLABT:
      return {accumulated(ofHalves(false, true))};
    case SMULTT:
    case SMLATT:
      return {accumulated(ofHalves(true, true))};
    case SMUAD:
    case SMLAD:
    case SMUADX:
    case SMLADX: {
      bool isCrossed = kind == SMUADX || kind == SMLADX;
      Value first = accumulated(ofHalves(false, isCrossed));
      return {binary<emitc::AddOp>(first, ofHalves(true, !isCrossed))};
    }
    case SMLALD:
    case SMLALDX: {
      Value low = inputs[2], high = inputs[3];
      for (bool isTop : {false, true}) {
        Value product = ofHalves(isTop, isTop == (kind == SMLALD));
        low = binary<emitc::AddOp>(low, product);
        high = binary<emitc::AddOp>(high, helper("maskc_less", {low, product}));
        high = binary<emitc::SubOp>(high, down(product, 31));
      }
      return {low, high};
    }
    case PKHTB: {
      Value top = down(x, 16);
      return {join(top, down(y, 16))};
    }
    case QADD16:
    case QSUB16: {
      auto combine = [&](Value lhs, Value rhs) {
        return kind == QADD16 ? binary<emitc::AddOp>(lhs, rhs) : binary<emitc::SubOp>(lhs, rhs);
      };
      Value left = down(x, 16), top = combine(left, down(y, 16));
      return {join(top, combine(x, y))};
    }
    case SMMULR: {
      SmallVector<Value, 2> exact = longProduct("maskc_signed_mulhi");
      return {binary<emitc::AddOp>(exact[1], down(exact[0], 31))};
    }
    case SMULL:
    case SMLAL:
      return longProduct("maskc_signed_mulhi");
    case UMULL:
    case UMLAL:
      return longProduct("maskc_mulhi");
    }
    llvm_unreachable("unknown instruction");
  }

  Value declareWord() {
    return emitc::VariableOp::create(*this, emitc::LValueType::get(word()),
                                     getAttr<emitc::OpaqueAttr>(""));
  }

  Value declareArray(unsigned elementBytes, uint64_t bytes) {
    auto elements = static_cast<int64_t>(bytes / elementBytes);
    return emitc::VariableOp::create(
        *this, emitc::ArrayType::get({elements}, unsignedOf(8 * elementBytes)),
        getAttr<emitc::OpaqueAttr>(""));
  }

  Value addressOf(Value array, uint32_t index) {
    Type type = mlir::cast<emitc::ArrayType>(array.getType()).getElementType();
    Value place =
        emitc::SubscriptOp::create(*this, emitc::LValueType::get(type), array, constant(index));
    return emitc::AddressOfOp::create(*this, emitc::PointerType::get(type), place);
  }

  void defineTable(memref::GlobalOp table) {
    Type element = elementOf(table.getType());
    auto values = mlir::cast<DenseElementsAttr>(table.getInitialValueAttr()).bitcast(element);
    emitc::GlobalOp::create(*this, table.getSymName(),
                            emitc::ArrayType::get(table.getType().getShape(), element), values,
                            /*extern_specifier=*/false, /*static_specifier=*/true,
                            /*const_specifier=*/true);
  }

  Value row(Value pointer, MemRefType array, Value share) {
    Value stride = constant(mask::strideBytes(array) / mask::elementBytes(array));
    return binary<emitc::AddOp>(pointer, binary<emitc::MulOp>(share, stride));
  }

  Value element(Value pointer, Value index) {
    Type pointee = mlir::cast<emitc::PointerType>(pointer.getType()).getPointee();
    return emitc::SubscriptOp::create(*this, emitc::LValueType::get(pointee), pointer, index);
  }

  Value load(Value place, unsigned bits = 32) {
    Type type = mlir::cast<emitc::LValueType>(place.getType()).getValueType();
    return cast(emitc::LoadOp::create(*this, type, place), typeFor(bits));
  }

  void store(Value place, Value value) {
    emitc::AssignOp::create(
        *this, place, cast(value, mlir::cast<emitc::LValueType>(place.getType()).getValueType()));
  }

  /// For elements of 64 bits, whatever the order of their bytes.
  Value loadHigh(Value place) {
    Type type = mlir::cast<emitc::LValueType>(place.getType()).getValueType();
    Value whole = cast(emitc::LoadOp::create(*this, type, place), unsignedOf(64));
    return cast(binary<emitc::BitwiseRightShiftOp>(whole, constant(32)), word());
  }

  void storeHalves(Value place, Value low, Value high) {
    Value upper = binary<emitc::BitwiseLeftShiftOp>(cast(high, unsignedOf(64)), constant(32));
    store(place, binary<emitc::BitwiseOrOp>(upper, low));
  }

  /// `moved` bytes of a row, as they would lie in little-endian memory.
  Value loadWord(Value pointer, MemRefType row, Value index, unsigned moved) {
    unsigned bytes = mask::elementBytes(row);
    if (bytes == moved && moved < 4)
      return load(element(pointer, index));
    if (moved < 4) {
      Value bit = binary<emitc::MulOp>(index, constant(8 * moved));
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
      whole = binary<emitc::BitwiseOrOp>(whole, up(next, 8 * bytes * part));
    }
    return whole;
  }

  void storeWord(Value pointer, MemRefType row, Value index, Value value, unsigned moved) {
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

private:
  Type elementOf(MemRefType array) { return unsignedOf(8 * mask::elementBytes(array)); }

  /// Element `part` of those that make word `index`.
  Value partOfWord(Value pointer, unsigned parts, Value index, unsigned part) {
    return element(pointer, binary<emitc::AddOp>(binary<emitc::MulOp>(index, constant(parts)),
                                                 constant(part)));
  }

  Value uncut(Opcode opcode, Value lhs, Value rhs, unsigned bits) {
    switch (opcode) {
    case Opcode::And:
      return binary<emitc::BitwiseAndOp>(cast(lhs, typeFor(bits)), rhs);
    case Opcode::Or:
      return binary<emitc::BitwiseOrOp>(cast(lhs, typeFor(bits)), rhs);
    case Opcode::Xor:
      return binary<emitc::BitwiseXorOp>(cast(lhs, typeFor(bits)), rhs);
    case Opcode::Add:
      return asSum(binary<emitc::AddOp>(cast(lhs, typeFor(bits)), rhs));
    case Opcode::Sub:
      return asSum(binary<emitc::SubOp>(cast(lhs, typeFor(bits)), rhs));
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
      Value right = cut(binary<emitc::SubOp>(constant(bits), left), llvm::Log2_32(bits));
      Value high = helper("maskc_shl", {lhs, left});
      return binary<emitc::BitwiseOrOp>(high, helper("maskc_shr", {lhs, right}));
    }
    }
    llvm_unreachable("unknown opcode");
  }

  /// An arithmetic shift, from a logical one.
  Value withSign(Value value, function_ref<Value(Value)> shift) {
    Value sign = helper("maskc_sign", value);
    return binary<emitc::BitwiseXorOp>(shift(binary<emitc::BitwiseXorOp>(sign, value)), sign);
  }
};

} // namespace maskc
