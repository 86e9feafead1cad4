//===- ExpandAdders.cpp - Sums and comparisons of whole words -------------===//

#include "passes/Bitslice/Carries.h"
#include "passes/Bitslice/Costs.h"
#include "passes/Passes.h"
#include "llvm/ADT/MapVector.h"

namespace maskc {
#define GEN_PASS_DEF_EXPANDADDERS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// The columns of x + y or x - y, for each 32 bits. Where the bits of x and y are equal, a sum has
/// the carry y; where they differ, a difference has the borrow y. The proof of a conversion relies
/// on y: it sees that there is no carry if y is zero.
SmallVector<Columns, 2> columnsOf(SharingBuilder &b, Value halfSum, Value y, bool subtracts,
                                  ShareSet among) {
  Value propagates = subtracts ? b.invert(halfSum, among) : halfSum;
  SmallVector<Columns, 2> words;
  for (unsigned low = 0, bits = bitsOf(y.getType()); low < bits; low += kRegisterBits) {
    auto wordOf = [&](Value whole) { return b.sized(b.shiftRight(whole, low), kRegisterBits); };
    words.push_back({std::min(bits - low, kRegisterBits), wordOf(propagates), wordOf(y), nullptr});
  }
  return words;
}

/// With one share that is not zero, the processor's own sum will do.
Value buildOnOneShare(SharingBuilder &b, Value x, Value y, bool subtracts) {
  Type numbers = b.getType<Mod2kType>(bitsOf(x.getType()), b.shares);
  Value lhs = b.cast(x, numbers), rhs = b.cast(y, numbers);
  return b.cast(subtracts ? Value(SubOp::create(b, lhs, rhs)) : AddOp::create(b, lhs, rhs),
                x.getType());
}

Value buildSum(SharingBuilder &b, Value x, Value y, bool subtracts, ShareSet among) {
  if (llvm::has_single_bit(among))
    return buildOnOneShare(b, x, y, subtracts);
  unsigned bits = bitsOf(x.getType());
  Value halfSum = b.bitXor(x, y);
  if (bits == 1)
    return halfSum;
  SmallVector<Columns, 2> words = columnsOf(b, halfSum, y, subtracts, among);
  Value lower = buildCarriesIn(b, words[0], among);
  Value sum = b.bitXor(halfSum, b.sized(lower, bits));
  if (words.size() == 1)
    return sum;
  words[1].carryIn = buildCarryOut(b, words[0], lower, among);
  Value upper = b.sized(buildCarriesIn(b, words[1], among), bits);
  return b.bitXor(sum, b.shiftLeft(upper, kRegisterBits));
}

Value buildLess(SharingBuilder &b, Value x, Value y, ShareSet among) {
  if (llvm::has_single_bit(among)) {
    // Where the top bits differ, that of y says it all; elsewhere, that of the difference.
    Value difference = buildOnOneShare(b, x, y, /*subtracts=*/true);
    Value borrows = b.bitXor(difference, b.bitAnd(b.bitXor(x, y), b.bitXor(difference, y), among));
    return b.sized(b.shiftRight(borrows, bitsOf(x.getType()) - 1), 1);
  }
  if (bitsOf(x.getType()) == 1)
    return b.bitAnd(b.invert(x, among), y, among);
  Value borrow;
  for (Columns &word : columnsOf(b, b.bitXor(x, y), y, /*subtracts=*/true, among)) {
    word.carryIn = borrow;
    borrow = buildCarryOut(b, word, nullptr, among);
  }
  return b.sized(borrow, 1);
}

bool isSumOfAllShares(Operation *op) {
  auto sum = dyn_cast<SecAddOp>(op);
  return sum && !sum.getSubtracts() && sum.getType().getShares() > 1 &&
         sharesAmong(op) == allSharesOf(sum.getType());
}

/// A sum that is only added to can stay two addends. That costs one gate for each use, and saves
/// its adder. The sums of a conversion to arithmetic shares never do, so its proof sees each whole.
bool staysCarrySave(Operation *op) {
  if (!isSumOfAllShares(op) || op->use_empty())
    return false;
  auto sum = cast<SharingType>(op->getResult(0).getType());
  unsigned shares = sum.getShares(), bits = bitsOf(sum);
  auto addsToIt = [&](Operation *user) {
    return isSumOfAllShares(user) && user->getBlock() == op->getBlock();
  };
  return op->getResult(0).getNumUses() * costOfGate(shares, bits) < costOfAdder(shares, bits) &&
         llvm::all_of(op->getUsers(), addsToIt);
}

/// Two addends with the same sum as all of `addends`.
Values buildCarrySave(SharingBuilder &b, Values addends, ShareSet among) {
  while (addends.size() > 2) {
    Value z = addends.pop_back_val(), y = addends.pop_back_val(), x = addends.pop_back_val();
    Value differ = b.bitXor(x, y);
    Value majority = b.bitXor(b.bitAnd(differ, b.bitXor(x, z), among), x);
    addends.append({b.bitXor(differ, z), b.shiftLeft(majority, 1)});
  }
  return addends;
}

struct ExpandAdders : impl::ExpandAddersBase<ExpandAdders> {
  void runOnOperation() override {
    llvm::MapVector<Value, Values> carrySave;
    auto addendsOf = [&](Operation *op) {
      Values addends;
      for (Value operand : op->getOperands())
        addends.append(carrySave.contains(operand) ? carrySave[operand] : Values{operand});
      return addends;
    };
    auto expand = [&](Operation *op) -> LogicalResult {
      if (!isa<SecAddOp, SecLessOp>(op))
        return success();
      Type type = op->getOperand(0).getType();
      ShareSet among = sharesAmong(op);
      if (!isa<BoolType>(type) || !among)
        return op->emitOpError("is still open: run mask-set-order and mask-choose-sharings first");
      SharingBuilder b(op, type);
      Values addends = buildCarrySave(b, addendsOf(op), among);
      if (staysCarrySave(op)) {
        carrySave[op->getResult(0)] = addends;
        return success();
      }
      Value x = addends[0], y = addends[1];
      auto sum = dyn_cast<SecAddOp>(op);
      op->getResult(0).replaceAllUsesWith(sum ? buildSum(b, x, y, sum.getSubtracts(), among)
                                              : buildLess(b, x, y, among));
      op->erase();
      return success();
    };
    if (failed(checkEach(getOperation(), expand)))
      return signalPassFailure();
    for (Value sum : llvm::make_first_range(llvm::reverse(carrySave)))
      sum.getDefiningOp()->erase();
  }
};

} // namespace
} // namespace maskc
