//===- MaskInterrupts.cpp - No interrupt while a secret is in the core ----===//
// Interrupts are *open* when PRIMASK is as the caller had it. They are so at every call and return,
// so each function is handled alone. They are masked as late as possible, and stay masked through
// short public work.

#include "passes/M4/Allocation.h"
#include "passes/M4/MachineBuilder.h"
#include "passes/M4/Reads.h"
#include "passes/M4/Stretches.h"
#include "passes/M4/Windows.h"

namespace maskc {
#define GEN_PASS_DEF_MASKINTERRUPTS
#include "passes/Passes.h.inc"

namespace {
using namespace m4;

/// Shorter public work is not worth the spills and the clears of unmasking.
constexpr double kLongPublicCycles = 400;

/// A pending interrupt may wait for this many instructions, unless one is an `isb`.
constexpr int kOpenInstructions = 2;

/// Whether some path from `op` on masks interrupts before `count` instructions have run.
bool mayCloseWithin(Operation *op, int count) {
  if (count <= 0 || isa<IsbOp, CallOp, ReturnOp>(op))
    return false;
  if (isa<CpsidOp>(op))
    return true;
  auto entering = [&](Region &region, int left) {
    return mayCloseWithin(&region.front().front(), left);
  };
  if (op->getNumRegions())
    return llvm::any_of(op->getRegions(),
                        [&](Region &region) { return entering(region, count - isa<IfOp>(op)); });
  if (isa<RepeatOp>(op))
    return entering(*op->getParentRegion(), count - 1) ||
           mayCloseWithin(op->getParentOp()->getNextNode(), count - 1);
  // The allocator may put a constant or a load elsewhere.
  bool stays = isa<Instruction>(op) && op->getNumOperands() && !isLoad(op);
  return mayCloseWithin((isa<YieldOp>(op) ? op->getParentOp() : op)->getNextNode(), count - stays);
}

class Masker {
public:
  Masker(FuncOp function, double longest)
      : function(function), labels(function), longest(longest) {}

  void run() {
    if (!anyOpIn(function, [&](Operation *op) { return handlesSecret(op); }))
      return;
    findUsesOfDeclassified();
    MachineBuilder b(&function.getBody()->front());
    b.setLoc(function.getLoc());
    primask = MrsOp::create(b, b.reg(), SpecialRegister::Primask);
    visit(*function.getBody(), /*isMasked=*/false, Need::Open);
    openWindows(function, labels, primask, longest);
    function.walk([&](LoopOp loop) { openHead(loop); });
    function.walk([&](Block *block) { removeEmptyStretches(*block); });
    function.walk([&](MsrOp opening) {
      if (MachineBuilder b(opening->getNextNode());
          mayCloseWithin(opening->getNextNode(), kOpenInstructions))
        IsbOp::create(b);
    });
  }

private:
  enum class Need { Nothing, Masked, Open };

  /// Such a value is public to the proofs, but may be a key that is on its way to the caller. So
  /// the straight code that works on it stays masked too.
  void findUsesOfDeclassified() {
    function.walk([&](Instruction op) {
      auto isDeclassified = [&](Value operand) {
        Operation *producer = operand.getDefiningOp();
        return onDeclassified.contains(producer) && producer->getBlock() == op->getBlock();
      };
      if (isa<RevealOp>(*op) || llvm::any_of(op->getOperands(), isDeclassified))
        onDeclassified.insert(op);
    });
  }

  bool anySecret(auto &&values) const {
    return llvm::any_of(values, [&](Value value) { return labels.of(value).isSecret(); });
  }

  /// Apart from what its regions do. A narrow store may move its whole word.
  bool handlesSecret(Operation *op) const {
    if (onDeclassified.contains(op) ||
        (isa<StrhOp, StrbOp>(op) && !cast<Instruction>(op).getForm().isInPublicWord))
      return true;
    auto loop = dyn_cast<LoopOp>(op);
    return loop ? anySecret(loop.getBody()->getArguments())
                : !isa<IfOp>(op) && anySecret(operandsAndResultsOf(op));
  }

  Need firstNeedIn(Block &block) {
    for (Operation &op : block)
      if (Need own = needOf(&op); own != Need::Nothing)
        return own;
    return Need::Nothing;
  }

  /// What it needs first. A loop has the same at its start, its head and its end.
  Need needOf(Operation *op) {
    if (!op->getNumRegions())
      return isa<CallOp>(op) ? Need::Open : handlesSecret(op) ? Need::Masked : Need::Nothing;
    if (auto known = needs.find(op); known != needs.end())
      return known->second;
    Need need = isa<LoopOp>(op) ? needOfLoop(cast<LoopOp>(op)) : needOfIf(cast<IfOp>(op));
    return needs[op] = need;
  }

  Need needOfLoop(LoopOp loop) {
    if (handlesSecret(loop))
      return Need::Masked;
    Need first = firstNeedIn(*loop.getBody());
    return first == Need::Nothing && anyOpIn(loop, [](CallOp) { return true; }) ? Need::Open
                                                                                : first;
  }

  /// A call on one side only is mostly a failure, which should not cost the other side a window.
  Need needOfIf(IfOp choice) {
    Need first = firstNeedIn(choice.getThenRegion().front()),
         second = firstNeedIn(choice.getElseRegion().front());
    if (first == Need::Masked || second == Need::Masked)
      return Need::Masked;
    if (first == second)
      return first;
    return anyOpIn(choice, [&](Operation *op) { return handlesSecret(op); }) ? Need::Open
                                                                             : Need::Nothing;
  }

  /// Whether the public work from `op` on is long, or leads to where interrupts must be open.
  bool shouldOpenBefore(Operation *op, Need atEnd) {
    double cycles = 0;
    for (; op && needOf(op) == Need::Nothing; op = op->getNextNode())
      cycles += stretchesOf(op, estimatedCycles).through;
    return cycles > kLongPublicCycles || (op ? needOf(op) : atEnd) == Need::Open;
  }

  void maskBefore(Operation *op) {
    MachineBuilder b(op);
    CpsidOp::create(b);
  }

  /// Returns whether interrupts are masked at its end.
  bool visit(Block &block, bool isMasked, Need atEnd) {
    bool mayOpen = true;
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      Need need = needOf(op);
      // The hint that ends a leaf stays with it.
      if (need == Need::Nothing && isa<HintOp>(op))
        continue;
      if (isMasked && mayOpen && shouldOpenBefore(op, atEnd)) {
        MachineBuilder b(op);
        MsrOp::create(b, primask);
        isMasked = false;
      }
      mayOpen = need != Need::Nothing;
      if (auto choice = dyn_cast<IfOp>(op)) {
        isMasked = visitIf(choice, isMasked);
        continue;
      }
      if (need == Need::Masked && !std::exchange(isMasked, true))
        maskBefore(op);
      if (auto loop = dyn_cast<LoopOp>(op); loop && need != Need::Nothing)
        visit(*loop.getBody(), isMasked, need);
    }
    if (atEnd == Need::Masked && !std::exchange(isMasked, true))
      maskBefore(block.getTerminator());
    return isMasked;
  }

  bool visitIf(IfOp choice, bool isMasked) {
    std::array ends{visit(choice.getThenRegion().front(), isMasked, Need::Nothing),
                    visit(choice.getElseRegion().front(), isMasked, Need::Nothing)};
    if (ends[0] != ends[1])
      maskBefore(choice->getRegion(ends[0] ? 1 : 0).front().getTerminator());
    return ends[0] || ends[1];
  }

  /// A window at the start of each iteration can take in the loop's branch, and both its ends.
  void openHead(LoopOp loop) {
    Operation *first = &loop.getBody()->front();
    while (isa<Instruction, NameOp>(first) && !handlesSecret(first))
      first = first->getNextNode();
    if (!isa<MsrOp>(first) || !isa<IsbOp>(first->getNextNode()) || handlesSecret(loop))
      return;
    MachineBuilder b(loop);
    for (Operation *op : {first, first->getNextNode()}) {
      b.clone(*op);
      op->moveBefore(loop.getBody()->getTerminator());
    }
    b.setInsertionPointAfter(loop);
    CpsidOp::create(b);
  }

  void removeEmptyStretches(Block &block) {
    Operation *start = nullptr;
    SmallVector<Operation *> needless;
    for (Operation &op : block) {
      if (start && isa<MsrOp>(op)) {
        needless.append({start, &op});
        if (isa<IsbOp>(op.getNextNode()))
          needless.push_back(op.getNextNode());
      }
      if (isa<CpsidOp>(op))
        start = &op;
      else if (isa<MsrOp>(op) || op.getNumRegions() || handlesSecret(&op))
        start = nullptr;
    }
    for (Operation *op : needless)
      op->erase();
  }

  FuncOp function;
  Labels labels;
  double longest;
  Value primask;
  DenseSet<Operation *> onDeclassified;
  DenseMap<Operation *, Need> needs;
};

struct MaskInterrupts : impl::MaskInterruptsBase<MaskInterrupts> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    // For each function, the estimated cycles that a stretch may take.
    SmallVector<double> allowances(llvm::range_size(module.getOps<FuncOp>()), latency);
    OwningOpRef<ModuleOp> original = finish ? module.clone() : nullptr;
    OpPassManager rest(ModuleOp::getOperationName());
    addAllocation(rest, model);
    while (true) {
      for (auto [function, allowance] : llvm::zip(module.getOps<FuncOp>(), allowances))
        Masker(function, allowance).run();
      if (!finish)
        return;
      if (failed(runPipeline(rest, module)))
        return signalPassFailure();
      FailureOr<double> longest = measure(allowances);
      if (failed(longest))
        return signalPassFailure();
      if (*longest <= latency)
        return kMaskedCyclesAttr.set(
            module, Builder(module).getI64IntegerAttr(static_cast<int64_t>(*longest)));
      module.getBodyRegion().takeBody(OwningOpRef(original->clone())->getBodyRegion());
    }
  }

  /// Returns the longest stretch, and lowers the allowance of each function that has too long a
  /// one.
  FailureOr<double> measure(MutableArrayRef<double> allowances) {
    constexpr double kMargin = 0.9;
    double longest = 0;
    for (auto [function, allowance] : llvm::zip(getOperation().getOps<FuncOp>(), allowances)) {
      double own = stretchesOf(*function.getBody(), mostCycles).inner;
      own += firstReadIn(function) ? kMostMaskedCyclesOfWait : 0;
      longest = std::max(longest, own);
      if (own <= latency)
        continue;
      if (allowance < 1)
        return emitError(function.getLoc())
               << "this cannot be built with an interrupt latency of " << latency.getValue()
               << " cycles; with a window after every instruction it needs "
               << static_cast<int64_t>(own);
      allowance *= kMargin * latency / own;
    }
    return longest;
  }
};

} // namespace
} // namespace maskc
