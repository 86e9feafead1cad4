//===- ExploreFill.cpp - Every path through the board's random source -----===//

#include "verifier/checker/Explore.h"

using namespace maskc;
using namespace maskc::checker;

namespace {

/// A random word that the source keeps on its stack is thrown away, and so is public, unless it is
/// a mask as well.
void sortWords(Core &core) {
  llvm::DenseSet<uint64_t> masks;
  SmallVector<std::pair<uint32_t, Held>> kept;
  core.memory.forEach([&](uint32_t address, const Held &held) {
    if (held.word.kind != Word::Fresh)
      return;
    if (core.memory.argumentAt(address))
      masks.insert(held.word.serial);
    else if (address % 4 == 0)
      kept.emplace_back(address, held);
  });
  for (const auto &[address, held] : kept)
    if (!masks.contains(held.word.serial))
      core.memory.store(core.tracker, address, 4, {core.tracker.make(Word::Public), held.at});
}

/// What decides whether the rest of a path masks interrupts as it should.
std::string shapeOfInterrupts(const Core &core) {
  const Interrupts &own = core.interrupts;
  std::string shape =
      llvm::formatv(" {0} {1} {2} ", own.primask, own.stretch.cycles, own.stretch.delay);
  shape += static_cast<char>(core.tracker.resolve(own.callers).kind);
  for (const Held &held : own.mayBeMasked() ? ArrayRef(core.registers) : ArrayRef<Held>())
    shape += static_cast<char>(held.word.isCopyOf(own.callers));
  return shape;
}

/// The register that `instruction` tests for zero, if it holds the only copy of a random word. The
/// STM32's generator gives 0 for a word that it does not have. Such a branch reveals only that a
/// word which is thrown away was 0, and that a mask is not.
std::optional<unsigned> newWordTested(Core &core, const Instruction &instruction) {
  const auto *branch = instruction.as<Branch>();
  if (!branch || !branch->tested || core.read(*branch->tested).kind != Word::Fresh)
    return std::nullopt;
  unsigned copies = 0;
  auto count = [&](uint32_t, const Held &held) {
    copies += held.word.serial == core.read(*branch->tested).serial;
  };
  for (const Held &held : core.registers)
    count(0, held);
  core.memory.forEach(count);
  return copies == 1 ? branch->tested : std::nullopt;
}

/// Of all branches, only one that tests the caller's PRIMASK narrows a path, and only until PRIMASK
/// is restored.
void noteTestOfPrimask(Core &core, const Instruction &instruction, bool holds) {
  Tracker &tracker = core.tracker;
  if (core.interrupts.primask != Interrupts::Set) {
    tracker.constraints = Constraints(tracker.symbols());
    return;
  }
  auto isKnown = [&] { return tracker.resolve(core.interrupts.callers).kind == Word::Known; };
  Constraints before = tracker.constraints;
  if (isKnown() || !core.assume(instruction, holds) || !isKnown())
    tracker.constraints = before;
}

void leaveFill(Core &core) {
  core.requireClean("is left there on return");
  core.handBackInterrupts("it returns without the caller's PRIMASK");
  if (core.read(0).kind == Word::Known && core.read(0).ones != 0)
    return;
  llvm::DenseSet<uint64_t> masks;
  core.memory.forEach([&](uint32_t address, const Held &held) {
    if (core.memory.argumentAt(address) && address % 4 == 0 && held.at &&
        (held.word.kind != Word::Fresh || !masks.insert(held.word.serial).second))
      core.tracker.report("is handed out as a mask, but is no new word from the generator",
                          {"a word of memory", std::nullopt, held});
  });
}

} // namespace

void checker::exploreFill(const Program &program, const leakage::Model &model, Observations &seen) {
  // A loop's later iterations differ from its first two only in public values.
  constexpr unsigned kVisits = 2;
  Program alone = program;
  alone.maskedCycles = program.maskedCyclesOfFill;
  alone.arguments = {{.name = "words",
                      .isOutput = true,
                      .shares = 1,
                      .bits = 32,
                      .elementBytes = 4,
                      .count = 1 << 16,
                      .stride = 4 << 16}};
  Core start(alone, model, seen, program.fill);
  start.set(0, Word::known(start.memory.startOf(0)));
  start.set(1, start.tracker.make(Word::Public));
  start.writesAnywhere = true;
  start.readElsewhere = [&](Core &core, uint32_t address) {
    return core.tracker.make(address == program.randomData ? Word::Fresh : Word::Public);
  };

  std::map<std::string, unsigned> visits;
  std::vector<Core> paths{start};
  while (!paths.empty() && seen.obstacle.empty()) {
    Core core = std::move(paths.back());
    paths.pop_back();
    for (const Instruction *instruction;
         !core.hasReturned() && seen.obstacle.empty() && (instruction = core.fetch());) {
      if (instruction->as<Branch>()) {
        std::string key =
            core.shape() + llvm::formatv("{0} {1}", core.pc, core.read(kLr).ones).str();
        core.memory.forEach([&](uint32_t address, const Held &held) {
          if (core.memory.isStack(address) && address % 4 == 0 && address >= core.read(kSp).ones &&
              (held.word.isSecret() ||
               (held.word.kind == Word::Known &&
                alone.instructions.contains(held.word.ones & INT32_MAX & ~1U))))
            key += llvm::formatv(" {0}:{1}", address, held.word.ones).str();
        });
        if (++visits[key + shapeOfInterrupts(core)] > kVisits || !core.requireShortStretch())
          break;
      }
      if (instruction->condition) {
        std::optional<unsigned> tested = newWordTested(core, *instruction);
        if (!tested)
          (void)core.decide(*instruction);
        Core &taken = paths.emplace_back(core);
        if (tested)
          (instruction->condition == Branch::EQ ? taken : core).set(*tested, Word::known(0));
        noteTestOfPrimask(taken, *instruction, true);
        noteTestOfPrimask(core, *instruction, false);
        taken.run(*instruction, true);
      }
      core.run(*instruction, !instruction->condition);
      if (const auto *access = instruction->as<Access>(); access && !access->loads())
        sortWords(core);
    }
    if (core.hasReturned())
      leaveFill(core);
  }
}
