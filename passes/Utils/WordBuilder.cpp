//===- WordBuilder.cpp - Builds share-level code --------------------------===//

#include "passes/Utils/WordBuilder.h"

using namespace maskc;
using namespace maskc::mask;

Value WordBuilder::constant(uint32_t value) {
  return arith::ConstantOp::create(*this, getI32IntegerAttr(static_cast<int32_t>(value)));
}

Value WordBuilder::index(int64_t value) {
  return arith::ConstantOp::create(*this, getIndexAttr(value));
}

Value WordBuilder::random(unsigned bits, std::optional<uint32_t> modulus) {
  return RandomOp::create(*this, getType<WordType>(bits),
                          modulus ? getI32IntegerAttr(static_cast<int32_t>(*modulus))
                                  : IntegerAttr());
}

Value WordBuilder::resize(Value input, unsigned bits, bool exact) {
  Type type = getType<WordType>(bits);
  return input.getType() == type ? input
                                 : WordResizeOp::create(*this, type, input, exact, IntegerAttr());
}

Value WordBuilder::apply(Opcode opcode, Value lhs, Value rhs, unsigned bits,
                         std::optional<uint32_t> modulus) {
  OperationState state(getLoc(), ("mask.word." + kOpcodeNames[llvm::to_underlying(opcode)]).str(),
                       {lhs, rhs}, {getType<WordType>(bits)});
  if (modulus)
    state.addAttribute("modulus", getI32IntegerAttr(static_cast<int32_t>(*modulus)));
  return OpBuilder::create(state)->getResult(0);
}
