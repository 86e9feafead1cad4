//===- Inline.cpp - Keep shares out of calls ------------------------------===//

#include "passes/Analysis/Effects.h"
#include "passes/Passes.h"
#include "passes/Utils/WordBuilder.h"

namespace maskc {
#define GEN_PASS_DEF_INLINE
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

using Stretch = std::pair<Operation *, Operation *>;

bool handlesShares(func::FuncOp function) {
  auto visit = [](Operation *op) {
    if (isa<LeafOp, SharewiseOp>(op))
      return WalkResult::skip();
    return isa<PackOp, UnpackOp, RowOp, DomainOp>(op) ? WalkResult::interrupt()
                                                      : WalkResult::advance();
  };
  return function.walk<WalkOrder::PreOrder>(visit).wasInterrupted();
}

bool holdsWords(Value value) { return isSecret(value.getType()) && !sharingIn(value.getType()); }

/// The last operation of its block that uses `value`, or else the one that gives it.
Operation *lastUserOf(Value value) {
  Operation *last = value.getDefiningOp();
  for (Operation *user : value.getUsers())
    if (Operation *own = last->getBlock()->findAncestorOpInBlock(*user); last->isBeforeInBlock(own))
      last = own;
  return last;
}

bool mayLeaveALeaf(Value value) {
  return isa<SharingType, WordType>(value.getType()) || value.getType().isInteger(32);
}

/// A stretch of operations goes on until the last use of each word that it computes.
void findStretches(Block &block, SmallVectorImpl<Stretch> &stretches) {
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
void wrap(Stretch stretch, ArrayRef<Value> outputs, Claim claim, Location loc) {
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

Values outputsOf(Stretch stretch) {
  Values outputs;
  for (Operation &op :
       llvm::make_range(stretch.first->getIterator(), ++stretch.second->getIterator()))
    for (Value result : op.getResults())
      if (stretch.second->isBeforeInBlock(lastUserOf(result)))
        outputs.push_back(result);
  return outputs;
}

/// A sharing that is returned as it came is an output of the leaf too.
void wrapWhole(func::FuncOp function) {
  Operation *terminator = function.front().getTerminator();
  llvm::SetVector<Value> results(terminator->operand_begin(), terminator->operand_end());
  wrap({&function.front().front(), terminator->getPrevNode()}, results.getArrayRef(),
       claimOf(function), function.getLoc());
}

/// A function that handles shares is one leaf, with the function's claim. In a plain function only
/// each stretch from an unpacking to its last word is one, which claims PINI, so that the rest
/// composes.
void wrapLeaves(func::FuncOp function) {
  if (!handlesShares(function))
    return;
  if (!kPlainAttr.isOn(function) || llvm::any_of(function.getArguments(), holdsWords))
    return wrapWhole(function);
  SmallVector<Stretch> stretches;
  findStretches(function.front(), stretches);
  for (Stretch stretch : stretches)
    wrap(stretch, outputsOf(stretch), Claim::PINI, stretch.first->getLoc());
}

bool passesValuesInRegisters(func::FuncOp function) {
  return function.getNumResults() ||
         llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<SharingType, WordType>);
}

/// The callee's `mask.sliced` and `mask.plain` go to the loop round the call. Without such a loop,
/// `mask.sliced` goes to the caller. Where declarations meet on one loop, `true` wins.
void inheritAttributes(func::FuncOp callee, func::CallOp call) {
  auto caller = call->getParentOfType<func::FuncOp>();
  Operation *heir = call->getParentOfType<scf::ForOp>();
  if (heir && kPlainAttr.isOn(callee))
    kPlainAttr.set(heir);
  heir = heir ? heir : caller;
  auto sliced = kSlicedAttr.of(callee);
  if (sliced && (!kSlicedAttr.isOn(heir) || sliced.getValue()))
    kSlicedAttr.set(heir, sliced);
}

/// A loop or a lookup that has a declaration, such as that of an inlined callee, keeps it.
void declareSlicing(func::FuncOp function, BoolAttr sliced) {
  function.walk([&](Operation *op) {
    if (sliced && isa<scf::ForOp, SubstituteOp>(op) && !kSlicedAttr.isOn(op))
      kSlicedAttr.set(op, sliced);
  });
}

void pushPlainDown(func::FuncOp function) {
  function.getBody().walk([&](Operation *op) {
    if (kPlainAttr.isOn(function) && (isa<scf::ForOp, LeafOp>(op) || claimOfGadget(op)))
      kPlainAttr.set(op);
  });
}

struct Inline : impl::InlineBase<Inline> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireBodies(module)))
      return signalPassFailure();
    calls.clear();
    finished.clear();
    calledFromMasked.clear();
    module.walk([&](func::CallOp call) {
      ++calls[calleeOf(call)];
      if (isUnmasked(calleeOf(call)) && !isUnmasked(call))
        calledFromMasked.insert(calleeOf(call));
    });
    auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
    llvm::for_each(functions, wrapLeaves);
    for (func::FuncOp function : functions)
      inlineInto(function);
    for (func::FuncOp function : functions)
      if (function.isPrivate() && calls.contains(function) && isInlined(function))
        function.erase();
  }

  bool isInlined(func::FuncOp callee) {
    bool mustStay = callee.getNoInline() || calledFromMasked.contains(callee);
    return (calls.lookup(callee) == 1 && !mustStay) || passesValuesInRegisters(callee);
  }

  void inlineInto(func::FuncOp caller) {
    if (!finished.insert(caller).second)
      return;
    BoolAttr ownSliced = kSlicedAttr.of(caller);
    declareSlicing(caller, ownSliced);
    caller.walk([&](func::CallOp call) {
      func::FuncOp callee = calleeOf(call);
      if (kEntryAttr.isOn(caller) && kPlainAttr.isOn(callee))
        kPlainAttr.set(caller);
      if (!isInlined(callee))
        return;
      inlineInto(callee);
      if (llvm::none_of(callee.getArgumentTypes(), llvm::IsaPred<MemRefType>))
        inheritAttributes(callee, call);
      IRMapping copies;
      copies.map(callee.getArguments(), call.getOperands());
      OpBuilder builder(call);
      for (Operation &op : callee.front().without_terminator())
        builder.clone(op, copies);
      for (auto [result, returned] :
           llvm::zip(call.getResults(), callee.front().getTerminator()->getOperands()))
        result.replaceAllUsesWith(copies.lookup(returned));
      call.erase();
    });
    declareSlicing(caller, ownSliced);
    pushPlainDown(caller);
  }

  DenseMap<Operation *, unsigned> calls;
  DenseSet<Operation *> finished;
  /// Unmasked functions, which must not become a part of masked code.
  DenseSet<Operation *> calledFromMasked;
};

} // namespace
} // namespace maskc
