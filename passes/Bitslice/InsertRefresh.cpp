//===- InsertRefresh.cpp - The refreshes that composition needs -----------===//
// PINI gadgets take any operands, so most programs get no refresh. One before an SNI gadget changes
// the dependencies of nothing else, so each one that is inserted is needed.

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Names.h"
#include "passes/Bitslice/SharingBuilder.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_REFRESHOUTPUTS
#define GEN_PASS_DEF_REFRESHOPERANDS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

// A probe on a sharing reveals shares of all that it is computed from, back to the nearest SNI
// gadgets. This searches backwards for those. The proof has an analysis of its own, so that a
// mistake here is caught there.

class Dependencies {
public:
  explicit Dependencies(ModuleOp module) {
    for (BlockArgument argument : entryOf(module).getArguments())
      if (isSecret(argument.getType()) && directionOf(argument) != Direction::Out) {
        inputs.push_back(argument);
        origins.emplace_back(argument.getAsOpaquePointer(), argument);
      }
    module.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (auto leaf = dyn_cast<LeafOp>(op)) {
        addLeaf(leaf);
        return WalkResult::skip();
      }
      for (OpOperand &use : op->getOpOperands()) {
        Value alias = isSecret(use.get().getType()) ? aliasThrough(use) : nullptr;
        if (alias)
          add(use.get(), alias);
        if (alias && isa<MemRefType>(alias.getType()))
          add(alias, use.get());
      }
      if (auto loop = dyn_cast<LoopLikeOpInterface>(op)) {
        add(loop.getInits(), loop.getRegionIterArgs());
        add(loop.getYieldedValues(), loop.getRegionIterArgs());
        add(loop.getRegionIterArgs(), op->getResults());
      } else if (op->hasTrait<OpTrait::ReturnLike>()) {
        add(op->getOperands(), op->getParentOp()->getResults());
      } else if (isa<memref::StoreOp, StoreWordOp>(op)) {
        add(op->getOperand(0), op->getOperand(1));
      } else if (!op->getNumRegions() && claimOfGadget(op) != Claim::SNI) {
        for (Value operand : op->getOperands())
          add(SmallVector(op->getNumResults(), operand), op->getResults());
      }
      return WalkResult::advance();
    });
  }

  bool dependsOnInput(Value sharing) const {
    llvm::SetVector<Node> ancestors = ancestorsOf(sharing);
    return llvm::any_of(
        inputs, [&](Value input) { return ancestors.contains(input.getAsOpaquePointer()); });
  }

  /// An input of the entry, or an output of a gadget, that both depend on. Else null.
  Value commonOrigin(Value first, Value second) const {
    llvm::SetVector<Node> ofFirst = ancestorsOf(first), ofSecond = ancestorsOf(second);
    for (auto [node, name] : origins)
      if (ofFirst.contains(node) && ofSecond.contains(node))
        return name;
    return nullptr;
  }

private:
  /// A value, or a leaf, which stands for all its outputs. An array is one node.
  using Node = const void *;

  void add(ValueRange from, ValueRange to) {
    for (auto [parent, child] : llvm::zip(from, to))
      if (isSecret(parent.getType()))
        parents[child.getAsOpaquePointer()].push_back(parent.getAsOpaquePointer());
  }

  void addLeaf(LeafOp leaf) {
    Node node = leaf.getOperation();
    SmallVector<Value> outputs;
    for (Value used : capturedBy(leaf)) {
      bool isArray = isa<MemRefType>(used.getType());
      if (isSecret(used.getType()) && leaf.getClaim() != Claim::SNI && (!isArray || mayRead(used)))
        parents[node].push_back(used.getAsOpaquePointer());
      if (isArray && isSecret(used.getType()) && mayWrite(used))
        outputs.push_back(used);
    }
    for (Operation *pack : llvm::make_filter_range(leaf->getUsers(), llvm::IsaPred<PackOp>))
      outputs.push_back(pack->getResult(0));
    for (Value output : outputs)
      parents[output.getAsOpaquePointer()].push_back(node);
    if (!outputs.empty())
      origins.emplace_back(node, outputs.front());
  }

  llvm::SetVector<Node> ancestorsOf(Value value) const {
    llvm::SetVector<Node> ancestors;
    ancestors.insert(value.getAsOpaquePointer());
    for (size_t next = 0; next < ancestors.size(); ++next)
      ancestors.insert_range(parents.lookup(ancestors[next]));
    return ancestors;
  }

  DenseMap<Node, SmallVector<Node, 2>> parents;
  SmallVector<Value> inputs;
  /// The inputs and the leaves, each with a value that names it.
  SmallVector<std::pair<Node, Value>> origins;
};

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
    module.walk([&](Operation *op) {
      std::optional<Access> store = Access::of(op);
      if (!store || !store->writes || !isMasked(store->array) ||
          !dependencies.dependsOnInput(op->getOperand(0)) ||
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
