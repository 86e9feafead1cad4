//===- PruneStores.cpp - Remove stores that change nothing ----------------===//
// Upstream's passes know neither rows nor wipes, nor which stores clear a word. A share must not
// overwrite a stale one, so an array of several shares loses only a wipe that another one repeats.

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Lifetime.h"
#include "passes/Analysis/Overwrites.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_PRUNESTORES
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// Keeps the search linear in the length of a block.
constexpr unsigned kReach = 16;

bool hasOneShare(func::FuncOp entry) {
  return entry && llvm::any_of(entry.getArgumentTypes(), [](Type type) {
           return sharingIn(type) && sharingIn(type).getShares() == 1;
         });
}

bool isSamePlace(const Access &first, const Access &second) {
  Affine distance = affineOf(first.index);
  distance.add(affineOf(second.index), -1);
  return first.array == second.array && first.bytes == second.bytes && distance.terms.empty() &&
         distance.constant == 0;
}

/// The operations of `block` that have effects, with those of its domains and leaves.
void collectEffects(Block &block, SmallVectorImpl<Operation *> &effects) {
  for (Operation &op : block) {
    if (isa<DomainOp, LeafOp>(op))
      collectEffects(op.getRegion(0).front(), effects);
    else if (!isMemoryEffectFree(&op))
      effects.push_back(&op);
  }
}

/// Looks into the scopes that yield it. With one share, a refresh only yields its input.
Value sourceOf(Value value) {
  while (isa_and_present<LeafOp, DomainOp>(value.getDefiningOp())) {
    auto result = cast<OpResult>(value);
    value = result.getOwner()->getRegion(0).front().back().getOperand(result.getResultNumber());
  }
  return value;
}

class Pruner {
public:
  explicit Pruner(ModuleOp module) : calls(symbols, module) {}

  void prune(Block &block, function_ref<bool(Value, Operation *)> isMasked) {
    SmallVector<Operation *> effects, kept;
    collectEffects(block, effects);
    for (auto [position, op] : llvm::enumerate(effects)) {
      std::optional<Access> store = Access::of(op);
      if (store && store->writes && !isMasked(store->array, op) &&
          isNeedless(*store, kept, ArrayRef(effects).drop_front(position + 1)))
        op->erase();
      else
        kept.push_back(op);
    }
  }

private:
  /// The first of `effects` that may overlap `own`, if only other accesses come before it.
  template <typename Range>
  std::optional<Access> firstOverlap(const Access &own, const Range &effects) {
    for (Operation *op : effects) {
      std::optional<Access> other = Access::of(op);
      if (!other || own.mayOverlap(*other, &calls))
        return other;
    }
    return std::nullopt;
  }

  bool isNeedless(const Access &store, ArrayRef<Operation *> earlier, ArrayRef<Operation *> later) {
    Value value = sourceOf(store.op->getOperand(0));
    // A constant may be there to erase something.
    if (isa<StoreHalvesOp>(store.op) || constantOf(value))
      return false;
    std::optional<Access> before = firstOverlap(store, llvm::reverse(earlier.take_back(kReach)));
    if (before && before->op == value.getDefiningOp() && isSamePlace(store, *before))
      return true;
    std::optional<Access> after = firstOverlap(store, later.take_front(kReach));
    return after && after->writes && isSamePlace(store, *after);
  }

  SymbolTableCollection symbols;
  SymbolUserMap calls;
};

void remove(WipeOp wipe) {
  Value array = wipe.getArray();
  // Without a wipe of no words in its place, the array could not share its memory.
  if (array.getDefiningOp<memref::AllocaOp>() && lifetimeOf(array).first == wipe)
    wipe.setWords(0);
  else
    wipe.erase();
}

struct PruneStores : impl::PruneStoresBase<PruneStores> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireBodies(module)))
      return signalPassFailure();
    bool isOrderZero = hasOneShare(entryOf(module));
    auto isMasked = [&](Value array, Operation *user) {
      return !isOrderZero && isSecret(array.getType()) && !isUnmasked(user);
    };
    // Beside shares, a narrow store could put the stale rest of its word on the bus.
    Replacement unmasked = isOrderZero ? Replacement::AnyStores : Replacement::WholeWords;
    SmallVector<WipeOp> wipes;
    module.walk([&](WipeOp wipe) {
      if (!wipe.getWords() &&
          isOverwritten(wipe, isMasked(wipe.getArray(), wipe) ? Replacement::OnlyWipes : unmasked))
        wipes.push_back(wipe);
    });
    llvm::for_each(wipes, remove);
    Pruner pruner(module);
    module.walk([&](Block *block) {
      if (!isa<DomainOp, LeafOp>(block->getParentOp()))
        pruner.prune(*block, isMasked);
    });
  }
};

} // namespace
} // namespace maskc
