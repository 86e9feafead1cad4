//===- SharingBuilder.cpp - Builds operations on whole sharings -----------===//

#include "passes/Bitslice/SharingBuilder.h"

#include "passes/Analysis/Names.h"

using namespace maskc;
using namespace maskc::mask;

Value SharingBuilder::literal(uint64_t value, Type type, ShareSet among) {
  return LiteralOp::create(*this, type, value, llvm::countr_zero(among));
}

Value SharingBuilder::cast(Value input, Type type) {
  return input.getType() == type ? input : CastOp::create(*this, type, input);
}

Value SharingBuilder::castPublic(Value input, Type type) {
  return input.getType() == type ? input : arith::IndexCastOp::create(*this, type, input);
}

Value SharingBuilder::sized(Value input, unsigned bits) {
  return bitsOf(input.getType()) == bits ? input : ResizeOp::create(*this, boolean(bits), input);
}

Value SharingBuilder::shiftLeft(Value input, unsigned amount) {
  return amount ? ShlOp::create(*this, input, constant(amount)) : input;
}

Value SharingBuilder::shiftRight(Value input, unsigned amount) {
  return amount ? ShrOp::create(*this, input, constant(amount)) : input;
}

Value SharingBuilder::rotateLeft(Value input, int amount) {
  return amount & 31 ? RotlOp::create(*this, input, constant(amount & 31)) : input;
}

Value SharingBuilder::select(Value input, uint32_t bits) {
  return ~bits ? AndOp::create(*this, input, constant(bits)) : input;
}

Value SharingBuilder::flip(Value input, uint32_t bits) {
  if (!input)
    return literal(bits, boolean(kRegisterBits));
  return bits ? bitXor(input, literal(bits, input.getType())) : input;
}

IntegerAttr SharingBuilder::attrOf(ShareSet among) {
  return among == lowBits(shares) ? nullptr : getI32IntegerAttr(static_cast<int32_t>(among));
}

Value SharingBuilder::invert(Value input, ShareSet among) {
  return bitXor(input, literal(lowBits(bitsOf(input.getType())), input.getType(), among));
}

Value SharingBuilder::bitAnd(Value lhs, Value rhs, ShareSet among) {
  auto gate = SecAndOp::create(*this, AndVariant::PINI, lhs, rhs, attrOf(among));
  kPlainAttr.set(gate);
  return gate;
}

Value SharingBuilder::add(Value lhs, Value rhs, ShareSet among, bool subtracts) {
  return SecAddOp::create(*this, lhs, rhs, attrOf(among), subtracts);
}

SharewiseOp SharingBuilder::enterSharewise(ValueRange inputs, ShareSet among) {
  auto region = SharewiseOp::create(*this, TypeRange(), inputs);
  setInsertionPointToStart(region.getBody());
  setInsertionPoint(YieldOp::create(*this, ValueRange()));
  if (lowBits(shares) & ~among) {
    Value share = castPublic(region.getShareIndex(), getI32Type());
    Value shifted = arith::ShRUIOp::create(*this, constant(among), share);
    Value flag = arith::AndIOp::create(*this, shifted, constant(1));
    Value isWanted = arith::CmpIOp::create(*this, arith::CmpIPredicate::ne, flag, constant(0));
    setInsertionPointToStart(
        scf::IfOp::create(*this, isWanted, /*withElseRegion=*/false).thenBlock());
  }
  return region;
}

std::string mask::quote(Value value) {
  std::string expression = expressionAt(value.getLoc());
  return expression.empty() ? "this value" : "'" + expression + "'";
}
