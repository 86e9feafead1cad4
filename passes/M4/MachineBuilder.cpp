//===- MachineBuilder.cpp - Builds m4 instructions that can be encoded ----===//

#include "passes/M4/MachineBuilder.h"

#include "dialect/M4/Encoding.h"

using namespace maskc;
using namespace maskc::m4;

std::optional<uint32_t> m4::knownValue(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  return constant ? std::optional(constant.getValue()) : std::nullopt;
}

/// For an operation that commutes: moves a constant to the right, and returns it.
static std::optional<uint32_t> constantLast(Value &lhs, Value &rhs) {
  if (knownValue(lhs) && !knownValue(rhs))
    std::swap(lhs, rhs);
  return knownValue(rhs);
}

Value MachineBuilder::constant(uint32_t value, std::optional<Register> into) {
  return ConstantOp::create(*this, reg(into), attrOf(value));
}

static bool fitsSum(uint32_t imm) { return imm <= kMaxOffset || isModifiedImmediate(imm); }

Value MachineBuilder::add(Value lhs, Value rhs) {
  std::optional<uint32_t> imm = constantLast(lhs, rhs);
  if (imm == 0)
    return lhs;
  if (imm && fitsSum(*imm))
    return immediate<AddOp>(lhs, *imm);
  if (imm && fitsSum(-*imm))
    return immediate<SubOp>(lhs, -*imm);
  return data<AddOp>(lhs, rhs);
}

Value MachineBuilder::subtract(Value lhs, Value rhs) {
  // A long constant, such as a modulus, is often in a register already, and its negative is not.
  if (std::optional<uint32_t> imm = knownValue(rhs); imm && (fitsSum(*imm) || fitsSum(-*imm)))
    return add(lhs, -*imm);
  if (std::optional<uint32_t> imm = knownValue(lhs); imm && isModifiedImmediate(*imm))
    return immediate<RsbOp>(rhs, *imm);
  return data<SubOp>(lhs, rhs);
}

Value MachineBuilder::multiply(Value lhs, Value rhs) {
  if (std::optional<uint32_t> imm = constantLast(lhs, rhs); imm && llvm::isPowerOf2_32(*imm))
    return shift(Shift::LSL, lhs, llvm::Log2_32(*imm));
  return MulOp::create(*this, reg(), lhs, rhs);
}

Value MachineBuilder::bitAnd(Value lhs, Value rhs) {
  std::optional<uint32_t> imm = constantLast(lhs, rhs);
  if (imm && isModifiedImmediate(*imm))
    return immediate<AndOp>(lhs, *imm);
  if (imm && isModifiedImmediate(~*imm))
    return immediate<BicOp>(lhs, ~*imm);
  if (imm && llvm::isMask_32(*imm))
    return UbfxOp::create(*this, reg(), lhs, 0, llvm::popcount(*imm));
  return data<AndOp>(lhs, rhs);
}

Value MachineBuilder::bitOr(Value lhs, Value rhs) {
  std::optional<uint32_t> imm = constantLast(lhs, rhs);
  if (imm && isModifiedImmediate(*imm))
    return immediate<OrrOp>(lhs, *imm);
  if (imm && isModifiedImmediate(~*imm))
    return immediate<OrnOp>(lhs, ~*imm);
  return data<OrrOp>(lhs, rhs);
}

Value MachineBuilder::bitXor(Value lhs, Value rhs) {
  std::optional<uint32_t> imm = constantLast(lhs, rhs);
  if (imm == ~0U)
    return MvnOp::create(*this, reg(), lhs, ShiftAttr(), 0);
  return imm && isModifiedImmediate(*imm) ? immediate<EorOp>(lhs, *imm) : data<EorOp>(lhs, rhs);
}

Value MachineBuilder::shift(Shift kind, Value value, unsigned amount) {
  return amount ? MovOp::create(*this, reg(), value, attrOf(kind), amount) : value;
}

Value MachineBuilder::compareImmediate(Value lhs, uint32_t imm) {
  return CmpOp::create(*this, getType<FlagsType>(), lhs, Value(), attrOf(imm), ShiftAttr(), 0);
}

Value MachineBuilder::compare(Value lhs, Value rhs) {
  if (std::optional<uint32_t> imm = knownValue(rhs); imm && isModifiedImmediate(*imm))
    return compareImmediate(lhs, *imm);
  return CmpOp::create(*this, getType<FlagsType>(), lhs, rhs, IntegerAttr(), ShiftAttr(), 0);
}

LoopOp MachineBuilder::openLoop(ValueRange inits, std::optional<uint32_t> iterations) {
  auto loop = LoopOp::create(*this, inits.getTypes(), inits, DenseI32ArrayAttr(),
                             iterations ? attrOf(*iterations) : nullptr);
  createBlock(&loop.getBodyRegion(), {}, inits.getTypes(), SmallVector(inits.size(), getLoc()));
  return loop;
}

void MachineBuilder::countDown(Value counter, ValueRange others) {
  auto less = SubsOp::create(*this, counter.getType(), getType<FlagsType>(), counter, Value(),
                             attrOf(1U), ShiftAttr(), 0);
  SmallVector<Value> next{less.getResult()};
  llvm::append_range(next, others);
  RepeatOp::create(*this, Condition::NE, less.getFlags(), next);
}

void MachineBuilder::zeroWords(Value zero, Value base, uint32_t offset, uint64_t words,
                               std::optional<Register> pointer, std::optional<Register> counter) {
  const uint32_t perIteration = words < 64 ? 8 : 16;
  auto storeRun = [&](Value from, uint32_t start, uint64_t length) {
    for (uint32_t word = 0; word < length; ++word)
      storeWord(zero, from, start + 4 * word);
  };
  if (words <= kUnrolledWords && offset + 4 * words <= kMaxOffset)
    return storeRun(base, offset, words);

  Value start = immediate<AddOp>(base, offset, pointer);
  if (uint64_t iterations = words / perIteration) {
    LoopOp loop = openLoop({constant(iterations, counter), start}, iterations);
    Value next = loop.getBody()->getArgument(1);
    storeRun(next, 0, perIteration);
    countDown(loop.getBody()->getArgument(0), immediate<AddOp>(next, 4 * perIteration, pointer));
    setInsertionPointAfter(loop);
    start = loop.getResult(1);
  }
  storeRun(start, 0, words % perIteration);
}
