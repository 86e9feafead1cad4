//===- Simplify.cpp - Clean up without regrouping shares ------------------===//

#include "passes/Analysis/Effects.h"
#include "passes/Passes.h"
#include "passes/Utils/Cleanup.h"

namespace maskc {
#define GEN_PASS_DEF_SIMPLIFY
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// A function that has lost its last way to fail, with a loop that never runs, returns no status.
void callIfSure(TryOp attempt) {
  func::FuncOp callee = calleeOf(attempt);
  if (mayFail(callee))
    return;
  IRRewriter rewriter(attempt);
  func::CallOp::create(rewriter, attempt.getLoc(), callee, attempt.getInputs());
  rewriter.replaceOpWithNewOp<arith::ConstantIntOp>(attempt, 0, kRegisterBits);
}

/// Sharewise code may branch on the number of its share, which unrolling makes a constant.
LogicalResult keepTakenSide(scf::IfOp choice, PatternRewriter &rewriter) {
  std::optional<uint64_t> holds = constantOf(choice.getCondition());
  if (!holds || !choice->getParentOfType<DomainOp>())
    return failure();
  SmallVector<Value> results;
  if (Block *side = *holds ? choice.thenBlock() : choice.elseBlock()) {
    results = side->getTerminator()->getOperands();
    rewriter.eraseOp(side->getTerminator());
    rewriter.inlineBlockBefore(side, choice);
  }
  rewriter.replaceOp(choice, results);
  return success();
}

struct Simplify : impl::SimplifyBase<Simplify> {
  void runOnOperation() override {
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>()) {
      // Only the entry tries a call, and it comes after all other functions.
      function.walk(callIfSure);
      // The head of a loop needs clears against the iteration before, even if there never is one.
      IRRewriter rewriter(&getContext());
      function.walk([&](scf::ForOp loop) { (void)loop.promoteIfSingleIteration(rewriter); });
      // Upstream's patterns are left out: they bring operations that the back ends do not know.
      RewritePatternSet patterns(&getContext());
      DomainOp::getCanonicalizationPatterns(patterns, &getContext());
      LeafOp::getCanonicalizationPatterns(patterns, &getContext());
      patterns.add(keepTakenSide);
      if (failed(rewriteGreedily(function, std::move(patterns))))
        return signalPassFailure();
      auto isPublic = [](Operation *op) {
        return isa<RowOp>(op) || llvm::none_of(op->getOperandTypes(), isSecret);
      };
      hoistAndMerge(function, isPublic, llvm::IsaPred<scf::IfOp>);
    }
    DenseSet<StringRef> read;
    getOperation().walk([&](memref::GetGlobalOp use) { read.insert(use.getName()); });
    for (auto table : llvm::make_early_inc_range(getOperation().getOps<memref::GlobalOp>()))
      if (!read.contains(table.getSymName()))
        table.erase();
  }
};

} // namespace
} // namespace maskc
