//===- StaleReads.cpp - Reorders instructions so that no stale read leaks -===//

#include "passes/M4/StaleReads.h"

using namespace maskc;
using namespace maskc::m4;

namespace {

/// Runs `op` as if whatever it needs cleared had been. Returns the states that needed it.
StateSet runCleared(Processor &state, Instruction op, const Labels &labels) {
  state.learn(op->getOperands(), labels, op);
  for (Value result : op->getResults()) {
    if (registerOf(result) && !state.at(result.getType()).mayFollow(labels.of(result))) {
      state.pause();
      state.at(result.getType()) = Label();
    }
  }
  Exposure exposure = state.exposureOf(op, labels);
  StateSet conflicts = state.conflictsOf(exposure);
  if (conflicts)
    state.clearStates();
  state.run(exposure);
  state.learn(op->getResults(), labels);
  return conflicts;
}

unsigned clearsFor(ArrayRef<Instruction> ops, Processor state, const Labels &labels) {
  return llvm::count_if(ops, [&](Instruction op) { return runCleared(state, op, labels); });
}

/// Loads and stores stay where they are, since their cycles depend on their neighbours.
bool maySwap(Operation *first, Operation *second) {
  RegisterSet written = registersOf(first->getResults());
  return first->getNextNode() == second && isPure(first) && isPure(second) &&
         !(written & registersOf(second->getOperands())) &&
         !((written | registersOf(first->getOperands())) & registersOf(second->getResults()));
}

/// A leak takes three instructions: the writer, the reader, and the next user of the read port.
/// Tries each swap of neighbours that changes one of them, and keeps one that saves a clear.
void schedule(MutableArrayRef<Instruction> run, Processor state, const Labels &labels) {
  constexpr size_t kWindow = 7;
  Processor ahead = state;
  SmallVector<StateSet> conflicts =
      llvm::map_to_vector(run, [&](Instruction op) { return runCleared(ahead, op, labels); });
  auto isOnlyOfReads = [&](StateSet states) { return states && !(states & ~state.readPorts()); };
  for (size_t first = 0; first + 1 < run.size(); runCleared(state, run[first++], labels)) {
    if (llvm::none_of(ArrayRef(conflicts).drop_front(first).take_front(4), isOnlyOfReads) ||
        !maySwap(run[first], run[first + 1]))
      continue;
    SmallVector<Instruction, kWindow> window(run.drop_front(first).take_front(kWindow));
    unsigned before = clearsFor(window, state, labels);
    std::swap(window[0], window[1]);
    if (clearsFor(window, state, labels) < before) {
      run[first + 1]->moveBefore(run[first]);
      std::swap(run[first], run[first + 1]);
    }
  }
}

} // namespace

void m4::scheduleAroundStaleReads(FuncOp function, const Labels &labels, const Model &model) {
  if (model.reads.empty())
    return;
  const Processor clean(model, function);
  function.walk([&](Block *block) {
    SmallVector<Instruction> run;
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*block))) {
      if (auto instruction = dyn_cast<Instruction>(op)) {
        run.push_back(instruction);
      } else if (!isa<HintOp, NameOp>(op)) {
        schedule(run, clean, labels);
        run.clear();
      }
    }
  });
}
