//===- Dsp.cpp - The instructions of mask.word.dsp, in portable C ---------===//
// Signed values are held mod 2^64, since C leaves their shifts and conversions to the compiler.

#include "passes/C/Dsp.h"

#include "mlir/Dialect/EmitC/IR/EmitC.h"

using namespace maskc;
using namespace mlir::emitc;

SmallVector<Value, 2> maskc::lowerDsp(Expressions &c, mask::Dsp kind, ArrayRef<Value> inputs) {
  using enum mask::Dsp;
  auto wide = [&](Value word) { return c.cast(word, c.unsignedOf(64)); };
  auto down = [&](Value x, unsigned by) {
    return c.binary<BitwiseRightShiftOp>(x, c.constant(by));
  };
  auto up = [&](Value x, unsigned by) { return c.binary<BitwiseLeftShiftOp>(x, c.constant(by)); };
  auto withSign = [&](Value word, unsigned bits) {
    Value sign = c.constant(1U << (bits - 1));
    return c.binary<SubOp>(wide(c.binary<BitwiseXorOp>(c.cut(word, bits), sign)), sign);
  };
  auto product = [&](Value x, unsigned xBits, Value y, unsigned yBits) {
    Value left = withSign(x, xBits);
    return c.binary<MulOp>(left, withSign(y, yBits));
  };
  auto accumulated = [&](Value sum) {
    if (inputs.size() > 2)
      sum = c.binary<AddOp>(sum, inputs[2]);
    return inputs.size() > 3 ? c.binary<AddOp>(sum, up(wide(inputs[3]), 32)) : sum;
  };
  auto halves = [&](Value whole) { return SmallVector<Value, 2>{whole, down(whole, 32)}; };
  auto join = [&](Value top, Value bottom) {
    Value high = up(top, 16);
    return c.binary<BitwiseOrOp>(high, c.cut(bottom, 16));
  };

  Value x = inputs[0], y = inputs[1];
  switch (kind) {
  case SMULWB:
  case SMLAWB:
    return {accumulated(down(product(x, 32, y, 16), 16))};
  case SMULWT:
  case SMLAWT:
    return {accumulated(down(product(x, 32, down(y, 16), 16), 16))};
  case SMLABB:
    return {accumulated(product(x, 16, y, 16))};
  case PKHTB: {
    Value top = down(x, 16);
    return {join(top, down(y, 16))};
  }
  case QADD16:
  case QSUB16: {
    auto apply = [&](Value lhs, Value rhs) {
      return kind == QADD16 ? c.binary<AddOp>(lhs, rhs) : c.binary<SubOp>(lhs, rhs);
    };
    Value left = down(x, 16), top = apply(left, down(y, 16));
    return {join(top, apply(x, y))};
  }
  case SMMULR: {
    Value exact = product(x, 32, y, 32);
    return {down(c.binary<AddOp>(exact, c.constant(1U << 31)), 32)};
  }
  case SMULL:
  case SMLAL:
    return halves(accumulated(product(x, 32, y, 32)));
  case UMULL:
  case UMLAL:
    return halves(accumulated(c.binary<MulOp>(wide(x), y)));
  }
  llvm_unreachable("unknown instruction");
}
