//===- Bitslice.cpp - Run 32 iterations of a loop at once -----------------===//

#include "passes/Bitslice/Slicer.h"
#include "passes/Passes.h"
#include "passes/Utils/Lanes.h"

namespace maskc {
#define GEN_PASS_DEF_BITSLICE
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// As straight code, a circuit takes about 200 bytes for each unit of cost.
constexpr uint64_t kLargestUnaskedCircuit = 1500;

bool isCandidate(scf::ForOp loop) {
  auto sliced = kSlicedAttr.of(loop);
  return sliced ? sliced.getValue() : kPlainAttr.isOn(loop) && loop.getStaticTripCount() != 1;
}

bool hasGadget(scf::ForOp loop) {
  return llvm::any_of(*loop.getBody(),
                      [](Operation &op) { return PlaneCircuit::supports(&op) && !isPure(&op); });
}

struct Bitslice : impl::BitsliceBase<Bitslice> {
  using Base::Base;

  void runOnOperation() override {
    llvm::for_each(getOperation()->getRegions(), [&](Region &region) { visit(region); });
  }

  /// Inner loops first. Joining loops changes what follows, so this is no plain walk.
  void visit(Region &region) {
    for (Block &block : region) {
      for (Operation *op = block.empty() ? nullptr : &block.front(); op;) {
        for (Region &inner : op->getRegions())
          visit(inner);
        auto loop = dyn_cast<scf::ForOp>(op);
        op = loop && isCandidate(loop) && hasGadget(loop) ? slice(loop) : op->getNextNode();
      }
    }
  }

  /// Returns what follows the loop.
  Operation *slice(scf::ForOp loop) {
    Location loc = loop.getLoc();
    auto decline = [&](const Twine &reason) {
      if (explain)
        emitRemark(loc) << "left this loop on whole words, since " << reason;
      return loop->getNextNode();
    };
    if (std::string reason = whyNotLanes(loop); !reason.empty())
      return decline(reason);
    while (absorbNextLoop(loop))
      if (explain)
        emitRemark(loc)
            << "joined the next loop to this one, so that nothing is transposed between them";
    forwardStores(loop);
    Slicer slicer(loop);
    if (!slicer.obstacle.empty())
      return decline(slicer.obstacle);
    bool isAsked = kSlicedAttr.isOn(loop);
    if (!isAsked && slicer.costAfter() >= slicer.costBefore())
      return decline("bit planes would be no faster");
    if (!isAsked && slicer.costOfCircuit() > kLargestUnaskedCircuit)
      return decline("its circuit would be very long; declare the gadget sliced to have it anyway");
    if (explain)
      emitRemark(loc) << "bitsliced this loop, with " << slicer.transpositions()
                      << " transpositions for each 32 iterations, since "
                      << (isAsked ? "it is declared sliced" : "that is faster");
    SmallVector<AdderLoop> adderLoops = slicer.planAdderLoops();
    if (explain)
      for (const AdderLoop &own : adderLoops)
        emitRemark(loc) << "folded " << own.length() << " bits of " << own.adders.size()
                        << (own.adders.size() == 1 ? " adder" : " adders")
                        << " into a loop, since that saves code for few cycles";
    Operation *next = loop->getNextNode();
    slicer.rewrite(adderLoops);
    return next;
  }
};

} // namespace
} // namespace maskc
