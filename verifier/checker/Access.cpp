//===- Access.cpp - The core's loads and stores ---------------------------===//

#include "verifier/checker/Core.h"

using namespace maskc;
using namespace maskc::checker;
using leakage::Kind;
using leakage::Port;

bool Core::isOurs(uint32_t address) const {
  return memory.isStack(address) || memory.argumentAt(address) || program->constantAt(address);
}

Word Core::lookUp(const Access &load, Ports &ports) {
  constexpr uint32_t kMostEntries = 1 << 16;
  Word base = read(load.base);
  Word index = load.index ? read(*load.index) : base;
  if (base.kind != Word::Known || index.ones >= kMostEntries) {
    tracker.reportTiming(
        "is an address, and no bounded index into a table",
        {"the address bus", std::nullopt, {base.isPublic() ? index : base, tracker.now}});
    return tracker.make(Word::Spent);
  }
  if ((base.ones | index.ones << load.amount) % load.width)
    tracker.giveUp("it may make an unaligned access");
  auto across = [&](unsigned width) {
    SmallVector<Word> entries;
    for (uint32_t entry = 0; entry <= lowBits(llvm::bit_width(index.ones)); ++entry) {
      // An index that cannot occur stands for one that can.
      uint32_t address = (base.ones + ((entry & index.ones) << load.amount)) & ~(width - 1);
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

bool Core::staysInConstants(const Access &load) const {
  Word base = read(load.base);
  if (base.kind != Word::Known || !load.index)
    return false;
  uint64_t last = base.ones + (uint64_t{read(*load.index).ones} << load.amount) + load.width - 1;
  return last <= UINT32_MAX && program->constantAt(base.ones) && program->constantAt(last) &&
         program->constants.upper_bound(base.ones) == program->constants.upper_bound(last);
}

std::optional<Choice> Core::choiceOfAddress(const Access &access) const {
  auto hides = [&](std::optional<unsigned> reg) { return reg && read(*reg).isHiding; };
  if (hides(access.base) || hides(access.index) || (access.loads() && staysInConstants(access)))
    return std::nullopt;
  std::optional<Choice> choice = tracker.openChoiceOf(read(access.base));
  return choice || !access.index ? choice : tracker.openChoiceOf(read(*access.index));
}

/// A leaf is one circuit for all cases, so what it loads is an input that may be any of them.
std::optional<Word> Core::loadAnyOf(Choice addresses, unsigned width, Ports &ports) {
  auto isInput = [](const Word &word) { return word.isPublic() || word.kind == Word::Shared; };
  auto anyOf = [&](unsigned bytes) -> std::optional<Word> {
    std::optional<Held> any;
    for (uint32_t k = 0; k < addresses.cases; ++k) {
      uint32_t address = addresses.first + k * addresses.step;
      if (address % width || !isOurs(address))
        return std::nullopt;
      Held one{memory.load(tracker, address & -bytes, bytes)};
      if (!isInput(one.word))
        return std::nullopt;
      any = any ? tracker.join(*any, one) : one;
    }
    return isInput(any->word) ? std::optional(any->word) : std::nullopt;
  };
  std::optional<Word> whole = anyOf(4), loaded = whole && width < 4 ? anyOf(width) : whole;
  if (loaded)
    ports[Port::Data] = {*whole};
  return loaded;
}

Word Core::loadAt(const Access &load, const Word &address, Ports &ports) {
  if (!address.isPublic())
    return lookUp(load, ports);
  std::optional<Word> loaded;
  if (address.kind == Word::Known && isOurs(address.ones)) {
    // The whole word crosses the bus.
    for (const Held &part : memory.contents(tracker, address.ones & ~3U, 4))
      ports[Port::Data].push_back(part.word);
    return memory.load(tracker, address.ones, load.width);
  }
  if (address.kind == Word::Known && readElsewhere)
    loaded = readElsewhere(*this, address.ones);
  else if (staysInConstants(load))
    loaded = tracker.make(Word::Public, lowBits(8 * load.width));
  else if (std::optional<Word> any = loadShuffled(address, load.width, ports))
    return *any;
  if (loaded)
    loaded->isHiding = address.isHiding;
  if (auto choice = tracker.openChoiceOf(address);
      !loaded && choice && !address.isHiding && tracker.leaf && !tracker.leaf->isAlone)
    if (std::optional<Word> any = loadAnyOf(*choice, load.width, ports))
      return *any;
  if (!loaded)
    tracker.giveUp(address.kind == Word::Known
                       ? "it reads outside its stack, arguments and constants"
                       : "it reads at an address that is known only at run time");
  ports[Port::Data] = {loaded.value_or(Word())};
  return ports[Port::Data].front();
}

/// The rest of the word goes along, and one probe sees all of it. In a row of an argument, what
/// comes from another run of a leaf is left out: it has other inputs and other masks.
void Core::exposeNarrowStore(Ports &ports, uint32_t address, unsigned width) {
  Word stored = ports[Port::Data].front();
  SmallVector<Held, 3> rest;
  for (uint32_t mate = address & ~3U; mate < (address & ~3U) + 4; mate += width)
    for (const Held &part : memory.contents(tracker, mate, width))
      if (mate != address && !part.word.isPublic())
        rest.push_back(part);
  auto bearsOnStored = [&](const Held &part) {
    const Word &word = part.word;
    if (word.kind == Word::Shared && stored.kind == Word::Shared && word.share != stored.share)
      return true;
    return word.isSecret() &&
           (!memory.argumentAt(address) || (word.run && word.run == stored.run) ||
            (tracker.leaf && tracker.leaf->hasSeen(word)));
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

void Core::runAccess(const Access &access) {
  Ports ports = operandsOf(access);
  Word address = tracker.resolve(addressOf(access));
  ports[Port::Address] = ports[Port::Base];
  ports[Port::Address].append(ports[Port::Index]);
  if (address.kind == Word::Known && address.ones % access.width)
    return tracker.giveUp("it makes an unaligned access");
  if (access.loads()) {
    Word loaded = loadAt(access, address, ports);
    ports[Port::Result] = {loaded};
    if (access.reg != kPc)
      ports[Port::Old] = {read(access.reg)};
    expose(Kind::Load, ports);
    return write(access.reg, loaded);
  }
  Word stored = read(access.reg);
  if (address.kind == Word::Public && (address.isHiding || wordsAt(address, access.width)))
    return storeShuffled(address, access.width, ports);
  if (access.width < 4 && address.kind == Word::Known && isOurs(address.ones))
    exposeNarrowStore(ports, address.ones, access.width);
  else
    expose(Kind::Store, ports);
  if (!address.isPublic())
    return tracker.reportTiming("is the address of a store",
                                {"the address bus", std::nullopt, {address, tracker.now}});
  if (address.kind != Word::Known || !(isOurs(address.ones) || writesAnywhere) ||
      program->constantAt(address.ones))
    return tracker.giveUp("it writes at an address that is not known to be its own");
  if (model->memory)
    tracker.meet("a word of memory", memory.contents(tracker, address.ones, access.width), stored);
  memory.store(tracker, address.ones, access.width, {stored, tracker.now});
}

Word Core::addressOf(const Access &access) {
  Word base = read(access.base), offset = Word::known(access.offset);
  if (!access.index)
    return offset.ones ? tracker.apply(Opcode::Add, base, offset) : base;
  Word index = read(*access.index);
  if (!index.isPublic())
    return index;
  return tracker.apply(Opcode::Add, base,
                       tracker.apply(Opcode::Shl, index, Word::known(access.amount)));
}
