//===- SetOrder.cpp - Give every sharing its number of shares -------------===//

#include "dialect/Mask/Mask.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_SETORDER
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

struct SetOrder : impl::SetOrderBase<SetOrder> {
  using Base::Base;

  void runOnOperation() override {
    if (order >= kMaxShares) {
      emitError(getOperation().getLoc())
          << "order " << order.getValue() << " is too high: the limit is " << kMaxShares - 1;
      return signalPassFailure();
    }
    for (Operation &op : *getOperation().getBody())
      if (failed(setShares(&op, isUnmasked(&op) ? 1 : order + 1)))
        return signalPassFailure();
  }

  static LogicalResult setShares(Operation *root, unsigned shares) {
    SharingType fixed;
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](SharingType sharing) {
      if (sharing.getShares() && sharing.getShares() != shares)
        fixed = sharing;
      return sharing.withShares(shares);
    });
    return checkEach<WalkOrder::PreOrder>(root, [&](Operation *op) -> LogicalResult {
      replacer.replaceElementsIn(op, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                 /*replaceTypes=*/true);
      if (!fixed)
        return success();
      return emitError(op->getLoc())
             << fixed << " is fixed at order " << fixed.getShares() - 1 << ", but the order is "
             << shares - 1 << "; leave its number of shares out to build at any order";
    });
  }
};

} // namespace
} // namespace maskc
