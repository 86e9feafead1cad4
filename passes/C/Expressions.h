//===- Expressions.h - Builds unsigned C that has no undefined behaviour --===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc {

class Expressions : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Type unsignedOf(unsigned bits) { return getIntegerType(bits, /*isSigned=*/false); }
  Type word() { return unsignedOf(32); }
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
  Value barrier(Value value);
  Value cut(Value value, unsigned bits);
  Value apply(mask::Opcode opcode, Value lhs, Value rhs, unsigned bits);
  Value compare(arith::CmpIPredicate predicate, Value lhs, Value rhs);
  Value choose(Value condition, Value ifTrue, Value ifFalse);

  Value declareWord();
  /// Returns a pointer to the first element.
  Value declareArray(MemRefType array);
  void defineTable(memref::GlobalOp table);
  Value row(Value pointer, MemRefType array, Value share);
  Value element(Value pointer, Value index);
  Value load(Value place);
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
  Value uncut(mask::Opcode opcode, Value lhs, Value rhs, unsigned bits);
};

} // namespace maskc
