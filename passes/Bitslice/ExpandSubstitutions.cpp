//===- ExpandSubstitutions.cpp - S-boxes on whole words -------------------===//

#include "passes/Bitslice/Substitution.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_EXPANDSUBSTITUTIONS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

struct ExpandSubstitutions : impl::ExpandSubstitutionsBase<ExpandSubstitutions> {
  void runOnOperation() override {
    auto expand = [](SubstituteOp op) -> LogicalResult {
      if (!isa<BoolType>(op.getType()) || !op.getType().getShares())
        return op.emitOpError("is still open: run mask-set-order and mask-choose-sharings first");
      SharingBuilder b(op, op.getType());
      op.replaceAllUsesWith(buildOnWords(b, op));
      op.erase();
      return success();
    };
    if (failed(checkEach(getOperation(), expand)))
      signalPassFailure();
  }
};

} // namespace
} // namespace maskc
