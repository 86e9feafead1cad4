//===- Unroll.cpp - Several turns of a short loop in one ------------------===//
// Requires: share-level code.
// Ensures:  the same operations run in the same order.
//
// A turn costs about five cycles of its own, and the loads of two turns cannot follow each other.

#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "passes/Analysis/Scalar.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_UNROLL
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// Fewer turns do not repay the code.
constexpr uint64_t kMinTurns = 16;
constexpr uint64_t kMaxCopies = 8;

/// About the instructions of a turn, or nothing if it holds more than straight code.
std::optional<uint64_t> lengthOf(scf::ForOp loop) {
  uint64_t length = 0;
  WalkResult result = loop.getBody()->walk([&](Operation *op) {
    if (isa<scf::ForOp, scf::IfOp, func::CallOp, FillOp, WipeOp>(op))
      return WalkResult::interrupt();
    bool isAddress = isPure(op) && llvm::any_of(op->getResultTypes(), llvm::IsaPred<IndexType>);
    length += !isAddress && !op->getNumRegions() && !op->hasTrait<OpTrait::IsTerminator>() &&
              !isResize(op);
    return WalkResult::advance();
  });
  return result.wasInterrupted() ? std::nullopt : std::optional(length);
}

struct Unroll : impl::UnrollBase<Unroll> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](scf::ForOp loop) {
      std::optional<APInt> turns = loop.getStaticTripCount();
      std::optional<uint64_t> length = lengthOf(loop);
      if (!turns || turns->ult(kMinTurns) || !length)
        return;
      uint64_t copies = kMaxCopies;
      while (copies > 1 && (copies * *length > longest || turns->urem(copies)))
        --copies;
      if (copies > 1)
        (void)loopUnrollByFactor(loop, copies);
    });
  }
};

} // namespace
} // namespace maskc
