//===- RedundantClears.cpp - Removes the clears that a model does not need ===//

#include "passes/M4/RedundantClears.h"

using namespace maskc;
using namespace maskc::m4;

namespace {

/// A clear stays unless the state is the same without it after this many operations.
constexpr unsigned kHorizon = 48;

bool isStraight(Operation *op) { return isa<Instruction, HintOp>(op); }

/// What arrays hold is not tracked, so a store that zeroes one of their words always stays.
bool isCandidate(Operation *op) {
  return kClearAttr.isOn(op) && op->getNumResults() == 1 && op->use_empty();
}

/// Runs `op`, and says whether all its transitions are safe.
bool step(Processor &state, Operation *op, const Labels &labels, const Model &model) {
  if (auto hint = dyn_cast<HintOp>(op)) {
    if (hint.getKind() == HintKind::End)
      state.isolate();
    return true;
  }
  state.learn(op->getOperands(), labels, op);
  bool safe = !state.run(state.exposureOf(cast<Instruction>(op), labels));
  for (Value result : op->getResults()) {
    Label label = labels.of(result);
    if (std::optional<Register> reg = registerOf(result))
      safe &= (!model.registers || state.at(*reg).mayFollow(label)) &&
              state.suitsNeighbour(*reg, label);
    else if (model.memory && isSpillSlot(result))
      safe &= state.at(result.getType()).mayFollow(labels.of(op->getOperand(0), op));
  }
  state.learn(op->getResults(), labels);
  return safe;
}

bool isNeeded(Operation *clear, const Processor &before, const Labels &labels, const Model &model) {
  Processor with = before, without = before;
  step(with, clear, labels, model);
  Operation *op = clear->getNextNode();
  for (unsigned seen = 0; with != without; ++seen, op = op->getNextNode()) {
    if (isa<RepeatOp, IfOp, CallOp, ReturnOp, MsrOp>(op)) {
      with.pause();
      without.pause();
      return with != without;
    }
    if (seen == kHorizon || !isStraight(op) || !step(without, op, labels, model))
      return true;
    step(with, op, labels, model);
  }
  return false;
}

} // namespace

void m4::removeRedundantClears(Operation *first, Processor state, const Labels &labels,
                               const Model &model) {
  for (Operation *op = first, *next; isStraight(op); op = next) {
    next = op->getNextNode();
    if (isCandidate(op) && !isNeeded(op, state, labels, model))
      op->erase();
    else
      step(state, op, labels, model);
  }
}
