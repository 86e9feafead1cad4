//===- MarkComposing.cpp - Where shares of one index may meet -------------===//

#include "passes/Analysis/Effects.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_MARKCOMPOSING
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

struct MarkComposing : impl::MarkComposingBase<MarkComposing> {
  void runOnOperation() override {
    if (!leavesCompose(getOperation()))
      return;
    getOperation().walk<WalkOrder::PreOrder>([](Operation *op) {
      if (!isa<LeafOp, SharewiseOp>(op))
        return WalkResult::advance();
      if (auto sharewise = dyn_cast<SharewiseOp>(op); !sharewise || !sharewise.getApart())
        kComposesAttr.set(op);
      return WalkResult::skip();
    });
  }
};

} // namespace
} // namespace maskc
