//===- Loops.cpp - Runs a loop, by iterations or by an invariant ----------===//
// Running each iteration keeps every label exact, so that is done for a loop that is sure to be
// short. Otherwise two iterations give a guess of the invariant (Invariant.h).

#include "verifier/checker/Explorer.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace maskc;
using namespace maskc::checker;

namespace {

constexpr int64_t kEndless = int64_t{1} << 32;
/// An invariant takes a few iterations to find, so it saves nothing below these.
constexpr int64_t kFewIterations = 8, kFewSteps = 20'000;
/// A loop that may have more is not unrolled.
constexpr int64_t kMostIterations = 4096;
/// With paths apart, the iterations of such a loop in which a leak is sought.
constexpr int64_t kIterationsSought = 40;

using Slacks = ArrayRef<std::pair<uint32_t, Form>>;

SmallVector<Slack> slacksOf(Slacks first, Slacks second, const Constraints &constraints) {
  SmallVector<Slack> slacks;
  for (const auto &[address, before] : first)
    for (const auto &[other, after] : second)
      if (Form step = constraints.simplified(after - before);
          other == address && step.isConstant() && step.constant < 0)
        slacks.push_back({before, step.constant});
  return slacks;
}

/// The most that can come after the two that `slacks` are from.
int64_t iterationsLeft(ArrayRef<Slack> slacks, const Constraints &constraints) {
  int64_t most = kEndless;
  for (const auto &[first, step] : slacks)
    most = std::min(most, constraints.bounds(first).most / -step);
  return most;
}

std::pair<uint64_t, size_t> progressOfLeaf(const Core &core) {
  return core.tracker.leaf ? core.tracker.leaf->progress() : std::pair<uint64_t, size_t>();
}

} // namespace

std::vector<Core> Explorer::iterate(std::vector<Core> heads, Region &region, Paths &exits) {
  Paths backs = newPaths(Paths::Joins::Branches);
  region.exits = &exits;
  region.backs = &backs;
  region.slacks.clear();
  for (Core &head : heads)
    follow(std::move(head), region);
  return backs.takeAll();
}

std::vector<Core> Explorer::runLoop(Core core, const Instruction &head, bool isOutermost) {
  Region region{&head, core.calls.size(), isOutermost && core.calls.empty()};
  // Those of the latest iterations are not needed if an invariant starts before them.
  Paths exits = newPaths(Paths::Joins::Iterations), latestExits = exits;
  auto keepLatestExits = [&] {
    for (Core &exit : latestExits.takeAll())
      exits.add(std::move(exit));
  };
  std::vector<Core> heads, history;
  heads.push_back(std::move(core));
  // A copy of the core is costly, so it is made only where an invariant is likely.
  bool keepsHistory = way < Way::Apart && wasOpen.lookup_or(&head, true), hasTried = false;
  decltype(region.slacks) earlier;
  auto cleanUp = [&, first = seen.symbols.next()](Core &own) {
    if (own.tracker.leaf || (seen.symbols.next() == first && own.memory.records.empty()))
      return;
    own.memory.compact(own.tracker);
    own.forgetDeadSymbols();
  };
  for (int64_t done = 0; !heads.empty() && !hasStopped();) {
    if (keepsHistory)
      history.push_back(heads.front());
    keepsHistory &= heads.size() == 1;
    uint64_t before = steps;
    heads = iterate(std::move(heads), region, keepsHistory ? latestExits : exits);
    for (Core &next : heads)
      cleanUp(next);
    std::swap(earlier, region.slacks);
    ++done;
    // Most loops are short, so a long one is looked at ever more rarely.
    if (done < 2 || heads.empty() ||
        (keepsHistory ? history.size() < 2 : !llvm::isPowerOf2_64(done)))
      continue;

    const Tracker &tracker = heads.front().tracker;
    SmallVector<Slack> slacks = slacksOf(region.slacks, earlier, tracker.constraints);
    int64_t left = iterationsLeft(slacks, tracker.constraints);
    bool isEndless =
        region.isOpen ? left > kMostIterations : left == kEndless && done >= kMostIterations;
    bool isLong = left > (region.isOpen ? 2 : kFewIterations) &&
                  left * static_cast<int64_t>(steps - before) > kFewSteps &&
                  (left < kEndless || region.isOpen);
    // Each iteration adds to the circuit of a leaf, unless the loop only waits.
    bool isInLeaf = tracker.leaf && (history.size() < 2 || progressOfLeaf(history.back()) !=
                                                               progressOfLeaf(heads.front()));
    bool wantsInvariant =
        isEndless || (isLong && way <= Way::Split && !tracker.leaf &&
                      !tracker.conversions.isUnderWay() && !unsuited.contains(&head));
    if (wantsInvariant && keepsHistory && !isInLeaf && heads.size() == 1) {
      history.push_back(heads.front());
      // If the first iteration is unlike the rest, a second try starts after it.
      if (summarise(history, slacks, region, exits, /*mustStand=*/isEndless && hasTried)) {
        seen.hasSummarised |= !isEndless;
        latestExits.takeAll();
        break;
      }
      hasTried = true;
      unsuited.insert(&head);
      wantsInvariant = isEndless;
    } else if (isEndless && done >= kIterationsSought) {
      seen.hasTooManyPaths = true;
      break;
    }
    keepLatestExits();
    history.clear();
    keepsHistory = wantsInvariant && (way < Way::Apart || tracker.leaf);
  }
  wasOpen[&head] = region.isOpen;
  keepLatestExits();
  std::vector<Core> all = exits.takeAll();
  for (Core &exit : all)
    cleanUp(exit);
  return all;
}

bool Explorer::summarise(MutableArrayRef<Core> heads, ArrayRef<Slack> slacks, const Region &loop,
                         Paths &exits, bool mustStand) {
  constexpr unsigned kMostRounds = 12;
  llvm::SaveAndRestore within(invariants, invariants + 1);
  const Symbol firstOwn = seen.symbols.next();
  Invariant invariant(heads, slacks);
  Failures outer = std::exchange(failures, {});
  const Observations::Findings findings = seen.findings;
  const bool hadTooManyPaths = seen.hasTooManyPaths;
  Paths own = newPaths(Paths::Joins::Branches);
  auto forgetRound = [&] {
    seen.findings = findings;
    seen.hasTooManyPaths = hadTooManyPaths;
    failures.clear();
    own.takeAll();
  };
  bool holds = false;
  for (unsigned round = 0; !holds && !hasStopped(); ++round) {
    forgetRound();
    Region region = loop;
    Core head = invariant.head();
    auto progress = progressOfLeaf(head);
    holds = true;
    for (Core &back : iterate({std::move(head)}, region, own)) {
      holds &= invariant.absorb(back);
      if (round == kMostRounds || progressOfLeaf(back) != progress ||
          !back.read(kSp).isCopyOf(heads[0].read(kSp)))
        back.tracker.giveUp("no invariant was found for its loop");
    }
  }
  bool isClean = !hasStopped() && seen.findings.size() == findings.size() &&
                 seen.hasTooManyPaths == hadTooManyPaths;
  bool stands = mustStand || budget.isSpent() || (isClean && (!invariant.isLossy || loop.isOpen));
  if (!stands) {
    forgetRound();
    seen.obstacle.clear();
  }
  std::swap(outer, failures);
  for (auto &[call, core] : outer)
    addFailure(call, std::move(core));
  for (Core &exit : own.takeAll()) {
    exit.interrupts.stretch.leaveLoops(firstOwn, exit.tracker.constraints);
    exit.tracker.constraints.keepSymbolsOf(heads[0].tracker.constraints);
    exits.add(std::move(exit));
  }
  seen.hasMerged |= stands;
  return stands;
}
