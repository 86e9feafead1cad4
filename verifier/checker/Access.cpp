//===- Access.cpp - The core's loads and stores ---------------------------===//

#include "verifier/checker/Core.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace maskc;
using namespace maskc::checker;
using leakage::Kind;
using leakage::Port;

/// It breaks the compiler's rules, but other code may be secure for reasons that are not followed.
void Core::reportAddress(StringRef problem, const Word &address) {
  if (program->isForeign)
    tracker.giveUp("a secret " + problem);
  else
    tracker.reportTiming(problem, {"the address bus", std::nullopt, {address, tracker.now}});
}

Word Core::lookUp(const Access &load, Ports &ports) {
  constexpr uint32_t kMostEntries = 1 << 16;
  Word base = tracker.resolve(read(load.base));
  Word index = load.index ? tracker.resolve(read(*load.index)) : base;
  if (base.isSecret() && !load.amount)
    std::swap(base, index);
  // An earlier instruction may have added the index to the table's address.
  if (!load.index && base.kind == Word::Inner && tracker.leaf) {
    const proof::Graph &graph = tracker.leaf->graph;
    const proof::Node &sum = graph[base.node];
    for (unsigned side = 0; side < 2 && sum.is(Opcode::Add) && sum.bits >= 16; ++side) {
      std::optional<uint64_t> start = graph.constantOf(sum.operands[side]);
      NodeId rest = sum.operands[1 - side];
      if (start && *start + graph[rest].ones <= lowBits(sum.bits)) {
        base = Word::known(*start);
        index = tracker.make(Word::Inner, graph[rest].ones);
        index.node = rest;
      }
    }
  }
  if (base.kind == Word::Known)
    base = Word::known(base.ones + load.offset);
  if (base.kind != Word::Known || index.ones >= kMostEntries) {
    reportAddress("is an address, and no bounded index into a table",
                  base.isPublic() ? index : base);
    return tracker.make(Word::Spent);
  }
  if ((base.ones | index.ones << load.amount) % load.width)
    tracker.giveUp("it may make an unaligned access");
  auto across = [&](unsigned width) {
    SmallVector<Word> entries;
    for (uint32_t entry = 0; entry <= lowBits(llvm::bit_width(index.ones)); ++entry) {
      // An index that cannot occur stands for one that can.
      uint32_t address = (base.ones + ((entry & index.ones) << load.amount)) & ~(width - 1);
      if (!memory.hasCell(tracker, address))
        tracker.giveUp("it looks a secret up in a table whose entries are not known one by one");
      entries.push_back(memory.load(tracker, address, width));
    }
    return tracker.lookUp(index, entries);
  };
  Word loaded = across(load.width);
  ports[Port::Data] = {loaded};
  if (load.width < 4)
    ports[Port::Data].push_back(across(4));
  return loaded;
}

std::optional<Extent> Core::locate(const Word &address, unsigned width) {
  std::optional<Extent> extent = memory.locate(tracker, address, width);
  if (!extent)
    tracker.giveUp(
        address.kind == Word::Known && address.ones % width
            ? "it makes an unaligned access"
            : "its access is not known to stay within its stack, its constants or an argument");
  return extent;
}

SmallVector<Held, 3> Core::neighboursOf(const Extent &extent, unsigned width) {
  return llvm::map_to_vector<3>(Memory::neighboursOf(extent, width), [&](const Extent &own) {
    return memory.load(tracker, own, width);
  });
}

Word Core::load(const Access &access, const Word &address, Ports &ports) {
  if (!address.isPublic())
    return lookUp(access, ports);
  Words &bus = ports[Port::Data];
  bool isAligned = address.kind == Word::Known && address.ones % access.width == 0;
  if (isAligned && !memory.isOurs(address.ones) && readElsewhere) {
    if (std::optional<Word> word = readElsewhere(*this, address.ones & ~3U)) {
      Word part = bus.emplace_back(*word);
      if (unsigned shift = address.ones % 4 * 8)
        part = tracker.apply(Opcode::Shr, part, Word::known(shift));
      return tracker.finish(
          tracker.apply(Opcode::And, part, Word::known(lowBits(8 * access.width))), *word);
    }
  }
  if (isAligned && memory.isOurs(address.ones) && memory.hasCell(tracker, address.ones)) {
    // The whole word crosses the bus.
    for (const Held &part : memory.contents(tracker, address.ones & ~3U, 4))
      bus.push_back(part.word);
    return memory.load(tracker, address.ones, access.width);
  }
  std::optional<Extent> extent = locate(address, access.width);
  if (!extent)
    return {};
  Word word = bus.emplace_back(memory.load(tracker, *extent, access.width).word);
  for (const Held &held : neighboursOf(*extent, access.width))
    bus.push_back(held.word);
  llvm::SaveAndRestore unpacks(tracker.isUnpacking, word.kind == Word::Shared);
  Word loaded = tracker.finish(
      tracker.apply(Opcode::And, word, Word::known(lowBits(8 * access.width))), word);
  if (address.isHiding && loaded.isPublic()) {
    loaded = tracker.make(Word::Public, loaded.ones);
    loaded.isHiding = true;
  }
  return loaded;
}

/// The rest of the word goes along, and one probe sees all of it. In a row of an argument, what
/// comes from another run of a leaf is left out: it has other inputs and other masks.
void Core::exposeNarrowStore(Ports &ports, ArrayRef<Held> rest, bool isInArgument) {
  Word stored = ports[Port::Data].front();
  auto bearsOnStored = [&](const Held &part) {
    const Word &word = part.word;
    if (!isInArgument || !word.isShare() || (tracker.leaf && tracker.leaf->hasSeen(word)))
      return word.isSecret();
    if (!stored.isShare())
      return word.kind == Word::Shared && stored.isSecret() &&
             !(tracker.leaf && tracker.leaf->isAlone);
    return (word.share != stored.share && !(word.run && stored.run)) ||
           (word.isOutput && stored.isOutput && (stored.hasEarlierRuns || word.run >= stored.run));
  };
  tracker.meet("a word of memory", llvm::filter_to_vector(rest, bearsOnStored), stored);
  // What only went along with the last store does not change, unlike what that store wrote.
  auto wentAlong = [&](const Held &held) {
    return llvm::any_of(rest, [&](const Held &part) {
      return part.word.serial == held.word.serial && part.at != held.at;
    });
  };
  SmallVector<unsigned> reached;
  for (const leakage::Model::Effect &effect : model->effects)
    if (effect.kind == Kind::Store && effect.port == Port::Data && effect.changes)
      reached.push_back(effect.state);
  for (unsigned state : reached) {
    llvm::erase_if(states[state], wentAlong);
    for (const Held &part : rest)
      if (!states[state].empty())
        tracker.meet(model->states[state], states[state], part.word);
  }
  expose(Kind::Store, ports);
  for (unsigned state : reached)
    for (const Held &part : rest)
      states[state].push_back({part.word, tracker.now});
}

void Core::store(const Access &access, const Word &address, Ports &ports) {
  Held stored{read(access.reg), tracker.now};
  unsigned width = access.width;
  if (!address.isPublic()) {
    expose(Kind::Store, ports);
    return reportAddress("is the address of a store", address);
  }
  bool hasCell = address.kind == Word::Known && address.ones % width == 0 &&
                 (memory.isOurs(address.ones) || writesAnywhere) &&
                 memory.hasCell(tracker, address.ones);
  std::optional<Extent> extent = hasCell ? std::nullopt : locate(address, width);
  if (!hasCell && !extent)
    return;
  uint32_t first = hasCell ? address.ones : extent->range.least;
  if ((hasCell || !extent->argument) && program->constantAt(first))
    return tracker.giveUp("it writes to its constants");

  interrupts.hasUsedFreeStack |= memory.isStack(first) && first < read(kSp).range().most;

  SmallVector<Held, 3> rest;
  if (extent)
    rest = neighboursOf(*extent, width);
  for (uint32_t mate = first & ~3U; hasCell && width < 4 && mate < (first & ~3U) + 4; mate += width)
    if (mate != first)
      rest.append(memory.contents(tracker, mate, width));
  llvm::erase_if(rest, [](const Held &held) { return held.word.isPublic(); });
  if (width < 4)
    exposeNarrowStore(ports, rest, (extent && extent->argument) || memory.argumentAt(first));
  else
    expose(Kind::Store, ports);
  if (model->memory && !stored.word.isPublic())
    tracker.meet("a word of memory",
                 hasCell ? memory.contents(tracker, first, width)
                         : SmallVector<Held, 2>{memory.load(tracker, *extent, width)},
                 stored.word);
  if (hasCell)
    return memory.store(tracker, first, width, stored);
  if (address.isHiding && stored.word.isPublic()) {
    // Which of the words has changed is then known only to those who know the shuffle.
    stored.word = tracker.make(Word::Public, stored.word.ones);
    stored.word.isHiding = true;
  }
  memory.store(tracker, *extent, width, stored);
}

void Core::runAccess(const Access &access) {
  // Of several transfers, only the last is still under way when the next instruction is decoded.
  overwritten.clear();
  Ports ports = operandsOf(access);
  Word address = tracker.resolve(addressOf(access));
  llvm::SaveAndRestore shuffles(tracker.isShuffling, address.isHiding);
  ports[Port::Address] = ports[Port::Base];
  ports[Port::Address].append(ports[Port::Index]);
  if (!access.loads())
    return store(access, address, ports);
  Word loaded = load(access, address, ports);
  // With a copy, the code could turn the generator back.
  if (loaded.isOfGenerator)
    tracker.report("is read from the generator's state by other code",
                   {"a word of memory", std::nullopt, {loaded, tracker.now}});
  if (Word spare = Word::known(32 - 8 * access.width); access.isSigned)
    loaded = tracker.finish(
        tracker.apply(Opcode::Sar, tracker.apply(Opcode::Shl, loaded, spare), spare), loaded);
  ports[Port::Result] = {loaded};
  if (access.reg < kPc)
    ports[Port::Old] = {read(access.reg)};
  expose(Kind::Load, ports);
  write(access.reg, loaded);
}

Word Core::addressOf(const Access &access) {
  Word base = read(access.base), offset = Word::known(access.offset);
  // A secret's sum would be no value that the lookup knows.
  if (offset.ones && base.isPublic())
    base = tracker.apply(Opcode::Add, base, offset);
  if (!access.index)
    return base;
  Word index = read(*access.index);
  if (!index.isPublic())
    return index;
  return tracker.apply(Opcode::Add, base,
                       tracker.apply(Opcode::Shl, index, Word::known(access.amount)));
}
