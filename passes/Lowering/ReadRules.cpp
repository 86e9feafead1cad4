//===- ReadRules.cpp - Where a draw may read the generator itself ---------===//

#include "passes/Lowering/ReadRules.h"

#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Kept.h"

using namespace maskc;
using namespace maskc::mask;

ReadRules::ReadRules(ModuleOp module) : writers(writersOfKeptArrays(module)) {
  DenseSet<Operation *> functions;
  module.walk([&](Operation *op) {
    if (isa<RandomOp, FillOp, RevealOp>(op) || writers.contains(op))
      functions.insert(op->getParentOfType<func::FuncOp>());
  });
  SymbolTableCollection symbols;
  for (bool hasGrown = true; std::exchange(hasGrown, false);) {
    module.walk([&](func::CallOp call) {
      if (functions.contains(calleeOf(call, &symbols)) && calls.insert(call).second) {
        functions.insert(call->getParentOfType<func::FuncOp>());
        hasGrown = true;
      }
    });
  }
}

bool ReadRules::needsTestBefore(Operation *op) const {
  // Any other fill would restart a stuck generator, and so hide that it was.
  return anyOpIn(op, [&](Operation *inner) {
    return isa<RevealOp, FillOp>(inner) || calls.contains(inner) || writers.contains(inner);
  });
}

bool ReadRules::followsWriter(Operation *op) const {
  // Loops are no barrier, since one with a single iteration may yet be dissolved.
  for (; !isa<func::FuncOp>(op); op = op->getParentOp()) {
    for (Operation *earlier = op->getPrevNode(); earlier; earlier = earlier->getPrevNode()) {
      if (isa<FillOp, func::CallOp>(earlier))
        return false;
      if (anyOpIn(earlier, [&](Operation *inner) { return writers.contains(inner); }))
        return true;
    }
  }
  return false;
}

bool ReadRules::mayRead(Operation *first, Operation *last) const {
  if (first->getParentOfType<LeafOp>() || followsWriter(first))
    return false;
  return llvm::none_of(llvm::make_range(first->getIterator(), std::next(last->getIterator())),
                       [&](Operation &op) { return needsTestBefore(&op); });
}
