//===- MachineBuilder.h - Builds m4 instructions that can be encoded ------===//

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

class MachineBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Inserts before `op`, with its location.
  explicit MachineBuilder(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// A register, or one that is yet to be chosen.
  Type reg(std::optional<Register> assigned = std::nullopt) { return getType<RegType>(assigned); }
  Value name(Register fixed) { return NameOp::create(*this, reg(fixed)); }
  Value constant(uint32_t value, std::optional<Register> into = std::nullopt);

  /// `Op` on two registers, of which the second may be shifted.
  template <typename Op>
  Value data(Value lhs, Value rhs, std::optional<Register> into = std::nullopt,
             std::optional<Shift> shift = std::nullopt, unsigned amount = 0) {
    return Op::create(*this, reg(into), lhs, rhs, IntegerAttr(), attrOf(shift), amount);
  }

  template <typename Op>
  Value immediate(Value lhs, uint32_t imm, std::optional<Register> into = std::nullopt) {
    return Op::create(*this, reg(into), lhs, Value(), attrOf(imm), ShiftAttr(), 0);
  }

  /// Each takes an immediate where an operand is a constant that fits.
  Value add(Value lhs, Value rhs);
  Value subtract(Value lhs, Value rhs);
  Value multiply(Value lhs, Value rhs);
  Value bitAnd(Value lhs, Value rhs);
  Value bitOr(Value lhs, Value rhs);
  Value bitXor(Value lhs, Value rhs);
  Value compare(Value lhs, Value rhs);
  Value add(Value lhs, uint32_t rhs) { return add(lhs, constant(rhs)); }
  Value shift(Shift kind, Value value, unsigned amount);
  Value compareImmediate(Value lhs, uint32_t imm);

  LdrOp loadWord(Type into, Secrecy secrecy, Value base, uint32_t offset) {
    return LdrOp::create(*this, into, secrecy, base, Value(), offset, 0, nullptr, false, nullptr);
  }
  StrOp storeWord(Value data, Value base, uint32_t offset) {
    return StrOp::create(*this, data, base, Value(), offset, 0, nullptr);
  }
  BranchOp branch(std::optional<Condition> condition, unsigned label) {
    return BranchOp::create(*this, condition ? ConditionAttr::get(context, *condition) : nullptr,
                            label);
  }

  /// Ends a loop whose first argument counts down to zero. `others` are its other next values.
  void countDown(Value counter, ValueRange others);
  /// A loop with `inits` and at most `iterations`, and an empty body that the insertion point moves
  /// into.
  LoopOp openLoop(ValueRange inits, std::optional<uint32_t> iterations);

  /// Up to this many words are zeroed without a loop, and `base` may then be `sp`.
  static constexpr uint64_t kUnrolledWords = 15;
  /// Stores `zero` in `words` words. A loop takes the two registers, or any if none are given.
  void zeroWords(Value zero, Value base, uint32_t offset, uint64_t words,
                 std::optional<Register> pointer = std::nullopt,
                 std::optional<Register> counter = std::nullopt);

  IntegerAttr attrOf(uint32_t value) { return getI32IntegerAttr(static_cast<int32_t>(value)); }
  ShiftAttr attrOf(std::optional<Shift> shift) {
    return shift ? ShiftAttr::get(getContext(), *shift) : ShiftAttr();
  }
};

std::optional<uint32_t> knownValue(Value value);

} // namespace maskc::m4
