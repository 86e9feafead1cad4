//===- SharingBuilder.cpp - Builds operations on whole sharings -----------===//

#include "passes/Bitslice/SharingBuilder.h"

#include "passes/Analysis/Names.h"

#include <bit>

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

/// A word and how far it is rotated left.
static std::pair<Value, int> rotationOf(Value value) {
  auto rotation = value.getDefiningOp<RotlOp>();
  std::optional<uint64_t> amount = rotation ? constantOf(rotation->getOperand(1)) : std::nullopt;
  if (amount && bitsOf(value.getType()) == kRegisterBits)
    return {rotation->getOperand(0), static_cast<int>(*amount)};
  return {value, 0};
}

Value SharingBuilder::rotateLeft(Value input, int amount) {
  if (!(amount & 31))
    return input;
  auto [word, before] = rotationOf(input);
  amount = (amount + before) & 31;
  return amount ? RotlOp::create(*this, word, constant(amount)) : word;
}

Value SharingBuilder::select(Value input, uint32_t bits) {
  auto [word, amount] = rotationOf(input);
  return ~bits ? rotateLeft(AndOp::create(*this, word, constant(std::rotr(bits, amount))), amount)
               : input;
}

Value SharingBuilder::flip(Value input, uint32_t bits) {
  if (!input)
    return literal(bits, boolean(kRegisterBits));
  auto [word, amount] = rotationOf(input);
  return bits ? rotateLeft(bitXor(word, literal(std::rotr(bits, amount), word.getType())), amount)
              : input;
}

Value SharingBuilder::accumulate(Value sum, Value term) {
  if (!sum)
    return term;
  auto [word, amount] = rotationOf(sum);
  if (!amount || !rotationOf(term).second)
    return bitXor(sum, term);
  return rotateLeft(bitXor(word, rotateLeft(term, -amount)), amount);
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
