//===- Batch.cpp - Bring independent gates together -----------------------===//
// Requires: mask-expand-adders has run.
// Ensures:  each gate with `mask.batched` is independent of the gates like it just before it, and
//           will be one leaf with them. No access has passed another that it may overlap.

#include "passes/Passes.h"
#include "passes/Support/Access.h"
#include "passes/Support/Effects.h"

namespace maskc {
#define GEN_PASS_DEF_BATCH
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// How many operations ahead a gate is sought.
constexpr unsigned kReach = 2000;

/// The words of one share that a batch may hold. More would only be spilled.
unsigned capacityOf(Operation *gate) {
  if (const char *given = getenv("BATCH"))
    return atoi(given);
  return 5;
}

bool isGate(Operation *op) {
  auto product = dyn_cast<SecAndOp>(op);
  return (isa<RecombineOp>(op) || (product && product.getVariant() == AndVariant::PINI)) &&
         llvm::popcount(sharesAmong(op)) > 1;
}

bool areAlike(Operation *gate, Operation *other) {
  return isGate(other) && gate->getName() == other->getName() &&
         sharesAmong(gate) == sharesAmong(other);
}

unsigned wordsOf(Operation *gate) {
  return llvm::divideCeil(bitsOf(gate->getResult(0).getType()), kRegisterBits);
}

/// Finds the gates that can run with a first one.
class Search {
public:
  explicit Search(Operation *first) : batch{first} { stuck.insert(first); }

  ArrayRef<Operation *> gather() {
    Operation *first = batch.front(), *op = first->getNextNode();
    unsigned words = wordsOf(first);
    for (unsigned seen = 0; seen < kReach && words < capacityOf(first) && !isBarrier(op); ++seen) {
      Operation *next = op->getNextNode();
      bool isFree = mayRunFirst(op);
      if (isFree && areAlike(first, op)) {
        words += wordsOf(op);
        join(op);
      }
      if (!isFree || !(isPure(op) || isLoad(op)))
        stuck.insert(op);
      if (std::optional<Access> access = Access::of(op); access && access->writes)
        stores.push_back(*access);
      op = next;
    }
    return batch;
  }

private:
  static bool isLoad(Operation *op) { return isa<memref::LoadOp, LoadWordOp>(op); }

  /// The end of the block, or anything that may write what cannot be seen here.
  static bool isBarrier(Operation *op) {
    return op->hasTrait<OpTrait::IsTerminator>() || isa<func::CallOp, WipeOp>(op) ||
           (op->getNumRegions() && !(isa<SharewiseOp>(op) && isPure(op)));
  }

  bool mayRunFirst(Operation *op) const {
    auto isStuck = [&](Value operand) { return stuck.contains(operand.getDefiningOp()); };
    std::optional<Access> access = Access::of(op);
    return !op->getNumRegions() && llvm::none_of(op->getOperands(), isStuck) &&
           !(access &&
             llvm::any_of(stores, [&](const Access &store) { return store.mayOverlap(*access); }));
  }

  /// Moves `gate` to the batch, and what it needs before the batch.
  void join(Operation *gate) {
    Operation *first = batch.front();
    llvm::SetVector<Operation *> needed;
    needed.insert(gate);
    for (size_t next = 0; next < needed.size(); ++next)
      for (Value operand : needed[next]->getOperands())
        if (Operation *producer = operand.getDefiningOp();
            producer && producer->getBlock() == first->getBlock() &&
            first->isBeforeInBlock(producer))
          needed.insert(producer);
    auto producers = llvm::to_vector(llvm::drop_begin(needed));
    llvm::sort(producers, std::mem_fn(&Operation::isBeforeInBlock));
    for (Operation *producer : producers)
      producer->moveBefore(first);
    gate->moveAfter(batch.back());
    gate->setAttr(kBatchedAttr, UnitAttr::get(gate->getContext()));
    batch.push_back(gate);
  }

  SmallVector<Operation *> batch;
  /// What must stay after the batch.
  DenseSet<Operation *> stuck;
  SmallVector<Access> stores;
};

struct Batch : impl::BatchBase<Batch> {
  using Base::Base;

  void runOnOperation() override {
    // Every output of a leaf counts as reaching all its inputs, which could undo a proof of SNI.
    if (claimOfEntry(getOperation()) == Claim::SNI)
      return;
    getOperation().walk([&](Block *block) {
      for (Operation &op : *block) {
        if (!isGate(&op) || op.hasAttr(kBatchedAttr))
          continue;
        if (size_t gates = Search(&op).gather().size(); gates > 1 && explain)
          emitRemark(op.getLoc()) << "batched independent gates, so that they share their clears";
      }
    });
  }
};

} // namespace
} // namespace maskc
