//===- MarkOverwrites.cpp - Stores that need no zero before them ----------===//

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Passes.h"
#include "passes/Utils/WordBuilder.h"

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

/// Other entries of a library call these too.
llvm::SetVector<Operation *> sharedFunctions(ModuleOp module, SymbolTableCollection &symbols) {
  llvm::SetVector<Operation *> shared;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (function.getNoInline())
      shared.insert(function);
  for (size_t next = 0; next < shared.size(); ++next)
    shared[next]->walk([&](func::CallOp call) { shared.insert(calleeOf(call, &symbols)); });
  return shared;
}

void wipeAtEntry(Value output) {
  WordBuilder b(&output.getParentBlock()->front());
  WipeOp::create(b, output, IntegerAttr());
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
      if (!access || !access->writes || !isSecret(access->array.getType()) || isUnmasked(op))
        return;
      if (op->getParentOfType<SharewiseOp>() && !op->getParentOfType<LeafOp>())
        stores[access->array].push_back(op);
      else
        writtenByLeaves.insert_range(originsOf(access->array, &calls));
    });
    // A shared function must come out the same for every entry. So instead of making it zero each
    // word before it writes it, an entry zeroes the outputs that it passes there.
    llvm::SetVector<Operation *> shared = sharedFunctions(getOperation(), symbols);
    DenseSet<Value> wiped;
    for (auto &[row, ops] : stores)
      if (shared.contains(ops.front()->getParentOfType<func::FuncOp>()))
        for (Value origin : originsOf(row, &calls))
          if (auto argument = dyn_cast<BlockArgument>(origin);
              argument && directionOf(argument) == Direction::Out && wiped.insert(origin).second)
            wipeAtEntry(origin);
    auto isKnown = [&](Value origin) {
      return sharingIn(origin.getType()) && (startsAsOwnShares(origin) || wiped.contains(origin)) &&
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
