//===- Schedule.cpp - Order instructions for the load/store pipeline ------===//
// Requires: m4 before allocation.
// Ensures:  each domain's instructions stay together.
//
// A load takes two cycles, but one straight after another load. An access takes one more straight
// after the instruction that computes its address.

#include "passes/M4/Labels.h"
#include "passes/M4/Liveness.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_SCHEDULE
#include "passes/Passes.h.inc"

namespace {
using namespace m4;

/// How far a load may move, and how many values may be live where it does. The allocator has 13 or
/// 14 registers, some of which hold the values of outer blocks.
constexpr size_t kWindow = 12;
constexpr unsigned kMaxPressure = 12;

bool isLoad(Operation *op) { return isa<LdrOp, LdrhOp, LdrbOp>(op); }

bool feeds(Operation *producer, Operation *user) {
  return llvm::any_of(user->getOperands(),
                      [&](Value operand) { return operand.getDefiningOp() == producer; });
}

/// Nothing moves across the other hints, which are the borders of a leaf.
bool isOutputHint(Operation *op) {
  auto hint = dyn_cast<HintOp>(op);
  return hint && hint.getKind() == HintKind::Output;
}

/// Whether these cost no cycle where they stand.
bool isFree(Operation *op) {
  return isa<NameOp, ConstantOp, AddressOp, LocalOp>(op) || isOutputHint(op);
}

bool mayPass(Operation *moved, Operation *passed) {
  return (isPure(passed) || isOutputHint(passed)) && !feeds(passed, moved) &&
         (isFree(passed) || domainOf(passed) == domainOf(moved));
}

void pairLoads(Block &block) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  SmallVector<unsigned> pressure = Liveness(block).pressure();
  for (size_t from = 1; from < ops.size(); ++from) {
    Operation *load = ops[from];
    if (!isLoad(load))
      continue;
    size_t to = from;
    while (to > 1 && from - to < kWindow && mayPass(load, ops[to - 1]) &&
           pressure[to - 1] < kMaxPressure)
      --to;
    Operation *partner = ops[to - 1];
    if (!isLoad(partner) || feeds(partner, load) || domainOf(partner) != domainOf(load))
      continue;
    load->moveAfter(partner);
    std::rotate(&ops[to], &ops[from], &ops[from] + 1);
    for (size_t position = from; position >= to; --position)
      pressure[position] = pressure[position - 1] + 1;
  }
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
    getOperation().walk([&](Block *block) {
      pairLoads(*block);
      computeAddressesEarly(*block, labels);
    });
  }
};

} // namespace
} // namespace maskc
