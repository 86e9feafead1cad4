//===- Schedule.cpp - Order instructions for the load/store pipeline ------===//
// Loads are brought together later, by the allocator, which knows what registers are free.

#include "passes/M4/Labels.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_SCHEDULE
#include "passes/Passes.h.inc"

namespace {
using namespace m4;

/// Whether these cost no cycle where they stand.
bool isFree(Operation *op) {
  auto hint = dyn_cast<HintOp>(op);
  // The other hints are the borders of a leaf, and nothing moves across those.
  return hint ? hint.getKind() == HintKind::Output
              : isa<NameOp, ConstantOp, AddressOp, LocalOp>(op);
}

Operation *previousInstruction(Operation *op) {
  do
    op = op->getPrevNode();
  while (op && isFree(op));
  return op;
}

void computeAddressesEarly(Block &block, const Labels &labels) {
  for (Instruction access : llvm::to_vector(block.getOps<Instruction>())) {
    Form form = access.getForm();
    Operation *address = previousInstruction(access);
    if (!form.base || !address || !isPure(address))
      continue;
    Value result = address->getResult(0);
    Operation *before = previousInstruction(address);
    if ((result != form.base && result != form.index) || labels.of(result).isSecret() || !before ||
        !isPure(before))
      continue;
    auto isReady = [&](Value operand) {
      Operation *producer = operand.getDefiningOp();
      return !producer || producer->getBlock() != &block || producer->isBeforeInBlock(before);
    };
    if (llvm::all_of(address->getOperands(), isReady))
      address->moveBefore(before);
  }
}

struct Schedule : impl::ScheduleBase<Schedule> {
  void runOnOperation() override {
    Labels labels(getOperation());
    getOperation().walk([&](Block *block) { computeAddressesEarly(*block, labels); });
  }
};

} // namespace
} // namespace maskc
