//===- MarkOverwrites.cpp - Stores that need no zero before them ----------===//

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
  return !argument || directionOf(argument) == Direction::InOut;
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
          kSameShareAttr.set(store);
  }
};

} // namespace
} // namespace maskc
