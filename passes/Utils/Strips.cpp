//===- Strips.cpp - Strip mining ------------------------------------------===//

#include "passes/Utils/Strips.h"

#include "passes/Analysis/Iterations.h"
#include "passes/Utils/WordBuilder.h"

using namespace maskc;
using namespace maskc::mask;

/// A length of strip that divides the iterations of `loop`, and is not much below `most`.
static std::optional<uint64_t> evenStrip(scf::ForOp loop, uint64_t most) {
  std::optional<APInt> iterations = loop.getStaticTripCount();
  for (uint64_t length = most; iterations && 3 * length >= 2 * most; --length)
    if (iterations->urem(length) == 0)
      return length;
  return std::nullopt;
}

/// For a loop that never needs a second strip.
static Strip putInOneStrip(scf::ForOp loop, uint64_t iterations) {
  WordBuilder b(loop);
  Value start = loop.getLowerBound(), end = loop.getUpperBound();
  Value runs = arith::CmpIOp::create(b, arith::CmpIPredicate::slt, start, end);
  auto branch = scf::IfOp::create(b, loop.getResultTypes(), runs, /*addThenBlock=*/true,
                                  /*addElseBlock=*/true);
  loop->replaceAllUsesWith(branch);
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, loop.getInitArgs());
  b.setInsertionPointToStart(branch.thenBlock());
  Value span = arith::SubIOp::create(b, end, start);
  loop->moveBefore(scf::YieldOp::create(b, loop.getResults()));
  return {span, iterations};
}

Strip mask::putInStrips(scf::ForOp loop, uint64_t most) {
  // A strip that the loop can never fill would cost a larger buffer, and strips of its own.
  if (std::optional<uint32_t> bound = mostIterations(loop); bound && *bound <= most)
    return putInOneStrip(loop, *bound);
  WordBuilder b(loop);
  std::optional<uint64_t> even = evenStrip(loop, most);
  uint64_t iterations = even.value_or(most);
  Value end = loop.getUpperBound();
  Value stride = arith::ConstantOp::create(
      b, b.getIntegerAttr(end.getType(), iterations * *constantOf(loop.getStep())));
  auto strips = scf::ForOp::create(b, loop.getLoc(), loop.getLowerBound(), end, stride,
                                   loop.getInitArgs(), [](auto &&...) {});
  loop->replaceAllUsesWith(strips);
  b.setInsertionPointToStart(strips.getBody());
  loop->moveBefore(scf::YieldOp::create(b, loop.getResults()));

  b.setInsertionPoint(loop);
  Value start = strips.getInductionVar();
  Value span = stride;
  if (!even) {
    Value left = arith::SubIOp::create(b, end, start);
    Value isLast = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, left, stride);
    span = arith::SelectOp::create(b, isLast, left, stride);
  }
  loop.setLowerBound(start);
  loop.setUpperBound(arith::AddIOp::create(b, start, span));
  loop.getInitArgsMutable().assign(strips.getRegionIterArgs());
  return {span, iterations};
}

void mask::peelLastStrip(scf::ForOp loop, uint64_t most) {
  std::optional<APInt> iterations = loop.getStaticTripCount();
  if (!iterations || evenStrip(loop, most))
    return;
  WordBuilder b(loop);
  uint64_t span = iterations->getZExtValue() / most * most * *constantOf(loop.getStep());
  Value start = loop.getLowerBound();
  Value end = b.createOrFold<arith::AddIOp>(
      start, arith::ConstantOp::create(b, b.getIntegerAttr(start.getType(), span)));
  b.setInsertionPointAfter(loop);
  auto last = cast<scf::ForOp>(b.clone(*loop));
  loop->replaceAllUsesWith(last);
  last.getInitArgsMutable().assign(loop.getResults());
  last.setLowerBound(end);
  loop.setUpperBound(end);
}
