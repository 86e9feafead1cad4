//===- SlicePlan.cpp - Which work of a loop goes to planes, and when ------===//

#include "passes/Bitslice/Slicer.h"

#include "passes/Bitslice/Costs.h"
#include "passes/Bitslice/Substitution.h"
#include "passes/Utils/Lanes.h"

using namespace maskc;
using namespace maskc::mask;

Slicer::Slicer(scf::ForOp loop)
    : loop(loop), body(loop.getBody()), iterations(loop.getStaticTripCount()->getZExtValue()) {
  for (BlockArgument carried : loop.getRegionIterArgs()) {
    Operation *op = reductionOf(loop, carried.getArgNumber() - 1);
    reductions.push_back({op, op->getOperand(op->getOperand(0) == carried)});
    sliced.insert(op);
  }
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
  if (!access || op->getBlock() != body || iterations % kLanes ||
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
    if ((!isRepeated(&op) || stage != 0) && stage % 2 != sliced.contains(&op))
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
    auto *reduction = llvm::find_if(reductions, [&](Reduction own) { return own.op == &op; });
    if (reduction != reductions.end()) {
      circuit.require(planesOf(reduction->term));
    } else if (sliced.contains(&op)) {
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
  circuit.chainTrees();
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
    if (auto box = dyn_cast<SubstituteOp>(op))
      cost += shares > 1 ? cyclesOnWords(box) / kCyclesOfUnit : 0;
    else if (!isPure(op))
      cost += isa<SecAddOp, SecLessOp>(op) ? costOfAdder(shares, bits) : costOfGate(shares, bits);
  }
  return cost * iterations;
}

uint64_t Slicer::costAfter() const {
  // For each share: three bits of a transposition, or eight lanes of an array, cost as much as a
  // unit.
  uint64_t bits = 0;
  for (const Crossing &crossing : llvm::concat<const Crossing>(inputs, outputs))
    bits += std::max(8U, bitsOf(crossing.value.getType()));
  uint64_t shares = sharingIn(anySharing).getShares();
  uint64_t folds = 0;
  for (auto [op, term] : reductions)
    folds += isa<SecAndOp>(op) ? costOfGate(shares) * bitsOf(term.getType()) : 0;
  return llvm::divideCeil(iterations, kLanes) * (circuit.cost() + folds + shares * bits / 3) +
         llvm::Log2_32(kLanes) * folds + iterations * shares * laneArrays.size() / 8;
}

SmallVector<AdderLoop> Slicer::planAdderLoops() const {
  auto count = static_cast<int64_t>(llvm::divideCeil(iterations, kLanes));
  auto cycles = static_cast<int64_t>(costAfter() * kCyclesOfUnit);
  return mask::planAdderLoops(circuit, {count, cycles / count, sharingIn(anySharing).getShares()},
                              [&](Operation *op) { return stages.lookup(op); });
}
