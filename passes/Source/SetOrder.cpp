//===- SetOrder.cpp - Give every sharing its number of shares -------------===//
// Requires: nothing.
// Ensures:  every sharing has order + 1 shares.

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
    unsigned shares = order + 1;
    SharingType fixed;
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](SharingType sharing) {
      if (sharing.getShares() && sharing.getShares() != shares)
        fixed = sharing;
      return sharing.withShares(shares);
    });
    WalkResult result = getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
      replacer.replaceElementsIn(op, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                 /*replaceTypes=*/true);
      if (!fixed)
        return success();
      return emitError(op->getLoc())
             << fixed << " is fixed at order " << fixed.getShares() - 1 << ", but the order is "
             << order.getValue() << "; leave its number of shares out to build at any order";
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
} // namespace maskc
