//===- Leaves.cpp - The leaves of a module, and what crosses their edges --===//

#include "passes/Verify/Leaves.h"

#include "passes/Analysis/Effects.h"
#include "passes/Verify/SourceCircuit.h"

using namespace maskc;
using namespace maskc::proof;
using namespace maskc::mask;

Boundary Boundary::of(LeafOp leaf) {
  llvm::SetVector<Value> captured, inputs, outputs;
  getUsedValuesDefinedAbove(leaf.getBodyRegion(), captured);
  for (Value value : captured) {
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

bool proof::isRecombining(LeafOp leaf) { return leaf->hasAttr(kRecombinesAttr); }

std::string proof::nameOf(Value value) {
  // A fused region has many results, each of which is named by the word that it yields.
  if (auto region = value.getDefiningOp<SharewiseOp>())
    value = region.getBody()->getTerminator()->getOperand(cast<OpResult>(value).getResultNumber());
  if (std::string words = wordsFor(value.getLoc()); !words.empty())
    return words;
  FileLineColRange place = placeOf(value.getLoc());
  return place ? "the value of line " + std::to_string(place.getStartLine()) : "a value";
}
