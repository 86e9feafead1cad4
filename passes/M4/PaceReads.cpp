//===- PaceReads.cpp - No poll of the generator before its period ---------===//
// A poll that finds no word costs over a hundred cycles, and a nop one. So this counts no more
// cycles than docs/performance.md charges. The random source ends with a period of other work.

#include "dialect/M4/Encoding.h"
#include "passes/M4/MachineBuilder.h"
#include "passes/M4/Reads.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_PACEREADS
#include "passes/Passes.h.inc"

namespace {
using namespace m4;

/// Above any period.
constexpr int kLongAgo = 1 << 16;
/// What a branch takes more if it is taken.
constexpr int kRefillCycles = 1;

/// The instruction that runs just before `op`, unless that is a branch or is not known.
Operation *instructionBefore(Operation *op) {
  do
    op = op->getPrevNode();
  while (isa_and_present<HintOp, NameOp>(op));
  return op;
}

bool mayFollowLoad(Operation *op) {
  Operation *previous = instructionBefore(op);
  return !previous || isLoad(previous) || isa<IfOp>(previous);
}

int leastCycles(Operation *op) {
  if (isa<HintOp, NameOp, LabelOp, YieldOp>(op))
    return 0;
  if (isLoad(op))
    return mayFollowLoad(op) ? 1 : 2;
  return sizeOf(op) > 4 ? 2 : 1;
}

/// `since` is the least cycles since the last read. Returns the same for the block's end.
int pace(Block &block, int since, bool inserts) {
  for (Operation &op : block) {
    if (auto read = dyn_cast<ReadOp>(op)) {
      int missing = static_cast<int>(read.getPeriod() - kCyclesToPoll) - since;
      // Its poll is a cycle shorter straight after a load.
      missing = std::max(missing, missing == 0 && mayFollowLoad(read) ? 1 : 0);
      MachineBuilder b(read);
      for (; inserts && missing > 0; --missing)
        kGeneratorAttr.set(NopOp::create(b));
      since = 0;
    } else if (auto loop = dyn_cast<LoopOp>(op)) {
      int again = pace(*loop.getBody(), since, /*inserts=*/false) + kRefillCycles;
      since = pace(*loop.getBody(), std::min(since, again), inserts);
    } else if (auto choice = dyn_cast<IfOp>(op)) {
      since = std::min(pace(choice.getThenRegion().front(), since + 1, inserts),
                       pace(choice.getElseRegion().front(), since + 1 + kRefillCycles, inserts));
    } else if (auto call = dyn_cast<CallOp>(op); call && !call.resolveCallable()) {
      since = kLongAgo;
    } else {
      since += leastCycles(&op);
    }
  }
  return since;
}

struct PaceReads : impl::PaceReadsBase<PaceReads> {
  void runOnOperation() override {
    if (firstReadIn(getOperation()))
      pace(*getOperation().getBody(), kLongAgo, /*inserts=*/true);
  }
};

} // namespace
} // namespace maskc
