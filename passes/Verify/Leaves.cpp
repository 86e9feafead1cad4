//===- Leaves.cpp - The leaves of a module, and what crosses their edges --===//

#include "passes/Verify/Leaves.h"

#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::proof;
using namespace maskc::mask;

Boundary Boundary::of(LeafOp leaf) {
  llvm::SetVector<Value> inputs, outputs;
  for (Value value : capturedBy(leaf)) {
    if (auto unpack = value.getDefiningOp<UnpackOp>())
      value = unpack.getInput();
    if (!sharingIn(value.getType()))
      continue;
    bool isArray = isa<MemRefType>(value.getType());
    if (!isArray || mayRead(value))
      inputs.insert(value);
    if (isArray && mayWrite(value))
      outputs.insert(value);
  }
  for (Value result : leaf.getResults())
    for (Operation *user : result.getUsers())
      if (isa<PackOp>(user))
        outputs.insert(user->getResult(0));
  return {SmallVector<Value>(inputs.getArrayRef()), SmallVector<Value>(outputs.getArrayRef())};
}

SmallVector<LeafOp> proof::outermostLeaves(ModuleOp module) {
  SmallVector<LeafOp> leaves;
  module.walk<WalkOrder::PreOrder>([&](LeafOp leaf) {
    if (!isUnmasked(leaf))
      leaves.push_back(leaf);
    return WalkResult::skip();
  });
  return leaves;
}

bool proof::isUnmasking(LeafOp leaf) { return !leaf.getBody()->getOps<RevealOp>().empty(); }
