//===- Explore.cpp - Every path through the entry -------------------------===//

#include "verifier/checker/Explore.h"

#include "verifier/checker/Paths.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace maskc;
using namespace maskc::checker;
using proof::Property;

namespace {

class EntryExplorer {
public:
  EntryExplorer(const Program &program, const proof::Budget &budget, Way way, Observations &seen)
      : program(program), budget(budget), joins(way <= Way::ByCases), splits(way == Way::ByCases),
        asOneLeaf(way == Way::AsOneLeaf), seen(seen) {}

  void run(Core start) {
    for (size_t number = 0; number < program.arguments.size(); ++number) {
      Word pointer = Word::known(start.memory.startOf(number));
      if (number < 4)
        start.set(number, pointer);
      else
        start.memory.store(start.tracker, program.stackTop + 4 * (number - 4), 4, {pointer});
    }
    if (!start.memory.fits())
      return start.tracker.giveUp("its arguments are too large");
    if (asOneLeaf)
      start.tracker.beginLeaf(Property::None, /*isAlone=*/true);
    followAll(std::move(start));
    // Once the code has failed the check, what is blurred would only cast doubt on that.
    for (; !failures.empty() && seen.obstacle.empty() && seen.findings.empty(); ++depth)
      for (auto &[call, core] : std::exchange(failures, {}))
        fail(std::move(core));
  }

private:
  void followAll(Core start) {
    Paths paths(joins);
    if (start.hasReturned())
      return leave(start);
    paths.add(std::move(start));
    while (!paths.empty() && seen.obstacle.empty()) {
      Core core = paths.take();
      seen.hasBlurred |= core.isBlurred;
      seen.hasTooManyPaths = paths.areTooMany();
      if (seen.hasTooManyPaths)
        return core.tracker.giveUp("it has too many paths that depend on public inputs");
      do
        step(core, paths);
      while (!core.hasReturned() && seen.obstacle.empty() && !paths.areTooMany() &&
             !paths.shouldWait(core));
      if (!core.hasReturned()) {
        forgetChoicesOfThisIteration(core);
        paths.add(std::move(core));
      } else if (seen.obstacle.empty()) {
        leave(core);
      }
    }
  }

  /// The next iteration of a loop makes its choices anew, so the cases may join where this one
  /// ends.
  void forgetChoicesOfThisIteration(Core &core) const {
    const Instruction *next = program.instructionAt(core.pc);
    const Branch *branch = next ? next->as<Branch>() : nullptr;
    if (!branch || branch->links || branch->target.form != Expression::Constant)
      return;
    uint32_t target = branch->target.value;
    std::erase_if(core.tracker.chosen, [&](const auto &made) {
      return target <= made.second.maker && made.second.maker < core.pc;
    });
  }

  void step(Core &core, Paths &paths) {
    constexpr uint64_t kStepsPerLook = 4096;
    if (++steps % kStepsPerLook == 0 && budget.isSpent())
      return core.tracker.giveUp("the time limit was reached");
    if ((core.tracker.leaf && core.tracker.leaf->graph.weight() > budget.maxWeight) ||
        core.memory.size() > 4 * budget.maxWeight)
      return core.tracker.giveUp("the memory limit was reached");
    if (core.pc == program.fill)
      return serveFill(core);
    const Instruction *instruction = core.fetch();
    if (!instruction)
      return;
    if (std::optional<Choice> choice = choiceCompared(core, *instruction)) {
      seen.hasComparedChoice = true;
      if (splits)
        return split(core, *choice, paths);
    }
    if (auto hints = program.hints.find(core.pc); hints != program.hints.end())
      for (const Hint &hint : hints->second)
        follow(core, hint);
    const auto *access = instruction->as<Access>();
    if (std::optional<Choice> choice = access ? core.choiceOfAddress(*access) : std::nullopt;
        choice && !core.tracker.leaf) {
      constexpr uint32_t kFewCases = 16;
      if (choice->cases <= kFewCases || !core.reachesOnlyAlike(*access, seen.onlyTiming))
        return accessInEachCase(core, *instruction, *choice);
      seen.hasBlurred = true;
    }
    std::optional<bool> isTaken =
        instruction->isConditional() ? core.decide(*instruction->as<Branch>()) : true;
    if (!isTaken) {
      Core other = core;
      other.run(*instruction, true);
      paths.add(std::move(other));
    }
    core.run(*instruction, isTaken.value_or(false));
  }

  /// With only two cases, it is the test of an `if`, whose sides are better joined.
  static std::optional<Choice> choiceCompared(const Core &core, const Instruction &instruction) {
    std::array<std::optional<unsigned>, 2> compared;
    if (const auto *compute = instruction.as<Compute>(); compute && compute->carry)
      compared = {compute->first, compute->second};
    else if (const auto *branch = instruction.as<Branch>())
      compared = {branch->tested};
    for (std::optional<unsigned> reg : compared)
      if (auto choice = reg ? core.tracker.openChoiceOf(core.read(*reg)) : std::nullopt)
        if (choice->cases > 2 && !core.read(*reg).isHiding)
          return choice;
    return std::nullopt;
  }

  static void split(Core &core, Choice choice, Paths &paths) {
    for (uint32_t k = 1; k < choice.cases; ++k) {
      core.tracker.choose(choice, k);
      paths.add(core);
    }
    core.tracker.choose(choice, 0);
  }

  /// A store of zero clears the word that the next store writes, so those two are tried together.
  SmallVector<const Instruction *> withNextStore(const Core &core,
                                                 const Instruction &access) const {
    constexpr size_t kFurthest = 12;
    SmallVector<const Instruction *> run{&access};
    const Access &first = *access.as<Access>();
    if (first.loads() || !core.read(first.reg).isPublic())
      return run;
    while (run.size() < kFurthest) {
      const Instruction *next = program.instructionAt(run.back()->address + run.back()->size);
      const Access *later = next ? next->as<Access>() : nullptr;
      if (!next || program.hints.contains(next->address) ||
          !(later ? later->isSimple() : next->as<Compute>() != nullptr))
        break;
      run.push_back(next);
      if (later && !later->loads() && later->base == first.base && later->index == first.index &&
          later->offset == first.offset)
        return run;
    }
    return {&access};
  }

  void accessInEachCase(Core &core, const Instruction &access, Choice choice) {
    if (!access.as<Access>()->isSimple())
      return core.run(access, true);
    SmallVector<const Instruction *> run = withNextStore(core, access);
    const Core before = core;
    for (uint32_t k = 0; k < choice.cases; ++k) {
      Core own = before;
      own.tracker.choose(choice, k);
      for (const Instruction *instruction : run)
        own.run(*instruction, true);
      if (k == 0)
        core = std::move(own);
      else
        core.join(own);
    }
    seen.hasBlurred = true;
    if (budget.isSpent())
      core.tracker.giveUp("the time limit was reached");
  }

  void follow(Core &core, const Hint &hint) const {
    if (hint.kind == leakage::Hint::Declassified)
      return core.set(hint.reg, core.tracker.declassify(core.read(hint.reg)));
    core.drawsForHiding |= hint.kind == leakage::Hint::Hiding;
    if (asOneLeaf || seen.onlyTiming || hint.kind == leakage::Hint::Hiding)
      return;
    Property claim = hint.number < leakage::kLeafClaims.size()
                         ? proof::propertyNamed(leakage::kLeafClaims[hint.number])
                         : Property::None;
    if (hint.kind == leakage::Hint::LeafBegins)
      core.tracker.beginLeaf(claim, claim != Property::SNI && claim != Property::PINI, hint.reg);
    else if (hint.kind == leakage::Hint::LeafEnds)
      core.endLeaf();
    else
      core.tracker.markOutput(core.read(hint.reg), hint.number);
  }

  /// The random source may be the user's, so nothing is assumed of it but that its words do not
  /// meet.
  void serveFill(Core &core) {
    for (unsigned reg : {0, 1})
      core.registers[reg].word = core.tracker.resolve(core.read(reg));
    Word buffer = core.read(0), count = core.read(1), back = core.read(kLr), top = core.read(kSp);
    if (llvm::any_of(ArrayRef{buffer, count, back, top},
                     [](const Word &word) { return word.kind != Word::Known; }) ||
        !core.memory.isStack(top.ones) || !core.memory.isStack(buffer.ones) ||
        buffer.ones < top.ones || buffer.ones % 4 ||
        count.ones > (program.stackTop + Memory::kGap - buffer.ones) / 4)
      return core.tracker.giveUp("it calls the random source with a buffer that is not known");
    core.tracker.now = (back.ones & ~1U) - 4;
    constexpr StringRef kProblem = "is there when the random source is called";
    core.requireClean(kProblem);
    core.memory.forgetStackBelow(top.ones, [&](uint32_t, const Held &held) {
      if (held.word.isSecret())
        core.tracker.report(kProblem, {"the free stack", std::nullopt, held});
    });
    // A failure wipes every frame and output, which is too much to follow for each call.
    if (joins && !core.tracker.leaf) {
      Position call = positionOf(core);
      call.append({buffer.ones, count.ones, back.ones, top.ones});
      if (auto [earlier, isNew] = failures.try_emplace(call, core); !isNew)
        earlier->second.join(core);
    } else {
      fail(core);
    }
    fill(core, /*fails=*/false);
  }

  void fail(Core core) {
    constexpr unsigned kMostFailures = 16;
    llvm::SaveAndRestore deeper(depth, depth + 1);
    if (depth > kMostFailures)
      return core.tracker.giveUp("it goes on calling the random source after failures");
    fill(core, /*fails=*/true);
    followAll(std::move(core));
  }

  /// After a failure the words are no masks, but some of them may be random.
  void fill(Core &core, bool fails) const {
    Tracker &tracker = core.tracker;
    uint32_t buffer = core.read(0).ones, count = core.read(1).ones;
    bool hides = std::exchange(core.drawsForHiding, false);
    Word::Kind kind = hides ? Word::Public : fails || seen.onlyTiming ? Word::Spent : Word::Fresh;
    for (uint32_t address = buffer; address < buffer + 4 * count; address += 4) {
      Held random{tracker.make(kind), tracker.now};
      random.word.isHiding = hides;
      for (const Held &old : core.memory.contents(tracker, address, 4))
        if (!old.word.isPublic())
          tracker.report("meet", {"a word of memory", old, random});
      core.memory.store(tracker, address, 4, random);
    }
    core.jump(core.read(kLr));
    core.forgetScratch();
    Word status = fails ? tracker.make(Word::Public) : Word::known(0);
    status.isNonZero = fails;
    core.set(0, status);
  }

  void leave(Core &core) {
    Tracker &tracker = core.tracker;
    Word status = core.read(0);
    bool hasFailed = status.isNonZero || (status.kind == Word::Known && status.ones != 0);
    core.requireClean("is left there on return");
    core.memory.forEach([&](uint32_t address, const Held &held) {
      const Word &word = held.word;
      std::optional<unsigned> number = core.memory.argumentAt(address);
      if (!word.isSecret() || (number && !program.arguments[*number].isOutput && held.at == 0))
        return;
      if (!number || program.arguments[*number].isPublic)
        return tracker.report("is left there on return",
                              {"a word of memory", std::nullopt, {word, held.at}});
      unsigned row = (address - core.memory.startOf(*number)) / program.arguments[*number].stride;
      if (asOneLeaf)
        return tracker.markOutput(word, row);
      bool isShare = word.kind == Word::Shared || word.isOutput;
      if (!isShare || word.share != row)
        tracker.report("is in a row of an output, but is not known to be that share",
                       {"a word of memory", std::nullopt, {word, held.at}});
      seen.inputReachesOutput |= isShare && tracker.reachesEntry(word.origins);
    });
    // A failure can end a leaf early, and then what it has done so far must be secure.
    if (tracker.leaf && (asOneLeaf || hasFailed))
      core.endLeaf();
    else if (tracker.leaf)
      tracker.giveUp("it returns inside a leaf");
  }

  const Program &program;
  const proof::Budget &budget;
  bool joins, splits, asOneLeaf;
  Observations &seen;
  /// The state at each call of the random source, in all its runs, to be failed later.
  std::map<Position, Core> failures;
  uint64_t steps = 0;
  /// The failures that the path has been through.
  unsigned depth = 0;
};

} // namespace

void checker::exploreEntry(const Program &program, const leakage::Model &model,
                           const proof::Budget &budget, Way way, Observations &seen) {
  EntryExplorer(program, budget, way, seen).run(Core(program, model, seen, program.entry));
}
