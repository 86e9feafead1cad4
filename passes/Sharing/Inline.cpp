//===- Inline.cpp - Keep shares out of calls ------------------------------===//
// Requires: a checked source.
// Ensures:  each remaining call passes only arrays and public values, and returns nothing; code
//           that handles shares one by one is inside a mask.leaf (WrapLeaves.h). What a
//           function says about slicing and refreshing stands on the loops and gadgets concerned.

#include "passes/Analysis/Effects.h"
#include "passes/Passes.h"
#include "passes/Sharing/WrapLeaves.h"

namespace maskc {
#define GEN_PASS_DEF_INLINE
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

bool passesValuesInRegisters(func::FuncOp function) {
  return function.getNumResults() ||
         llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<SharingType, WordType>);
}

/// A wish to be sliced goes to the loop round the call, or else on to the caller.
void passStyleOn(func::FuncOp callee, func::CallOp call) {
  auto caller = call->getParentOfType<func::FuncOp>();
  Operation *heir = call->getParentOfType<scf::ForOp>();
  if (heir && callee->hasAttr(kPlainAttr))
    heir->setAttr(kPlainAttr, callee->getAttr(kPlainAttr));
  heir = heir ? heir : caller;
  auto wish = callee->getAttrOfType<BoolAttr>(kSlicedAttr);
  if (wish && (!heir->hasAttr(kSlicedAttr) || (wish.getValue() && heir != caller)))
    heir->setAttr(kSlicedAttr, wish);
}

void applyStyle(func::FuncOp function, Attribute sliced) {
  function.getBody().walk([&](Operation *op) {
    bool isLoop = isa<scf::ForOp>(op);
    if (function->hasAttr(kPlainAttr) && (isLoop || isa<LeafOp>(op) || claimOfGadget(op)))
      op->setAttr(kPlainAttr, function->getAttr(kPlainAttr));
    if (sliced && isLoop)
      op->setAttr(kSlicedAttr, sliced);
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
    return (calls.lookup(callee) == 1 && !calledFromMasked.contains(callee)) ||
           passesValuesInRegisters(callee);
  }

  void inlineInto(func::FuncOp caller) {
    if (!finished.insert(caller).second)
      return;
    Attribute ownWish = caller->getAttr(kSlicedAttr);
    caller.walk([&](func::CallOp call) {
      func::FuncOp callee = calleeOf(call);
      if (!isInlined(callee))
        return;
      inlineInto(callee);
      if (llvm::none_of(callee.getArgumentTypes(), llvm::IsaPred<MemRefType>))
        passStyleOn(callee, call);
      if (caller->hasAttr(kEntryAttr) && callee->hasAttr(kPlainAttr))
        caller->setAttr(kPlainAttr, callee->getAttr(kPlainAttr));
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
    applyStyle(caller, ownWish);
  }

  DenseMap<Operation *, unsigned> calls;
  DenseSet<Operation *> finished;
  /// Unmasked functions, which must not become a part of masked code.
  DenseSet<Operation *> calledFromMasked;
};

} // namespace
} // namespace maskc
