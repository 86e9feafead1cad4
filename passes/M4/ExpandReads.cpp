//===- ExpandReads.cpp - The instructions that read the generator ---------===//
// Reads.h has the path on which the word is there. The others are added after m4-clear, so they
// take every register and every hidden state for a secret that nothing may follow.

#include "passes/M4/MachineBuilder.h"
#include "passes/M4/Processor.h"
#include "passes/M4/Reads.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_EXPANDREADS
#include "passes/Passes.h.inc"

namespace {
using namespace m4;
using enum Register;

/// As the boards' maskc_rng_fill returns.
constexpr uint32_t kFailureStatus = 1;
/// A poll takes at least 7 cycles. An STM32's word takes 640 at the slowest legal clock.
constexpr uint32_t kPolls = 256;
/// All that may hold a secret.
constexpr RegisterSet kWorking = (kPreserved | kLostInCall) & ~setOf(kSpare) & ~setOf(LR);
/// The frame of the wait: a word of zero, the working registers, padding, r7 and lr.
constexpr uint32_t kPushedAt = 56, kWaitBytes = kPushedAt + 8;

/// Builds instructions on fixed registers.
class Writer : public MachineBuilder {
public:
  using MachineBuilder::MachineBuilder;

  LdrOp load(Register into, Register base, uint32_t offset, Secrecy secrecy = Secrecy::Public) {
    return loadWord(reg(into), secrecy, name(base), offset);
  }
  void store(Register from, uint32_t offset) { storeWord(name(from), name(SP), offset); }
  void zero(RegisterSet registers) {
    for (Register own : registersIn(registers))
      constant(0, own);
  }

  /// One of each kind. r7 must be zero, and the word at sp free.
  void clearStates() {
    Value none = name(kSpare);
    store(kSpare, 0);
    load(kSpare, SP, 0);
    data<AndOp>(none, none, kSpare, Shift::LSL, 1);
    MlaOp::create(*this, reg(kSpare), none, none, none);
  }

  /// Branches unless a word is ready. If one is, r7 is zero.
  void poll(ReadOp read, unsigned otherwise) {
    Value status = loadStatus(read);
    mark(SubsOp::create(*this, reg(kSpare), getType<FlagsType>(), status, Value(),
                        attrOf(read.getReady()), ShiftAttr(), 0));
    mark(branch(Condition::NE, otherwise));
  }

  void testForError(ReadOp read, unsigned failure) {
    Value status = loadStatus(read);
    mark(AndsOp::create(*this, reg(kSpare), getType<FlagsType>(), status, name(kGeneratorBase),
                        IntegerAttr(), ShiftAttr(), 0));
    mark(branch(Condition::NE, failure));
  }

  static void mark(Operation *op) { kGeneratorAttr.set(op); }

private:
  Value loadStatus(ReadOp read) {
    LdrOp status = load(kSpare, kGeneratorBase, read.getStatus() - baseOf(read));
    mark(status);
    return status;
  }
};

/// Whether an access of public data clears all that the same `kind` of access of a secret reaches.
bool clearsItself(const Model &model, Kind kind) {
  return llvm::all_of(model.effects, [&](const Model::Effect &effect) {
    bool carriesData =
        effect.kind == kind && (effect.port == Port::Data || effect.port == Port::Result);
    return !carriesData || (effect.certain && effect.changes);
  });
}

/// Polls until the status is not zero, or too often. Takes the caller's PRIMASK in r7, if
/// interrupts are masked. Keeps the working registers, and leaves the generator's base in lr.
void defineWait(ModuleOp module, StringRef name, ReadOp read, bool isMasked, const Model &model) {
  Writer b(read.getLoc(), module.getContext());
  b.setInsertionPointToEnd(module.getBody());
  auto function = FuncOp::create(b, name, /*entry=*/false, /*spare=*/true, 0, nullptr, nullptr);
  b.createBlock(&function.getBodyRegion());
  constexpr RegisterSet kPushed = setOf(kSpare) | setOf(LR);
  auto forEachSlot = [](function_ref<void(Register, uint32_t)> visit) {
    for (auto [number, reg] : llvm::enumerate(registersIn(kWorking)))
      visit(reg, 4 * (number + 1));
  };
  PushOp::create(b, kPushed);
  b.immediate<SubOp>(b.name(SP), kPushedAt, SP);
  b.zero(setOf(kSpare));
  b.clearStates();
  forEachSlot([&](Register reg, uint32_t offset) {
    b.store(kSpare, offset);
    b.store(reg, offset);
    if (!clearsItself(model, Kind::Store))
      b.clearStates();
  });
  b.zero(kWorking);
  b.clearStates();

  constexpr unsigned kAgain = 1, kDone = 2;
  b.constant(read.getStatus(), R0);
  Value polls = b.constant(kPolls, R1), primask = isMasked ? b.load(R2, SP, kPushedAt) : Value();
  LabelOp::create(b, kAgain);
  // Interrupts are masked from the poll on, so that no handler takes the word.
  if (isMasked) {
    MsrOp::create(b, primask);
    IsbOp::create(b);
    CpsidOp::create(b);
  }
  b.compareImmediate(b.load(R3, R0, 0), 0);
  b.branch(Condition::NE, kDone);
  SubsOp::create(b, b.reg(R1), b.getType<FlagsType>(), polls, Value(), b.attrOf(1U), ShiftAttr(),
                 0);
  b.branch(Condition::NE, kAgain);
  LabelOp::create(b, kDone);

  b.clearStates();
  forEachSlot([&](Register reg, uint32_t offset) {
    b.load(reg, SP, offset, Secrecy::Slot);
    if (clearsItself(model, Kind::Load))
      b.load(kSpare, SP, 0);
    else
      b.clearStates();
  });
  forEachSlot([&](Register, uint32_t offset) { b.store(kSpare, offset); });
  b.constant(baseOf(read), kGeneratorBase);
  b.immediate<AddOp>(b.name(SP), kPushedAt, SP);
  LeaveOp::create(b, kPushed);
  // Never run, but decoded in the shadow of the return, as the next function would be.
  NopOp::create(b);
  ReturnOp::create(b, Value(), kPushed);
  for (Operation &op : *function.getBody())
    if (isa<Instruction, BranchOp>(op))
      Writer::mark(&op);
}

/// Where `function` keeps its caller's PRIMASK, if it masks interrupts.
std::optional<uint32_t> offsetOfPrimask(FuncOp function) {
  for (MrsOp saving : function.getBody()->getOps<MrsOp>())
    for (Operation *user : saving->getUsers())
      if (auto store = dyn_cast<StrOp>(user))
        return store.getOffset();
  return std::nullopt;
}

LogicalResult expand(FuncOp function, StringRef wait) {
  Block &body = *function.getBody();
  LabelOp epilogue;
  unsigned failure = 0;
  for (LabelOp label : body.getOps<LabelOp>()) {
    epilogue = label.getNumber() == kEpilogueLabel ? label : epilogue;
    failure = std::max(failure, label.getNumber() + 1);
  }
  auto reads = llvm::to_vector(body.getOps<ReadOp>());
  if (!epilogue || reads.empty() || !reads.front().getBase())
    return function.emitOpError("must be laid out and flattened before its reads are expanded");
  std::optional<uint32_t> primask = offsetOfPrimask(function);
  Writer aside(epilogue);
  aside.branch(std::nullopt, kEpilogueLabel);
  unsigned labels = failure;
  for (ReadOp read : reads) {
    unsigned late = ++labels, back = ++labels;
    Writer b(read);
    b.poll(read, late);
    LabelOp::create(b, back);
    LdrOp word =
        b.load(*registerOf(read), kGeneratorBase, read.getData() - baseOf(read), Secrecy::Secret);
    Writer::mark(word);
    b.testForError(read, failure);

    aside.setLoc(read.getLoc());
    LabelOp::create(aside, late);
    if (primask)
      aside.load(kSpare, SP, *primask);
    CallOp::create(aside, Type(), wait, ValueRange(), /*checked=*/false, /*hiding=*/false, nullptr,
                   nullptr);
    aside.poll(read, failure);
    Writer::mark(aside.branch(std::nullopt, back));
    NopOp::create(aside);
    read->replaceAllUsesWith(word);
    read.erase();
  }

  aside.setLoc(function.getLoc());
  LabelOp::create(aside, failure);
  RegisterSet saved = cast<ReturnOp>(body.getTerminator()).getSaved();
  aside.zero(((saved | kLostInCall) & kWorking) | setOf(kSpare));
  aside.clearStates();
  if (primask)
    MsrOp::create(aside, aside.load(R0, SP, *primask));
  aside.constant(kFailureStatus, R0);
  return success();
}

struct ExpandReads : impl::ExpandReadsBase<ExpandReads> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    ReadOp read = firstReadIn(module);
    if (!read)
      return;
    FailureOr<Model> leakage = readModel(&getContext(), model);
    if (failed(leakage))
      return signalPassFailure();
    auto functions = llvm::to_vector(module.getOps<FuncOp>());
    std::string wait = "maskc_wait";
    for (FuncOp function : functions)
      wait = function.getEntry() ? (function.getSymName() + "_wait").str() : wait;
    bool isMasked = offsetOfPrimask(read->getParentOfType<FuncOp>()).has_value();
    defineWait(module, wait, read, isMasked, *leakage);
    for (FuncOp function : functions)
      if (firstReadIn(function) && failed(expand(function, wait)))
        return signalPassFailure();
    if (IntegerAttr bytes = kStackBytesAttr.of(module))
      kStackBytesAttr.set(module, Builder(module).getI64IntegerAttr(bytes.getInt() + kWaitBytes));
  }
};

} // namespace
} // namespace maskc
