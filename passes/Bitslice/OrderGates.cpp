//===- OrderGates.cpp - The order of gates and linear work ----------------===//

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Kept.h"
#include "passes/Bitslice/TaskOrder.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_ORDERGATES
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// Keeps the search linear in the length of a block.
constexpr size_t kMostTasks = 320;

bool isGate(Operation *op) {
  return isa<SecAndOp, SecMulOp>(op) && !llvm::has_single_bit(sharesAmong(op));
}

bool handlesSharings(Operation *op) {
  return llvm::any_of(operandsAndResultsOf(op),
                      [](Value value) { return isa<SharingType>(value.getType()); });
}

bool isMovable(Operation *op) {
  if (op->getNumRegions() || op->hasTrait<OpTrait::IsTerminator>())
    return false;
  return isa<SecAndOp, SecMulOp, LinearOp, ResizeOp, CastOp, EmbedOp, LiteralOp, IsolateOp,
             SharewiseParityOp, memref::LoadOp, memref::StoreOp, LoadWordOp, StoreWordOp>(op) ||
         (isPure(op) && !handlesSharings(op));
}

/// Whether it is a part of the instruction that reads its result.
bool isFree(Operation *op) {
  return isa<ResizeOp, CastOp>(op) ||
         (isa<ShlOp, ShrOp, RotlOp>(op) && llvm::all_of(op->getUsers(), llvm::IsaPred<LinearOp>));
}

/// All else is put just before the first task that needs it.
bool isTask(Operation *op) {
  std::optional<Access> access = Access::of(op);
  return access ? access->writes
                : handlesSharings(op) && !isFree(op) && !isa<EmbedOp, LiteralOp>(op);
}

/// How many other sharings stay in registers during `op`.
int roomDuring(Operation *op) {
  constexpr int kRegisters = 12, kTemporaries = 3, kOnOneShare = 7;
  if (!isGate(op))
    return kOnOneShare;
  int own = llvm::popcount(sharesAmong(op)), results = own > 2 ? own : 0;
  return std::max(kRegisters - 2 * own - results - kTemporaries, 0) /
         static_cast<int>(sharingIn(op->getResult(0).getType()).getShares());
}

class Run {
public:
  Run(ArrayRef<Operation *> ops, const SymbolUserMap &calls) {
    for (Operation *op : ops)
      add(op, calls);
  }

  void reorder(Operation *end) {
    SmallVector<Value> kept;
    for (Operation *op : llvm::make_first_range(nodes))
      if (llvm::any_of(op->getUsers(), [&](Operation *user) { return !nodes.contains(user); }))
        llvm::append_range(kept, op->getResults());
    SmallVector<unsigned, 2> outputs = wordsOf(kept);
    std::vector<unsigned> order =
        searchOrder(tasks, outputs, words.size(), end->getParentOfType<scf::ForOp>());
    if (llvm::is_sorted(order))
      return;
    for (unsigned task : order)
      place(ofTasks[task], end);
    for (Operation *op : llvm::make_first_range(nodes))
      place(op, end);
  }

private:
  struct Node {
    SmallVector<Operation *, 2> needs;
    /// The last tasks that it needs, or itself if it is one.
    llvm::SmallSetVector<unsigned, 2> tasks;
    bool isPlaced = false;
  };

  void add(Operation *op, const SymbolUserMap &calls) {
    Node node;
    for (Value operand : op->getOperands())
      if (nodes.contains(operand.getDefiningOp()))
        node.needs.push_back(operand.getDefiningOp());
    if (std::optional<Access> access = Access::of(op)) {
      for (const Access &earlier : accesses)
        if ((earlier.writes || access->writes) && earlier.mayOverlap(*access, &calls))
          node.needs.push_back(earlier.op);
      accesses.push_back(*access);
    }
    for (Operation *needed : node.needs)
      node.tasks.insert_range(nodes[needed].tasks);
    if (isTask(op)) {
      tasks.push_back({isGate(op), roomDuring(op), wordsOf(op->getOperands()),
                       wordsOf(op->getResults()), node.tasks.takeVector()});
      node.tasks.insert(ofTasks.size());
      ofTasks.push_back(op);
    }
    nodes.insert({op, node});
  }

  SmallVector<unsigned, 2> wordsOf(ValueRange values) {
    SmallVector<unsigned, 2> numbers;
    for (Value value : values) {
      while (nodes.contains(value.getDefiningOp()) && isFree(value.getDefiningOp()))
        value = value.getDefiningOp()->getOperand(0);
      if (isa<SharingType>(value.getType()) &&
          !isa_and_present<EmbedOp, LiteralOp>(value.getDefiningOp()))
        numbers.push_back(words.try_emplace(value, words.size()).first->second);
    }
    return numbers;
  }

  void place(Operation *op, Operation *end) {
    Node &node = nodes[op];
    if (std::exchange(node.isPlaced, true))
      return;
    for (Operation *needed : node.needs)
      place(needed, end);
    op->moveBefore(end);
  }

  llvm::MapVector<Operation *, Node> nodes;
  std::vector<Task> tasks;
  SmallVector<Operation *> ofTasks;
  SmallVector<Access> accesses;
  DenseMap<Value, unsigned> words;
};

struct OrderGates : impl::OrderGatesBase<OrderGates> {
  void runOnOperation() override {
    if (!leavesCompose(getOperation()))
      return;
    // A gate may fail, so a store that would outlive the failure stays on its side of it.
    DenseSet<Operation *> fixed = writersOfKeptArrays(getOperation());
    SymbolTableCollection symbols;
    SymbolUserMap calls(symbols, getOperation());
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<LeafOp, SharewiseOp>(op))
        return WalkResult::skip();
      if (isa<func::FuncOp, scf::ForOp, scf::IfOp>(op))
        for (Region &region : op->getRegions())
          for (Block &block : region)
            orderIn(block, fixed, calls);
      return WalkResult::advance();
    });
  }

  static void orderIn(Block &block, const DenseSet<Operation *> &fixed,
                      const SymbolUserMap &calls) {
    SmallVector<Operation *> ops;
    size_t tasks = 0;
    for (Operation &op : block) {
      bool moves = isMovable(&op) && !fixed.contains(&op);
      if (!moves || tasks == kMostTasks) {
        if (llvm::any_of(ops, isGate))
          Run(ops, calls).reorder(&op);
        ops.clear();
        tasks = 0;
      }
      if (moves) {
        ops.push_back(&op);
        tasks += isTask(&op);
      }
    }
  }
};

} // namespace
} // namespace maskc
