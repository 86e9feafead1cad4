//===- Lanes.cpp - Loops whose iterations are independent -----------------===//

#include "passes/Utils/Lanes.h"

#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

static SmallVector<Access> accessesIn(scf::ForOp loop) {
  SmallVector<Access> accesses;
  loop.walk([&](Operation *op) {
    if (std::optional<Access> access = Access::of(op))
      accesses.push_back(*access);
  });
  return accesses;
}

/// Whether no iteration of `loop` touches by `store` what another iteration touches by `other`.
static bool staysInItsIteration(scf::ForOp loop, const Access &store, const Access &other) {
  if (!mayAlias(store.array, other.array))
    return true;
  Affine index = affineOf(store.index), distance = affineOf(other.index);
  distance.add(index, -1);
  int64_t stride = index.terms.lookup(loop.getInductionVar());
  index.terms.erase(loop.getInductionVar());
  auto isFixed = [&](auto term) { return loop.isDefinedOutsideOfLoop(term.first); };
  if (store.array != other.array || store.bytes != other.bytes || !distance.terms.empty() ||
      stride == 0 || !llvm::all_of(index.terms, isFixed) || other.op->getParentOp() != loop)
    return false;
  uint64_t iterations = std::abs(distance.constant / stride);
  return distance.constant % stride || iterations == 0 ||
         iterations >= loop.getStaticTripCount()->getZExtValue();
}

Operation *mask::reductionOf(scf::ForOp loop, unsigned position) {
  Value carried = loop.getRegionIterArg(position);
  Operation *op = loop.getYieldedValues()[position].getDefiningOp();
  if (!op || op->getBlock() != loop.getBody() || !op->hasOneUse() || !carried.hasOneUse() ||
      *carried.user_begin() != op || !isa<BoolType>(carried.getType()))
    return nullptr;
  auto product = dyn_cast<SecAndOp>(op);
  bool folds = product ? product.getVariant() == AndVariant::PINI
                       : isa<XorOp>(op) && isSecret(op->getOperand(1).getType());
  return folds ? op : nullptr;
}

std::string mask::whyNotLanes(scf::ForOp loop) {
  if (constantOf(loop.getStep()) != 1 || !constantOf(loop.getLowerBound()) ||
      !constantOf(loop.getUpperBound()) || loop.getStaticTripCount()->isZero())
    return "it does not count by one between constant bounds";
  for (unsigned position = 0; position < loop.getNumResults(); ++position)
    if (!reductionOf(loop, position))
      return "it carries a value from one iteration to the next, other than by & or ^";
  bool isOpaque = anyOpIn(loop, [&](Operation *op) {
    std::optional<Access> access = Access::of(op);
    // Any iteration may look up any entry of a table.
    bool writesWithin = access && access->writes &&
                        (op->getParentOp() != loop || access->array.getDefiningOp<TableOp>());
    return writesWithin || isa<func::CallOp, memref::AllocaOp, TableOp, WipeOp, FailOp>(op);
  });
  if (isOpaque)
    return "it has an array of its own, writes a Table, or writes an array in a call, an inner "
           "loop or a branch";
  SmallVector<Access> accesses = accessesIn(loop);
  for (const Access &store : llvm::make_filter_range(accesses, std::mem_fn(&Access::writes)))
    for (const Access &other : accesses)
      if (!staysInItsIteration(loop, store, other))
        return "one iteration may touch an element that another writes";
  return "";
}

bool mask::absorbNextLoop(scf::ForOp loop) {
  SmallVector<Operation *> between;
  Operation *op = loop->getNextNode();
  for (; !op->getNumRegions() && op->getNumResults() && (isPure(op) || isa<memref::AllocaOp>(op));
       op = op->getNextNode())
    between.push_back(op);
  auto next = dyn_cast<scf::ForOp>(op);
  auto isSame = [&](unsigned bound) {
    return next->getOperand(bound).getType() == loop->getOperand(bound).getType() &&
           constantOf(next->getOperand(bound)) == constantOf(loop->getOperand(bound));
  };
  if (!next || loop.getNumResults() || next.getNumResults() || !whyNotLanes(next).empty() ||
      !isSame(0) || !isSame(1) || kSlicedAttr.of(next) == BoolAttr::get(loop.getContext(), false))
    return false;
  SmallVector<Access> earlier = accessesIn(loop);
  auto readsAResult = [&](const Access &load) {
    return !load.writes && llvm::any_of(earlier, [&](const Access &store) {
      return store.writes && store.array == load.array;
    });
  };
  if (llvm::none_of(accessesIn(next), readsAResult))
    return false;
  for (Operation *harmless : between)
    harmless->moveBefore(loop);
  auto b = OpBuilder::atBlockTerminator(loop.getBody());
  IRMapping copies;
  copies.map(next.getInductionVar(), loop.getInductionVar());
  SmallVector<Operation *> added;
  for (Operation &inner : next.getBody()->without_terminator())
    added.push_back(b.clone(inner, copies));
  if (!whyNotLanes(loop).empty()) {
    for (Operation *inner : llvm::reverse(added))
      inner->erase();
    return false;
  }
  if (BoolAttr sliced = kSlicedAttr.of(next))
    kSlicedAttr.set(loop, sliced);
  next.erase();
  return true;
}

/// After forwarding, no load follows a store of its element.
static void mergeLoads(scf::ForOp loop) {
  SmallVector<Access> loads;
  for (const Access &load : accessesIn(loop)) {
    if (load.writes || load.op->getParentOp() != loop)
      continue;
    auto *first = llvm::find_if(loads, [&](const Access &earlier) {
      Affine distance = affineOf(load.index);
      distance.add(affineOf(earlier.index), -1);
      return earlier.array == load.array && earlier.op->getName() == load.op->getName() &&
             distance.terms.empty() && distance.constant == 0;
    });
    if (first == loads.end()) {
      loads.push_back(load);
    } else {
      load.op->replaceAllUsesWith(first->op);
      load.op->erase();
    }
  }
}

void mask::forwardStores(scf::ForOp loop) {
  SmallVector<Access> stores;
  for (const Access &access : accessesIn(loop)) {
    // Within an iteration, two accesses that may overlap are of the same element.
    auto *last =
        llvm::find_if(stores, [&](const Access &store) { return store.mayOverlap(access); });
    if (last == stores.end()) {
      if (access.writes)
        stores.push_back(access);
    } else if (access.writes) {
      std::exchange(*last, access).op->erase();
    } else {
      access.op->getResult(0).replaceAllUsesWith(last->op->getOperand(0));
      access.op->erase();
    }
  }
  for (const Access &store : stores) {
    auto local = store.array.getDefiningOp<memref::AllocaOp>();
    if (!local || mayRead(local))
      continue;
    store.op->erase();
    if (local.use_empty())
      local.erase();
  }
  mergeLoads(loop);
}
