//===- Explore.cpp - Every path through the entry -------------------------===//

#include "verifier/checker/Explorer.h"

using namespace maskc;
using namespace maskc::checker;
using proof::Property;

bool Explorer::contains(const Region &region, size_t depth, uint32_t address) const {
  if (!region.head || depth != region.depth)
    return address != program.returnAddress && depth >= region.depth;
  const Instruction *instruction = program.instructionAt(address);
  return instruction && instruction->rank >= region.head->rank &&
         instruction->rank <= region.head->loopEnd;
}

bool Explorer::setAside(Core &core, Region &region, Paths &paths) {
  if (way == Way::Split && core.tracker.leaf && core.calls.empty() && region.isOutermost &&
      (core.pc == region.head->address || !contains(region, 0, core.pc)))
    core.endLeaf();
  if (!region.head && core.hasReturned())
    leave(core);
  else if (!contains(region, core.calls.size(), core.pc))
    region.exits->add(std::move(core));
  else if (region.head && core.pc == region.head->address && core.calls.size() == region.depth)
    region.backs->add(std::move(core));
  else if (paths.shouldWait(core))
    paths.add(std::move(core));
  else
    return false;
  return true;
}

void Explorer::follow(Core core, Region &region) {
  Paths paths = newPaths(Paths::Joins::Branches);
  for (bool isAtOwnHead = region.head; !hasStopped(); isAtOwnHead = false) {
    const Instruction *next = isAtOwnHead ? nullptr : program.instructionAt(core.pc);
    if (next && next->loopEnd) {
      if (way == Way::Split && core.tracker.leaf && core.calls.empty() && !region.head)
        core.endLeaf();
      for (Core &exit : runLoop(std::move(core), *next, !region.head))
        if (!hasStopped() && !setAside(exit, region, paths))
          paths.add(std::move(exit));
    } else if (step(core, region, paths) && !hasStopped() && !setAside(core, region, paths)) {
      continue;
    }
    if (paths.empty())
      return;
    core = paths.take();
  }
}

bool Explorer::step(Core &core, Region &region, Paths &paths) {
  constexpr uint64_t kStepsPerLook = 4096;
  Tracker &tracker = core.tracker;
  bool isTooLarge = (tracker.leaf && tracker.leaf->graph.weight() > budget.maxWeight) ||
                    core.memory.size() > 4 * budget.maxWeight;
  bool isDue = ++steps >= nextLook;
  nextLook = isDue ? steps + kStepsPerLook : nextLook;
  if (isTooLarge || (isDue && budget.isSpent())) {
    // The start of a circuit may already show a leak.
    if (way == Way::AsOneLeaf && isTooLarge)
      core.endLeaf();
    tracker.giveUp(isTooLarge ? "the memory limit was reached" : "the time limit was reached");
    return false;
  }
  if (core.pc == program.fill || core.pc == program.runGenerator) {
    serveFill(core);
    return true;
  }
  if (core.pc == program.seedGenerator) {
    serveSeed(core);
    return true;
  }
  if (core.pc == program.randomWord) {
    core.returnWord(tracker.make(seen.onlyTiming ? Word::Spent : Word::Fresh));
    return true;
  }
  const Instruction *instruction = core.fetch();
  if (!instruction)
    return false;
  if (way == Way::Split)
    followGuess(core);
  else if (auto hints = program.hints.find(core.pc); hints != program.hints.end())
    for (const Hint &hint : hints->second)
      followHint(core, hint);
  if (program.statusRegister && stepRead(core, *instruction))
    return true;
  if (core.selectsBySecret(*instruction)) {
    core.select(*instruction);
    return true;
  }
  if (instruction->condition)
    return branch(core, *instruction, region, paths);
  if (instruction->as<Access>() && splitByAddress(core, *instruction, region, paths))
    return false;
  core.run(*instruction, true);
  return true;
}

bool Explorer::branch(Core &core, const Instruction &instruction, Region &region, Paths &paths) {
  constexpr uint64_t kMostForksApart = 4096, kStepsOfFork = 1000;
  // For a branch that may leave the loop, the outcome with which it stays.
  std::optional<bool> stays;
  if (region.head && core.calls.size() == region.depth) {
    auto isInside = [&](uint32_t address) { return contains(region, region.depth, address); };
    ArrayRef<uint32_t> targets = instruction.successors;
    if (targets.size() == 2 && isInside(targets[0]) != isInside(targets[1]))
      stays = !isInside(instruction.address + instruction.size);
  }
  auto assume = [&](Core &own, bool holds) {
    std::optional<Form> slack;
    bool isPossible = own.assume(instruction, holds, &slack);
    if (isPossible && slack && stays == holds)
      region.slacks.emplace_back(instruction.address, *slack);
    return isPossible;
  };
  if (std::optional<bool> holds = core.decide(instruction)) {
    if (stays == holds)
      assume(core, *holds);
    core.run(instruction, *holds);
    return true;
  }

  Constraints before = core.tracker.constraints;
  bool mayHold = assume(core, true);
  std::swap(before, core.tracker.constraints);
  bool mayFail = assume(core, false);
  if (mayHold && mayFail) {
    region.isOpen |= stays.has_value();
    steps += kStepsOfFork;
    if (way >= Way::Apart && ++forks > kMostForksApart) {
      seen.hasTooManyPaths = true;
      return false;
    }
    Core other = core;
    other.tracker.constraints = std::move(before);
    other.run(instruction, true);
    if (!setAside(other, region, paths))
      paths.add(std::move(other));
  } else if (mayHold) {
    core.tracker.constraints = std::move(before);
  }
  core.run(instruction, !mayFail);
  return mayHold || mayFail;
}

/// Some values are of no use unless it is known which one is meant, so each address is then a path.
bool Explorer::splitByAddress(Core &core, const Instruction &instruction, Region &region,
                              Paths &paths) {
  constexpr int64_t kMostCases = 256;
  Tracker &tracker = core.tracker;
  const Access &access = *instruction.as<Access>();
  Word base = core.read(access.base), index = access.index ? core.read(*access.index) : Word();
  if (!base.isPublic() || !index.isPublic() || base.isHiding || index.isHiding ||
      (base.kind == Word::Known && index.kind == Word::Known && way < Way::Apart))
    return false;
  Word address = tracker.resolve(core.addressOf(access));
  std::optional<Extent> extent =
      address.kind == Word::Known && core.memory.hasCell(tracker, address.ones)
          ? std::nullopt
          : core.memory.locate(tracker, address, access.width);
  if (!extent || (extent->argument && way < Way::Apart))
    return false;
  auto runWithin = [&](const Form &least, const Form &most) {
    Core own = core;
    Constraints &constraints = own.tracker.constraints;
    if (!constraints.assume(extent->start - least) || !constraints.assume(most - extent->start))
      return;
    own.run(instruction, true);
    if (!hasStopped() && !setAside(own, region, paths))
      paths.add(std::move(own));
  };
  Range range = extent->range;
  if (extent->argument) {
    for (const Extent &row : range.least < range.most ? core.memory.rowsReached(tracker, *extent)
                                                      : SmallVector<Extent>())
      runWithin(row.start, row.end - 1);
    return range.least < range.most;
  }

  bool jumps = access.reg == kPc || llvm::any_of(instruction.microOps, [](const MicroOp &op) {
                 return std::holds_alternative<Branch>(op);
               });
  bool mayBeSecret = !program.constantAt(range.least) && !seen.onlyTiming;
  bool needsIdentity = access.loads() && core.memory.mayBeUnsettled(*extent);
  int64_t stride = std::max<int64_t>(extent->start.stride(), 1),
          last = range.most + 1 - access.width;
  bool needsCases = jumps || needsIdentity || (way >= Way::Apart && mayBeSecret);
  if (!needsCases || (last - range.least) / stride >= kMostCases)
    return false;
  if (needsIdentity && invariants) {
    tracker.giveUp("it reads a mask at an address that is known only at run time");
    return true;
  }
  for (int64_t value = range.least; value <= last; ++value)
    if ((value - extent->start.constant) % stride == 0)
      runWithin(value, value);
  return true;
}

void Explorer::followHint(Core &core, const Hint &hint) const {
  using enum leakage::Hint;
  if (hint.kind == Declassified)
    return core.set(hint.reg, core.tracker.declassify(core.read(hint.reg)));
  core.drawsForHiding |= hint.kind == Hiding;
  if (way == Way::AsOneLeaf || seen.onlyTiming || hint.kind == Hiding)
    return;
  Property claim = hint.number < leakage::kLeafClaims.size()
                       ? proof::propertyNamed(leakage::kLeafClaims[hint.number])
                       : Property::None;
  if (hint.kind == LeafBegins)
    core.tracker.beginLeaf(claim, claim != Property::SNI && claim != Property::PINI, hint.reg);
  else if (hint.kind == LeafEnds)
    core.endLeaf();
  else
    core.tracker.markOutput(core.read(hint.reg), hint.number);
}

/// A leaf is open at all times, but where one ends and the next begins.
void Explorer::followGuess(Core &core) const {
  Tracker &tracker = core.tracker;
  if (tracker.leaf && tracker.leaf->isInCall == core.calls.empty())
    core.endLeaf();
  if (!tracker.leaf) {
    tracker.beginLeaf(Property::PINI, /*isAlone=*/false);
    tracker.leaf->isGuessed = true;
    tracker.leaf->isInCall = !core.calls.empty();
  }
}

void checker::exploreEntry(const Program &program, const leakage::Model &model,
                           const proof::Budget &budget, Way way, Observations &seen) {
  Explorer(program, model, budget, way, seen).run();
}
