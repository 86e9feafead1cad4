//===- Windows.cpp - Breaks long stretches with interrupts masked ---------===//
// Inner blocks come first, each as if a stretch began with it. If that turns out wrong, the block
// around it opens a window just before.

#include "passes/M4/Windows.h"

#include "passes/M4/Liveness.h"
#include "passes/M4/MachineBuilder.h"
#include "passes/M4/Stretches.h"

using namespace maskc;
using namespace maskc::m4;

namespace {

class Windows {
public:
  Windows(const Labels &labels, Value primask, double longest)
      : labels(labels), primask(primask), longest(longest) {}

  void visit(Block &block, bool isMasked) {
    // The cycles of the current stretch, and the places in it since a window was last possible.
    double length = isMasked ? 0 : Stretches::kNone;
    SmallVector<Place> places;
    SmallVector<unsigned> live = liveSecrets(block);
    auto ops = llvm::to_vector(llvm::make_pointer_range(block));
    for (auto [op, secrets] : llvm::zip(ops, live)) {
      visitRegions(op, length >= 0);
      Stretches own = stretchesOf(op, estimatedCycles);
      double needed = std::max(own.through, own.head);
      if (length > 0 && needed > 0 && !isa<MsrOp>(op)) {
        places.push_back({op, length, secrets});
        if (length + needed > longest) {
          Place best = cheapest(places, std::max(length + needed - longest, length / 2));
          openBefore(best.next);
          length -= best.length;
          places.clear();
        }
      }
      length = std::max(length + own.through, own.tail);
      if (own.head >= 0 || own.tail >= 0)
        places.clear();
    }
  }

private:
  struct Place {
    Operation *next;
    /// The cycles of the stretch up to here, and the secrets that a window would have to spill.
    double length;
    unsigned secrets;
  };

  /// The last place, or a cheaper one that ends a stretch of at least `shortest` cycles.
  static Place cheapest(ArrayRef<Place> places, double shortest) {
    Place best = places.back();
    for (const Place &place : llvm::reverse(places))
      if (place.length >= shortest && place.secrets < best.secrets)
        best = place;
    return best;
  }

  /// Before each operation, how many secrets of the block's own are still needed.
  SmallVector<unsigned> liveSecrets(Block &block) const {
    Liveness liveness(block);
    SmallVector<unsigned> live, ending(block.getOperations().size());
    unsigned count = 0;
    auto define = [&](ValueRange values) {
      for (Value value : values) {
        if (labels.of(value).isSecret() && !value.use_empty()) {
          ++count;
          ++ending[liveness.lastUse(value)];
        }
      }
    };
    define(block.getArguments());
    for (auto [position, op] : llvm::enumerate(block)) {
      live.push_back(count);
      define(op.getResults());
      count -= ending[position];
    }
    return live;
  }

  void visitRegions(Operation *op, bool isMasked) {
    for (Region &region : op->getRegions())
      visit(region.front(), isMasked);
    if (auto loop = dyn_cast<LoopOp>(op); loop && isMasked && loop.getIterations() != 1U &&
                                          stretchesOf(loop, estimatedCycles).longest() > longest)
      openBefore(&loop.getBody()->front());
  }

  void openBefore(Operation *op) {
    MachineBuilder b(op);
    MsrOp::create(b, primask);
    IsbOp::create(b);
    CpsidOp::create(b);
  }

  const Labels &labels;
  Value primask;
  double longest;
};

} // namespace

void m4::openWindows(FuncOp function, const Labels &labels, Value primask, double longest) {
  if (stretchesOf(*function.getBody(), estimatedCycles).inner > longest)
    Windows(labels, primask, longest).visit(*function.getBody(), /*isMasked=*/false);
}
