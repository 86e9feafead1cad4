//===- Simplify.cpp - Clean up without regrouping shares ------------------===//

#include "dialect/Mask/Mask.h"
#include "passes/Passes.h"
#include "passes/Utils/Cleanup.h"

namespace maskc {
#define GEN_PASS_DEF_SIMPLIFY
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

struct Simplify : impl::SimplifyBase<Simplify> {
  void runOnOperation() override {
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>()) {
      // The head of a loop needs clears against the iteration before, even if there never is one.
      IRRewriter rewriter(&getContext());
      function.walk([&](scf::ForOp loop) { (void)loop.promoteIfSingleIteration(rewriter); });
      // Upstream's patterns are left out: they bring operations that the back ends do not know.
      RewritePatternSet patterns(&getContext());
      DomainOp::getCanonicalizationPatterns(patterns, &getContext());
      LeafOp::getCanonicalizationPatterns(patterns, &getContext());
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
