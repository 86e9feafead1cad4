//===- FormSharewise.cpp - Say linear work as work on one share -----------===//
// Requires: a checked source.
// Ensures:  the only operations left on sharings are gadgets, mask.sharewise, pack and unpack.

#include "passes/Passes.h"
#include "passes/Sharing/Parity.h"

namespace maskc {
#define GEN_PASS_DEF_FORMSHAREWISE
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// A public value as share `share` of a sharing: itself in share 0, and zero in the others.
Value embedded(WordBuilder &b, Value value, Value share, Type sharing) {
  Value isFirst = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, share, b.index(0));
  Value own = arith::SelectOp::create(b, isFirst, value, b.constant(0));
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
  Type type = op->getResult(0).getType();
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](memref::LoadOp) { return memref::LoadOp::create(b, operands[0], operands[1]); })
      .Case([&](ResizeOp) { return b.resize(operands[0], bitsOf(type)); })
      .Case([&](EmbedOp) { return embedded(b, operands[0], share, type); })
      .Case([&](SharewiseParityOp parity) {
        return buildParities(b, operands[0], parity.getMasks());
      })
      .Case([&](LinearOp linear) {
        Opcode opcode = linear.getOpcode();
        Value rhs = operands[1];
        if (!isSecret(rhs.getType()) &&
            llvm::is_contained({Opcode::Xor, Opcode::Add, Opcode::Sub}, opcode))
          rhs = embedded(b, rhs, share, type);
        return b.apply(opcode, operands[0], rhs, bitsOf(type), modulusOf(type));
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
  op->erase();
}

struct FormSharewise : impl::FormSharewiseBase<FormSharewise> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      bool movesSharing =
          isa<memref::LoadOp, memref::StoreOp>(op) && sharingIn(op->getOperand(0).getType());
      if (movesSharing || isa<LinearOp, ResizeOp, EmbedOp, SharewiseParityOp>(op))
        formSharewise(op);
    });
  }
};

} // namespace
} // namespace maskc
