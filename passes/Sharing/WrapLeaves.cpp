//===- WrapLeaves.cpp - Marks the code that handles shares one by one -----===//

#include "passes/Sharing/WrapLeaves.h"

#include "passes/Utils/WordBuilder.h"

using namespace maskc;
using namespace maskc::mask;

using Stretch = std::pair<Operation *, Operation *>;

static bool handlesShares(func::FuncOp function) {
  auto visit = [](Operation *op) {
    if (isa<LeafOp, SharewiseOp>(op))
      return WalkResult::skip();
    return isa<PackOp, UnpackOp, RowOp, DomainOp>(op) ? WalkResult::interrupt()
                                                      : WalkResult::advance();
  };
  return function.walk<WalkOrder::PreOrder>(visit).wasInterrupted();
}

static bool holdsWords(Value value) {
  return isSecret(value.getType()) && !sharingIn(value.getType());
}

/// The last operation of its block that uses `value`, or else the one that gives it.
static Operation *lastUserOf(Value value) {
  Operation *last = value.getDefiningOp();
  for (Operation *user : value.getUsers())
    if (Operation *own = last->getBlock()->findAncestorOpInBlock(*user); last->isBeforeInBlock(own))
      last = own;
  return last;
}

static bool mayLeaveALeaf(Value value) {
  return isa<SharingType, WordType>(value.getType()) || value.getType().isInteger(32);
}

/// A stretch of operations goes on until the last use of each word that it computes.
static void findStretches(Block &block, SmallVectorImpl<Stretch> &stretches) {
  for (Operation *op = &block.front(); op; op = op->getNextNode()) {
    if (isa<ConstantOp, SharewiseOp, LeafOp>(op))
      continue;
    if (!isa<DomainOp, PackOp>(op) && llvm::none_of(op->getResults(), holdsWords)) {
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          findStretches(inner, stretches);
      continue;
    }
    Operation *first = op, *last = op;
    for (;; op = op->getNextNode()) {
      for (Value result : op->getResults())
        if (holdsWords(result) || !mayLeaveALeaf(result))
          if (Operation *user = lastUserOf(result); last->isBeforeInBlock(user))
            last = user;
      if (op == last || op->getNextNode() == block.getTerminator())
        break;
    }
    stretches.emplace_back(first, op);
  }
}

/// `outputs` are the values of the stretch that are used after it.
static void wrap(Stretch stretch, ArrayRef<Value> outputs, Claim claim, Location loc) {
  Operation *after = stretch.second->getNextNode();
  WordBuilder b(after);
  b.setLoc(loc);
  // An open secret leaves as Boolean shares.
  auto closed = [&](Type type) -> Type {
    auto open = dyn_cast<UIntType>(type);
    return open ? b.getType<BoolType>(open.getBits(), open.getShares()) : type;
  };
  auto as = [&](Value value, Type type) -> Value {
    return value.getType() == type ? value : ConvertOp::create(b, value.getLoc(), type, value);
  };
  Block *inside = nullptr;
  Values words = b.leaf(claim, /*builtin=*/false, [&] {
    inside = b.getBlock();
    inside->getOperations().splice(inside->end(), after->getBlock()->getOperations(),
                                   stretch.first->getIterator(), after->getIterator());
    Values yielded;
    for (Value output : outputs)
      llvm::append_range(yielded, sharingIn(output.getType())
                                      ? b.unpack(as(output, closed(output.getType())))
                                      : Values{output});
    return yielded;
  });
  ArrayRef<Value> rest = words;
  for (Value output : outputs) {
    SharingType sharing = sharingIn(output.getType());
    ArrayRef<Value> own = rest.take_front(sharing ? sharing.getShares() : 1);
    Value outside = sharing ? as(b.pack(closed(sharing), own), sharing) : own.front();
    output.replaceUsesWithIf(
        outside, [&](OpOperand &use) { return !inside->findAncestorOpInBlock(*use.getOwner()); });
    rest = rest.drop_front(own.size());
  }
}

static Values outputsOf(Stretch stretch) {
  Values outputs;
  for (Operation &op :
       llvm::make_range(stretch.first->getIterator(), ++stretch.second->getIterator()))
    for (Value result : op.getResults())
      if (stretch.second->isBeforeInBlock(lastUserOf(result)))
        outputs.push_back(result);
  return outputs;
}

/// A sharing that is returned as it came is an output of the leaf too.
static void wrapWhole(func::FuncOp function) {
  Operation *terminator = function.front().getTerminator();
  llvm::SetVector<Value> results(terminator->operand_begin(), terminator->operand_end());
  wrap({&function.front().front(), terminator->getPrevNode()}, results.getArrayRef(),
       claimOf(function), function.getLoc());
}

void mask::wrapLeaves(func::FuncOp function) {
  if (!handlesShares(function))
    return;
  if (!kPlainAttr.isOn(function) || llvm::any_of(function.getArguments(), holdsWords))
    return wrapWhole(function);
  SmallVector<Stretch> stretches;
  findStretches(function.front(), stretches);
  for (Stretch stretch : stretches)
    wrap(stretch, outputsOf(stretch), Claim::PINI, stretch.first->getLoc());
}
