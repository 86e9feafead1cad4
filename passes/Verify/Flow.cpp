//===- Flow.cpp - How far back a probe on a sharing reaches ---------------===//

#include "passes/Verify/Flow.h"

#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::proof;
using namespace maskc::mask;

void Flow::link(ValueRange from, ValueRange to) {
  for (auto [source, target] : llvm::zip(from, to)) {
    if (!isSecret(source.getType()))
      continue;
    successors[source].push_back(target);
    // Two names for one array.
    if (isa<MemRefType>(source.getType()) && isa<MemRefType>(target.getType()))
      successors[target].push_back(source);
  }
}

void Flow::connect(Operation *op) {
  for (Region &region : op->getRegions())
    if (!region.empty() && !isa<ModuleOp, func::FuncOp>(op))
      link(region.front().getTerminator()->getOperands(), op->getResults());
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    link(loop.getInitArgs(), loop.getRegionIterArgs());
    link(loop.getInitArgs(), loop.getResults());
    link(loop.getYieldedValues(), loop.getRegionIterArgs());
  } else if (auto sharewise = dyn_cast<SharewiseOp>(op)) {
    link(sharewise.getInputs(), sharewise.getShareArguments());
  } else if (isa<memref::StoreOp, StoreWordOp>(op)) {
    link(op->getOperand(0), op->getOperand(1));
  } else if (func::FuncOp callee = calleeOf(op)) {
    link(op->getOperands(), callee.getArguments());
  } else if (!isa<PackOp, UnpackOp>(op) && claimOfGadget(op) != Claim::SNI) {
    for (Value operand : op->getOperands())
      for (Value result : op->getResults())
        link(operand, result);
  }
}

void Flow::addSource(Value value) {
  sources[value].set(origins.size());
  origins.push_back(value);
}

Flow::Flow(ModuleOp module, function_ref<bool(LeafOp)> stops) {
  func::FuncOp entry = entryOf(module);
  for (BlockArgument argument : entry.getArguments())
    if (isSecret(argument.getType()) && directionOf(argument) != Direction::Out)
      addSource(argument);
  entryInputs = origins.size();

  llvm::SetVector<Value> pending(origins.begin(), origins.end());
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto leaf = dyn_cast<LeafOp>(op);
    if (!leaf) {
      connect(op);
      return WalkResult::advance();
    }
    Boundary boundary = Boundary::of(leaf);
    if (boundary.outputs.empty())
      return WalkResult::skip();
    // Probes on all the outputs of a leaf count together.
    addSource(boundary.outputs.front());
    leaves.push_back(leaf);
    for (Value output : boundary.outputs) {
      sources[output].set(origins.size() - 1);
      pending.insert(output);
      for (Value input : stops(leaf) ? ArrayRef<Value>() : boundary.inputs)
        successors[input].push_back(output);
    }
    return WalkResult::skip();
  });

  // In rounds, and each in the order of the code, so that most values are visited once.
  while (!pending.empty()) {
    llvm::SetVector<Value> round = std::exchange(pending, {});
    DenseSet<Value> visited;
    for (size_t next = 0; next < round.size(); ++next) {
      Value value = round[next];
      visited.insert(value);
      llvm::SparseBitVector<> own = sources.lookup(value);
      for (Value successor : successors.lookup(value))
        if (bool grew = sources[successor] |= own; grew)
          (visited.contains(successor) ? pending : round).insert(successor);
    }
  }
}

std::optional<Flow::Overlap> Flow::overlapAmong(ArrayRef<Value> values) const {
  for (auto [index, second] : llvm::enumerate(values))
    for (Value first : values.take_front(index))
      if (llvm::SparseBitVector<> common = sources.lookup(first) & sources.lookup(second);
          !common.empty())
        return Overlap{first, second, origins[common.find_first()]};
  return std::nullopt;
}

bool Flow::reachesEntry(Value value) const {
  llvm::SparseBitVector<> own = sources.lookup(value);
  return !own.empty() && static_cast<size_t>(own.find_first()) < entryInputs;
}

SmallVector<Operation *> Flow::leavesBehind(Value value) const {
  SmallVector<Operation *> found;
  for (unsigned source : sources.lookup(value))
    if (source >= entryInputs)
      found.push_back(leaves[source - entryInputs]);
  return found;
}
