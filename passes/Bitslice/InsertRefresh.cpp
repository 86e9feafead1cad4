//===- InsertRefresh.cpp - The refreshes that composition needs -----------===//
// PINI gadgets take any operands, so most programs get no refresh. One before an SNI gadget changes
// the dependencies of nothing else, so each one that is inserted is needed.

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Names.h"
#include "passes/Bitslice/ChooseGates.h"
#include "passes/Bitslice/SharingBuilder.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_REFRESHOUTPUTS
#define GEN_PASS_DEF_REFRESHOPERANDS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

bool isMasked(Value value) {
  SharingType sharing = sharingIn(value.getType());
  return sharing && sharing.getShares() > 1;
}

Value refreshed(Operation *before, Value sharing) {
  WordBuilder b(before);
  return RefreshOp::create(b, RefreshVariant::SNI, sharing);
}

struct RefreshOutputs : impl::RefreshOutputsBase<RefreshOutputs> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    func::FuncOp entry = entryOf(module);
    if (!entry || !kPlainAttr.isOn(entry) || claimOfEntry(module) != Claim::SNI)
      return;
    Dependencies dependencies(module);
    SymbolTableCollection symbols;
    SymbolUserMap calls(symbols, module);
    bool composes = leavesCompose(module);
    module.walk([&](Operation *op) {
      std::optional<Access> store = Access::of(op);
      if (!store || !store->writes || !isMasked(store->array) ||
          !dependencies.dependsOnInput(op->getOperand(0)) ||
          llvm::none_of(originsOf(store->array, &calls), llvm::IsaPred<BlockArgument>))
        return;
      if (composes && shieldByIsw(dependencies, op->getOperand(0), explain))
        return;
      if (explain)
        emitRemark(op->getOperand(0).getLoc())
            << "refreshed " << quote(op->getOperand(0))
            << ", since the gadget claims SNI and a share of this output needs one of an input";
      op->setOperand(0, refreshed(op, op->getOperand(0)));
    });
  }
};

struct RefreshOperands : impl::RefreshOperandsBase<RefreshOperands> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    std::optional<Dependencies> dependencies;
    SmallVector<std::pair<Operation *, SmallVector<OpOperand *>>> wanted;
    module.walk([&](LeafOp leaf) {
      SmallVector<SmallVector<OpOperand *>> inputs = inputsOf(leaf);
      if (!entryOf(module) || leaf.getClaim() != Claim::SNI || !kPlainAttr.isOn(leaf) ||
          inputs.size() < 2)
        return;
      if (!dependencies)
        dependencies.emplace(module);
      SmallVector<Value> kept;
      for (const SmallVector<OpOperand *> &uses : inputs) {
        Value input = uses.front()->get();
        std::string reason = whyRefreshed(*dependencies, leaf, kept, input);
        if (reason.empty()) {
          kept.push_back(input);
          continue;
        }
        wanted.emplace_back(leaf.getBuiltin() ? uses.front()->getOwner() : leaf, uses);
        if (explain)
          emitRemark(leaf.getLoc())
              << "refreshed '" << sourceNameOf(input) << "', since " << reason;
      }
    });
    for (auto &[before, uses] : wanted) {
      Value fresh = refreshed(before, uses.front()->get());
      for (OpOperand *use : uses)
        use->set(fresh);
    }
  }

  /// The uses of each sharing that `leaf` takes. A built-in gadget may take one twice.
  static SmallVector<SmallVector<OpOperand *>> inputsOf(LeafOp leaf) {
    llvm::MapVector<Value, SmallVector<OpOperand *>> inputs;
    visitUsedValuesDefinedAbove(leaf.getBodyRegion(), [&](OpOperand *use) {
      auto unpack = use->get().getDefiningOp<UnpackOp>();
      if (unpack && leaf.getBuiltin() && isMasked(unpack.getInput()))
        inputs[unpack.getResult(0)] = {&unpack.getInputMutable()};
      else if (isMasked(use->get()) && isa<SharingType>(use->get().getType()))
        inputs[use->get()].push_back(use);
    });
    return llvm::to_vector(llvm::make_second_range(inputs));
  }

  std::string whyRefreshed(const Dependencies &dependencies, LeafOp leaf, ArrayRef<Value> kept,
                           Value input) {
    if (!kept.empty() && leaf->getParentOfType<LeafOp>())
      return "this gadget needs independent operands, and sources are not traced among single "
             "shares";
    for (Value other : kept) {
      if (Value origin = dependencies.commonOrigin(other, input))
        return "this gadget needs independent operands, and both depend on the shares of '" +
               sourceNameOf(origin) + "'";
      if (claimOfEntry(getOperation()) == Claim::PINI && dependencies.dependsOnInput(other) &&
          dependencies.dependsOnInput(input))
        return "PINI lets only one operand of an SNI gadget depend on the shares of the inputs";
    }
    return "";
  }
};

} // namespace
} // namespace maskc
