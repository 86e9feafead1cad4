//===- Relax.cpp - The width of each instruction --------------------------===//

#include "dialect/M4/Encoding.h"
#include "passes/M4/MachineBuilder.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_RELAX
#include "passes/Passes.h.inc"

namespace {
using namespace m4;

/// The bits of a branch's signed offset in bytes.
unsigned reachOf(BranchOp branch) {
  if (kNarrowAttr.isOn(branch))
    return branch.getCondition() ? 9 : 12;
  return branch.getCondition() ? 21 : 25;
}

class Layout {
public:
  explicit Layout(Block &body) : body(body) {}

  LogicalResult run() {
    DenseSet<unsigned> seen;
    for (Operation &op : body) {
      if (op.getNumRegions())
        return op.emitOpError("must be flattened first");
      if (auto label = dyn_cast<LabelOp>(op)) {
        seen.insert(label.getNumber());
        lastLabel = std::max(lastLabel, label.getNumber());
      } else if (auto branch = dyn_cast<BranchOp>(op)) {
        kNarrowAttr.set(branch);
        if (seen.contains(branch.getTarget()) && !kGeneratorAttr.isOn(branch))
          loopHeads.insert(branch.getTarget());
      }
    }
    // Branches only grow, so this ends.
    for (bool grew = true; std::exchange(grew, false);) {
      place();
      for (BranchOp branch : llvm::to_vector(body.getOps<BranchOp>())) {
        if (!labels.contains(branch.getTarget()))
          return branch.emitOpError("has no such label");
        if (llvm::isIntN(reachOf(branch), labels[branch.getTarget()] - (addresses[branch] + 4)))
          continue;
        if (failed(grow(branch)))
          return failure();
        grew = true;
      }
    }
    return success();
  }

private:
  /// Gives everything its address. A loop is aligned by widening an earlier instruction, if any
  /// can.
  void place() {
    for (Operation *nop : std::exchange(padding, {}))
      nop->erase();
    int64_t address = 0;
    Operation *widenable = nullptr;
    for (Operation &op : body) {
      if (hasNarrowEncoding(&op)) {
        kNarrowAttr.set(&op);
        widenable = &op;
      }
      if (auto label = dyn_cast<LabelOp>(op); label && loopHeads.contains(label.getNumber())) {
        MachineBuilder b(label);
        if (address % 4 && widenable)
          kNarrowAttr.remove(widenable);
        else if (address % 4)
          padding.push_back(NopOp::create(b));
        address = 0;
        widenable = nullptr;
      }
      address += sizeOf(&op);
    }
    address = 0;
    for (Operation &op : body) {
      if (auto label = dyn_cast<LabelOp>(op))
        labels[label.getNumber()] = address;
      addresses[&op] = address;
      address += sizeOf(&op);
    }
  }

  LogicalResult grow(BranchOp branch) {
    if (kNarrowAttr.isOn(branch)) {
      kNarrowAttr.remove(branch);
      return success();
    }
    if (!branch.getCondition())
      return branch.emitError("this function is too long for a branch to cross it");
    MachineBuilder b(branch);
    unsigned skip = ++lastLabel;
    kNarrowAttr.set(b.branch(opposite(*branch.getCondition()), skip));
    branch.removeConditionAttr();
    b.setInsertionPointAfter(branch);
    LabelOp::create(b, skip);
    return success();
  }

  Block &body;
  DenseSet<unsigned> loopHeads;
  unsigned lastLabel = 0;
  DenseMap<unsigned, int64_t> labels;
  DenseMap<Operation *, int64_t> addresses;
  SmallVector<Operation *> padding;
};

struct Relax : impl::RelaxBase<Relax> {
  void runOnOperation() override {
    if (failed(Layout(*getOperation().getBody()).run()))
      signalPassFailure();
  }
};

} // namespace
} // namespace maskc
