//===- LoadRuns.cpp - Where a load would follow another -------------------===//

#include "passes/M4/LoadRuns.h"

#include "passes/M4/Rematerialize.h"

using namespace maskc;
using namespace maskc::m4;

/// Keeps the search linear in the length of a block.
constexpr unsigned kWindow = 64;

static bool mayPass(Operation *load, Operation *passed) {
  // The other hints are the borders of a leaf.
  if (auto hint = dyn_cast<HintOp>(passed))
    return hint.getKind() == HintKind::Output;
  if (isa<SpillOp>(passed))
    return true;
  return isa<NameOp, Instruction>(passed) && (isa<ReloadOp>(load) || !mayOverwrite(passed, load));
}

std::optional<EarlierLoad> m4::earlierLoad(Operation *load, Operation *barrier) {
  RegisterSet touched = 0;
  Operation *op = load->getPrevNode();
  for (unsigned seen = 0; op && op != barrier && seen < kWindow; ++seen, op = op->getPrevNode()) {
    auto isFrom = [&](Value operand) { return operand.getDefiningOp() == op; };
    if (llvm::any_of(load->getOperands(), isFrom))
      break;
    if (isLoad(op))
      return EarlierLoad{op, touched};
    if (!mayPass(load, op))
      break;
    touched |= registersOf(op->getOperands()) | registersOf(op->getResults());
  }
  return std::nullopt;
}
