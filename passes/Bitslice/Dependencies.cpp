//===- Dependencies.cpp - What a probe on a sharing reveals ---------------===//

#include "passes/Bitslice/Dependencies.h"

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

Dependencies::Dependencies(ModuleOp module) {
  for (BlockArgument argument : entryOf(module).getArguments())
    if (isSecret(argument.getType()) && directionOf(argument) != Direction::Out) {
      inputs.insert(argument.getAsOpaquePointer());
      origins.emplace_back(argument.getAsOpaquePointer(), argument);
    }
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto leaf = dyn_cast<LeafOp>(op)) {
      addLeaf(leaf);
      return WalkResult::skip();
    }
    if (claimOfGadget(op))
      addGadget(op);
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

Value Dependencies::commonOrigin(Value first, Value second) const {
  llvm::SetVector<Node> ofFirst = ancestorsOf(first), ofSecond = ancestorsOf(second);
  for (auto [node, name] : origins)
    if (ofFirst.contains(node) && ofSecond.contains(node))
      return name;
  return nullptr;
}

void Dependencies::setSni(SecAndOp gate, bool isSni) {
  Value result = gate.getResult();
  parents.erase(result.getAsOpaquePointer());
  if (!isSni)
    add(gate->getOperands(), {result, result});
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

void Dependencies::addGadget(Operation *gadget) {
  Value result = gadget->getResult(0);
  origins.emplace_back(result.getAsOpaquePointer(), result);
  if (isa<FreshOp>(gadget))
    freshShares.insert(result.getAsOpaquePointer());
}

bool Dependencies::reaches(Value value, const DenseSet<Node> &targets) const {
  SmallVector<Node> pending{value.getAsOpaquePointer()};
  DenseSet<Node> seen;
  while (!pending.empty() && !targets.empty()) {
    Node node = pending.pop_back_val();
    if (targets.contains(node))
      return true;
    if (seen.insert(node).second)
      pending.append(parents.lookup(node));
  }
  return false;
}

llvm::SetVector<Dependencies::Node> Dependencies::ancestorsOf(Value value) const {
  llvm::SetVector<Node> ancestors;
  ancestors.insert(value.getAsOpaquePointer());
  for (size_t next = 0; next < ancestors.size(); ++next)
    ancestors.insert_range(parents.lookup(ancestors[next]));
  return ancestors;
}
