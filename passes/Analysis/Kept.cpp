//===- Kept.cpp - What writes the arrays that survive a failure -----------===//

#include "passes/Analysis/Kept.h"

#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

DenseSet<Operation *> mask::writersOfKeptArrays(ModuleOp module) {
  llvm::SetVector<Value> aliases;
  if (func::FuncOp entry = entryOf(module))
    for (BlockArgument array : entry.getArguments())
      if (entry.getArgAttr(array.getArgNumber(), kKeptAttr.name))
        aliases.insert(array);
  DenseSet<Operation *> writers;
  for (size_t next = 0; next < aliases.size(); ++next) {
    for (OpOperand &use : aliases[next].getUses()) {
      if (Value alias = aliasThrough(use))
        aliases.insert(alias);
      else if (hasEffect<MemoryEffects::Write>(use.getOwner(), use.get()))
        writers.insert(use.getOwner());
    }
  }
  return writers;
}
