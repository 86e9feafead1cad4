//===- Slicer.cpp - Rewrites one loop to work on strips of 32 turns -------===//

#include "passes/Plain/Slicer.h"

#include "passes/Plain/Costs.h"
#include "passes/Plain/Transpose.h"

using namespace maskc;
using namespace maskc::mask;

static Values valuesReadBy(Operation *op) {
  llvm::SetVector<Value> values(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), values);
  return Values(values.getArrayRef());
}

static bool isStore(Operation *op) { return isa<memref::StoreOp, StoreWordOp>(op); }

//===----------------------------------------------------------------------===//
// The plan
//===----------------------------------------------------------------------===//

Slicer::Slicer(scf::ForOp loop)
    : loop(loop), body(loop.getBody()), turns(loop.getStaticTripCount()->getZExtValue()) {
  chooseSliced();
  if (sliced.empty()) {
    obstacle = "it has no Boolean gadget";
    return;
  }
  assignStages();
  planCrossings();
}

/// Each stage that needs it does it again.
bool Slicer::isRepeated(Operation *op) const {
  return isa<memref::LoadOp, LoadWordOp, UnpackOp, LiteralOp>(op) ||
         (!op->getNumRegions() && isPure(op) && !op->hasTrait<OpTrait::IsTerminator>() &&
          (op->hasTrait<OpTrait::ConstantLike>() || llvm::none_of(op->getResultTypes(), isSecret)));
}

/// Whether the 32 elements that `op` moves in a strip are whole words.
bool Slicer::isDirect(Operation *op) const {
  std::optional<Access> access = op ? Access::of(op) : std::nullopt;
  if (!access || op->getBlock() != body || turns % kLanes ||
      access->bytes != elementBytes(cast<MemRefType>(access->array.getType())))
    return false;
  Affine index = affineOf(access->index);
  Value counter = body->getArgument(0);
  if (index.terms.lookup(counter) != 1)
    return false;
  index.terms.erase(counter);
  index.add(affineOf(loop->getOperand(0)), 1);
  auto isAligned = [&](int64_t elements) { return elements * access->bytes % 4 == 0; };
  return isAligned(index.constant) && llvm::all_of(index.terms, [&](auto term) {
           return !isInside(term.first) && isAligned(term.second);
         });
}

/// The gadgets, and the linear work that leads to them or from them.
void Slicer::chooseSliced() {
  auto isSlicedOp = [&](Operation *op) { return sliced.contains(op); };
  for (Operation &op : llvm::reverse(*body))
    if (PlaneCircuit::supports(&op) && (!isPure(&op) || llvm::any_of(op.getUsers(), isSlicedOp)))
      sliced.insert(&op);
  for (Operation &op : *body) {
    auto follows = [&](Value value) {
      return isSliced(value) && !isRepeated(value.getDefiningOp());
    };
    if (PlaneCircuit::supports(&op) && llvm::any_of(op.getOperands(), follows))
      sliced.insert(&op);
    if (sliced.contains(&op))
      anySharing = op.getResult(0).getType();
  }
}

void Slicer::assignStages() {
  for (Operation &op : body->without_terminator()) {
    unsigned stage = 0;
    for (Value value : valuesReadBy(&op))
      stage = std::max(stage, stageOf(value));
    if (!(isRepeated(&op) && stage == 0) && stage % 2 != sliced.contains(&op))
      ++stage;
    stages[&op] = stage;
    lastStage = std::max(lastStage, stage);
  }
  // Stores come last, so that a load may be repeated in any stage.
  lastStage += lastStage % 2;
  for (Operation &op : *body)
    if (isStore(&op))
      stages[&op] = lastStage;
}

Planes Slicer::planesOf(Value value) {
  if (!isa<SharingType>(value.getType()))
    return {};
  if (auto known = planes.find(value); known != planes.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  Planes own;
  if (isa_and_present<LiteralOp>(op)) {
    own = circuit.apply(op, {});
  } else {
    for (unsigned bit = 0; bit < bitsOf(value.getType()); ++bit)
      own.push_back(circuit.input(inputs.size(), bit, allSharesOf(value.getType())));
    inputs.push_back({value, isDirect(op) ? op : nullptr});
  }
  return planes[value] = own;
}

/// Sees to it that the loop over the lanes in `stage` can have `value`.
void Slicer::planLaneUse(Value value, unsigned stage) {
  Operation *op = value.getDefiningOp();
  if (!op || !isInside(value))
    return;
  if (isRepeated(op)) {
    if (visited.insert({op, stage}).second)
      for (Value operand : op->getOperands())
        planLaneUse(operand, stage);
  } else if (stageOf(value) != stage) {
    if (!isa<SharingType>(value.getType()))
      obstacle = "a value that is no sharing is needed on both sides of a Boolean gadget";
    if (laneArrays.try_emplace(value).second && isSliced(value))
      outputs.push_back({value});
  }
}

void Slicer::planCrossings() {
  for (Operation &op : body->without_terminator()) {
    if (sliced.contains(&op)) {
      auto operands =
          llvm::map_to_vector<2>(op.getOperands(), [&](Value v) { return planesOf(v); });
      planes[op.getResult(0)] = circuit.apply(&op, operands);
    } else if (isStore(&op) && isSliced(op.getOperand(0)) && isDirect(&op)) {
      outputs.push_back({op.getOperand(0), &op});
    } else if (!isRepeated(&op)) {
      for (Value value : valuesReadBy(&op))
        planLaneUse(value, stages[&op]);
    }
  }
  for (const Crossing &output : outputs)
    circuit.require(planes[output.value]);
  for (auto [number, input] : llvm::enumerate(inputs)) {
    if (!input.direct && circuit.requiredOf(number)) {
      planLaneUse(input.value, stageOf(input.value));
      laneArrays.try_emplace(input.value);
    }
  }
  for (const Crossing &crossing : llvm::concat<Crossing>(inputs, outputs))
    if (crossing.direct)
      narrowest = std::min(narrowest, 8 * Access::of(crossing.direct)->bytes);
}

uint64_t Slicer::costBefore() const {
  uint64_t cost = 0;
  for (Operation *op : sliced) {
    unsigned shares = llvm::popcount(sharesAmong(op));
    unsigned bits = bitsOf((op->getNumOperands() ? op->getOperand(0) : op->getResult(0)).getType());
    if (!isPure(op))
      cost += isa<SecAddOp, SecLessOp>(op) ? costOfAdder(shares, bits) : costOfGate(shares, bits);
  }
  return cost * turns;
}

uint64_t Slicer::costAfter() const {
  // For each share: three bits of a transposition, or eight lanes of an array, cost as much as a
  // unit.
  uint64_t bits = 0;
  for (const Crossing &crossing : llvm::concat<const Crossing>(inputs, outputs))
    bits += std::max(8U, bitsOf(crossing.value.getType()));
  uint64_t shares = sharingIn(anySharing).getShares();
  return llvm::divideCeil(turns, kLanes) * (circuit.cost() + shares * bits / 3) +
         turns * shares * laneArrays.size() / 8;
}

//===----------------------------------------------------------------------===//
// The code
//===----------------------------------------------------------------------===//

Value Slicer::newArray(SharingBuilder &b, int64_t elements, unsigned bits) const {
  OpBuilder::InsertionGuard guard(b);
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
  region->setAttr(kApartAttr, b.getUnitAttr());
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

void Slicer::buildPlanes(SharingBuilder &b, unsigned stage) {
  for (auto [number, input] : llvm::enumerate(inputs)) {
    if (uint64_t bits = circuit.requiredOf(number); bits && stageOf(input.value) + 1 == stage) {
      input.planes = newArray(b, llvm::bit_width(bits), kRegisterBits);
      transpose(b, input, /*toPlanes=*/true, bits);
    }
  }
  auto load = [&](unsigned source, unsigned bit) -> Value {
    return memref::LoadOp::create(b, inputs[source].value.getLoc(), inputs[source].planes,
                                  b.index(bit));
  };
  for (Crossing &output : outputs) {
    if (std::max(stageOf(output.value), 1U) != stage)
      continue;
    output.planes = newArray(b, bitsOf(output.value.getType()), kRegisterBits);
    for (auto [bit, plane] : llvm::enumerate(planes[output.value]))
      if (plane)
        memref::StoreOp::create(b, circuit.build(b, plane, load), output.planes,
                                b.index(static_cast<int64_t>(bit)));
    if (!output.direct)
      transpose(b, output, /*toPlanes=*/false, presentAmong(planes[output.value]));
  }
}

void Slicer::rewrite() {
  SharingBuilder b(loop, anySharing);
  strips = scf::ForOp::create(b, b.index(0), b.index(llvm::divideCeil(turns, kLanes)), b.index(1));
  b.setInsertionPointToStart(strips.getBody());
  Value done = arith::MulIOp::create(b, strips.getInductionVar(), b.index(kLanes));
  start = arith::AddIOp::create(b, done, b.index(affineOf(loop.getLowerBound()).constant));
  length = b.index(std::min<uint64_t>(turns, kLanes));
  if (turns > kLanes && turns % kLanes) {
    Value left = arith::SubIOp::create(b, b.index(turns), done);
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
  loop.erase();
}
