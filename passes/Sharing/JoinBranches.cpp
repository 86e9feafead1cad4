//===- JoinBranches.cpp - Make one branch of `when` and `otherwise` -------===//

#include "dialect/Mask/Mask.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_JOINBRANCHES
#include "passes/Passes.h.inc"

namespace {

/// A condition as the value that it tests, and whether it wants that to be zero.
std::pair<Value, bool> testOf(Value condition) {
  if (auto wider = condition.getDefiningOp<arith::ExtUIOp>())
    return testOf(wider.getIn());
  auto comparison = condition.getDefiningOp<arith::CmpIOp>();
  if (!comparison || mask::constantOf(comparison.getRhs()) != 0 ||
      comparison.getPredicate() > arith::CmpIPredicate::ne)
    return {condition, false};
  auto [value, wantsZero] = testOf(comparison.getLhs());
  return {value, wantsZero != (comparison.getPredicate() == arith::CmpIPredicate::eq)};
}

/// The branch before `second` that is taken exactly if `second` is not.
scf::IfOp oppositeOf(scf::IfOp second) {
  Operation *op = second->getPrevNode();
  while (op && !op->getNumRegions() && isPure(op))
    op = op->getPrevNode();
  auto first = dyn_cast_if_present<scf::IfOp>(op);
  auto [value, wantsZero] = testOf(second.getCondition());
  if (!first || testOf(first.getCondition()) != std::pair(value, !wantsZero))
    return nullptr;
  auto isBetween = [&](Operation *user) {
    return user->getBlock() == second->getBlock() && user->isBeforeInBlock(second);
  };
  return llvm::none_of(first->getUsers(), isBetween) ? first : nullptr;
}

void join(scf::IfOp first, scf::IfOp second) {
  auto side = [&](bool isThen) {
    return [=](OpBuilder &b, Location loc) mutable {
      IRMapping copies;
      SmallVector<Value> results;
      for (auto [branch, isTaken] : {std::pair(first, isThen), {second, !isThen}}) {
        Block *block = isTaken ? branch.thenBlock() : branch.elseBlock();
        if (!block)
          continue;
        for (Operation &op : block->without_terminator())
          b.clone(op, copies);
        for (auto [result, value] : llvm::zip(branch.getResults(), block->back().getOperands()))
          copies.map(result, results.emplace_back(copies.lookupOrDefault(value)));
      }
      scf::YieldOp::create(b, loc, results);
    };
  };
  OpBuilder b(second);
  auto both = scf::IfOp::create(b, first.getLoc(), first.getCondition(), side(true), side(false));
  second->replaceAllUsesWith(both.getResults().drop_front(first.getNumResults()));
  second.erase();
  first->replaceAllUsesWith(both.getResults().take_front(first.getNumResults()));
  first.erase();
}

struct JoinBranches : impl::JoinBranchesBase<JoinBranches> {
  void runOnOperation() override {
    getOperation().walk([](scf::IfOp second) {
      if (scf::IfOp first = oppositeOf(second))
        join(first, second);
    });
  }
};

} // namespace
} // namespace maskc
