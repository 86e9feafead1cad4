//===- Interrupts.cpp - No secret where an interrupt may be taken ---------===//
// An exception stores r0 to r3, r12 and lr below sp, and a context switch r4 to r11, one after the
// other. A handler then runs, and returns with the registers and the flags as they were. It leaves
// values of its own in the hidden states and below sp.

#include "verifier/checker/Core.h"

using namespace maskc;
using namespace maskc::checker;

/// Above any bound that a manifest can state.
constexpr int64_t kEndless = INT32_MAX;
/// Without `isb`, the Cortex-M4 may run this many instructions before a pending interrupt.
constexpr unsigned kDelay = 2;

static int64_t cyclesOf(Symbol counter, int64_t each, const Constraints &constraints) {
  int64_t iterations = constraints.bounds(Form::of(counter)).most;
  return std::min(std::clamp<int64_t>(iterations, 0, kEndless) * each, kEndless);
}

int64_t Stretch::most(const Constraints &constraints) const {
  Stretch all = *this;
  all.leaveLoops(0, constraints);
  return all.cycles;
}

void Stretch::leaveLoops(Symbol first, const Constraints &constraints) {
  for (auto [counter, each] : perIteration)
    if (counter >= first)
      cycles += cyclesOf(counter, each, constraints);
  cycles = std::min(cycles, kEndless);
  perIteration.remove_if([&](const auto &loop) { return loop.first >= first; });
}

void Interrupts::join(const Interrupts &other) {
  primask |= other.primask;
  hasUsedFreeStack |= other.hasUsedFreeStack;
  if (stretch.cycles < other.stretch.cycles)
    std::tie(stretch.cycles, stretch.start) = std::pair(other.stretch.cycles, other.stretch.start);
  for (auto [counter, each] : other.stretch.perIteration)
    stretch.perIteration[counter] = std::max(stretch.perIteration[counter], each);
  stretch.delay = std::max(stretch.delay, other.stretch.delay);
  stretch.ended = std::min(stretch.ended, other.stretch.ended);
}

bool Interrupts::absorb(const Interrupts &next, Symbol k, const Form &iteration,
                        const Constraints &there) {
  auto summary = [&] { return std::tuple(primask, hasUsedFreeStack, stretch.delay); };
  auto before = summary();
  primask |= next.primask;
  hasUsedFreeStack |= next.hasUsedFreeStack;
  stretch.delay = std::max(stretch.delay, next.stretch.delay);

  // The iteration is a constant, or k + 1.
  int64_t each = stretch.perIteration.lookup(k), cycles = next.stretch.cycles;
  for (auto [counter, theirs] : next.stretch.perIteration)
    if (int64_t more = theirs - stretch.perIteration.lookup(counter); more > 0)
      cycles += cyclesOf(counter, more, there);
  int64_t excess = std::min(cycles, kEndless) - stretch.cycles - each * iteration.constant;
  if (excess > 0 && next.stretch.ended > stretch.ended)
    stretch.cycles += excess;
  else if (excess > 0)
    stretch.perIteration[k] = each + llvm::divideCeilSigned(excess, iteration.constant);
  return excess <= 0 && before == summary();
}

bool Core::watchesInterrupts() const {
  return program->isForeign ? !tracker.isExposed() : program->maskedCycles.has_value();
}

void Core::admitInterrupt() {
  StringRef problem = interrupts.isPrivileged
                          ? "is there when an interrupt may be taken"
                          : "is there when the caller is unprivileged, and cannot mask interrupts";
  forEachSecret([&](StringRef state, const Held &held, bool isRegister) {
    tracker.reportExposure(problem, {state, std::nullopt, held}, isRegister);
  });
  // For foreign code, handlers are assumed to leave only public values.
  if (program->isForeign || !std::exchange(interrupts.hasUsedFreeStack, false))
    return;
  Word top = tracker.resolve(read(kSp));
  if (top.kind != Word::Known || !memory.isStack(top.ones))
    return tracker.giveUp("an interrupt may be taken while the stack pointer is not known");
  memory.forgetStackBelow(top.ones, [&](uint32_t, const Held &held) {
    if (held.word.isSecret())
      tracker.report(problem, {"the free stack", std::nullopt, held});
  });
}

void Core::reportMask(StringRef problem, uint32_t cycles) {
  std::optional<Held> start;
  if (interrupts.stretch.cycles)
    start = Held{Word::known(0), interrupts.stretch.start};
  if (!program->isForeign)
    tracker.reportTiming(problem, {kPrimask, start, {Word::known(cycles), tracker.now}});
}

bool Core::requireShortStretch() {
  int64_t most = interrupts.stretch.most(tracker.constraints);
  if (most <= program->maskedCycles.value_or(kEndless))
    return true;
  reportMask("interrupts stay masked for longer than the manifest states", most);
  return false;
}

void Core::handBackInterrupts(StringRef problem) {
  if (!watchesInterrupts())
    return;
  if (interrupts.primask != Interrupts::AsCaller)
    reportMask(problem);
  interrupts.stretch.end();
}

void Core::setPrimask(uint8_t values) {
  if (values & Interrupts::Clear)
    reportMask("interrupts may be enabled, even if the caller has masked them");
  if (values & Interrupts::Set) {
    if (interrupts.mayBeTaken())
      forgetStates();
    if (!interrupts.stretch.cycles)
      interrupts.stretch.start = tracker.now;
  }
  interrupts.primask = values;
}

void Core::runSpecial(const Special &op) {
  using enum Interrupts::Value;
  if (!watchesInterrupts() || op.kind == Special::Barrier)
    return;
  if (op.kind == Special::Read) {
    if (!interrupts.isPrivileged && op.name != Special::Control)
      set(*op.reg, Word::known(0));
    else if (op.name == Special::Primask && interrupts.primask == AsCaller)
      set(*op.reg, interrupts.callers);
    else if (op.name == Special::Primask && interrupts.primask == Set)
      set(*op.reg, Word::known(1));
    return;
  }
  if (!interrupts.isPrivileged || (op.name != Special::Primask && program->isForeign))
    return;
  if (op.name != Special::Primask)
    return tracker.giveUp("it changes a mask of interrupts other than PRIMASK");
  Word given = op.reg ? read(*op.reg) : Word::known(op.kind == Special::Mask);
  Word value = tracker.resolve(given), callers = tracker.resolve(interrupts.callers);
  if (value.kind == Word::Known && value.ones & 1)
    setPrimask(Set);
  else if (given.isCopyOf(interrupts.callers) ||
           (value.kind == Word::Known && callers.isCopyOf(Word::known(0))))
    setPrimask(AsCaller);
  else
    setPrimask(value.kind == Word::Known ? Clear : Set | Clear);
}

void Core::countCycles(const Instruction &instruction, bool hasRun, bool wasMasked) {
  Stretch &stretch = interrupts.stretch;
  // A branch has found that the caller had masked them too, so there is nothing to restore.
  if (instruction.condition && interrupts.primask == Interrupts::Set &&
      tracker.resolve(interrupts.callers).isCopyOf(Word::known(1))) {
    interrupts.primask = Interrupts::AsCaller;
    return stretch.end();
  }
  const auto *special = instruction.as<Special>();
  if (wasMasked || interrupts.mayBeMasked())
    stretch.delay = kDelay;
  else if (!stretch.delay)
    return;
  else if ((hasRun && special && special->kind == Special::Barrier) || --stretch.delay == 0)
    return stretch.end();
  stretch.cycles += instruction.cycles;
  if (const Instruction *target = hasJumped ? program->instructionAt(pc) : nullptr)
    stretch.cycles += instruction.refill + target->cyclesAfterJump - target->cycles;
  if (wasMasked && !interrupts.mayBeMasked())
    requireShortStretch();
}
