//===- Batch.cpp - Bring independent gates together -----------------------===//
// A batch saves each further gate a few clears of one cycle, and a spilled word costs as much. So
// a batch grows only while it fits the registers.

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_BATCH
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// How many operations ahead a gate is sought.
constexpr unsigned kReach = 200;

bool isLoad(Operation *op) { return isa<memref::LoadOp, LoadWordOp>(op); }

bool isGate(Operation *op) {
  auto product = dyn_cast<SecAndOp>(op);
  return product && product.getVariant() == AndVariant::PINI && llvm::popcount(sharesAmong(op)) > 1;
}

unsigned wordsOf(Value sharing, unsigned shares) {
  return shares * llvm::divideCeil(bitsOf(sharing.getType()), kRegisterBits);
}

/// What a gate holds at once, apart from operands that it can load again.
unsigned registersFor(Operation *gate) {
  return wordsOf(gate->getResult(0), 2 * llvm::popcount(sharesAmong(gate)));
}

/// A pointer to each array and to the random words, and in a loop its counter.
unsigned publicRegistersIn(Block &block) {
  bool isLoop = isa<scf::ForOp>(block.getParentOp());
  DenseSet<Value> arrays;
  for (Operation &op : block)
    if (std::optional<Access> access = Access::of(&op))
      if (isLoop || !access->array.getDefiningOp<memref::AllocaOp>())
        arrays.insert(access->array);
  return arrays.size() + 2 * isLoop;
}

/// Finds the gates that can run with a first one, once their operands have been loaded.
class Search {
public:
  explicit Search(Operation *first) : first(first), last(first), stuck{first} {}

  /// Returns the size of the batch.
  unsigned gather(unsigned registers) {
    unsigned gates = 1;
    Operation *op = first->getNextNode();
    for (unsigned seen = 0;
         seen < kReach && (gates + 1) * registersFor(first) <= registers && !isBarrier(op);
         ++seen) {
      Operation *next = op->getNextNode();
      bool isFree = mayRunFirst(op);
      if (isFree && isAlike(op)) {
        ++gates;
        join(op);
      }
      if (!isFree || !(isLoad(op) || (isPure(op) && llvm::none_of(op->getResultTypes(), isSecret))))
        stuck.insert(op);
      if (std::optional<Access> access = Access::of(op); access && access->writes)
        stores.push_back(*access);
      op = next;
    }
    return gates;
  }

private:
  /// The end of the block, or anything that may write what cannot be seen here.
  static bool isBarrier(Operation *op) {
    return op->hasTrait<OpTrait::IsTerminator>() || isa<func::CallOp, WipeOp>(op) ||
           op->getNumRegions();
  }

  bool isAlike(Operation *op) const {
    return isGate(op) && sharesAmong(op) == sharesAmong(first) &&
           registersFor(op) == registersFor(first);
  }

  bool mayRunFirst(Operation *op) const {
    auto isStuck = [&](Value operand) { return stuck.contains(operand.getDefiningOp()); };
    std::optional<Access> access = Access::of(op);
    return llvm::none_of(op->getOperands(), isStuck) &&
           !(access &&
             llvm::any_of(stores, [&](const Access &store) { return store.mayOverlap(*access); }));
  }

  void hoistOperandsOf(Operation *op) {
    for (Value operand : op->getOperands()) {
      Operation *producer = operand.getDefiningOp();
      if (producer && producer->getBlock() == first->getBlock() &&
          first->isBeforeInBlock(producer)) {
        hoistOperandsOf(producer);
        producer->moveBefore(first);
      }
    }
  }

  void join(Operation *gate) {
    hoistOperandsOf(gate);
    gate->moveAfter(std::exchange(last, gate));
    cast<SecAndOp>(gate).setBatched(true);
  }

  Operation *first, *last;
  /// What must stay after the batch.
  DenseSet<Operation *> stuck;
  SmallVector<Access> stores;
};

struct Batch : impl::BatchBase<Batch> {
  using Base::Base;

  void runOnOperation() override {
    // Every output of a leaf counts as reaching all its inputs, which could undo a proof of SNI.
    if (claimOfEntry(getOperation()) != Claim::SNI)
      getOperation().walk([&](Block *block) { batchIn(*block); });
  }

  void batchIn(Block &block) {
    unsigned fixed = publicRegistersIn(block);
    SmallVector<Value> live(llvm::make_filter_range(
        block.getArguments(), [](Value argument) { return isa<SharingType>(argument.getType()); }));
    for (Operation &op : block) {
      if (isGate(&op) && !cast<SecAndOp>(op).getBatched()) {
        auto isAhead = [&](Operation *user) {
          return !block.findAncestorOpInBlock(*user)->isBeforeInBlock(&op);
        };
        llvm::erase_if(live, [&](Value value) { return llvm::none_of(value.getUsers(), isAhead); });
        unsigned taken = fixed;
        for (Value value : live)
          taken += wordsOf(value, sharingIn(value.getType()).getShares());
        if (taken < registers && Search(&op).gather(registers - taken) > 1 && explain)
          emitRemark(op.getLoc())
              << "batched this AND with the next independent one, so that they share their clears";
      }
      for (Value result : op.getResults())
        if (isa<SharingType>(result.getType()) && !isLoad(&op) && !isa<LiteralOp>(op))
          live.push_back(result);
    }
  }
};

} // namespace
} // namespace maskc
