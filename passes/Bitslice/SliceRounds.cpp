//===- SliceRounds.cpp - Run the parallel S-boxes of a cipher at once -----===//
// Which cell should lie in which lane depends on the cipher, and on how its source numbers them. So
// a few layouts are tried, and each loop gets its cheapest.

#include "passes/Analysis/Effects.h"
#include "passes/Bitslice/Costs.h"
#include "passes/Bitslice/Rounds.h"
#include "passes/Bitslice/Substitution.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_SLICEROUNDS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

constexpr std::array<Layout, 7> kLayouts{
    {{true, 2}, {true, 0}, {true, 1}, {true, 3}, {true, 5}, {false, 2}, {false, 3}}};

/// A copy beside the function, where calls can be followed. It is erased with the result.
OwningOpRef<func::FuncOp> copyOf(func::FuncOp function) {
  return cast<func::FuncOp>(OpBuilder(function).clone(*function));
}

/// Roughly, and with each operation counted once. A shift is mostly a part of another instruction.
uint64_t cyclesOf(Block &body) {
  constexpr uint64_t kCarrying = 3;
  uint64_t cycles = 0;
  body.walk([&](Operation *op) {
    for (Value result : op->getResults()) {
      auto type = dyn_cast<BoolType>(result.getType());
      if (!type || isa<ShlOp, ShrOp, RotlOp, LiteralOp>(op))
        continue;
      if (auto box = dyn_cast<SubstituteOp>(op))
        cycles += cyclesOnWords(box);
      else if (isa<SecAndOp>(op))
        cycles += kCyclesOfUnit * costOfGate(type.getShares());
      else
        cycles += cyclesOfLinear(op->getNumRegions() ? kCarrying : 1, type.getShares());
    }
  });
  for (Value carried : body.getTerminator()->getOperands())
    if (auto type = dyn_cast<BoolType>(carried.getType()))
      cycles += cyclesOfLinear(kCarrying, type.getShares());
  return cycles;
}

/// Nothing if no two S-boxes can share a circuit.
SmallVector<Layout> chooseLayouts(func::FuncOp function) {
  SmallVector<Layout> best;
  SmallVector<uint64_t> least;
  bool carries = anyOpIn(function, [](Operation *op) {
    return isa<scf::ForOp, scf::IfOp>(op) && op->getNumResults();
  });
  for (Layout layout : kLayouts) {
    if (!carries && !layout.carriesPlanes)
      continue;
    OwningOpRef<func::FuncOp> trial = copyOf(function);
    SmallVector<Block *> bodies = sliceState(*trial, layout, /*explain=*/false);
    removeDeadCode(*trial);
    best.resize(std::max(best.size(), bodies.size()));
    least.resize(best.size(), ~uint64_t{0});
    for (auto [body, lowest, chosen] : llvm::zip(bodies, least, best)) {
      if (uint64_t cycles = cyclesOf(*body); cycles < lowest) {
        lowest = cycles;
        chosen = layout;
      }
    }
  }
  return best;
}

/// Values that share a word depend on each other. That could break a weaker gadget, or an SNI one
/// for which the compiler may not insert refreshes.
bool mayShareWords(ModuleOp module) {
  if (func::FuncOp entry = entryOf(module);
      entry && claimOfEntry(module) == Claim::SNI && !kPlainAttr.isOn(entry))
    return false;
  return leavesCompose(module) && !anyOpIn(module, [](Operation *op) {
           auto leaf = dyn_cast<LeafOp>(op);
           bool isSni = leaf ? leaf.getClaim() == Claim::SNI
                             : claimOfGadget(op) == Claim::SNI && op->getNumOperands() > 1;
           return isSni && !kPlainAttr.isOn(op) && !isUnmasked(op);
         });
}

struct SliceRounds : impl::SliceRoundsBase<SliceRounds> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireBodies(module)))
      return signalPassFailure();
    if (!anyOpIn(module, [](Operation *op) { return isSBox(op); }) || !mayShareWords(module))
      return;
    // Callers come last in a module, and go first here, since they may take in their callees.
    auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
    DenseSet<Operation *> called;
    module.walk([&](func::CallOp call) { called.insert(calleeOf(call)); });
    for (func::FuncOp function : llvm::reverse(functions)) {
      if (function.isPrivate() && called.contains(function) && function.symbolKnownUseEmpty(module))
        function.erase();
      else if (!isUnmasked(function) && hasSBoxes(function))
        slice(function);
    }
  }

  void slice(func::FuncOp function) {
    OwningOpRef<func::FuncOp> copy = copyOf(function);
    unrollSteps(*copy);
    promoteArrays(*copy);
    removeDeadCode(*copy);
    if (!anyOpIn(*copy, [](Operation *op) { return isSBox(op); }))
      return;
    gatherSBoxes(*copy);
    SmallVector<Layout> layouts = chooseLayouts(*copy);
    if (layouts.empty())
      return;
    sliceState(*copy, layouts, explain);
    removeDeadCode(*copy);
    function.getBody().takeBody(copy->getBody());
  }
};

} // namespace
} // namespace maskc
