//===- WordOps.cpp - Meaning, folding and syntax of word operations -------===//

#include "dialect/Mask/Shared.h"

using namespace maskc;
using namespace maskc::mask;

static std::optional<uint64_t> valueOf(Attribute constant) {
  auto integer = dyn_cast_if_present<IntegerAttr>(constant);
  if (!integer || integer.getValue().getBitWidth() > 64)
    return std::nullopt;
  return integer.getValue().getZExtValue();
}

std::optional<uint64_t> mask::constantOf(Value value) {
  Attribute constant;
  matchPattern(value, m_Constant(&constant));
  std::optional<uint64_t> known = valueOf(constant);
  return known ? std::optional(*known & lowBits(bitsOf(value.getType()))) : std::nullopt;
}

static OpFoldResult foldTo(Operation *op, uint64_t value) {
  return Builder(op).getI64IntegerAttr(value);
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValueAttr(); }

LogicalResult ConstantOp::verify() {
  if (getValue() & ~lowBits(getType().getBits()))
    return emitOpError() << "has value " << getValueAttr().getInt() << ", which does not fit "
                         << getType().getBits() << " bits";
  return success();
}

OpFoldResult WordResizeOp::fold(FoldAdaptor operands) {
  if (std::optional<uint64_t> value = valueOf(operands.getInput()))
    return foldTo(*this, *value & lowBits(getType().getBits()));
  return getInput().getType() == getType() ? getInput() : OpFoldResult();
}

/// Only constants fold. Anything that looked through an operand could regroup shares.
OpFoldResult mask::foldBinary(BinaryWordOp op, Attribute lhsConstant, Attribute rhsConstant) {
  Opcode opcode = op.getOpcode();
  Type type = op->getResult(0).getType();
  std::optional<uint64_t> lhs = valueOf(lhsConstant), rhs = valueOf(rhsConstant);
  if (lhs && rhs)
    return foldTo(op, evaluate(opcode, *lhs, *rhs, bitsOf(type), op.getModulus(),
                               bitsOf(op->getOperand(0).getType())));

  bool product = llvm::is_contained({Opcode::And, Opcode::Mul, Opcode::MulHi}, opcode);
  bool sum = llvm::is_contained({Opcode::Or, Opcode::Xor, Opcode::Add}, opcode);
  if ((lhs == 0 && !sum && opcode != Opcode::Sub) || (rhs == 0 && product))
    return foldTo(op, 0);
  Value kept;
  if (lhs == 0 && sum)
    kept = op->getOperand(1);
  else if (rhs == 0 || (opcode == Opcode::And && rhs == lowBits(bitsOf(type))))
    kept = op->getOperand(0);
  return kept && kept.getType() == type ? kept : OpFoldResult();
}

LogicalResult mask::verifyRotation(Operation *op, unsigned bits, Value amount) {
  if (!llvm::isPowerOf2_32(bits) && !constantOf(amount))
    return op->emitOpError() << "needs a constant amount to rotate " << bits
                             << " bits, which is not a power of two";
  return success();
}

static unsigned widestOf(Operation *op) {
  unsigned bits = 0;
  for (Value value : operandsAndResultsOf(op))
    bits = std::max(bits, bitsOf(value.getType()));
  return bits;
}

LogicalResult mask::verifyNarrow(Operation *op) {
  if (unsigned bits = widestOf(op); bits > kRegisterBits)
    return op->emitOpError() << "works on at most " << kRegisterBits << " bits, but got " << bits;
  return success();
}

LogicalResult mask::verifyWide(Operation *op, Opcode opcode, Value rhs) {
  if (llvm::is_contained({Opcode::Mul, Opcode::MulHi, Opcode::Sar}, opcode))
    return verifyNarrow(op);
  bool moves = llvm::is_contained({Opcode::Shl, Opcode::Shr, Opcode::Rotl}, opcode);
  if (unsigned bits = widestOf(op); moves && bits > kRegisterBits && !constantOf(rhs))
    return op->emitOpError() << "needs a constant amount for more than " << kRegisterBits
                             << " bits, but got " << bits;
  return success();
}

static LogicalResult verifyModulus(Operation *op, std::optional<uint32_t> modulus) {
  if (!modulus)
    return success();
  if (*modulus < 3 || *modulus > kMaxModulus)
    return op->emitOpError() << "needs a modulus from 3 to " << kMaxModulus << ", but got "
                             << *modulus;
  if (unsigned bits = bitsOf(op->getResult(0).getType()); bits != llvm::Log2_32_Ceil(*modulus))
    return op->emitOpError() << "mod " << *modulus << " gives " << llvm::Log2_32_Ceil(*modulus)
                             << " bits, but its result has " << bits;
  return verifyNarrow(op);
}

LogicalResult RandomOp::verify() { return verifyModulus(*this, getModulus()); }

LogicalResult RevealOp::verify() { return verifyNarrow(*this); }

static SmallVector<Type, 2> resultsOf(Dsp kind, TypeRange inputs) {
  MLIRContext *context = inputs.front().getContext();
  Type type = llvm::any_of(inputs, isSecret) ? Type(WordType::get(context, kRegisterBits))
                                             : IntegerType::get(context, kRegisterBits);
  return SmallVector<Type, 2>(kind >= Dsp::SMULL ? 2 : 1, type);
}

void DspOp::build(OpBuilder &builder, OperationState &state, Dsp kind, ValueRange inputs) {
  build(builder, state, resultsOf(kind, inputs), kind, inputs);
}

LogicalResult DspOp::verify() {
  using enum Dsp;
  unsigned operands = 2 + (getKind() >= SMLAWB && getKind() < SMULL) + 2 * (getKind() >= SMLAL);
  if (getNumOperands() != operands)
    return emitOpError() << "needs " << operands << " operands, but got " << getNumOperands();
  if (auto expected = resultsOf(getKind(), getOperandTypes());
      !llvm::equal(expected, getResultTypes()))
    return emitOpError() << "gives (" << expected << "), but got (" << getResultTypes() << ")";
  return verifyNarrow(*this);
}

LogicalResult mask::verifyBinary(BinaryWordOp op) {
  unsigned bits = bitsOf(op->getResult(0).getType());
  if (failed(verifyModulus(op, op.getModulus())) ||
      failed(verifyWide(op, op.getOpcode(), op->getOperand(1))))
    return failure();
  if (op.getOpcode() != Opcode::Rotl)
    return success();
  if (unsigned rotated = bitsOf(op->getOperand(0).getType()); rotated != bits)
    return op->emitOpError() << "rotates " << rotated << " bits, but its result has " << bits;
  return verifyRotation(op, bits, op->getOperand(1));
}

ParseResult mask::parseOperandTypes(OpAsmParser &parser, Type &lhs, Type &rhs) {
  if (parser.parseType(lhs))
    return failure();
  rhs = lhs;
  return succeeded(parser.parseOptionalComma()) ? parser.parseType(rhs) : ParseResult(success());
}

void mask::printOperandTypes(OpAsmPrinter &printer, Operation *, Type lhs, Type rhs) {
  printer << lhs;
  if (rhs != lhs)
    printer << ", " << rhs;
}

ParseResult mask::parseWordTypes(OpAsmParser &parser, Type &lhs, Type &rhs, Type &result) {
  if (parseOperandTypes(parser, lhs, rhs))
    return failure();
  result = lhs;
  return succeeded(parser.parseOptionalArrow()) ? parser.parseType(result) : ParseResult(success());
}

void mask::printWordTypes(OpAsmPrinter &printer, Operation *op, Type lhs, Type rhs, Type result) {
  printOperandTypes(printer, op, lhs, rhs);
  if (result != lhs)
    printer << " -> " << result;
}
