//===- FuseSharewise.cpp - Do more work for each change of share ----------===//
// A probe on a fused region reveals one share of everything that the region reads. That is harmless
// among gadgets that are SNI or PINI, which either stop such a probe or pass it on with its index.
// With any weaker gadget in the module, and inside leaves, nothing is fused.

#include "passes/Analysis/Effects.h"
#include "passes/Passes.h"
#include "passes/Utils/WordBuilder.h"

namespace maskc {
#define GEN_PASS_DEF_FUSESHAREWISE
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// Sharewise code cannot affect these, so they may run before it, or once for each share.
bool isPublicAndHarmless(Operation *op) {
  // There, sharewise code writes public arrays through their views.
  if (auto load = dyn_cast<memref::LoadOp>(op);
      load && isUnmasked(op) && !load.getMemRef().getDefiningOp<memref::GetGlobalOp>())
    return false;
  return !op->getNumRegions() && op->getNumResults() &&
         llvm::none_of(op->getOperandTypes(), isSecret) &&
         llvm::none_of(op->getResultTypes(), isSecret) && (isPure(op) || isa<memref::LoadOp>(op));
}

bool isSharewiseWork(Operation *op) {
  if (auto sharewise = dyn_cast<SharewiseOp>(op))
    return !sharewise.getApart();
  if (!isa<scf::ForOp, scf::IfOp>(op) ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<SharingType>))
    return false;
  bool any = false;
  for (Region &region : op->getRegions()) {
    for (Operation &inner : region.getOps()) {
      if (isSharewiseWork(&inner))
        any = true;
      else if (!isPublicAndHarmless(&inner) && !isa<scf::YieldOp>(inner))
        return false;
    }
  }
  return any;
}

/// Rewrites the body of `outer`, which was moved in unchanged, to work on one share.
void lowerToOneShare(SharewiseOp outer) {
  IRRewriter rewriter(outer.getContext());
  auto retype = [](ValueRange values) {
    for (Value value : values)
      value.setType(shareTypeOf(value.getType()));
  };
  outer.getBody()->walk([&](Operation *op) {
    retype(op->getResults());
    if (auto loop = dyn_cast<scf::ForOp>(op))
      retype(loop.getRegionIterArgs());
  });
  outer.getBody()->walk([&](SharewiseOp inner) {
    Values arguments{outer.getShareIndex()};
    llvm::append_range(arguments, inner.getInputs());
    Operation *yield = inner.getBody()->getTerminator();
    rewriter.inlineBlockBefore(inner.getBody(), inner, arguments);
    rewriter.replaceOp(inner, yield->getOperands());
    rewriter.eraseOp(yield);
  });
}

void fuse(ArrayRef<Operation *> run) {
  if (run.empty() || (run.size() == 1 && isa<SharewiseOp>(run.front())))
    return;
  Block *block = run.front()->getBlock();
  DenseSet<Operation *> members(run.begin(), run.end());
  auto isMember = [&](Operation *op) {
    return op && members.contains(block->findAncestorOpInBlock(*op));
  };
  llvm::SetVector<Value> inputs;
  Values outputs;
  for (Operation *member : run) {
    member->walk([&](Operation *op) {
      for (Value operand : op->getOperands()) {
        Operation *owner = operand.getDefiningOp();
        if (sharingIn(operand.getType()) &&
            !isMember(owner ? owner : operand.getParentBlock()->getParentOp()))
          inputs.insert(operand);
      }
    });
    for (Value result : member->getResults())
      if (!llvm::all_of(result.getUsers(), isMember))
        outputs.push_back(result);
  }
  if (inputs.empty() && outputs.empty())
    return;

  WordBuilder b(run.back());
  auto fused = SharewiseOp::create(b, TypeRange(ValueRange(outputs)), inputs.getArrayRef());
  for (auto [output, result] : llvm::zip(outputs, fused.getResults()))
    output.replaceUsesWithIf(result, [&](OpOperand &use) { return !isMember(use.getOwner()); });
  for (Operation *member : run)
    member->moveBefore(fused.getBody(), fused.getBody()->end());
  b.setInsertionPointToEnd(fused.getBody());
  YieldOp::create(b, outputs);
  for (auto [input, share] : llvm::zip(inputs, fused.getShareArguments()))
    replaceAllUsesInRegionWith(input, share, fused.getBodyRegion());
  lowerToOneShare(fused);
}

void fuseIn(Region &region) {
  for (Block &block : region) {
    SmallVector<Operation *> run;
    for (Operation &op : block) {
      if (isSharewiseWork(&op)) {
        run.push_back(&op);
      } else if (!isPublicAndHarmless(&op) && !isa<memref::AllocaOp>(op)) {
        fuse(std::exchange(run, {}));
        if (!isa<LeafOp, SharewiseOp>(op))
          llvm::for_each(op.getRegions(), fuseIn);
      }
    }
  }
}

struct FuseSharewise : impl::FuseSharewiseBase<FuseSharewise> {
  void runOnOperation() override {
    if (leavesCompose(getOperation()))
      fuseIn(getOperation().getBodyRegion());
  }
};

} // namespace
} // namespace maskc
