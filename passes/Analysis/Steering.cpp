//===- Steering.cpp - Control flow that no single circuit stands for ------===//

#include "passes/Analysis/Steering.h"

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

static bool isSecretValue(Value value) { return isSecret(value.getType()); }

bool mask::touchesSecrets(Operation *op) {
  return anyOpIn(op, [](Operation *inner) {
    return llvm::any_of(operandsAndResultsOf(inner), isSecretValue);
  });
}

static std::optional<int64_t> iterationsOf(scf::ForOp loop) {
  std::optional<int32_t> start = constantOf(loop.getLowerBound()),
                         end = constantOf(loop.getUpperBound()), step = constantOf(loop.getStep());
  if (!start || !end || step.value_or(0) <= 0)
    return std::nullopt;
  return std::max<int64_t>(0, (int64_t{*end} - *start + *step - 1) / *step);
}

static bool reachesSharings(scf::ForOp loop) {
  return llvm::any_of(capturedBy(loop), [](Value value) {
    return isa<MemRefType>(value.getType()) && isSecretValue(value) &&
           (sharingIn(value.getType()) || isa<BlockArgument>(value));
  });
}

bool mask::isLong(scf::ForOp loop, int64_t iterations) {
  // A loop over shares or bits may have a property that none of its iterations has.
  constexpr int64_t kMostElements = 8, kMostRounds = kMaxBits;
  return iterations > (reachesSharings(loop) ? kMostElements : kMostRounds);
}

bool mask::sweepsAnArray(Operation *code) {
  return anyOpIn(code, [](scf::ForOp loop) {
    return !isUnmasked(loop) && reachesSharings(loop) && isSteered(loop, loop);
  });
}

static bool comesAtRunTime(ValueRange values, Operation *scope) {
  llvm::SetVector<Value> slice(values.begin(), values.end());
  for (size_t next = 0; next < slice.size(); ++next) {
    Value value = slice[next];
    Operation *op = value.getDefiningOp();
    if (constantOf(value) || isa_and_present<memref::GetGlobalOp>(op))
      continue;
    op = op ? op : value.getParentBlock()->getParentOp();
    if (!scope->isProperAncestor(op) || isa<LeafOp, memref::AllocaOp>(op))
      return true;
    auto follow = [&](ValueRange more) {
      slice.insert_range(llvm::make_filter_range(more, std::not_fn(isSecretValue)));
    };
    follow(op->getOperands());
    if (auto loop = dyn_cast<scf::ForOp>(op); !loop || value != loop.getInductionVar())
      for (Region &region : op->getRegions())
        follow(region.front().getTerminator()->getOperands());
  }
  return false;
}

/// As a permutation does over its rounds. It is proved alone, and would swamp the leaf around it.
static bool keepsAState(LeafOp leaf) {
  return (leaf.getClaim() == Claim::SNI || leaf.getClaim() == Claim::PINI) &&
         llvm::any_of(leaf.getBody()->getOps<memref::AllocaOp>(), [](memref::AllocaOp array) {
           return isa<WordType>(array.getType().getElementType());
         });
}

bool mask::isSteered(Operation *op, Operation *scope) {
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    int64_t iterations = 1;
    for (auto own = loop; own && scope->isAncestor(own); own = own->getParentOfType<scf::ForOp>())
      iterations = std::min(iterations * iterationsOf(own).value_or(1), kMaxElements);
    return (touchesSecrets(loop) && isLong(loop, iterations)) ||
           comesAtRunTime(op->getOperands().take_front(loop.getNumControlOperands()), scope);
  }
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return comesAtRunTime(branch.getCondition(), scope);
  if (auto leaf = dyn_cast<LeafOp>(op))
    return keepsAState(leaf);
  if (func::FuncOp callee = calleeOf(op))
    return !isUnmasked(callee) &&
           (anyOpIn(callee, [](LeafOp) { return true; }) || holdsSteered(callee));
  std::optional<Access> access = Access::of(op);
  return access && isSecretValue(access->array) && comesAtRunTime(access->index, scope);
}

bool mask::holdsSteered(Operation *scope) {
  auto visit = [&](Operation *op) {
    if (auto leaf = dyn_cast<LeafOp>(op); leaf && leaf.getBuiltin())
      return WalkResult::skip();
    return op != scope && isSteered(op, scope) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return scope->walk<WalkOrder::PreOrder>(visit).wasInterrupted();
}

static bool readsOrDraws(Operation *op) {
  std::optional<Access> access = Access::of(op);
  if (access)
    return !access->writes && isSecretValue(access->array);
  return isa<RandomOp, LookupOp>(op) || (calleeOf(op) && !isUnmasked(calleeOf(op)));
}

/// Whether no two iterations reach the same element of an array that outlives them.
static bool hasOwnElements(scf::ForOp loop, DenseSet<Value> &loaded) {
  DenseMap<Value, Affine> indices;
  auto isShared = [&](Operation *op) {
    if (calleeOf(op) || isa<WipeOp, LookupOp>(op))
      return touchesSecrets(op);
    std::optional<Access> access = Access::of(op);
    if (!access || !isSecretValue(access->array))
      return false;
    SmallVector<Value, 2> origins = originsOf(access->array);
    if (origins.size() != 1 || !isa<memref::LoadOp, memref::StoreOp>(op))
      return true;
    if (!loop.isDefinedOutsideOfLoop(origins.front()))
      return false;
    if (!access->writes)
      loaded.insert(origins.front());
    Affine index = affineOf(access->index), distance = index;
    distance.add(indices.try_emplace(origins.front(), index).first->second, -1);
    // An odd multiple of the counter repeats no value mod 2^32.
    bool moves = index.terms.lookup(loop.getInductionVar()) % 2 != 0;
    index.terms.erase(loop.getInductionVar());
    return !moves || distance.constant || !distance.terms.empty() ||
           llvm::any_of(llvm::make_first_range(index.terms),
                        [&](Value term) { return !loop.isDefinedOutsideOfLoop(term); });
  };
  return !anyOpIn(loop, isShared);
}

scf::ForOp mask::elementwiseLoopOf(Operation *scope) {
  SmallVector<Operation *> work;
  scope->walk([&](Operation *op) {
    if (readsOrDraws(op))
      work.push_back(op);
  });
  scf::ForOp loop;
  for (Operation *op = work.empty() ? scope : work.front(); op != scope; op = op->getParentOp())
    if (isa<scf::ForOp>(op))
      loop = cast<scf::ForOp>(op);
  if (!loop || llvm::any_of(work, [&](Operation *op) { return !loop->isAncestor(op); }) ||
      llvm::any_of(loop.getResults(), isSecretValue))
    return nullptr;
  for (Operation *op = loop->getParentOp(); op != scope; op = op->getParentOp())
    if (!isa<scf::IfOp, LeafOp>(op))
      return nullptr;
  for (Value value : capturedBy(loop))
    if (isSecretValue(value) && !constantOf(value) && !isa<MemRefType>(value.getType()))
      return nullptr;
  DenseSet<Value> loaded;
  auto changesAnInput = [&](Operation *op) {
    return !loop->isAncestor(op) && !op->getNumRegions() &&
           llvm::any_of(op->getOperands(), [&](Value operand) {
             return isa<MemRefType>(operand.getType()) &&
                    llvm::any_of(originsOf(operand),
                                 [&](Value own) { return loaded.contains(own); });
           });
  };
  return hasOwnElements(loop, loaded) && !anyOpIn(scope, changesAnInput) ? loop : nullptr;
}
