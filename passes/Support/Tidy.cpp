//===- Tidy.cpp - Clean-ups that both dialects use ------------------------===//

#include "passes/Support/Tidy.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

using namespace maskc;

LogicalResult maskc::rewriteGreedily(Operation *root, RewritePatternSet patterns) {
  GreedyRewriteConfig config;
  config.setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)
      .setUseTopDownTraversal()
      .setMaxIterations(GreedyRewriteConfig::kNoLimit);
  return applyPatternsGreedily(root, std::move(patterns), config);
}

void maskc::hoistAndMerge(Operation *function, function_ref<bool(Operation *)> isPublic,
                          function_ref<bool(Operation *)> isChoice) {
  function->walk([&](Operation *op) {
    if (op->getNumRegions() || !op->getNumResults() || !isPure(op) || !isPublic(op))
      return;
    Operation *outermost = op;
    for (Operation *parent = op->getParentOp(); parent != function && !isChoice(parent);
         parent = parent->getParentOp()) {
      auto isInside = [&](Value value) {
        return parent->isAncestor(value.getParentRegion()->getParentOp());
      };
      if (llvm::any_of(op->getOperands(), isInside))
        break;
      outermost = parent;
    }
    if (outermost != op)
      op->moveBefore(outermost);
  });
  IRRewriter rewriter(function->getContext());
  DominanceInfo dominance(function);
  eliminateCommonSubExpressions(rewriter, dominance, function);
}
