//===- Cleanup.cpp - Clean-ups that both dialects use ---------------------===//

#include "passes/Utils/Cleanup.h"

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

/// Upstream's hash leaves out regions, so it would compare every domain with every other. They are
/// told apart by an attribute with a hash that is the same for any two that could be merged.
static void mergeEqual(Operation *function) {
  IRRewriter b(function->getContext());
  StringAttr tag = b.getStringAttr("hash");
  DenseMap<Operation *, size_t> hashes;
  auto hashOf = [&](Value value) -> size_t {
    if (auto result = dyn_cast<OpResult>(value))
      return llvm::hash_combine(hashes.lookup(result.getOwner()), result.getResultNumber());
    return llvm::hash_value(cast<BlockArgument>(value).getArgNumber());
  };
  function->walk([&](Operation *op) {
    // A sum, since operands may commute.
    size_t parts = 0;
    for (Value operand : op->getOperands())
      parts += hashOf(operand);
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        parts += hashes.lookup(&inner);
    size_t hash = hashes[op] = llvm::hash_combine(op->getName(), op->hashProperties(), parts);
    if (op->getNumRegions())
      op->setDiscardableAttr(tag, b.getI64IntegerAttr(static_cast<int64_t>(hash)));
  });
  DominanceInfo dominance(function);
  eliminateCommonSubExpressions(b, dominance, function);
  function->walk([&](Operation *op) {
    if (op->getNumRegions())
      op->removeDiscardableAttr(tag);
  });
}

void maskc::hoistAndMerge(Operation *function, function_ref<bool(Operation *)> isPublic,
                          function_ref<bool(Operation *)> isConditional) {
  function->walk([&](Operation *op) {
    if (op->getNumRegions() || !op->getNumResults() || !isPure(op) || !isPublic(op))
      return;
    Operation *outermost = op;
    for (Operation *parent = op->getParentOp(); parent != function && !isConditional(parent);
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
  mergeEqual(function);
}
