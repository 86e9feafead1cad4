//===- RoundResults.cpp - Adds and removes what loops and branches carry --===//

#include "passes/Bitslice/Rounds.h"

using namespace maskc;
using namespace maskc::mask;

/// A copy with other results, which takes the regions of `op`.
static Operation *withResults(Operation *op, TypeRange types) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), types, op->getAttrs());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  return OpBuilder(op).create(state);
}

Operation *mask::prependResults(Operation *op, TypeRange types, ValueRange inits) {
  if (types.empty())
    return op;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    op->insertOperands(loop.getNumControlOperands(), inits);
    for (auto [number, type] : llvm::enumerate(types))
      loop.getBody()->insertArgument(1 + number, type, op->getLoc());
  } else if (Region &otherwise = cast<scf::IfOp>(op).getElseRegion(); otherwise.empty()) {
    OpBuilder b(op);
    scf::IfOp::ensureTerminator(otherwise, b, op->getLoc());
  }
  SmallVector<Type> all(types);
  llvm::append_range(all, op->getResultTypes());
  Operation *wider = withResults(op, all);
  op->replaceAllUsesWith(wider->getResults().drop_front(types.size()));
  op->erase();
  return wider;
}

static bool isControl(Operation *op) { return isa<scf::ForOp, scf::IfOp>(op); }

static bool isRemovable(Operation *op) {
  return !op->getNumRegions() && op->getNumResults() &&
         (isPure(op) || isa<memref::LoadOp, LoadWordOp, memref::AllocaOp, SubstituteOp, SecAndOp,
                            SecAddOp, SecLessOp>(op));
}

static llvm::SetVector<Value> liveIn(func::FuncOp function) {
  llvm::SetVector<Value> live;
  function.walk([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      live.insert_range(op->getOperands().take_front(loop.getNumControlOperands()));
    else if (!isRemovable(op) && !isa<scf::YieldOp>(op))
      live.insert_range(op->getOperands());
  });
  for (size_t next = 0; next < live.size(); ++next) {
    Value value = live[next];
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
      if (loop && argument != loop.getInductionVar())
        live.insert(loop.getResult(argument.getArgNumber() - 1));
      continue;
    }
    Operation *op = value.getDefiningOp();
    if (!isControl(op)) {
      live.insert_range(op->getOperands());
      continue;
    }
    unsigned number = cast<OpResult>(value).getResultNumber();
    if (auto loop = dyn_cast<scf::ForOp>(op))
      live.insert(loop.getInitArgs()[number]);
    for (Region &region : op->getRegions())
      live.insert(region.front().getTerminator()->getOperand(number));
  }
  return live;
}

static void dropResults(Operation *op, const llvm::BitVector &dead) {
  SmallVector<Value> kept;
  for (unsigned number = dead.size(); number-- > 0;) {
    if (!dead[number]) {
      kept.insert(kept.begin(), op->getResult(number));
    } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
      loop.getBody()->eraseArgument(1 + number);
    }
  }
  Operation *narrower = withResults(op, TypeRange(ValueRange(kept)));
  for (auto [old, result] : llvm::zip(kept, narrower->getResults()))
    old.replaceAllUsesWith(result);
  op->erase();
}

static void removeDeadValues(func::FuncOp function) {
  llvm::SetVector<Value> live = liveIn(function);
  SmallVector<Operation *> unused;
  SmallVector<std::pair<Operation *, llvm::BitVector>> narrowed;
  function.walk([&](Operation *op) {
    llvm::BitVector dead;
    for (Value result : op->getResults())
      dead.push_back(!live.contains(result));
    if (isRemovable(op) && dead.all())
      unused.push_back(op);
    else if (isControl(op) && dead.any())
      narrowed.emplace_back(op, dead);
  });
  for (auto &[op, dead] : narrowed) {
    for (Region &region : op->getRegions())
      region.front().getTerminator()->eraseOperands(dead);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      for (unsigned number = dead.size(); number-- > 0;)
        if (dead[number])
          op->eraseOperand(loop.getNumControlOperands() + number);
  }
  for (Operation *op : llvm::reverse(unused))
    op->erase();
  for (auto &[op, dead] : narrowed)
    dropResults(op, dead);
}

void mask::removeDeadCode(func::FuncOp function) {
  removeDeadValues(function);
  SmallVector<Operation *> stores;
  function.walk([&](memref::AllocaOp local) {
    if (llvm::all_of(local->getUsers(), llvm::IsaPred<memref::StoreOp, StoreWordOp>))
      llvm::append_range(stores, local->getUsers());
  });
  for (Operation *store : stores)
    store->erase();
  if (!stores.empty())
    removeDeadCode(function);
}
