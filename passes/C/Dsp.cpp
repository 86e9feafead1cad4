//===- Dsp.cpp - The instructions of mask.word.dsp, in portable C ---------===//
// All is done on unsigned words: small processors multiply 64 bits in routines that branch.

#include "passes/C/Dsp.h"

#include "mlir/Dialect/EmitC/IR/EmitC.h"

using namespace maskc;
using namespace mlir::emitc;

SmallVector<Value, 2> maskc::lowerDsp(Expressions &c, mask::Dsp kind, ArrayRef<Value> inputs) {
  using enum mask::Dsp;
  auto withSign = [&](Value half) {
    Value sign = c.constant(0x8000);
    return c.binary<SubOp>(c.barrier(c.binary<BitwiseXorOp>(c.cut(half, 16), sign)), sign);
  };
  auto accumulated = [&](Value sum) {
    return inputs.size() > 2 ? c.binary<AddOp>(sum, inputs[2]) : sum;
  };
  auto join = [&](Value top, Value bottom) {
    Value high = c.up(top, 16);
    return c.binary<BitwiseOrOp>(high, c.cut(bottom, 16));
  };
  Value x = inputs[0], y = inputs[1];
  auto longProduct = [&](StringRef highHalf) {
    Value product = c.helper("maskc_mul", {x, y}), high = c.helper(highHalf, {x, y});
    Value low = accumulated(product);
    if (inputs.size() > 3) {
      Value carry = c.helper("maskc_less", {low, product});
      high = c.binary<AddOp>(c.binary<AddOp>(high, inputs[3]), carry);
    }
    return SmallVector<Value, 2>{low, high};
  };

  switch (kind) {
  case SMULWB:
  case SMLAWB:
    return {accumulated(c.helper("maskc_signed_mulhi", {x, c.up(y, 16)}))};
  case SMULWT:
  case SMLAWT:
    return {accumulated(c.helper("maskc_signed_mulhi", {x, c.up(c.down(y, 16), 16)}))};
  case SMLABB:
    return {accumulated(c.helper("maskc_mul", {withSign(x), withSign(y)}))};
  case PKHTB: {
    Value top = c.down(x, 16);
    return {join(top, c.down(y, 16))};
  }
  case QADD16:
  case QSUB16: {
    auto apply = [&](Value lhs, Value rhs) {
      return kind == QADD16 ? c.binary<AddOp>(lhs, rhs) : c.binary<SubOp>(lhs, rhs);
    };
    Value left = c.down(x, 16), top = apply(left, c.down(y, 16));
    return {join(top, apply(x, y))};
  }
  case SMMULR: {
    SmallVector<Value, 2> exact = longProduct("maskc_signed_mulhi");
    return {c.binary<AddOp>(exact[1], c.down(exact[0], 31))};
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
