//===- ExploreFill.cpp - Every path through the board's random source -----===//

#include "verifier/checker/Explore.h"

using namespace maskc;
using namespace maskc::checker;

namespace {

/// Public values tell no two paths apart, except for the addresses that calls return to.
bool isCodeAddress(const Program &program, const Word &word) {
  return word.kind == Word::Known && program.instructionAt(word.ones & ~1U);
}

/// A random word that is not in the caller's buffer is thrown away, and so is public, once no
/// register can make a mask of it. `live` is as in `Instruction`.
void sortWords(Core &core, uint32_t live) {
  llvm::DenseSet<uint64_t> masks;
  for (auto [reg, held] : llvm::enumerate(core.registers))
    if (held.word.kind == Word::Fresh && live >> reg & 1)
      masks.insert(held.word.serial);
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

/// A variable or a peripheral is public, unless this call has put a secret there.
Word readVariable(Core &core, uint32_t address) {
  SmallVector<Word, 4> secrets;
  auto note = [&](uint32_t at, const Held &held) {
    if ((at & ~3U) == address && held.word.isSecret())
      secrets.push_back(held.word);
  };
  core.memory.forEach(note, address, address + 1);
  if (secrets.empty())
    return core.tracker.make(Word::Public);
  bool isWhole = core.memory.contents(core.tracker, address, 4).size() == 1;
  return isWhole ? secrets.front() : core.tracker.make(Word::Spent);
}

/// Paths with the same shape go on alike: where they return to, where the secrets are, and all that
/// decides whether they mask interrupts as they should.
std::string shapeOf(const Program &program, const Core &core, uint32_t live, bool countsCycles) {
  const Interrupts &own = core.interrupts;
  Word back = core.read(kLr);
  std::string shape =
      core.shape() + llvm::formatv("{0} {1} {2} {3} {4} ", core.pc,
                                   isCodeAddress(program, back) ? back.ones : 0, own.primask,
                                   countsCycles ? own.stretch.cycles : 0, own.stretch.delay)
                         .str();
  shape += static_cast<char>(core.tracker.resolve(own.callers).kind);
  for (auto [reg, held] : llvm::enumerate(core.registers))
    shape += static_cast<char>(live >> reg & 1 && held.word.isCopyOf(own.callers));
  core.memory.forEach([&](uint32_t address, const Held &held) {
    const Word &word = held.word;
    bool isFree = core.memory.isStack(address) && address < core.read(kSp).ones;
    if (address % 4 || core.memory.argumentAt(address))
      return;
    if (word.isSecret() ||
        (!isFree && (word.isCopyOf(own.callers) ||
                     (core.memory.isStack(address) && isCodeAddress(program, word)))))
      shape += llvm::formatv(" {0}:{1}", address, word.ones).str();
  });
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
  constexpr StringRef kProblem = "is left there on return";
  core.requireClean(kProblem);
  core.memory.forEach([&](uint32_t address, const Held &held) {
    if (held.word.isSecret() && !core.memory.argumentAt(address))
      core.tracker.report(kProblem, {"a word of memory", std::nullopt, held});
  });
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

void checker::exploreFill(const Program &program, const leakage::Model &model,
                          const proof::Budget &budget, Observations &seen) {
  // A loop's later iterations differ from its first two only in public values.
  constexpr unsigned kVisits = 2;
  // The budget counts memory in nodes of a graph.
  constexpr size_t kBytesOfNode = 256, kNodesOfPath = 64;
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
    return address == program.randomData ? core.tracker.make(Word::Fresh)
                                         : readVariable(core, address);
  };

  std::map<std::string, unsigned> visits;
  size_t bytesOfShapes = 0;
  std::vector<Core> paths{start};
  while (!paths.empty() && seen.obstacle.empty()) {
    Core core = std::move(paths.back());
    paths.pop_back();
    for (const Instruction *instruction;
         !core.hasReturned() && seen.obstacle.empty() && (instruction = core.fetch());) {
      if (budget.isSpent())
        return core.tracker.giveUp("the time limit was reached");
      if (bytesOfShapes / kBytesOfNode + paths.size() * kNodesOfPath > budget.maxWeight)
        return core.tracker.giveUp("the memory limit was reached");
      if (instruction->as<Branch>()) {
        // Once the check has failed, each length of a stretch is not worth a path of its own.
        auto [visit, isNew] =
            visits.try_emplace(shapeOf(alone, core, instruction->live, seen.findings.empty()));
        bytesOfShapes += isNew ? visit->first.size() : 0;
        if (++visit->second > kVisits || !core.requireShortStretch())
          break;
      }
      bool hasRandomWord = llvm::any_of(
          core.registers, [](const Held &held) { return held.word.kind == Word::Fresh; });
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
      if (const Instruction *next = alone.instructionAt(core.pc);
          hasRandomWord || (instruction->as<Access>() && !instruction->as<Access>()->loads()))
        sortWords(core, next ? next->live : 0);
    }
    if (core.hasReturned())
      leaveFill(core);
  }
}
