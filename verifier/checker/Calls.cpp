//===- Calls.cpp - Stands in for the caller and for the random source -----===//

#include "support/Generator.h"
#include "verifier/checker/Explorer.h"
#include "verifier/checker/Join.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace maskc;
using namespace maskc::checker;

void Explorer::run() {
  Core start(program, model, seen, program.entry, /*summarisesLongRows=*/way <= Way::Split);
  for (size_t number = 0; number < program.arguments.size(); ++number) {
    Word pointer = Word::known(start.memory.startOf(number));
    if (number < 4)
      start.set(number, pointer);
    else
      start.memory.store(start.tracker, program.stackTop + 4 * (number - 4), 4, {pointer});
    seen.hasSummarised |= start.memory.isSummarised(number) && !program.arguments[number].length;
  }
  if (!start.memory.fits())
    return start.tracker.giveUp("its arguments are too large");
  if (program.statusRegister) {
    start.readElsewhere = [this](Core &core, uint32_t address) {
      return serveGenerator(core, address);
    };
  } else if (program.randomRegister) {
    // The generator's other registers say whether it is ready, which is public.
    start.readElsewhere = [&](Core &core, uint32_t address) -> std::optional<Word> {
      constexpr uint32_t kPeripheralBytes = 0x400;
      if (address / kPeripheralBytes != program.randomRegister / kPeripheralBytes)
        return std::nullopt;
      return core.tracker.make(address != program.randomRegister ? Word::Public
                               : seen.onlyTiming                 ? Word::Spent
                                                                 : Word::Fresh);
    };
  }
  if (program.maskedCycles) {
    Core unprivileged = start;
    unprivileged.interrupts.isPrivileged = false;
    call(std::move(unprivileged));
  }
  if (way == Way::AsOneLeaf)
    start.tracker.beginLeaf(proof::Property::None, /*isAlone=*/true);
  call(std::move(start));
  if (mostGenerated && !hasStopped())
    exploreGenerator(program, model, budget, *mostGenerated, seen);
}

void Explorer::call(Core start) {
  failures.clear();
  failed = 0;
  Region whole;
  follow(std::move(start), whole);
  // Once the code has failed the check, what is merged would only cast doubt on that.
  for (; !failures.empty() && !hasStopped() && seen.findings.empty(); ++failed)
    for (auto &[position, core] : std::exchange(failures, {}))
      fail(std::move(core));
}

void Explorer::addFailure(Position call, Core core) {
  core.tracker.conversions = {};
  if (auto [earlier, isNew] = failures.try_emplace(std::move(call), std::move(core)); !isNew)
    join(earlier->second, core, /*areSidesOfBranch=*/false); // NOLINT(bugprone-use-after-move)
}

/// The generator writes whole blocks, and at least one.
static int64_t wordsWritten(const Program &program, const Core &core, int64_t count) {
  return core.pc == program.runGenerator
             ? llvm::alignTo(std::max<int64_t>(count, 1), generator::kBlockWords)
             : count;
}

void Explorer::handOver(Core &core) const {
  constexpr StringRef kProblem = "is there when the random source is called";
  Tracker &tracker = core.tracker;
  tracker.now = (core.read(kLr).ones & ~1U) - 4;
  core.requireClean(kProblem);
  core.handBackInterrupts("the random source is called without the caller's PRIMASK");
  if (core.watchesInterrupts() && core.interrupts.mayBeTaken())
    core.admitInterrupt();
  // Foreign code may leave secrets there, and its function may not overwrite them.
  core.memory.forgetStackBelow(program.isForeign ? program.stackBottom : core.read(kSp).ones,
                               [&](uint32_t, const Held &held) {
                                 if (held.word.isSecret())
                                   tracker.reportLeftover(kProblem,
                                                          {"the free stack", std::nullopt, held});
                               });
}

/// The random source may be the user's, so nothing is assumed of it but that its words do not meet.
void Explorer::serveFill(Core &core) {
  Tracker &tracker = core.tracker;
  for (unsigned reg : {0, 1})
    core.registers[reg].word = tracker.resolve(core.read(reg));
  Word buffer = core.read(0), count = core.read(1), back = core.read(kLr), top = core.read(kSp);
  int64_t most = wordsWritten(
      program, core, count.isPublic() ? tracker.narrowed(count).range().most : kAnyWord.most);
  auto isWritable = [&](int64_t number) {
    uint32_t address = buffer.ones + 4 * number;
    return core.memory.isOurs(address) && !program.constantAt(address) &&
           core.memory.hasCell(tracker, address);
  };
  constexpr int64_t kMostWordsElsewhere = 1 << 16;
  bool fits =
      core.memory.isStack(buffer.ones)
          ? buffer.ones >= top.ones && most <= (program.stackTop + Memory::kGap - buffer.ones) / 4
          : program.isForeign && buffer.kind == Word::Known && most <= kMostWordsElsewhere &&
                llvm::all_of(llvm::seq(most), isWritable);
  if (llvm::any_of(ArrayRef{buffer, back, top},
                   [](const Word &word) { return word.kind != Word::Known; }) ||
      !core.memory.isStack(top.ones) || buffer.ones % 4 || !fits)
    return tracker.giveUp("it calls the random source with a buffer that is not known");
  handOver(core);
  if (core.pc == program.runGenerator)
    requireState(core, most);
  // A failure wipes every frame and output, which is too much to follow for each call.
  if (!program.isForeign && way < Way::Apart && !tracker.leaf) {
    Position call = positionOf(program, core);
    call.append({buffer.ones, static_cast<uint32_t>(most), top.ones});
    addFailure(call, core);
  } else if (!program.isForeign) {
    fail(core);
  }
  fill(core, /*fails=*/false);
}

void Explorer::fail(Core core) {
  constexpr unsigned kMostFailures = 16;
  llvm::SaveAndRestore deeper(failed, failed + 1);
  if (failed > kMostFailures)
    return core.tracker.giveUp("it goes on calling the random source after failures");
  // The path on which the call succeeds shows that what was recombined so far is uniform.
  core.tracker.conversions = {};
  if (core.pc == program.fill || core.pc == program.runGenerator)
    fill(core, /*fails=*/true);
  Region rest;
  if (core.hasReturned())
    return leave(core);
  follow(std::move(core), rest);
}

/// After a failure the words are no masks, but some of them may be random.
void Explorer::fill(Core &core, bool fails) const {
  Tracker &tracker = core.tracker;
  uint32_t buffer = core.read(0).ones;
  Range count = tracker.narrowed(core.read(1)).range();
  // The loop that uses these words must be found to end as early.
  if (count.least < count.most)
    tracker.constraints.add(Form(count.most) -
                            tracker.constraints.exact(tracker.formOf(core.read(1))));
  bool hides = std::exchange(core.drawsForHiding, false);
  Word::Kind kind = hides ? Word::Public : fails || seen.onlyTiming ? Word::Spent : Word::Fresh;
  bool isGenerator = core.pc == program.runGenerator;
  int64_t written = std::min<int64_t>(wordsWritten(program, core, count.most),
                                      (program.stackTop + Memory::kGap - buffer) / 4);
  for (uint32_t number = 0; number < written; ++number) {
    Held random{tracker.make(kind), tracker.now};
    random.word.isHiding = hides;
    if (kind == Word::Fresh && number >= count.least)
      random.word.form = tracker.symbols().keep(
          tracker.constraints.exact(tracker.formOf(core.read(1))) - (number + 1));
    if (kind == Word::Fresh && number >= count.most)
      random.word = tracker.make(Word::Spent);
    for (const Held &old : core.memory.contents(tracker, buffer + 4 * number, 4)) {
      if (old.word.isPublic())
        continue;
      // The generator is shown to zero a word first, but need not write each of these.
      if (isGenerator) {
        if (hides && (fails || number >= count.least))
          random.word = tracker.make(Word::Spent);
        continue;
      }
      if (!program.isForeign)
        tracker.report("meet", {"a word of memory", old, random});
      else if (number < count.least)
        tracker.meet("a word of memory", old, random.word);
      else
        tracker.giveUp("it is not known whether the random source overwrites a secret");
    }
    core.memory.store(tracker, buffer + 4 * number, 4, random);
  }
  Word status = fails ? tracker.make(Word::Public) : Word::known(0);
  if (fails)
    status.limit({1, kAnyWord.most});
  if (program.isForeign)
    return core.returnWord(status);
  core.jump(core.read(kLr));
  core.forgetScratch();
  core.set(0, status);
}

void Explorer::leave(Core &core) {
  constexpr StringRef kProblem = "is left there on return";
  Tracker &tracker = core.tracker;
  if (way == Way::Split && tracker.leaf)
    core.endLeaf();
  if (tracker.conversions.isUnfinished())
    tracker.giveUp(kUnfinishedConversion);
  Word status = core.read(0);
  bool hasFailed =
      !program.isForeign && status.isPublic() && tracker.narrowed(status).range().least > 0;
  if (core.hasLostGenerator && !hasFailed)
    tracker.reportTiming("may be 0, although a read of the generator has failed",
                         {"the status", std::nullopt, core.registers[0]});
  core.requireClean(kProblem);
  core.handBackInterrupts("it returns without the caller's PRIMASK");
  if (core.watchesInterrupts() && (program.isForeign || core.interrupts.mayBeTaken()))
    core.admitInterrupt();
  // It has had no secret in a register, so it has moved none.
  if (!core.interrupts.isPrivileged)
    return;
  auto checkRow = [&](unsigned number, unsigned row, const Held &held) {
    const Word &word = held.word;
    if (!word.isSecret() || (!program.arguments[number].isOutput && held.at == 0))
      return;
    if (program.arguments[number].isPublic)
      return tracker.report(kProblem, {"a word of memory", std::nullopt, held});
    if (way == Way::AsOneLeaf)
      return tracker.leaf && tracker.leaf->admits(word)
                 ? tracker.markOutput(word, row)
                 : tracker.giveUp("it is not known which value an output holds");
    if (!word.isShare() || word.share != row)
      tracker.report("is in a row of an output, but is not known to be that share",
                     {"a word of memory", std::nullopt, held});
    seen.inputReachesOutput |= word.isShare() && tracker.reachesEntry(word.origins);
  };
  if (!tracker.leaf)
    core.memory.compact(tracker);
  else if (llvm::any_of(core.memory.records, std::mem_fn(&Record::isPending)))
    tracker.giveUp("it returns inside a leaf, with values at addresses that are not known");
  core.memory.forEachRow(checkRow);
  core.memory.forEach([&](uint32_t address, const Held &held) {
    if (std::optional<unsigned> number = core.memory.argumentAt(address))
      checkRow(*number,
               (address - core.memory.startOf(*number)) / program.arguments[*number].stride, held);
    else if (held.word.isSecret())
      tracker.reportLeftover(kProblem, {"a word of memory", std::nullopt, held});
  });
  // An element that nothing has touched is an input that reaches the output.
  for (auto [number, argument] : llvm::enumerate(program.arguments))
    seen.inputReachesOutput |= !hasFailed && argument.isInput && argument.isOutput &&
                               !argument.isPublic && !core.memory.isAllTouched(tracker, number);
  // A failure can end a leaf early, and then what it has done so far must be secure.
  if (tracker.leaf && (way == Way::AsOneLeaf || hasFailed))
    core.endLeaf();
  else if (tracker.leaf)
    tracker.giveUp("it returns inside a leaf");
}
