//===- Explore.cpp - Every path through the entry and the random source ---===//

#include "passes/Binary/Explore.h"

using namespace maskc;
using namespace maskc::binary;
using mask::Claim;

namespace {

bool isConditional(const Instruction &instruction) {
  return !instruction.condition.empty() || StringRef(instruction.operation).starts_with("cb");
}

const Instruction *fetch(const Firmware &firmware, Core &core) {
  core.tracker.now = core.pc;
  auto found = firmware.instructions.find(core.pc & INT32_MAX);
  if (found != firmware.instructions.end() && !found->second.operation.empty())
    return &found->second;
  core.tracker.giveUp("it is not an instruction that maskc models");
  return nullptr;
}

Core coreAt(uint32_t address, const Firmware &firmware, const m4::Model &model,
            Observations &seen) {
  Core core(firmware, model, seen);
  core.pc = address;
  core.forgetScratch();
  for (unsigned reg = 4; reg < 12; ++reg)
    core.set(reg, core.tracker.make(Word::Public));
  core.set(kSp, Word::known(Memory::kStackTop));
  core.set(kLr, Word::known(Core::kReturn));
  return core;
}

class EntryExplorer {
public:
  EntryExplorer(const Firmware &firmware, const proof::Budget &budget, bool asOneLeaf,
                Observations &seen)
      : firmware(firmware), budget(budget), asOneLeaf(asOneLeaf), seen(seen) {}

  void run(Core start) {
    constexpr size_t kMostPaths = 512;
    for (size_t number = 0; number < firmware.arguments.size(); ++number) {
      Word pointer = Word::known(start.memory.startOf(number));
      if (number < 4)
        start.set(number, pointer);
      else
        start.memory.store(Memory::kStackTop + 4 * (number - 4), 4, pointer, 0);
    }
    if (!start.memory.fits())
      return start.tracker.giveUp("its arguments are too large");
    if (asOneLeaf)
      start.tracker.beginLeaf(Claim::None, /*isAlone=*/true);
    paths.push_back(std::move(start));
    while (!paths.empty() && seen.obstacle.empty()) {
      Core core = std::move(paths.back());
      paths.pop_back();
      while (core.pc != Core::kReturn && seen.obstacle.empty()) {
        step(core);
        if (forks > kMostPaths)
          core.tracker.giveUp("it has too many paths that depend on public inputs");
      }
      if (seen.obstacle.empty())
        leave(core);
    }
  }

private:
  void step(Core &core) {
    constexpr uint64_t kStepsPerLook = 4096;
    if (++steps % kStepsPerLook == 0 && budget.isSpent())
      return core.tracker.giveUp("the time limit was reached");
    if ((core.tracker.leaf && core.tracker.leaf->graph.weight() > budget.maxWeight) ||
        core.memory.size() > 4 * budget.maxWeight)
      return core.tracker.giveUp("the memory limit was reached");
    if (core.pc == firmware.fill)
      return serveFill(core);
    const Instruction *instruction = fetch(firmware, core);
    if (!instruction)
      return;
    if (auto hints = firmware.hints.find(core.pc); hints != firmware.hints.end())
      for (const Hint &hint : hints->second)
        follow(core, hint);
    std::optional<bool> isTaken = isConditional(*instruction) ? core.decide(*instruction) : true;
    if (!isTaken) {
      ++forks;
      paths.emplace_back(core).run(*instruction, true);
    }
    core.run(*instruction, isTaken.value_or(false));
  }

  void follow(Core &core, const Hint &hint) const {
    if (hint.kind == Hint::Declassified)
      return core.tracker.giveUp("it declassifies a value, which the binary check does not model");
    if (asOneLeaf)
      return;
    Claim claim = mask::symbolizeClaim(hint.number).value_or(Claim::None);
    if (hint.kind == Hint::LeafBegins)
      core.tracker.beginLeaf(claim, claim != Claim::SNI && claim != Claim::PINI);
    else if (hint.kind == Hint::LeafEnds)
      core.tracker.endLeaf();
    else
      core.tracker.markOutput(core.read(hint.reg), hint.number);
  }

  /// The random source may be the user's, so nothing is assumed of it but that its words do not
  /// meet.
  void serveFill(Core &core) {
    Word buffer = core.read(0), count = core.read(1), back = core.read(kLr);
    if (buffer.kind != Word::Known || count.kind != Word::Known || back.kind != Word::Known ||
        !Memory::isStack(buffer.ones) ||
        count.ones > (Memory::kStackTop + Memory::kGap - buffer.ones) / 4)
      return core.tracker.giveUp("it calls the random source with a buffer that is not known");
    core.tracker.now = (back.ones & ~1U) - 4;
    core.requireClean("is there when the random source is called");
    // The failure comes first: it is short, so few paths wait at a time.
    fill(paths.emplace_back(core), buffer.ones, count.ones, /*fails=*/false);
    fill(core, buffer.ones, count.ones, /*fails=*/true);
  }

  /// After a failure the words are no masks, but some of them may be random.
  static void fill(Core &core, uint32_t buffer, uint32_t count, bool fails) {
    for (uint32_t address = buffer; address < buffer + 4 * count; address += 4) {
      Word random = core.tracker.make(fails ? Word::Spent : Word::Fresh);
      for (const Held &old : core.memory.contents(core.tracker, address, 4))
        if (!old.word.isPublic())
          core.tracker.report("meet", {"a word of memory", old, {random, core.tracker.now}});
      core.memory.store(address, 4, random, core.tracker.now);
    }
    core.forgetScratch();
    core.pc = core.read(kLr).ones & ~1U;
    Word status = fails ? core.tracker.make(Word::Public) : Word::known(0);
    status.isNonZero = fails;
    core.set(0, status);
  }

  void leave(Core &core) {
    Tracker &tracker = core.tracker;
    Word status = core.read(0);
    bool hasFailed = status.isNonZero || (status.kind == Word::Known && status.ones != 0);
    core.requireClean("is left there on return");
    core.memory.forEach([&](uint32_t address, const Held &held) {
      Word word = tracker.current(held.word);
      std::optional<unsigned> number = core.memory.argumentAt(address);
      if (!word.isSecret() || (number && !firmware.arguments[*number].isOutput && held.at == 0))
        return;
      if (!number || firmware.arguments[*number].isPublic)
        return tracker.report("is left there on return",
                              {"a word of memory", std::nullopt, {word, held.at}});
      unsigned row = (address - core.memory.startOf(*number)) / firmware.arguments[*number].stride;
      if (asOneLeaf)
        return tracker.markOutput(word, row);
      if ((word.kind != Word::Shared && !tracker.isOutput(word)) || word.share != row)
        tracker.report("is in a row of an output, but is not known to be that share",
                       {"a word of memory", std::nullopt, {word, held.at}});
      seen.inputReachesOutput |= word.kind == Word::Shared && tracker.reachesEntry(word.sources);
    });
    // A failure can end a leaf early, and then what it has done so far must be secure.
    if (tracker.leaf && (asOneLeaf || hasFailed))
      tracker.endLeaf();
    else if (tracker.leaf)
      tracker.giveUp("it returns inside a leaf");
  }

  const Firmware &firmware;
  const proof::Budget &budget;
  bool asOneLeaf;
  Observations &seen;
  std::vector<Core> paths;
  uint64_t steps = 0, forks = 0;
};

/// A random word that the source keeps on its stack is thrown away, and so is public, unless it is
/// a mask as well.
void sortWords(Core &core) {
  DenseSet<uint64_t> masks;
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
      core.memory.store(address, 4, core.tracker.make(Word::Public), held.at);
}

void leaveFill(Core &core) {
  core.requireClean("is left there on return");
  if (core.read(0).kind == Word::Known && core.read(0).ones != 0)
    return;
  DenseSet<uint64_t> masks;
  core.memory.forEach([&](uint32_t address, const Held &held) {
    if (core.memory.argumentAt(address) && address % 4 == 0 && held.at &&
        (held.word.kind != Word::Fresh || !masks.insert(held.word.serial).second))
      core.tracker.report("is handed out as a mask, but is no new word from the generator",
                          {"a word of memory", std::nullopt, held});
  });
}

} // namespace

void binary::exploreEntry(const Firmware &firmware, const m4::Model &model,
                          const proof::Budget &budget, bool asOneLeaf, Observations &seen) {
  EntryExplorer(firmware, budget, asOneLeaf, seen)
      .run(coreAt(firmware.entry, firmware, model, seen));
}

void binary::exploreFill(const Firmware &firmware, const m4::Model &model, Observations &seen) {
  // A loop's later turns differ from its first two only in public values.
  constexpr unsigned kVisits = 2;
  Firmware alone = firmware;
  alone.arguments = {{.name = "words",
                      .isOutput = true,
                      .shares = 1,
                      .bits = 32,
                      .elementBytes = 4,
                      .count = 1 << 16,
                      .stride = 4 << 16}};
  Core start = coreAt(firmware.fill, alone, model, seen);
  start.set(0, Word::known(start.memory.startOf(0)));
  start.set(1, start.tracker.make(Word::Public));
  start.writesAnywhere = true;
  start.readElsewhere = [&](Core &core, uint32_t address) {
    return core.tracker.make(address == firmware.randomData ? Word::Fresh : Word::Public);
  };

  std::map<std::string, unsigned> visits;
  std::vector<Core> paths{start};
  while (!paths.empty() && seen.obstacle.empty()) {
    Core core = std::move(paths.back());
    paths.pop_back();
    for (const Instruction *instruction;
         core.pc != Core::kReturn && seen.obstacle.empty() && (instruction = fetch(alone, core));) {
      if (!instruction->kind && instruction->operation != "nop") {
        std::string key =
            core.shape() + llvm::formatv("{0} {1}", core.pc, core.read(kLr).ones).str();
        core.memory.forEach([&](uint32_t address, const Held &held) {
          if (Memory::isStack(address) && address % 4 == 0 && address >= core.read(kSp).ones &&
              (held.word.isSecret() ||
               (held.word.kind == Word::Known &&
                alone.instructions.contains(held.word.ones & INT32_MAX & ~1U))))
            key += llvm::formatv(" {0}:{1}", address, held.word.ones).str();
        });
        if (++visits[key] > kVisits)
          break;
      }
      if (isConditional(*instruction)) {
        (void)core.decide(*instruction);
        paths.emplace_back(core).run(*instruction, true);
      }
      core.run(*instruction, !isConditional(*instruction));
      if (instruction->kind == m4::Kind::Store)
        sortWords(core);
    }
    if (core.pc == Core::kReturn)
      leaveFill(core);
  }
}
