//===- SliceCode.cpp - Builds the strips that the plan describes ----------===//

#include "passes/Bitslice/Slicer.h"
#include "passes/Bitslice/Transpose.h"

using namespace maskc;
using namespace maskc::mask;

Value Slicer::newArray(SharingBuilder &b, int64_t elements, unsigned bits) const {
  OpBuilder::InsertionGuard guard(b);
  // In a short last strip, an idle lane must not recombine a value with the masks of the strip
  // before.
  if (iterations % kLanes == 0)
    b.setInsertionPoint(strips);
  return memref::AllocaOp::create(b, MemRefType::get({elements}, b.boolean(bits)));
}

/// `value` in the current loop over the lanes.
Value Slicer::copyOf(SharingBuilder &b, Value value, IRMapping &copies, Value lane) {
  if (!isInside(value) || copies.contains(value))
    return copies.lookupOrDefault(value);
  if (Operation *op = value.getDefiningOp(); isRepeated(op)) {
    for (Value operand : op->getOperands())
      copyOf(b, operand, copies, lane);
    b.clone(*op, copies);
  } else {
    Value word = memref::LoadOp::create(b, value.getLoc(), laneArrays[value], lane);
    copies.map(value, b.cast(word, value.getType()));
  }
  return copies.lookup(value);
}

void Slicer::buildLanes(SharingBuilder &b, unsigned stage) {
  b.setLoc(loop.getLoc());
  auto lanes = scf::ForOp::create(b, b.index(0), length, b.index(1));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(lanes.getBody());
  Value lane = lanes.getInductionVar(), counter = arith::AddIOp::create(b, start, lane);
  IRMapping copies;
  copies.map(loop.getInductionVar(), b.castPublic(counter, loop.getInductionVar().getType()));
  Operation *prologue = lanes.getBody()->getTerminator()->getPrevNode();
  auto keep = [&](Value value) {
    Value array = laneArrays.lookup(value);
    if (array && !isSliced(value) && stageOf(value) == stage) {
      Value word = b.cast(copyOf(b, value, copies, lane), sharingIn(array.getType()));
      memref::StoreOp::create(b, word, array, lane);
    }
  };
  for (const Crossing &input : inputs)
    if (!isInside(input.value))
      keep(input.value);
  // A load that is repeated here must still come before the stores, so those are built last.
  SmallVector<Operation *> stores;
  for (Operation &op : body->without_terminator()) {
    bool isWritten =
        llvm::is_contained(llvm::map_range(outputs, std::mem_fn(&Crossing::direct)), &op);
    if (stages[&op] == stage && !isRepeated(&op) && !isWritten) {
      for (Value value : valuesReadBy(&op))
        copyOf(b, value, copies, lane);
      if (isStore(&op))
        stores.push_back(&op);
      else
        b.clone(op, copies);
    }
    llvm::for_each(op.getResults(), keep);
  }
  for (Operation *store : stores)
    b.clone(*store, copies);
  if (prologue->getNextNode() == lanes.getBody()->getTerminator())
    lanes.erase();
}

Value Slicer::firstWordOf(SharingBuilder &b, Operation *op) {
  Access access = *Access::of(op);
  Affine index = affineOf(access.index);
  index.terms.erase(loop.getInductionVar());
  index.add(affineOf(loop.getLowerBound()), 1);
  index.terms[strips.getInductionVar()] = kLanes;
  Value word = b.index(index.constant * access.bytes / 4);
  for (auto [value, multiple] : index.terms) {
    Value term = b.castPublic(value, b.getIndexType());
    word = arith::AddIOp::create(
        b, word, arith::MulIOp::create(b, term, b.index(multiple * access.bytes / 4)));
  }
  return word;
}

/// `bits` are the planes that are wanted, or that are not zero.
void Slicer::transpose(SharingBuilder &b, const Crossing &crossing, bool toPlanes, uint64_t bits) {
  b.setLoc(crossing.value.getLoc());
  Value elements =
      crossing.direct ? Access::of(crossing.direct)->array : laneArrays[crossing.value];
  Value first = crossing.direct ? firstWordOf(b, crossing.direct) : b.index(0);
  auto region = SharewiseOp::create(b, TypeRange(), ValueRange{elements, crossing.planes});
  region.setApart(true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(region.getBody());
  Value row = region.getShareArguments()[0], planeRow = region.getShareArguments()[1];
  unsigned elementBits = 8 * elementBytes(cast<MemRefType>(row.getType()));
  unsigned halves = llvm::divideCeil(elementBits, kRegisterBits),
           width = bitsOf(crossing.value.getType());
  Transposition transposition(elementBits / halves, narrowest);
  for (unsigned half = 0, low = 0; half < halves; ++half, low += kRegisterBits) {
    auto wordAt = [&](unsigned number) {
      return arith::AddIOp::create(b, first, b.index(halves * number + half));
    };
    if (toPlanes)
      transposition.toPlanes(
          b, std::min(width - low, kRegisterBits), bits >> low,
          [&](unsigned number) {
            return LoadWordOp::create(b, b.getType<WordType>(kRegisterBits), row, wordAt(number));
          },
          [&](unsigned bit, Value word) {
            memref::StoreOp::create(b, word, planeRow, b.index(low + bit));
          });
    else
      transposition.fromPlanes(
          b, bits >> low,
          [&](unsigned bit) { return memref::LoadOp::create(b, planeRow, b.index(low + bit)); },
          [&](unsigned number, Value word) { StoreWordOp::create(b, word, row, wordAt(number)); });
  }
  YieldOp::create(b, ValueRange());
}

static uint64_t presentAmong(const Planes &planes) {
  uint64_t bits = 0;
  for (auto [bit, plane] : llvm::enumerate(planes))
    bits |= uint64_t{plane != 0} << bit;
  return bits;
}

Value Slicer::buildPlane(SharingBuilder &b, Plane plane) {
  return circuit.build(b, plane, [&](unsigned source, unsigned bit) -> Value {
    const Crossing &input = inputs[source];
    return memref::LoadOp::create(b, input.value.getLoc(), input.planes, b.index(bit));
  });
}

void Slicer::buildPlanes(SharingBuilder &b, unsigned stage) {
  for (auto [number, input] : llvm::enumerate(inputs)) {
    if (uint64_t bits = circuit.requiredOf(number); bits && stageOf(input.value) + 1 == stage) {
      input.planes = newArray(b, llvm::bit_width(bits), kRegisterBits);
      transpose(b, input, /*toPlanes=*/true, bits);
    }
  }
  for (Crossing &output : outputs) {
    if (std::max(stageOf(output.value), 1U) != stage)
      continue;
    output.planes = newArray(b, bitsOf(output.value.getType()), kRegisterBits);
    for (auto [bit, plane] : llvm::enumerate(planes[output.value]))
      if (plane)
        memref::StoreOp::create(b, buildPlane(b, plane), output.planes,
                                b.index(static_cast<int64_t>(bit)));
    if (!output.direct)
      transpose(b, output, /*toPlanes=*/false, presentAmong(planes[output.value]));
  }
}

static Value fold(SharingBuilder &b, Operation *like, Value lhs, Value rhs) {
  return isa<XorOp>(like) ? b.bitXor(lhs, rhs) : b.bitAnd(lhs, rhs, allSharesOf(lhs.getType()));
}

/// The planes that the next strip starts from.
Values Slicer::buildReductions(SharingBuilder &b) {
  Values next;
  for (auto [op, term] : reductions) {
    for (Plane plane : planes[term]) {
      Value own = buildPlane(b, plane);
      b.setLoc(op->getLoc());
      if (iterations % kLanes) {
        // Such a loop has only arrays of lanes, so lane i is bit i. The idle ones must change
        // nothing.
        Value idle =
            arith::SubIOp::create(b, b.constant(kLanes), b.castPublic(length, b.getI32Type()));
        Value busy = arith::ShRUIOp::create(b, b.constant(~0U), idle);
        own = AndOp::create(b, own, busy);
        if (isa<SecAndOp>(op))
          own = b.bitXor(own, arith::XOrIOp::create(b, busy, b.constant(~0U)));
      }
      next.push_back(fold(b, op, strips.getRegionIterArg(next.size()), own));
    }
  }
  return next;
}

/// The results of the loop.
Values Slicer::foldLanes(SharingBuilder &b) {
  Values results;
  auto plane = strips.result_begin();
  for (auto [reduction, first] : llvm::zip(reductions, loop.getInitArgs())) {
    b.setLoc(reduction.op->getLoc());
    unsigned bits = bitsOf(first.getType());
    Value whole;
    for (unsigned bit = 0; bit < bits; ++bit) {
      Value lanes = *plane++;
      for (unsigned half = kLanes / 2; half; half /= 2)
        lanes = fold(b, reduction.op, lanes, b.shiftRight(lanes, half));
      Value placed = b.shiftLeft(b.sized(b.sized(lanes, 1), bits), bit);
      whole = whole ? b.bitXor(whole, placed) : placed;
    }
    results.push_back(fold(b, reduction.op, first, whole));
  }
  return results;
}

void Slicer::rewrite() {
  SharingBuilder b(loop, anySharing);
  Values neutral;
  for (auto [op, term] : reductions)
    neutral.append(bitsOf(term.getType()),
                   b.literal(isa<XorOp>(op) ? 0 : lowBits(kLanes), b.boolean(kLanes)));
  strips = scf::ForOp::create(b, b.index(0), b.index(llvm::divideCeil(iterations, kLanes)),
                              b.index(1), neutral);
  b.setInsertionPointToStart(strips.getBody());
  Value done = arith::MulIOp::create(b, strips.getInductionVar(), b.index(kLanes));
  start = arith::AddIOp::create(b, done, b.index(affineOf(loop.getLowerBound()).constant));
  length = b.index(std::min<uint64_t>(iterations, kLanes));
  if (iterations > kLanes && iterations % kLanes) {
    Value left = arith::SubIOp::create(b, b.index(iterations), done);
    length = arith::SelectOp::create(
        b, arith::CmpIOp::create(b, arith::CmpIPredicate::ult, left, length), left, length);
  }
  for (auto &[value, array] : laneArrays)
    array = newArray(b, kLanes, llvm::alignTo(bitsOf(value.getType()), kRegisterBits));
  for (unsigned stage = 0; stage <= lastStage; ++stage)
    stage % 2 ? buildPlanes(b, stage) : buildLanes(b, stage);
  for (const Crossing &output : outputs)
    if (output.direct)
      transpose(b, output, /*toPlanes=*/false, presentAmong(planes[output.value]));
  if (!reductions.empty())
    scf::YieldOp::create(b, buildReductions(b));
  b.setInsertionPointAfter(strips);
  loop.replaceAllUsesWith(foldLanes(b));
  loop.erase();
}
