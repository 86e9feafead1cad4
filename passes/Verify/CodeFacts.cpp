//===- CodeFacts.cpp - How long code takes to follow, and what it holds ---===//

#include "passes/Verify/CodeFacts.h"

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::proof;
using namespace maskc::mask;

static double repeatsOf(Operation *op, unsigned iterations) {
  if (auto region = dyn_cast<SharewiseOp>(op))
    return region.getShares();
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop)
    return 1;
  std::optional<APInt> count = loop.getStaticTripCount();
  return count ? count->getLimitedValue(iterations) : iterations;
}

double CodeFacts::stepsOf(Operation *op, unsigned iterations) {
  // A lookup takes every entry as an operand.
  if (auto lookup = dyn_cast<LookupOp>(op))
    return 1 + std::min<double>(lookup.getTable().getType().getNumElements(), 1024) / 4;
  if (!op->getNumRegions() && !isa<func::CallOp>(op))
    return 1;
  if (auto known = knownSteps.find({op, iterations}); known != knownSteps.end())
    return known->second;
  double steps = 0;
  if (func::FuncOp callee = calleeOf(op))
    steps = isUnmasked(callee) ? 0 : stepsOf(callee, iterations);
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      steps += stepsOf(&inner, iterations);
  return knownSteps[{op, iterations}] = 1 + steps * repeatsOf(op, iterations);
}

unsigned CodeFacts::iterationsWithin(Operation *op, double steps) {
  constexpr unsigned kMostIterations = 1 << 14;
  unsigned iterations = kMostIterations;
  while (iterations > kFewestIterations && stepsOf(op, iterations) > steps)
    iterations /= 2;
  return std::max(iterations, kFewestIterations);
}

bool CodeFacts::handlesShares(Operation *op) {
  if (auto known = knownHandling.find(op); known != knownHandling.end())
    return known->second;
  auto find = [&](Operation *inner) {
    auto leaf = dyn_cast<LeafOp>(inner);
    func::FuncOp callee = calleeOf(inner);
    return leaf ? !leaf.getBuiltin() && !provedLeaves.contains(leaf)
                : callee && !isUnmasked(callee) && handlesShares(callee);
  };
  bool isFound = anyOpIn(op, find);
  return knownHandling[op] = isFound;
}

bool CodeFacts::holdsTransform(Operation *op) {
  auto [known, isNew] = knownTransforms.try_emplace(op, false);
  if (isNew)
    known->second = anyOpIn(op, [](Operation *inner) {
      return isa<DspOp, FillOp>(inner) ||
             (isa<LoadWordOp, StoreWordOp>(inner) && Access::of(inner)->bytes != 4);
    });
  return known->second;
}

bool CodeFacts::mayWrite(Operation *op, Value array) {
  auto writes = [&](OpOperand &use) {
    if (!op->isAncestor(use.getOwner()))
      return false;
    Value alias = aliasThrough(use);
    return alias ? mask::mayWrite(alias) : hasEffect<MemoryEffects::Write>(use.getOwner(), array);
  };
  auto [known, isNew] = knownWrites.try_emplace({op, array}, false);
  if (isNew)
    known->second = llvm::any_of(array.getUses(), writes);
  return known->second;
}

ArrayRef<Operation *> CodeFacts::callsOf(func::FuncOp function) {
  auto [known, isNew] = knownCalls.try_emplace(function);
  if (isNew)
    function->getParentOp()->walk([&](func::CallOp call) {
      if (call.getCallee() == function.getName())
        known->second.push_back(call);
    });
  return known->second;
}
