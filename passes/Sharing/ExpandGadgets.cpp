//===- ExpandGadgets.cpp - From sharings to single shares -----------------===//
// Requires: the order is set, and mask-form-sharewise has run.
// Ensures:  each gadget is a mask.leaf, and each run of a sharewise region is a mask.domain.

#include "passes/Passes.h"
#include "passes/Sharing/Gadgets.h"

namespace maskc {
#define GEN_PASS_DEF_EXPANDGADGETS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

Claim claimOfGadget(Operation *op) {
  if (auto product = dyn_cast<SecAndOp>(op); product && product.getVariant() == AndVariant::PINI)
    return Claim::PINI;
  // It is only NI towards an SNI rule, but it keeps each probe at its own index.
  if (auto refresh = dyn_cast<RefreshOp>(op);
      refresh && refresh.getVariant() == RefreshVariant::Linear)
    return Claim::PINI;
  return isa<DeclassifyOp>(op) ? Claim::PINI : Claim::SNI;
}

Values buildGadget(WordBuilder &b, Operation *op, ArrayRef<Values> inputs) {
  if (auto product = dyn_cast<SecAndOp>(op))
    return (product.getVariant() == AndVariant::ISW ? buildIswAnd : buildPiniAnd)(b, inputs[0],
                                                                                  inputs[1]);
  if (auto refresh = dyn_cast<RefreshOp>(op))
    return (refresh.getVariant() == RefreshVariant::SNI ? buildSniRefresh : buildLinearRefresh)(
        b, inputs[0], refresh.getType());
  if (auto declassify = dyn_cast<DeclassifyOp>(op))
    return {buildDeclassify(b, inputs[0], declassify.getInput().getType())};
  return buildRotateByShare(b, inputs[0], inputs[1]);
}

Values expandGadget(Operation *op) {
  WordBuilder b(op);
  SmallVector<Values> inputs;
  for (Value operand : op->getOperands())
    inputs.push_back(b.unpack(operand));
  Values shares =
      b.leaf(claimOfGadget(op), /*builtin=*/true, [&] { return buildGadget(b, op, inputs); });
  return isa<DeclassifyOp>(op) ? shares : Values{b.pack(op->getResult(0).getType(), shares)};
}

/// Runs the body of `op` on one share. `scalar` gives that share of a sharing among the operands.
Values buildRun(WordBuilder &b, SharewiseOp op, Value share, function_ref<Value(size_t)> scalar) {
  IRMapping copies;
  copies.map(op.getShareIndex(), share);
  for (auto [index, input, argument] : llvm::enumerate(op.getInputs(), op.getShareArguments()))
    copies.map(argument,
               isa<MemRefType>(input.getType()) ? RowOp::create(b, input, share) : scalar(index));
  return b.domain([&] {
    for (Operation &inner : op.getBody()->without_terminator())
      b.clone(inner, copies);
    return llvm::map_to_vector(op.getBody()->getTerminator()->getOperands(),
                               [&](Value value) { return copies.lookupOrDefault(value); });
  });
}

/// Loops over arrays are compiled once. Short work on registers is repeated for each share.
bool staysALoop(SharewiseOp op) {
  return op.getShares() > 1 && op.getNumResults() == 0 &&
         llvm::all_of(op.getOperandTypes(), llvm::IsaPred<MemRefType>) &&
         !op.getBody()->getOps<scf::ForOp>().empty();
}

Values expandSharewise(SharewiseOp op) {
  WordBuilder b(op);
  if (staysALoop(op)) {
    Value first = b.index(0), end = b.index(op.getShares());
    auto loop = scf::ForOp::create(b, first, end, b.index(1));
    b.setInsertionPointToStart(loop.getBody());
    return buildRun(b, op, loop.getInductionVar(), nullptr);
  }
  SmallVector<Values> inputs, outputs(op.getNumResults());
  for (Value input : op.getInputs())
    inputs.push_back(isa<MemRefType>(input.getType()) ? Values{} : b.unpack(input));
  for (unsigned share = 0; share < op.getShares(); ++share) {
    Values words = buildRun(b, op, b.index(share), [&](size_t k) { return inputs[k][share]; });
    for (auto [output, word] : llvm::zip(outputs, words))
      output.push_back(word);
  }
  Values results;
  for (auto [type, shares] : llvm::zip(op.getResultTypes(), outputs))
    results.push_back(b.pack(type, shares));
  return results;
}

struct ExpandGadgets : impl::ExpandGadgetsBase<ExpandGadgets> {
  using Base::Base;

  void runOnOperation() override {
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
      if (keepSharewise && isa<SharewiseOp>(op))
        return success();
      if (!isa<SharewiseOp, SecAndOp, RefreshOp, RotateByShareOp, DeclassifyOp>(op))
        return success();
      auto isOpen = [](Type type) { return sharingIn(type) && sharingIn(type).getShares() == 0; };
      if (llvm::any_of(op->getOperandTypes(), isOpen) || llvm::any_of(op->getResultTypes(), isOpen))
        return op->emitOpError("has no number of shares: run mask-set-order first");
      auto sharewise = dyn_cast<SharewiseOp>(op);
      op->replaceAllUsesWith(sharewise ? expandSharewise(sharewise) : expandGadget(op));
      op->erase();
      return success();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
} // namespace maskc
