//===- InsertRefresh.cpp - The refreshes that composition needs -----------===//
// Requires: for outputs, mask-choose-sharings has run; for operands, gadgets have become leaves.
// Ensures:  plain code keeps to the rules by which passes/Verify/Prove.cpp composes its claim.
//
// PINI gadgets take any operands, so most programs get no refresh. One before an SNI gadget changes
// the sources of nothing else, so each that is inserted is needed, whatever the others are.

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Bitslice/SharingBuilder.h"
#include "passes/Passes.h"
#include "passes/Verify/Extract.h"
#include "passes/Verify/Flow.h"

namespace maskc {
#define GEN_PASS_DEF_REFRESHOUTPUTS
#define GEN_PASS_DEF_REFRESHOPERANDS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;
using proof::Flow;

bool isSni(LeafOp leaf) { return leaf.getClaim() == Claim::SNI; }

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
    if (!entry || !entry->hasAttr(kPlainAttr) || claimOfEntry(module) != Claim::SNI)
      return;
    Flow flow(module, isSni);
    SymbolTableCollection symbols;
    SymbolUserMap calls(symbols, module);
    module.walk([&](Operation *op) {
      std::optional<Access> store = Access::of(op);
      if (!store || !store->writes || !isMasked(store->array) ||
          !flow.reachesEntry(op->getOperand(0)) ||
          llvm::none_of(originsOf(store->array, &calls), llvm::IsaPred<BlockArgument>))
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
    std::optional<Flow> flow;
    SmallVector<std::pair<Operation *, SmallVector<OpOperand *>>> wanted;
    module.walk([&](LeafOp leaf) {
      SmallVector<SmallVector<OpOperand *>> inputs = inputsOf(leaf);
      if (!entryOf(module) || !isSni(leaf) || !leaf->hasAttr(kPlainAttr) || inputs.size() < 2)
        return;
      if (!flow)
        flow.emplace(module, isSni);
      SmallVector<Value> kept;
      for (const SmallVector<OpOperand *> &uses : inputs) {
        Value input = uses.front()->get();
        std::string reason = whyRefreshed(*flow, leaf, kept, input);
        if (reason.empty()) {
          kept.push_back(input);
          continue;
        }
        wanted.emplace_back(leaf.getBuiltin() ? uses.front()->getOwner() : leaf, uses);
        if (explain)
          emitRemark(leaf.getLoc())
              << "refreshed '" << proof::nameOf(input) << "', since " << reason;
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

  std::string whyRefreshed(const Flow &flow, LeafOp leaf, ArrayRef<Value> kept, Value input) {
    if (!kept.empty() && leaf->getParentOfType<LeafOp>())
      return "this gadget needs independent operands, and sources are not traced among single "
             "shares";
    for (Value other : kept) {
      if (std::optional<Flow::Overlap> overlap = flow.overlapAmong({other, input}))
        return "this gadget needs independent operands, and both depend on the shares of '" +
               proof::nameOf(overlap->source) + "'";
      if (claimOfEntry(getOperation()) == Claim::PINI && flow.reachesEntry(other) &&
          flow.reachesEntry(input))
        return "PINI lets only one operand of an SNI gadget depend on the shares of the inputs";
    }
    return "";
  }
};

} // namespace
} // namespace maskc
