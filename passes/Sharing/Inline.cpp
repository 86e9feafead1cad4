//===- Inline.cpp - Keep shares out of calls ------------------------------===//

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

/// The callee's `mask.sliced` and `mask.plain` go to the loop round the call. Without such a loop,
/// `mask.sliced` goes to the caller.
void inheritAttributes(func::FuncOp callee, func::CallOp call) {
  auto caller = call->getParentOfType<func::FuncOp>();
  Operation *heir = call->getParentOfType<scf::ForOp>();
  if (heir && kPlainAttr.isOn(callee))
    kPlainAttr.set(heir);
  heir = heir ? heir : caller;
  auto sliced = kSlicedAttr.of(callee);
  if (sliced && (!kSlicedAttr.isOn(heir) || (sliced.getValue() && heir != caller)))
    kSlicedAttr.set(heir, sliced);
}

void pushAttributesDown(func::FuncOp function, BoolAttr sliced) {
  function.getBody().walk([&](Operation *op) {
    bool isLoop = isa<scf::ForOp>(op);
    if (kPlainAttr.isOn(function) && (isLoop || isa<LeafOp>(op) || claimOfGadget(op)))
      kPlainAttr.set(op);
    if (sliced && isLoop)
      kSlicedAttr.set(op, sliced);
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
    BoolAttr ownSliced = kSlicedAttr.of(caller);
    caller.walk([&](func::CallOp call) {
      func::FuncOp callee = calleeOf(call);
      if (!isInlined(callee))
        return;
      inlineInto(callee);
      if (llvm::none_of(callee.getArgumentTypes(), llvm::IsaPred<MemRefType>))
        inheritAttributes(callee, call);
      if (kEntryAttr.isOn(caller) && kPlainAttr.isOn(callee))
        kPlainAttr.set(caller);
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
    pushAttributesDown(caller, ownSliced);
  }

  DenseMap<Operation *, unsigned> calls;
  DenseSet<Operation *> finished;
  /// Unmasked functions, which must not become a part of masked code.
  DenseSet<Operation *> calledFromMasked;
};

} // namespace
} // namespace maskc
