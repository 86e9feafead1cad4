//===- ExpandAdders.cpp - Sums and comparisons of whole words -------------===//

#include "passes/Bitslice/SharingBuilder.h"
#include "passes/Passes.h"
#include "llvm/ADT/MapVector.h"

namespace maskc {
#define GEN_PASS_DEF_EXPANDADDERS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// Bit i is the carry out of bit i of x + y, for the low `bits` bits.
Value buildCarries(SharingBuilder &b, Value x, Value y, unsigned bits, ShareSet among) {
  Value propagated = b.bitXor(x, y), generated = b.bitAnd(x, y, among);
  for (unsigned reach = 1; reach < bits; reach *= 2) {
    Value arriving = b.bitAnd(propagated, b.shiftLeft(generated, reach), among);
    if (2 * reach < bits)
      propagated = b.bitAnd(propagated, b.shiftLeft(propagated, reach), among);
    generated = b.bitXor(generated, arriving);
  }
  return generated;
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
  // x - y borrows where ~x + y carries.
  Value carries = buildCarries(b, subtracts ? b.invert(x, among) : x, y, bits - 1, among);
  return b.bitXor(halfSum, b.shiftLeft(carries, 1));
}

Value buildLess(SharingBuilder &b, Value x, Value y, ShareSet among) {
  unsigned bits = bitsOf(x.getType());
  Value borrows;
  if (llvm::has_single_bit(among)) {
    // Where the top bits differ, that of y says it all; elsewhere, that of the difference.
    Value difference = buildOnOneShare(b, x, y, /*subtracts=*/true);
    borrows = b.bitXor(difference, b.bitAnd(b.bitXor(x, y), b.bitXor(difference, y), among));
  } else {
    borrows = buildCarries(b, b.invert(x, among), y, bits, among);
  }
  return b.sized(b.shiftRight(borrows, bits - 1), 1);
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
  unsigned bits = bitsOf(op->getResultTypes()[0]);
  unsigned gates = bits > 2 ? 2 * llvm::Log2_32_Ceil(bits - 1) : 0;
  return op->getResult(0).getNumUses() < gates && llvm::all_of(
                                                      op->getUsers(),
                                                      [&](Operation *user) {
                                                        return isSumOfAllShares(user) &&
                                                               user->getBlock() == op->getBlock();
                                                      });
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
