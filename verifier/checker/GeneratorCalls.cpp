//===- GeneratorCalls.cpp - Stands in for the generator -------------------===//
// ExploreGenerator.cpp shows that the generator gives new blocks for as long as nothing else
// touches its state. Here the entry is held to that: the state comes from 16 unused words of the
// random source, no other code reads it, and a word that other code writes is no longer part of it.

#include "support/Generator.h"
#include "verifier/checker/Explorer.h"

using namespace maskc;
using namespace maskc::checker;
using namespace maskc::generator;

/// The address in `reg`, if a whole state there is in the live stack.
static std::optional<uint32_t> stateIn(const Program &program, Core &core, unsigned reg) {
  Word state = core.tracker.resolve(core.read(reg)), top = core.read(kSp);
  if (state.kind == Word::Known && top.kind == Word::Known && core.memory.isStack(top.ones) &&
      core.read(kLr).kind == Word::Known && state.ones % 4 == 0 && state.ones >= top.ones &&
      uint64_t{state.ones} + 4 * kStateWords <= program.stackTop)
    return state.ones;
  core.tracker.giveUp("it calls the generator with a state that is not known");
  return std::nullopt;
}

void Explorer::serveSeed(Core &core) {
  Tracker &tracker = core.tracker;
  std::optional<uint32_t> state = stateIn(program, core, 0);
  if (!state)
    return;
  handOver(core);
  if (!core.interrupts.isPrivileged)
    tracker.reportExposure(
        "is there when the caller is unprivileged, and cannot mask interrupts",
        {"the generator", std::nullopt, {tracker.make(Word::Fresh), tracker.now}},
        /*isInRegister=*/true);
  EndedLeaf used;
  for (unsigned number = 0; number < kSeedWords; ++number) {
    SmallVector<Held, 2> parts = core.memory.contents(tracker, *state + 4 * number, 4);
    const Word &word = parts.front().word;
    // A byte of a word, four times over, is not that word.
    bool isNew = parts.size() == 1 && word.kind == Word::Fresh && !word.form &&
                 core.memory.load(tracker, *state + 4 * number, 4).isCopyOf(word) &&
                 !(tracker.leaf && tracker.leaf->hasSeen(word)) &&
                 used.usedRandoms.insert(word.serial).second;
    if (!isNew)
      tracker.report("is taken for a word of the seed, but is no new word from the random source",
                     {"a word of memory", std::nullopt, {word, tracker.now}});
  }
  // No copy of a word of the seed may serve as a mask, or in another seed.
  core.settle(used);
  for (unsigned number = 0; number < kStateWords; ++number) {
    Word word = tracker.make(Word::Spent);
    word.isOfGenerator = true;
    word.element = *state;
    core.memory.store(tracker, *state + 4 * number, 4, {word, tracker.now});
  }
  mostGenerated = mostGenerated.value_or(0);
  core.jump(core.read(kLr));
  core.forgetScratch();
}

void Explorer::requireState(Core &core, int64_t words) {
  Tracker &tracker = core.tracker;
  std::optional<uint32_t> state = stateIn(program, core, 2);
  if (!state)
    return;
  if (uint32_t buffer = core.read(0).ones;
      buffer < *state + 4 * kStateWords && *state < buffer + 4 * words)
    return tracker.giveUp("it calls the generator with a buffer that overlaps its state");
  for (const Record &record : core.memory.records)
    if (Range range = record.extent.range; record.isPending && !record.extent.argument &&
                                           range.least < *state + 4 * kStateWords &&
                                           range.most >= *state)
      return tracker.giveUp("it may write to the generator's state");
  mostGenerated = std::max<uint32_t>(mostGenerated.value_or(0), words);
  for (unsigned number = 0; number < kStateWords; ++number)
    for (const Held &held : core.memory.contents(tracker, *state + 4 * number, 4))
      if (!held.word.isOfGenerator || held.word.element != *state)
        return tracker.report("is taken for a word of the generator's state, but the "
                              "generator did not put it there",
                              {"a word of memory", std::nullopt, held});
}
