//===- Flatten.cpp - Labels and branches ----------------------------------===//

#include "passes/M4/MachineBuilder.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_FLATTEN
#include "passes/Passes.h.inc"

namespace {
using namespace m4;

/// Moves the body of `region` before `owner`, and returns what it yields.
SmallVector<Value> spliceBefore(Operation *owner, Region &region) {
  Block &body = region.front();
  Operation *terminator = body.getTerminator();
  SmallVector<Value> yielded = terminator->getOperands().take_back(owner->getNumResults());
  terminator->erase();
  owner->getBlock()->getOperations().splice(owner->getIterator(), body.getOperations());
  return yielded;
}

struct Flatten : impl::FlattenBase<Flatten> {
  void runOnOperation() override {
    FuncOp function = getOperation();
    if (function.getBody()->getOps<LabelOp>().empty()) {
      function.emitOpError("has no epilogue: run m4-lay-out-frame first");
      return signalPassFailure();
    }
    labels = kEpilogueLabel;
    function.walk([&](Operation *op) {
      TypeSwitch<Operation *>(op).Case<LoopOp, IfOp, CallOp>([&](auto known) { flatten(known); });
    });
    separateHintsFromLabels(*function.getBody());
  }

  /// A hint at the address of a later label would also take effect when that is branched to.
  static void separateHintsFromLabels(Block &body) {
    bool afterHint = false;
    for (Operation &op : body) {
      if (isa<LabelOp>(op) && afterHint) {
        MachineBuilder b(&op);
        NopOp::create(b);
      }
      if (!isa<NameOp>(op))
        afterHint = isa<HintOp>(op);
    }
  }

  void flatten(LoopOp loop) {
    MachineBuilder b(loop);
    unsigned head = ++labels;
    Condition again = cast<RepeatOp>(loop.getBody()->getTerminator()).getCondition();
    for (auto [argument, init] : llvm::zip(loop.getBody()->getArguments(), loop.getInits()))
      argument.replaceAllUsesWith(init);
    LabelOp::create(b, head);
    loop->replaceAllUsesWith(spliceBefore(loop, loop.getBodyRegion()));
    b.branch(again, head);
    loop.erase();
  }

  void flatten(IfOp ifOp) {
    MachineBuilder b(ifOp);
    unsigned otherwise = ++labels;
    b.branch(opposite(ifOp.getCondition()), otherwise);
    ifOp->replaceAllUsesWith(spliceBefore(ifOp, ifOp.getThenRegion()));
    if (llvm::hasSingleElement(ifOp.getElseRegion().front())) {
      LabelOp::create(b, otherwise);
    } else {
      unsigned end = ++labels;
      b.branch(std::nullopt, end);
      // Never run, but decoded in the shadow of the branch.
      NopOp::create(b);
      LabelOp::create(b, otherwise);
      spliceBefore(ifOp, ifOp.getElseRegion());
      LabelOp::create(b, end);
    }
    ifOp.erase();
  }

  void flatten(CallOp call) {
    if (!call.getChecked())
      return;
    MachineBuilder b(call);
    b.setInsertionPointAfter(call);
    b.compareImmediate(b.name(Register::R0), 0);
    b.branch(Condition::NE, kEpilogueLabel);
    call.setChecked(false);
  }

  unsigned labels = 0;
};

} // namespace
} // namespace maskc
