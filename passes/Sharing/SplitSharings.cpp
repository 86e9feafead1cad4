//===- SplitSharings.cpp - Replace each sharing by its shares -------------===//

#include "dialect/Mask/Mask.h"
#include "mlir/Dialect/Func/Transforms/FuncConversions.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Transforms/DialectConversion.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_SPLITSHARINGS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

struct SplitPack : OpConversionPattern<PackOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult matchAndRewrite(PackOp op, OpAdaptor operands,
                                ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithMultiple(op, {operands.getShares()});
    return success();
  }
};

struct SplitUnpack : OpConversionPattern<UnpackOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult matchAndRewrite(UnpackOp op, OneToNOpAdaptor operands,
                                ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOp(op, operands.getInput());
    return success();
  }
};

/// Only the packing says which share a result is, and it is about to go.
void recordShares(LeafOp leaf) {
  SmallVector<int32_t> shares(leaf.getNumResults(), -1);
  for (auto [share, result] : llvm::zip(shares, leaf.getResults()))
    for (OpOperand &use : result.getUses())
      if (isa<PackOp>(use.getOwner()))
        share = static_cast<int32_t>(use.getOperandNumber());
  if (llvm::any_of(shares, [](int32_t share) { return share >= 0; }))
    leaf.setShares(shares);
}

struct SplitSharings : impl::SplitSharingsBase<SplitSharings> {
  void runOnOperation() override {
    getOperation().walk(recordShares);
    TypeConverter types;
    types.addConversion([](Type type) { return type; });
    types.addConversion([](SharingType sharing, SmallVectorImpl<Type> &shares) {
      shares.append(sharing.getShares(), shareTypeOf(sharing));
      return success(sharing.getShares() != 0);
    });
    ConversionTarget target(getContext());
    target.markUnknownOpDynamicallyLegal([&](Operation *op) {
      auto function = dyn_cast<func::FuncOp>(op);
      return function ? types.isSignatureLegal(function.getFunctionType()) : types.isLegal(op);
    });
    RewritePatternSet patterns(&getContext());
    patterns.add<SplitPack, SplitUnpack>(types, &getContext());
    scf::populateSCFStructuralTypeConversions(types, patterns);
    populateFunctionOpInterfaceTypeConversionPattern<func::FuncOp>(patterns, types);
    populateCallOpTypeConversionPattern(patterns, types);
    populateReturnOpTypeConversionPattern(patterns, types);
    if (failed(applyFullConversion(getOperation(), target, std::move(patterns))))
      signalPassFailure();
  }
};

} // namespace
} // namespace maskc
