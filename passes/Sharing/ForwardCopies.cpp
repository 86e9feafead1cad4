//===- ForwardCopies.cpp - Use an array instead of its copy ---------------===//

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Lengths.h"
#include "passes/Analysis/Lifetime.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_FORWARDCOPIES
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

struct Copy {
  Value source, target;
};

/// A loop that does nothing but copy all of one array to a local one of the same type.
std::optional<Copy> copyIn(scf::ForOp loop) {
  auto effects = llvm::to_vector(llvm::make_filter_range(
      llvm::make_pointer_range(*loop.getBody()), [](Operation *op) { return !isPure(op); }));
  if (effects.size() != 2 || loop.getNumResults() || loop->getParentOfType<LeafOp>())
    return std::nullopt;
  std::optional<Access> load = Access::of(effects[0]), store = Access::of(effects[1]);
  if (!load || !store || load->writes || !store->writes || load->bytes != store->bytes ||
      store->op->getOperand(0) != load->op->getResult(0))
    return std::nullopt;
  auto isCounter = [&](Value index) {
    Affine sum = affineOf(index);
    return sum.constant == 0 && sum.terms.size() == 1 &&
           sum.terms.lookup(loop.getInductionVar()) == 1;
  };
  MemRefType type = typeOf(store->array);
  bool isWhole = store->array.getDefiningOp<memref::AllocaOp>() && typeOf(load->array) == type &&
                 constantOf(loop.getLowerBound()) == 0 && constantOf(loop.getStep()) == 1 &&
                 constantOf(loop.getUpperBound()).value_or(0) * store->bytes ==
                     type.getNumElements() * uint64_t{elementBytes(type)};
  if (!isWhole || !isCounter(load->index) || !isCounter(store->index) ||
      load->array == store->array || !loop.isDefinedOutsideOfLoop(load->array))
    return std::nullopt;
  return Copy{load->array, store->array};
}

bool mayWriteThrough(OpOperand &use) {
  Value alias = aliasThrough(use);
  return alias ? mayWrite(alias) : hasEffect<MemoryEffects::Write>(use.getOwner(), use.get());
}

/// Whether neither array is written from the loop up to `last`.
bool staysEqual(Copy copy, scf::ForOp loop, Operation *last) {
  auto changesEither = [&](Operation *op) {
    return llvm::any_of(op->getOpOperands(), [&](OpOperand &use) {
      return isa<MemRefType>(use.get().getType()) && mayWriteThrough(use) &&
             (mayAlias(use.get(), copy.source) || mayAlias(use.get(), copy.target));
    });
  };
  return llvm::none_of(llvm::make_range(++loop->getIterator(), ++last->getIterator()),
                       [&](Operation &op) { return anyOpIn(&op, changesEither); });
}

/// A subroutine is proved for arguments that are different arrays.
bool meetInCall(Copy copy) {
  return llvm::any_of(copy.target.getUsers(), [&](Operation *user) {
    return calleeOf(user) && llvm::any_of(user->getOperands(), [&](Value other) {
             return isa<MemRefType>(other.getType()) && mayAlias(other, copy.source);
           });
  });
}

void forward(scf::ForOp loop) {
  std::optional<Copy> copy = copyIn(loop);
  if (!copy || llvm::any_of(copy->target.getUsers(), isView))
    return;
  Lifetime target = lifetimeOf(copy->target);
  if (target.first != loop)
    return;
  bool sourceEnds =
      copy->source.getDefiningOp<memref::AllocaOp>() && lifetimeOf(copy->source).last == loop;
  if (!sourceEnds && (!staysEqual(*copy, loop, target.last) || meetInCall(*copy)))
    return;
  loop.erase();
  copy->target.replaceAllUsesWith(copy->source);
  copy->target.getDefiningOp()->erase();
}

struct ForwardCopies : impl::ForwardCopiesBase<ForwardCopies> {
  void runOnOperation() override {
    if (failed(requireBodies(getOperation())))
      return signalPassFailure();
    SmallVector<scf::ForOp> loops;
    getOperation().walk([&](scf::ForOp loop) { loops.push_back(loop); });
    llvm::for_each(loops, forward);
  }
};

} // namespace
} // namespace maskc
