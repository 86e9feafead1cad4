//===- StripLoops.cpp - Long loops in strips, for interrupts --------------===//
// A window costs as much as an iteration of a short loop. Nothing rests on the estimates here: they
// only have to be above those of m4-mask-interrupts, which else opens a window in each iteration.

#include "passes/Analysis/Iterations.h"
#include "passes/Analysis/Scalar.h"
#include "passes/Passes.h"
#include "passes/Utils/Strips.h"

namespace maskc {
#define GEN_PASS_DEF_STRIPLOOPS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

constexpr double kCyclesOfOperation = 2, kCyclesOfAccess = 4, kCyclesOfBranch = 8;
constexpr double kCyclesOfRead = 28;
/// With fewer iterations in a strip, each is long enough to pay for a window of its own.
constexpr double kShortestStrip = 4;

/// A loop that only stores constants, as a wipe does, runs with interrupts on.
bool handlesWords(Operation *root) {
  return anyOpIn(root, [](Operation *op) {
    return llvm::any_of(operandsAndResultsOf(op), [](Value value) {
      return isa<WordType>(value.getType()) && !value.getDefiningOp<ConstantOp>();
    });
  });
}

/// Nothing stands for code that is sure to have a window.
using Cycles = std::optional<double>;

class Stripper {
public:
  explicit Stripper(double longest) : longest(longest) {}

  Cycles visit(Region &region) {
    Cycles sum = 0;
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(region.getOps()))) {
      Cycles own = visit(op);
      sum = sum && own ? Cycles(*sum + *own) : std::nullopt;
    }
    return sum;
  }

private:
  Cycles visit(Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return visitLoop(loop);
    if (auto choice = dyn_cast<scf::IfOp>(op)) {
      Cycles first = visit(choice.getThenRegion()),
             longer = std::max(first, visit(choice.getElseRegion()));
      return longer ? Cycles(*longer + kCyclesOfBranch) : std::nullopt;
    }
    if (op->getNumRegions())
      return visit(op->getRegion(0));
    if (isa<func::CallOp, TryOp, FillOp, FailOp>(op))
      return std::nullopt;
    if (isa<RandomOp>(op))
      return kCyclesOfRead;
    if (op->hasTrait<OpTrait::IsTerminator>() || op->hasTrait<OpTrait::ConstantLike>() ||
        (isPure(op) && llvm::any_of(op->getResultTypes(), llvm::IsaPred<IndexType>)))
      return 0;
    return isPure(op) ? kCyclesOfOperation : kCyclesOfAccess;
  }

  Cycles visitLoop(scf::ForOp loop) {
    Cycles body = visit(loop.getRegion());
    if (!body)
      return std::nullopt;
    double iteration = *body + kCyclesOfBranch;
    std::optional<uint32_t> most = mostIterations(loop);
    if (most && *most * iteration <= longest)
      return *most * iteration;
    // The paths through a leaf are proved one by one, and a strip of unknown length is a fork.
    bool addsPaths = !loop.getStaticTripCount() && loop->getParentOfType<LeafOp>();
    // In a rejection loop only the skipped attempts are short. Its strips would hold two copies of
    // the long ones, which the check of the binary would both follow.
    bool mayCall =
        anyOpIn(loop, [](Operation *op) { return isa<func::CallOp, TryOp, FillOp>(op); });
    if (kShortestStrip * iteration <= longest && !addsPaths && !mayCall && handlesWords(loop)) {
      // Strips of one length count down, and the check of the binary sees that they fill an array.
      auto length = static_cast<uint64_t>(longest / iteration);
      peelLastStrip(loop, length);
      putInStrips(loop, length);
    }
    return std::nullopt;
  }

  double longest;
};

struct StripLoops : impl::StripLoopsBase<StripLoops> {
  using Base::Base;

  void runOnOperation() override {
    // The rest is for what comes before and after the strip.
    constexpr double kShareOfStrip = 0.9;
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      if (!isUnmasked(function))
        Stripper(kShareOfStrip * latency).visit(function.getBody());
  }
};

} // namespace
} // namespace maskc
