//===- Clear.cpp - Put zero into each transition that would leak ----------===//
// The pass tracks the label (Labels.h) of each register, slot and hidden state through the
// function, to a fixpoint over each loop. It knows a few instructions that handle only zeros, and
// asks the model which states they clear.

#include "passes/M4/ChaCha.h"
#include "passes/M4/Clears.h"
#include "passes/M4/Declassified.h"
#include "passes/M4/MachineBuilder.h"
#include "passes/M4/RedundantClears.h"
#include "passes/Passes.h"
#include "llvm/Support/SaveAndRestore.h"

namespace maskc {
#define GEN_PASS_DEF_CLEAR
#include "passes/Passes.h.inc"

namespace {
using namespace m4;

class Clearer {
public:
  Clearer(FuncOp function, const Model &model)
      : function(function), model(model), labels(function), b(function), now(model, function) {}

  LogicalResult run() {
    Block &body = *function.getBody();
    b.setInsertionPointToStart(&body);
    zero = b.constant(0, kSpare);
    zeroSlot = SpillOp::create(b, b.getType<SlotType>(Area::Spill, 0), zero);
    mark(zero.getDefiningOp());
    mark(zeroSlot.getDefiningOp());
    // A compiled caller has cleared everything. Preserved registers are taken to be public.
    Operation *first = zeroSlot.getDefiningOp()->getNextNode();
    if (function.getEntry() || isGenerator(function.getSymName()))
      forget(kLostInCall & ~setOf(Register::LR) & ~registersOf(body.getArguments()));
    // The store that zeroes the slot is a clear as well.
    StateSet unknown = now.secretStates();
    now.run(exposureOf(ClearKind::Store));
    bool storeClears = now.secretStates() != unknown;
    visitFrom(first);
    zeroAfterDeclassifying(function);
    for (Value unused : {zeroSlot, zero})
      if (unused.use_empty() && !storeClears)
        unused.getDefiningOp()->erase();
    return success(!hasFailed);
  }

private:
  void mark(Operation *op) {
    if (!model.leaksNothing())
      kClearAttr.set(op);
  }

  void zeroRegisters(RegisterSet registers) {
    for (Register reg : registersIn(registers)) {
      now.pause(setOf(reg));
      now.at(reg) = Label();
      if (emitting)
        mark(b.constant(0, reg).getDefiningOp());
    }
  }

  /// After code that maskc did not compile. The `lost` registers are dead.
  void forget(RegisterSet lost) {
    now.forget(lost);
    if (model.neighbours)
      zeroRegisters(lost & kPublicNeighbours);
  }

  Exposure exposureInto(ClearKind clear, Register spent) {
    Exposure exposure = exposureOf(clear);
    if (clear == ClearKind::Load) {
      exposure[Port::Old] = now.at(spent);
      exposure.reads.emplace_back(Port::Old, spent, now.at(spent));
    }
    return exposure;
  }

  /// Whether `clear` can zero `spent` on its way, and still clears all that it otherwise would.
  bool mayZero(ClearKind clear, Register spent) {
    Processor plain = now, zeroing = now;
    plain.run(exposureOf(clear));
    return clear != ClearKind::Store && clear != ClearKind::Multiply &&
           !zeroing.run(exposureInto(clear, spent)) && zeroing == plain;
  }

  void apply(ClearKind clear, Register spent) {
    Exposure exposure = exposureInto(clear, spent);
    exposure.writes = clear == ClearKind::Store ? 0 : setOf(spent);
    now.run(exposure);
    now.at(spent) = Label();
    if (!emitting)
      return;
    Value result;
    switch (clear) {
    case ClearKind::Alu:
      result = b.data<AndOp>(zero, zero, spent);
      break;
    case ClearKind::ShiftedAlu:
      result = b.data<AndOp>(zero, zero, spent, Shift::LSL, 1);
      break;
    case ClearKind::Store:
      result = SpillOp::create(b, zeroSlot.getType(), zero);
      break;
    case ClearKind::Load:
      result = ReloadOp::create(b, b.reg(spent), zeroSlot);
      break;
    case ClearKind::Multiply:
      result = MlaOp::create(b, zero.getType(), zero, zero, zero);
      break;
    }
    mark(result.getDefiningOp());
  }

  /// Clears `states` with few instructions, and zeroes the `owed` registers. `spare` registers are
  /// dead and worth zeroing. A load comes last, so that it pairs with one that follows.
  void clearStates(Operation *op, StateSet states, RegisterSet spare, RegisterSet owed = 0) {
    auto insert = [&](ClearKind clear) {
      spare &= now.secretRegisters();
      bool takesSpare = spare && mayZero(clear, registersIn(spare).front());
      apply(clear, takesSpare ? registersIn(spare).front() : kSpare);
    };
    bool loads = false;
    while (states) {
      auto clearedBy = [&](ClearKind clear) {
        Processor after = now;
        after.run(exposureOf(clear));
        return now.secretStates() & ~after.secretStates();
      };
      ClearKind best = std::ranges::max(kClearKinds, {}, [&](ClearKind clear) {
        StateSet cleared = clearedBy(clear);
        bool isAlu = clear == ClearKind::Alu || clear == ClearKind::ShiftedAlu;
        return std::tuple(llvm::popcount(cleared & states), isAlu, llvm::popcount(cleared));
      });
      StateSet cleared = clearedBy(best) & states;
      if (!cleared)
        return refuse(op, states);
      states &= ~cleared;
      if (best == ClearKind::Load)
        loads = true;
      else
        insert(best);
    }
    owed &= now.secretRegisters();
    if (loads && owed && mayZero(ClearKind::Load, registersIn(owed).front()))
      spare = setOf(registersIn(owed).front());
    else if (owed)
      spare = 0;
    zeroRegisters(owed & ~spare);
    if (loads)
      insert(ClearKind::Load);
  }

  /// Any instruction in between parts two reads, so this comes after all other clears.
  void partReads(Operation *op, const Exposure &exposure) {
    if (!(now.conflictsOf(exposure) & now.readPorts()))
      return;
    RegisterSet stale = staleSoon(op), spare = stale ? stale : spentBefore(op);
    // A move would read the register that the clear has only just zeroed.
    spare &= ~exposure.writes;
    apply(ClearKind::Alu, spare ? registersIn(spare).front() : kSpare);
  }

  void refuse(Operation *op, StateSet states) {
    if (emitting && !std::exchange(hasFailed, true))
      op->emitOpError() << "lets two values meet in '" << model.states[llvm::countr_zero(states)]
                        << "' of the model '" << model.name << "', and no clear can part them";
  }

  /// The registers that must be zeroed before `op` writes them.
  RegisterSet staleResults(Operation *op) {
    RegisterSet stale = 0;
    for (Value result : op->getResults()) {
      std::optional<Register> reg = registerOf(result);
      if (!reg || !model.registers || !now.at(*reg).isSecret())
        continue;
      // A load can send the old value of its register to a latch, so it is not public enough.
      Form form = cast<Instruction>(op).getForm();
      bool isLoad = form.kind == Kind::Load;
      if (!now.at(*reg).mayFollow(labels.of(result)) || (isLoad && !labels.of(result).isSecret()))
        stale |= setOf(*reg);
      // That latch may take the index as well, or the operand of `ubfx`.
      if (Value other = form.kind == Kind::Extract ? form.first : form.index;
          other && !now.at(*reg).mayFollow(labels.of(other, op)))
        stale |= setOf(*reg);
    }
    return stale & ~registersOf(op->getOperands());
  }

  /// The first registers that an instruction from `op` on would need zeroed, and that are dead now.
  RegisterSet staleSoon(Operation *op) {
    constexpr unsigned kLookAhead = 64;
    RegisterSet touched = 0;
    for (unsigned seen = 0; seen < kLookAhead && isa<Instruction, HintOp>(op); ++seen) {
      if (RegisterSet stale = staleResults(op) & ~touched)
        return stale;
      touched |= registersOf(op->getOperands()) | registersOf(op->getResults());
      op = op->getNextNode();
    }
    return 0;
  }

  RegisterSet staleInRunOfLoads(Operation *op) {
    RegisterSet touched = 0, stale = 0;
    for (; (isLoad(op) && !kClearAttr.isOn(op)) || isa<HintOp>(op); op = op->getNextNode()) {
      stale |= staleResults(op) & ~touched;
      touched |= registersOf(op->getOperands()) | registersOf(op->getResults());
    }
    return stale;
  }

  /// Registers whose secret this block made and has finished with, and that are not about to be
  /// written anyway. A clear that zeroes one on its way saves a `mov` in the next iteration or at
  /// the end.
  RegisterSet spentBefore(Operation *op) {
    constexpr unsigned kReach = 32;
    RegisterSet written = 0, spent = 0;
    // Clears are not counted, so that a loop's dry runs choose as the real one does.
    Operation *earlier = op->getPrevNode();
    for (unsigned seen = 0; seen < kReach && isa_and_present<Instruction, HintOp>(earlier);
         earlier = earlier->getPrevNode()) {
      if (kClearAttr.isOn(earlier))
        continue;
      ++seen;
      auto isPast = [&](Operation *user) {
        return user->getBlock() == op->getBlock() && user->isBeforeInBlock(op);
      };
      for (Value result : earlier->getResults())
        if (llvm::all_of(result.getUsers(), isPast))
          spent |= registersOf(result) & ~written;
      written |= registersOf(earlier->getResults());
    }
    for (unsigned seen = 0; seen < kReach && isa<Instruction, HintOp>(op);
         ++seen, op = op->getNextNode())
      spent &= ~registersOf(op->getResults());
    return spent & now.secretRegisters();
  }

  /// Zeroes the word that a store of a secret overwrites. What an array holds is not tracked.
  void clearDestination(Instruction store) {
    Value data = store.getForm().data;
    Label stored = labels.of(data, store);
    if (!model.memory || !stored.isSecret() || store.getForm().isSameShare ||
        (isa<SpillOp>(store) && now.at(store->getResult(0).getType()).mayFollow(stored)))
      return;
    Exposure exposure = now.exposureOf(store, labels);
    exposure.storeZeroFirst(store);
    clearStates(store, now.conflictsOf(exposure) & ~now.readPorts(), 0);
    partReads(store, exposure);
    now.run(exposure);
    if (!emitting)
      return;
    Operation *copy = b.clone(*store);
    copy->setOperand(0, zero);
    mark(copy);
  }

  void visitInstruction(Instruction op) {
    now.learn(op->getOperands(), labels, op);
    if (op.getForm().kind == Kind::Store)
      clearDestination(op);
    Exposure exposure = now.exposureOf(op, labels, staleResults(op));
    if (StateSet conflicts = now.conflictsOf(exposure) & ~now.readPorts()) {
      RegisterSet stale = staleSoon(op);
      clearStates(op, conflicts & now.secretStates(), stale ? stale : spentBefore(op),
                  staleInRunOfLoads(op));
    }
    // Loads are cheaper in a run, so a whole run has its registers zeroed at once.
    zeroRegisters(staleResults(op) | staleInRunOfLoads(op));
    partReads(op, exposure);
    if (StateSet conflicts = now.run(exposure))
      refuse(op, conflicts);
    for (Value result : op->getResults())
      if (emitting && model.registers && registerOf(result) &&
          !now.at(result.getType()).mayFollow(labels.of(result)) && !std::exchange(hasFailed, true))
        op->emitOpError("overwrites an operand that its result may not meet: allocate with harden");
    for (Value result : op->getResults())
      if (emitting && registerOf(result) &&
          !now.suitsNeighbour(*registerOf(result), labels.of(result)) &&
          !std::exchange(hasFailed, true))
        op->emitOpError(
            "writes next to a register that its result may not meet: allocate with the model");
    now.learn(op->getResults(), labels);
  }

  /// What follows is a branch, a window or the epilogue, and reads no secret.
  void clearEverything(Operation *op) {
    now.pause();
    clearStates(op, now.secretStates(), now.secretRegisters());
    zeroRegisters(now.secretRegisters());
  }

  /// The instruction after a conditional branch is decoded even if the branch is taken.
  void shieldBranch() {
    if (!model.branchShadow || !now.secretRegisters())
      return;
    now.pause();
    if (emitting)
      mark(NopOp::create(b));
  }

  void visitIteration(LoopOp loop, const Processor &head) {
    now = head;
    now.learn(loop.getBody()->getArguments(), labels);
    visitFrom(&loop.getBody()->front());
    now.pause();
  }

  /// Each iteration of an outer loop asks again, which would take time exponential in their
  /// nesting.
  void dryRunIteration(LoopOp loop, const Processor &head) {
    for (const auto &[before, after] : dryRuns[loop])
      if (before == head) {
        now = after;
        return;
      }
    llvm::SaveAndRestore silent(emitting, false);
    visitIteration(loop, head);
    dryRuns[loop].emplace_back(head, now);
  }

  /// What holds at the start of every iteration, if `head` holds before the first.
  Processor steadyState(LoopOp loop, Processor head) {
    while (true) {
      dryRunIteration(loop, head);
      now.enterNextIteration(labels, loop);
      Processor previous = head;
      head.merge(now);
      if (head == previous)
        return head;
    }
  }

  /// The registers and slots that `loop` writes, and that are dead before it.
  llvm::SetVector<Type> scratchOf(LoopOp loop) const {
    llvm::SetVector<Type> places;
    loop.getBody()->walk([&](Instruction op) {
      for (Value result : op->getResults())
        if (registerOf(result) ? model.registers : isSpillSlot(result) && model.memory)
          places.insert(result.getType());
    });
    places.set_subtract(loop.getBody()->getArgumentTypes());
    return places;
  }

  bool handlesSecrets(LoopOp loop) const {
    return anyOpIn(loop, [&](Instruction op) {
      return llvm::any_of(operandsAndResultsOf(op),
                          [&](Value value) { return labels.of(value).isSecret(); });
    });
  }

  /// Clears once what only the first iteration would need cleared. Returns the steady state.
  Processor clearBefore(LoopOp loop) {
    if (!handlesSecrets(loop))
      return steadyState(loop, now);
    llvm::SetVector<Type> scratch = scratchOf(loop);
    Processor entry = now, clean = now;
    clean.clearStates();
    for (Type place : scratch)
      clean.at(place) = Label();
    Processor steady = steadyState(loop, clean);

    now = entry;
    b.setInsertionPoint(loop);
    b.setLoc(loop.getLoc());
    RegisterSet stale = 0;
    for (Type place : scratch) {
      if (steady.at(place).meet(now.at(place)) == steady.at(place))
        continue;
      if (auto reg = dyn_cast<RegType>(place))
        stale |= setOf(*reg.getAssigned());
      else
        zeroSpillSlot(place);
    }
    clearStates(loop, now.statesWorseThan(steady), stale);
    zeroRegisters(stale & now.secretRegisters());
    // A clear can spread what it finds, so the state may still be worse than was assumed.
    Processor head = steady;
    head.merge(now);
    return head == steady ? head : steadyState(loop, head);
  }

  void zeroSpillSlot(Type slot) {
    now.run(exposureOf(ClearKind::Store));
    now.at(slot) = Label();
    if (emitting)
      mark(SpillOp::create(b, slot, zero));
  }

  void visitLoop(LoopOp loop) {
    Processor head = clearBefore(loop);
    if (emitting) {
      dryRuns.erase(loop);
      visitIteration(loop, head);
    } else {
      dryRunIteration(loop, head);
    }
    now.learn(loop.getResults(), labels);
    b.setInsertionPointAfter(loop);
    shieldBranch();
  }

  void visitIf(IfOp ifOp) {
    now.pause();
    Processor otherSide = now;
    Operation *first = &ifOp.getThenRegion().front().front();
    b.setInsertionPoint(first);
    if (auto failure = failures.find(ifOp); failure != failures.end()) {
      forget(failure->second);
      clearEverything(ifOp);
    }
    shieldBranch();
    visitFrom(first);
    std::swap(now, otherSide);
    visitFrom(&ifOp.getElseRegion().front().front());
    now.merge(otherSide);
    now.learn(ifOp.getResults(), labels);
  }

  /// A compiled function that succeeds has cleared everything. So if `call` is tested at once, only
  /// the side that handles its failure needs to clear.
  bool deferToFailure(CallOp call) {
    RegisterSet lost = kLostInCall & ~registersOf(call->getResults());
    Operation *op = call->getNextNode();
    for (; isa<MovOp, ConstantOp, CmpOp>(op); op = op->getNextNode())
      lost &= ~registersOf(op->getResults());
    auto ifOp = dyn_cast<IfOp>(op);
    auto test = ifOp ? ifOp.getFlags().getDefiningOp<CmpOp>() : nullptr;
    if (!test || ifOp.getCondition() != Condition::NE || test.getLhs() != call.getStatus() ||
        test.getImm() != 0U)
      return false;
    failures[ifOp] = lost;
    return true;
  }

  /// The user's random source may leave a mask anywhere that the AAPCS lets it. After a failure,
  /// its callers return without clearing. A checked call has left its status in r0.
  void visitCall(CallOp call) {
    clearEverything(call);
    now.pause();
    b.setInsertionPointAfter(call);
    if (!call.resolveCallable() || isGenerator(call.getCallee()) ||
        (call.getStatus() && !deferToFailure(call)))
      forget(kLostInCall & ~(call.getChecked() ? setOf(Register::R0) : 0));
    now.learn(call->getResults(), labels);
  }

  void visitFrom(Operation *op) {
    // The state before the current run of straight code, which begins after `anchor`.
    std::optional<Processor> before;
    Operation *anchor = nullptr;
    for (Operation *next; op; op = next) {
      next = op->getNextNode();
      if (emitting && !before) {
        before = now;
        anchor = op->getPrevNode();
      }
      b.setInsertionPoint(op);
      b.setLoc(op->getLoc());
      TypeSwitch<Operation *>(op)
          .Case([&](Instruction instruction) { visitInstruction(instruction); })
          .Case([&](LoopOp loop) { visitLoop(loop); })
          .Case([&](IfOp ifOp) { visitIf(ifOp); })
          .Case([&](HintOp hint) {
            // A leaf is proved alone, so no later secret may follow one of its values.
            if (hint.getKind() == HintKind::End)
              now.isolate();
          })
          .Case([&](ReturnOp) { clearEverything(op); })
          .Case([&](MsrOp) {
            clearEverything(op);
            now.pause();
          })
          .Case([&](CpsidOp) {
            // A handler may have left anything in the hidden states.
            now.pause();
            forget(0);
          })
          .Case([&](CallOp call) { visitCall(call); });
      if (before && !isa<Instruction, HintOp>(op)) {
        removeRedundantClears(anchor ? anchor->getNextNode() : &op->getBlock()->front(), *before,
                              labels, model);
        before.reset();
      }
    }
  }

  FuncOp function;
  const Model &model;
  Labels labels;
  MachineBuilder b;
  Processor now;
  Value zero, zeroSlot;
  /// The conditionals whose first side runs after a failed call, with the registers that are
  /// unknown.
  DenseMap<Operation *, RegisterSet> failures;
  /// The states before and after each dry run of a loop that has no clears yet.
  DenseMap<Operation *, std::vector<std::pair<Processor, Processor>>> dryRuns;
  /// False while a loop's fixpoint is sought.
  bool emitting = true;
  bool hasFailed = false;
};

LogicalResult checkAllocated(FuncOp function, const Model &model) {
  auto hasVirtual = [](Operation *op) { return llvm::any_of(operandsAndResultsOf(op), isVirtual); };
  if (anyOpIn(function, hasVirtual) ||
      llvm::any_of(function.getBody()->getArguments(), isVirtual) ||
      (!function.getSpare() && !model.leaksNothing()))
    return function.emitOpError("must be allocated first, with harden if there is a model");
  return success();
}

struct Clear : impl::ClearBase<Clear> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Model> leakage = readModel(&getContext(), model);
    if (failed(leakage))
      return signalPassFailure();
    for (FuncOp function : getOperation().getOps<FuncOp>())
      if (failed(checkAllocated(function, *leakage)) || failed(Clearer(function, *leakage).run()))
        return signalPassFailure();
  }
};

} // namespace
} // namespace maskc
