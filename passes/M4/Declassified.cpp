//===- Declassified.cpp - Take declassified values out of the registers ---===//

#include "passes/M4/Declassified.h"

#include "passes/M4/MachineBuilder.h"

using namespace maskc;
using namespace maskc::m4;

/// Errs towards yes if `op` and a user are inside one loop or conditional.
static bool isLiveAt(Value value, Operation *op) {
  Block *block = value.getParentBlock();
  Operation *here = block->findAncestorOpInBlock(*op), *definition = value.getDefiningOp();
  if (!here || (definition && !definition->isBeforeInBlock(here)))
    return false;
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    return !block->findAncestorOpInBlock(*user)->isBeforeInBlock(here);
  });
}

void m4::zeroAfterDeclassifying(FuncOp function) {
  SmallVector<Operation *> exits;
  SmallVector<Value> values;
  RegisterSet written = 0;
  bool isPending = false;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    llvm::append_range(values, op->getResults());
    for (Region &region : op->getRegions())
      llvm::append_range(values, region.getArguments());
    if (!isa<NameOp>(op))
      written |= registersOf(op->getResults());
    isPending |= isa<RevealOp>(op);
    if (isa<CallOp, MsrOp, ReturnOp>(op) && std::exchange(isPending, false))
      exits.push_back(op);
  });
  for (Operation *exit : exits) {
    RegisterSet dead = written & (kPreserved | kLostInCall);
    if (function.getSpare())
      dead &= ~setOf(kSpare);
    for (Value value : values)
      if (registersOf(value) & dead && isLiveAt(value, exit))
        dead &= ~registersOf(value);
    MachineBuilder b(exit);
    for (Register reg : registersIn(dead))
      b.constant(0, reg);
  }
}
