//===- Dependencies.cpp - Which sharings may depend on the same shares ----===//

#include "passes/Bitslice/Dependencies.h"

#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

Dependencies::Dependencies(ModuleOp module) {
  for (BlockArgument argument : entryOf(module).getArguments())
    if (isSecret(argument.getType()) && directionOf(argument) != Direction::Out) {
      inputs.push_back(argument);
      origins.emplace_back(argument.getAsOpaquePointer(), argument);
    }
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto leaf = dyn_cast<LeafOp>(op)) {
      addLeaf(leaf);
      return WalkResult::skip();
    }
    for (OpOperand &use : op->getOpOperands()) {
      Value alias = isSecret(use.get().getType()) ? aliasThrough(use) : nullptr;
      if (alias)
        add(use.get(), alias);
      if (alias && isa<MemRefType>(alias.getType()))
        add(alias, use.get());
    }
    if (auto loop = dyn_cast<LoopLikeOpInterface>(op)) {
      add(loop.getInits(), loop.getRegionIterArgs());
      add(loop.getYieldedValues(), loop.getRegionIterArgs());
      add(loop.getRegionIterArgs(), op->getResults());
    } else if (op->hasTrait<OpTrait::ReturnLike>()) {
      add(op->getOperands(), op->getParentOp()->getResults());
    } else if (isa<memref::StoreOp, StoreWordOp>(op)) {
      add(op->getOperand(0), op->getOperand(1));
    } else if (!op->getNumRegions() && claimOfGadget(op) != Claim::SNI) {
      for (Value operand : op->getOperands())
        add(SmallVector(op->getNumResults(), operand), op->getResults());
    }
    return WalkResult::advance();
  });
}

void Dependencies::add(ValueRange from, ValueRange to) {
  for (auto [parent, child] : llvm::zip(from, to))
    if (isSecret(parent.getType()))
      parents[child.getAsOpaquePointer()].push_back(parent.getAsOpaquePointer());
}

void Dependencies::addLeaf(LeafOp leaf) {
  Node node = leaf.getOperation();
  SmallVector<Value> outputs;
  for (Value used : capturedBy(leaf)) {
    bool isArray = isa<MemRefType>(used.getType());
    if (isSecret(used.getType()) && leaf.getClaim() != Claim::SNI && (!isArray || mayRead(used)))
      parents[node].push_back(used.getAsOpaquePointer());
    if (isArray && isSecret(used.getType()) && mayWrite(used))
      outputs.push_back(used);
  }
  for (Operation *pack : llvm::make_filter_range(leaf->getUsers(), llvm::IsaPred<PackOp>))
    outputs.push_back(pack->getResult(0));
  for (Value output : outputs)
    parents[output.getAsOpaquePointer()].push_back(node);
  if (!outputs.empty())
    origins.emplace_back(node, outputs.front());
}

llvm::SetVector<Dependencies::Node> Dependencies::ancestorsOf(Value value) const {
  llvm::SetVector<Node> ancestors;
  ancestors.insert(value.getAsOpaquePointer());
  for (size_t next = 0; next < ancestors.size(); ++next)
    ancestors.insert_range(parents.lookup(ancestors[next]));
  return ancestors;
}

bool Dependencies::dependsOnInput(Value sharing) const {
  llvm::SetVector<Node> ancestors = ancestorsOf(sharing);
  return llvm::any_of(inputs,
                      [&](Value input) { return ancestors.contains(input.getAsOpaquePointer()); });
}

Value Dependencies::commonOrigin(Value first, Value second) const {
  llvm::SetVector<Node> ofFirst = ancestorsOf(first), ofSecond = ancestorsOf(second);
  for (auto [node, name] : origins)
    if (ofFirst.contains(node) && ofSecond.contains(node))
      return name;
  return nullptr;
}
