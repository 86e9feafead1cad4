//===- Effects.cpp - What a function may do, through all of its calls -----===//

#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

func::FuncOp mask::calleeOf(Operation *op) {
  if (!isa<func::CallOp, TryOp>(op))
    return nullptr;
  return SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      op, op->getAttrOfType<FlatSymbolRefAttr>("callee"));
}

func::FuncOp mask::entryOf(ModuleOp module) {
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (function->hasAttr(kEntryAttr))
      return function;
  return nullptr;
}

Claim mask::claimOfEntry(ModuleOp module) {
  auto interface = module->getAttrOfType<DictionaryAttr>(kInterfaceAttr);
  auto claim = interface ? interface.getAs<StringAttr>("claim") : nullptr;
  return symbolizeClaim(claim ? claim.getValue() : "").value_or(Claim::None);
}

bool mask::leavesCompose(ModuleOp module) {
  WalkResult weaker = module.walk<WalkOrder::PreOrder>([](LeafOp leaf) {
    bool composes =
        isUnmasked(leaf) || leaf.getClaim() == Claim::SNI || leaf.getClaim() == Claim::PINI;
    return composes ? WalkResult::skip() : WalkResult::interrupt();
  });
  return !weaker.wasInterrupted();
}

LogicalResult mask::requireBodies(ModuleOp module) {
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (!function.getBody().hasOneBlock())
      return function.emitError() << "function '" << function.getName()
                                  << "' needs a body of one block; use scf.for and scf.if";
  return success();
}

template <typename Effect>
static bool mayHave(Value array) {
  llvm::SetVector<Value> aliases;
  aliases.insert(array);
  for (size_t next = 0; next < aliases.size(); ++next) {
    for (OpOperand &use : aliases[next].getUses()) {
      Operation *user = use.getOwner();
      if (isa<RowOp, PinOp, ViewOp>(user))
        aliases.insert(user->getResult(0));
      else if (auto sharewise = dyn_cast<SharewiseOp>(user))
        aliases.insert(sharewise.getShareArguments()[use.getOperandNumber()]);
      else if (func::FuncOp callee = calleeOf(user))
        aliases.insert(callee.getArgument(use.getOperandNumber()));
      else if (hasEffect<Effect>(user, use.get()))
        return true;
    }
  }
  return false;
}

bool mask::mayRead(Value array) { return mayHave<MemoryEffects::Read>(array); }

bool mask::mayWrite(Value array) { return mayHave<MemoryEffects::Write>(array); }

bool mask::mayFail(func::FuncOp function) {
  llvm::SetVector<Operation *> reached;
  reached.insert(function);
  auto visit = [&](Operation *op) {
    if (isa<func::CallOp>(op))
      reached.insert(calleeOf(op));
    return isa<RandomOp, FillOp, FailOp>(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  for (size_t next = 0; next < reached.size(); ++next)
    if (reached[next]->walk(visit).wasInterrupted())
      return true;
  return false;
}

StringRef mask::directionOf(func::FuncOp function, unsigned argument) {
  if (auto declared = function.getArgAttrOfType<StringAttr>(argument, kDirectionAttr))
    return declared;
  Value array = function.getArgument(argument);
  return isa<MemRefType>(array.getType()) && mayWrite(array) ? "inout" : "in";
}
