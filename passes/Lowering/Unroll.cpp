//===- Unroll.cpp - Several iterations of a short loop in one -------------===//
// Each iteration costs about five cycles of its own, and ends any run of loads.

#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "passes/Analysis/Scalar.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_UNROLL
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// Fewer iterations do not repay the code.
constexpr uint64_t kMinIterations = 16;
constexpr uint64_t kMaxCopies = 8;
/// A draw that is left reads the generator.
constexpr uint64_t kLengthOfRead = 7;

bool isStraight(scf::ForOp loop) {
  return !anyOpIn(loop, [&](Operation *op) {
    return op != loop && isa<scf::ForOp, scf::IfOp, func::CallOp, FillOp, WipeOp>(op);
  });
}

/// About the instructions of an iteration.
uint64_t lengthOf(scf::ForOp loop) {
  uint64_t length = 0;
  loop.getBody()->walk([&](Operation *op) {
    bool isAddress = isPure(op) && llvm::any_of(op->getResultTypes(), llvm::IsaPred<IndexType>);
    length += !isAddress && !op->getNumRegions() && !op->hasTrait<OpTrait::IsTerminator>() &&
              !isResize(op);
    length += isa<RandomOp>(op) ? kLengthOfRead - 1 : 0;
  });
  return length;
}

struct Unroll : impl::UnrollBase<Unroll> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](scf::ForOp loop) {
      std::optional<APInt> iterations = loop.getStaticTripCount();
      if (!iterations || iterations->ult(kMinIterations) || !isStraight(loop))
        return;
      uint64_t copies = kMaxCopies, length = lengthOf(loop);
      while (copies > 1 && (copies * length > longest || iterations->urem(copies)))
        --copies;
      if (copies > 1)
        (void)loopUnrollByFactor(loop, copies);
    });
  }
};

} // namespace
} // namespace maskc
