//===- Effects.cpp - What a function may do, through all of its calls -----===//

#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

func::FuncOp mask::calleeOf(Operation *op, SymbolTableCollection *symbols) {
  auto call = dyn_cast<CallOpInterface>(op);
  return call ? dyn_cast_if_present<func::FuncOp>(call.resolveCallableInTable(symbols)) : nullptr;
}

func::FuncOp mask::entryOf(ModuleOp module) {
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (kEntryAttr.isOn(function))
      return function;
  return nullptr;
}

func::FuncOp mask::requireEntry(ModuleOp module) {
  func::FuncOp entry = entryOf(module);
  if (!entry)
    emitError(module.getLoc(), "there is no entry: run mask-wrap-entry first");
  return entry;
}

Claim mask::claimOfEntry(ModuleOp module) {
  auto interface = kInterfaceAttr.of(module);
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

Value mask::aliasThrough(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto sharewise = dyn_cast<SharewiseOp>(user))
    return sharewise.getShareArguments()[use.getOperandNumber()];
  if (func::FuncOp callee = calleeOf(user))
    return callee.getArgument(use.getOperandNumber());
  return isView(user) ? user->getResult(0) : nullptr;
}

template <typename Effect>
static bool mayHave(Value array) {
  llvm::SetVector<Value> aliases;
  aliases.insert(array);
  for (size_t next = 0; next < aliases.size(); ++next) {
    for (OpOperand &use : aliases[next].getUses()) {
      if (Value alias = aliasThrough(use))
        aliases.insert(alias);
      else if (hasEffect<Effect>(use.getOwner(), use.get()))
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
    return isa<RandomOp, FillOp, FailOp>(op);
  };
  for (size_t next = 0; next < reached.size(); ++next)
    if (anyOpIn(reached[next], visit))
      return true;
  return false;
}

Direction mask::directionOf(BlockArgument argument) {
  auto function = cast<func::FuncOp>(argument.getOwner()->getParentOp());
  if (auto declared =
          function.getArgAttrOfType<StringAttr>(argument.getArgNumber(), kDirectionAttr.name))
    return *symbolizeDirection(declared);
  return isa<MemRefType>(argument.getType()) && mayWrite(argument) ? Direction::InOut
                                                                   : Direction::In;
}
