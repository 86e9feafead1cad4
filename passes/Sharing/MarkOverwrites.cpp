//===- MarkOverwrites.cpp - Stores that need no zero before them ----------===//
// Requires: gadgets have become leaves, and sharewise regions are still there.
// Ensures:  a store with `mask.same_share` overwrites zero, or a value of sharewise code with the
//           same index. A probe on the two needs one index of each source, like one on a fused
//           region, so this is for the same modules (FuseSharewise.cpp).

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_MARKOVERWRITES
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// What the caller left in an output may be any share of anything.
bool startsAsOwnShares(Value origin) {
  auto argument = dyn_cast<BlockArgument>(origin);
  if (!argument)
    return true;
  auto function = cast<func::FuncOp>(argument.getOwner()->getParentOp());
  return directionOf(function, argument.getArgNumber()) == "inout";
}

struct MarkOverwrites : impl::MarkOverwritesBase<MarkOverwrites> {
  void runOnOperation() override {
    if (!leavesCompose(getOperation()))
      return;
    SymbolTableCollection symbols;
    SymbolUserMap calls(symbols, getOperation());
    llvm::MapVector<Value, SmallVector<Operation *>> stores;
    DenseSet<Value> writtenByLeaves;
    getOperation().walk([&](Operation *op) {
      std::optional<Access> access = Access::of(op);
      if (!access || !access->writes || !isSecret(access->array.getType()))
        return;
      if (op->getParentOfType<SharewiseOp>() && !op->getParentOfType<LeafOp>())
        stores[access->array].push_back(op);
      else
        writtenByLeaves.insert_range(originsOf(access->array, &calls));
    });
    auto isKnown = [&](Value origin) {
      return sharingIn(origin.getType()) && startsAsOwnShares(origin) &&
             !writtenByLeaves.contains(origin);
    };
    for (auto &[row, ops] : stores)
      if (llvm::all_of(originsOf(row, &calls), isKnown))
        for (Operation *store : ops)
          store->setAttr(kSameShareAttr, UnitAttr::get(&getContext()));
  }
};

} // namespace
} // namespace maskc
