//===- FormSharewise.cpp - Say linear work as work on one share -----------===//

#include "passes/Passes.h"
#include "passes/Sharing/Parity.h"

namespace maskc {
#define GEN_PASS_DEF_FORMSHAREWISE
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// A public value where `share` is `wanted`, and zero elsewhere.
Value onlyIn(WordBuilder &b, Value value, Value share, unsigned wanted) {
  Value isWanted = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, share, b.index(wanted));
  if (constantOf(value))
    return arith::SelectOp::create(b, isWanted, value, b.constant(0));
  // A choice is a branch. This one is the same for all elements, so it can leave their loop.
  Value kept = arith::SelectOp::create(b, isWanted, b.constant(~0U), b.constant(0));
  return arith::AndIOp::create(b, value, kept);
}

/// The same for a constant of `bits` bits.
Value onlyIn(WordBuilder &b, uint64_t value, unsigned bits, Value share, unsigned wanted) {
  auto half = [&](uint32_t part) {
    return b.resize(onlyIn(b, b.constant(part), share, wanted), bits, bits >= kRegisterBits);
  };
  if (!llvm::Hi_32(value))
    return half(value);
  Value high = b.apply(Opcode::Shl, half(llvm::Hi_32(value)), kRegisterBits);
  return b.apply(Opcode::Or, high, half(llvm::Lo_32(value)));
}

Value belowModulus(WordBuilder &b, Value word, Type sharing) {
  if (std::optional<uint32_t> modulus = modulusOf(sharing))
    return WordResizeOp::create(b, shareTypeOf(sharing), word, /*exact=*/true,
                                b.getI32IntegerAttr(static_cast<int32_t>(*modulus)));
  return b.resize(word, bitsOf(sharing), /*exact=*/true);
}

/// A public value as share `share` of a sharing: itself in share 0, and zero in the others.
Value embedded(WordBuilder &b, Value value, Value share, Type sharing) {
  Value own = onlyIn(b, value, share, 0);
  if (std::optional<uint32_t> modulus = modulusOf(sharing))
    return b.apply(Opcode::Mul, own, b.constant(1), bitsOf(sharing), modulus);
  return b.resize(own, bitsOf(sharing));
}

/// One share of the result of `op`, or null if it has none.
Value buildOnShare(WordBuilder &b, Operation *op, ValueRange operands, Value share) {
  if (isa<memref::StoreOp>(op)) {
    memref::StoreOp::create(b, operands[0], operands[1], operands[2]);
    return nullptr;
  }
  if (isa<StoreWordOp>(op)) {
    StoreWordOp::create(b, operands[0], operands[1], operands[2]);
    return nullptr;
  }
  Type type = op->getResult(0).getType();
  unsigned bits = bitsOf(type);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](LoadWordOp) {
        return LoadWordOp::create(b, shareTypeOf(type), operands[0], operands[1]);
      })
      .Case([&](CastOp) { return belowModulus(b, operands[0], type); })
      .Case([&](SecAndOp) { return b.apply(Opcode::And, operands[0], operands[1]); })
      .Case([&](SecMulOp) {
        return b.apply(Opcode::Mul, operands[0], operands[1], bits, modulusOf(type));
      })
      .Case([&](LiteralOp literal) {
        return belowModulus(b, onlyIn(b, literal.getValue(), bits, share, literal.getShare()),
                            type);
      })
      .Case([&](IsolateOp isolate) {
        return b.apply(Opcode::And, operands[0],
                       onlyIn(b, lowBits(bits), bits, share, isolate.getShare()));
      })
      .Case([&](memref::LoadOp) { return memref::LoadOp::create(b, operands[0], operands[1]); })
      .Case([&](ResizeOp) { return b.resize(operands[0], bits); })
      .Case([&](EmbedOp) { return embedded(b, operands[0], share, type); })
      .Case([&](SharewiseParityOp parity) {
        return buildParities(b, operands[0], parity.getMasks());
      })
      .Case([&](LinearOp linear) {
        Opcode opcode = linear.getOpcode();
        Value rhs = operands[1];
        if (auto constant = rhs.getDefiningOp<ConstantOp>())
          rhs = b.clone(*constant)->getResult(0);
        if (!isSecret(rhs.getType()) &&
            llvm::is_contained({Opcode::Xor, Opcode::Add, Opcode::Sub}, opcode))
          rhs = embedded(b, rhs, share, type);
        return b.apply(opcode, operands[0], rhs, bits, modulusOf(type));
      });
}

void formSharewise(Operation *op) {
  Values inputs = llvm::filter_to_vector(op->getOperands(), [](Value operand) {
    return static_cast<bool>(sharingIn(operand.getType()));
  });
  WordBuilder b(op);
  auto sharewise = SharewiseOp::create(b, op->getResultTypes(), inputs);
  IRMapping shares;
  shares.map(inputs, sharewise.getShareArguments());
  Values operands = llvm::map_to_vector(op->getOperands(),
                                        [&](Value value) { return shares.lookupOrDefault(value); });
  b.setInsertionPointToEnd(sharewise.getBody());
  Value result = buildOnShare(b, op, operands, sharewise.getShareIndex());
  YieldOp::create(b, result ? Values{result} : Values{});
  op->replaceAllUsesWith(sharewise);
  auto constant = isa<AndOp>(op) ? op->getOperand(1).getDefiningOp<ConstantOp>() : nullptr;
  op->erase();
  if (constant && constant.use_empty())
    constant.erase();
}

bool isWorkOnEachShare(Operation *op) {
  if (isa<memref::LoadOp, memref::StoreOp, LoadWordOp, StoreWordOp>(op))
    return static_cast<bool>(sharingIn(op->getOperand(0).getType()));
  // A product has no cross terms if only one share can be other than zero.
  if (isa<SecAndOp, SecMulOp>(op))
    return llvm::has_single_bit(sharesAmong(op));
  return isa<LinearOp, ResizeOp, EmbedOp, LiteralOp, CastOp, IsolateOp, SharewiseParityOp>(op);
}

struct FormSharewise : impl::FormSharewiseBase<FormSharewise> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isWorkOnEachShare(op))
        formSharewise(op);
    });
  }
};

} // namespace
} // namespace maskc
