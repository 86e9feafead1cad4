//===- Declassified.cpp - What a declassified value may be a function of --===//

#include "passes/Analysis/Declassified.h"

#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

static bool isDrawn(Operation *op) {
  return isa<PackOp>(op) && llvm::all_of(op->getOperands(), [](Value word) {
           auto resize = word.getDefiningOp<WordResizeOp>();
           Value drawn = resize ? resize.getInput() : word;
           return word.hasOneUse() && drawn.hasOneUse() && drawn.getDefiningOp<RandomOp>();
         });
}

/// Every other operation gives a sharing whose secret is a function of its operands' secrets.
static bool makesSharesItself(Operation *op) {
  return isa<PackOp, IsolateOp, SharewiseOp, RowOp>(op);
}

/// Follows the values and arrays that `isSource` gives, whatever the order of the operations.
static bool reachesDeclassify(ModuleOp module, function_ref<bool(Operation *)> isSource) {
  SymbolTableCollection symbols;
  SymbolUserMap callers(symbols, module);
  llvm::SetVector<Value> reached;
  auto reachAllOf = [&](Operation *op) {
    reached.insert_range(op->getResults());
    if (!isa<memref::LoadOp, LoadWordOp>(op))
      reached.insert_range(llvm::make_filter_range(
          op->getOperands(), [](Value operand) { return isa<MemRefType>(operand.getType()); }));
    if (auto loop = dyn_cast<scf::ForOp>(op))
      reached.insert_range(loop.getRegionIterArgs());
  };
  module.walk([&](Operation *op) {
    if (isSource(op) && !isUnmasked(op))
      reachAllOf(op);
  });
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    // An array has other names: in the callers, and before a pin.
    if (isa<MemRefType>(value.getType())) {
      auto argument = dyn_cast<BlockArgument>(value);
      if (argument && isa<func::FuncOp>(argument.getOwner()->getParentOp()))
        for (Operation *call : callers.getUsers(argument.getOwner()->getParentOp()))
          reached.insert(call->getOperand(argument.getArgNumber()));
      else if (!argument)
        reachAllOf(value.getDefiningOp());
    }
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      if (isa<DeclassifyOp>(user))
        return true;
      if (func::FuncOp callee = calleeOf(user, &symbols))
        reached.insert(callee.getArgument(use.getOperandNumber()));
      else if (isa<func::ReturnOp>(user))
        for (Operation *caller : callers.getUsers(user->getParentOp()))
          reached.insert(caller->getResult(use.getOperandNumber()));
      else
        reachAllOf(user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user);
    }
  }
  return false;
}

StringRef mask::doubtfulOriginOfDeclassified(ModuleOp module) {
  if (reachesDeclassify(module, isDrawn))
    return "drawn";
  return reachesDeclassify(module, makesSharesItself) ? "shares" : "";
}
