//===- UnrollSums.cpp - Several products of a sum in one iteration --------===//

#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "passes/Analysis/Access.h"
#include "passes/Lowering/Sharewise.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_UNROLLSUMS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// So many products of a residue mod 3329 and a halfword still fit in a word.
constexpr uint64_t kMostProducts = 16;

/// The products in an iteration, if it only loads and multiplies words, and adds them to its sums.
uint64_t productsIn(scf::ForOp loop) {
  uint64_t products = 0;
  for (Operation &op : loop.getBody()->without_terminator()) {
    std::optional<Access> access = Access::of(&op);
    if (op.getNumRegions() || (access ? access->writes : !isPure(&op)))
      return 0;
    if (auto word = dyn_cast<BinaryWordOp>(op)) {
      if (!llvm::is_contained({Opcode::Add, Opcode::Sub, Opcode::Mul}, word.getOpcode()))
        return 0;
      products += word.getOpcode() == Opcode::Mul;
    }
  }
  auto isSum = [](BlockArgument carried) {
    return carried.hasOneUse() && isa<WordAddOp, WordSubOp>(*carried.user_begin());
  };
  return loop.getNumResults() && llvm::all_of(loop.getRegionIterArgs(), isSum) ? products : 0;
}

struct UnrollSums : impl::UnrollSumsBase<UnrollSums> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      std::optional<APInt> iterations = loop.getStaticTripCount();
      if (!iterations || !isSharewise(loop))
        return;
      uint64_t products = productsIn(loop);
      // An even number keeps the halves of a word in one iteration.
      uint64_t most = products ? kMostProducts / products / 2 * 2 : 0;
      if (uint64_t copies = iterations->getLimitedValue(most); copies > 1)
        (void)loopUnrollByFactor(loop, copies);
    });
  }
};

} // namespace
} // namespace maskc
