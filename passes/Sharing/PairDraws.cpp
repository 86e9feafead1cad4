//===- PairDraws.cpp - Two iterations that draw residues run in step ------===//
// Residues share their random words only if one probe may reveal them together. Two iterations run
// the same operations, so their sharings have the same origins already. Putting both gadgets in one
// leaf therefore makes nothing depend on more than it did.

#include "passes/Passes.h"
#include "passes/Sharing/ExpandGadgets.h"
#include "passes/Utils/Draws.h"
#include "passes/Utils/Lanes.h"
#include "passes/Utils/WordBuilder.h"

namespace maskc {
#define GEN_PASS_DEF_PAIRDRAWS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// A longer body gains too little for a second copy of its code.
constexpr size_t kLongestBody = 64;

bool drawsResidues(Operation &op) {
  auto refresh = dyn_cast<RefreshOp>(op);
  if (refresh ? refresh.getVariant() != RefreshVariant::SNI : !isa<FreshOp>(op))
    return false;
  auto type = dyn_cast<ModQType>(op.getResult(0).getType());
  return type && type.getShares() > 1 && isDrawnInPairs(type.getModulus());
}

bool mayPair(scf::ForOp loop) {
  auto isSimple = [](Operation &op) { return drawsResidues(op) || isPure(&op) || Access::of(&op); };
  Block &body = *loop.getBody();
  return llvm::any_of(body, drawsResidues) && llvm::all_of(body, isSimple) &&
         llvm::hasNItemsOrLess(body, kLongestBody) && !loop->getParentOfType<LeafOp>() &&
         loop.getNumResults() == 0 && whyNotLanes(loop).empty() &&
         loop.getStaticTripCount()->urem(2) == 0;
}

void pair(scf::ForOp loop) {
  WordBuilder b(loop);
  auto number = [&](uint64_t value) {
    return loop.getStep().getType().isIndex() ? b.index(static_cast<int64_t>(value))
                                              : b.constant(value);
  };
  Value zero = number(0), end = number(loop.getStaticTripCount()->getZExtValue() / 2);
  auto pairs = scf::ForOp::create(b, zero, end, loop.getStep());
  b.setInsertionPointToStart(pairs.getBody());
  Value done = arith::MulIOp::create(b, pairs.getInductionVar(), number(2));
  std::array<IRMapping, 2> copies;
  for (auto [offset, own] : llvm::enumerate(copies))
    own.map(loop.getInductionVar(),
            arith::AddIOp::create(b, done, number(*constantOf(loop.getLowerBound()) + offset)));

  SmallVector<std::array<Operation *, 2>> gadgets;
  for (Operation &op : loop.getBody()->without_terminator()) {
    std::array twins{b.clone(op, copies[0]), b.clone(op, copies[1])};
    if (drawsResidues(op))
      gadgets.push_back(twins);
  }
  for (const auto &twins : gadgets) {
    // The two operands may depend on each other, and need no refresh of their own for that.
    llvm::for_each(twins, [](Operation *twin) { kPlainAttr.remove(twin); });
    expandInStep(twins);
  }
  loop.erase();
}

struct PairDraws : impl::PairDrawsBase<PairDraws> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      if (mayPair(loop))
        pair(loop);
    });
  }
};

} // namespace
} // namespace maskc
