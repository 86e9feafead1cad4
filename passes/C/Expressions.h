//===- Expressions.h - Builds unsigned C that has no undefined behaviour --===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc {

class Expressions : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Type unsignedOf(unsigned bits) { return getIntegerType(bits, /*isSigned=*/false); }
  Type word() { return unsignedOf(32); }
  /// Holds words of up to 16 bits: C promotes it to nothing signed, and it is fast everywhere.
  Type narrow() { return opaque("unsigned"); }
  Type typeFor(unsigned bits) { return bits <= 16 ? narrow() : word(); }
  Type opaque(const Twine &name);
  Type pointerTo(MemRefType array, bool isConst);

  /// A line of C, in which each `{}` stands for one of `values`.
  void line(StringRef text, ValueRange values = {});
  Value literal(StringRef text, Type type);
  Value constant(uint32_t value);
  Value cast(Value value, Type type);
  template <typename Op>
  Value binary(Value lhs, Value rhs) {
    return Op::create(*this, lhs.getType(), lhs, rhs);
  }
  /// Calls a function of the prelude on words.
  Value helper(StringRef name, ArrayRef<Value> words);
  Value barrier(Value value);
  /// For a result that a C compiler may compute by an addition: see MASKC_SUM.
  Value asSum(Value value);
  Value cut(Value value, unsigned bits);
  Value up(Value value, unsigned amount);
  Value down(Value value, unsigned amount);
  /// The operands may be narrow, and so may the result.
  Value apply(Opcode opcode, Value lhs, Value rhs, unsigned bits);
  /// A shift or a rotation by a constant.
  Value move(Opcode opcode, Value lhs, uint64_t amount, unsigned bits);
  /// Neither branches: a public value may still be the index of a shuffle.
  Value compare(arith::CmpIPredicate predicate, Value lhs, Value rhs);
  Value choose(Value condition, Value ifTrue, Value ifFalse);

  Value declareWord();
  Value declareArray(unsigned elementBytes, uint64_t bytes);
  Value addressOf(Value array, uint32_t index);
  void defineTable(memref::GlobalOp table);
  Value row(Value pointer, MemRefType array, Value share);
  Value element(Value pointer, Value index);
  Value load(Value place, unsigned bits = 32);
  void store(Value place, Value value);
  /// For elements of 64 bits, whatever the order of their bytes.
  Value loadHigh(Value place);
  void storeHalves(Value place, Value low, Value high);
  /// `moved` bytes of a row, as they would lie in little-endian memory.
  Value loadWord(Value pointer, MemRefType row, Value index, unsigned moved);
  void storeWord(Value pointer, MemRefType row, Value index, Value value, unsigned moved);

private:
  Type elementOf(MemRefType array) { return unsignedOf(8 * mask::elementBytes(array)); }
  /// Element `part` of those that make word `index`.
  Value partOfWord(Value pointer, unsigned parts, Value index, unsigned part);
  Value uncut(Opcode opcode, Value lhs, Value rhs, unsigned bits);
  /// An arithmetic shift, from a logical one.
  Value withSign(Value value, function_ref<Value(Value)> shift);
};

} // namespace maskc
