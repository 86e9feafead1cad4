//===- Shuffled.cpp - Accesses at an address that hides or is open --------===//
// Such an access may reach any word in its range. So a load gives what all of them have in common,
// and after a store each of them may hold the old value or the new.

#include "verifier/checker/Core.h"

using namespace maskc;
using namespace maskc::checker;
using leakage::Port;

std::optional<SmallVector<uint32_t>> Core::wordsAt(const Word &address, unsigned width) {
  std::optional<Choice> choice = tracker.openChoiceOf(address);
  if (!choice || tracker.leaf || (choice->first | choice->step) % width)
    return std::nullopt;
  SmallVector<uint32_t> words;
  for (uint32_t k = 0; k < choice->cases; ++k) {
    uint32_t word = (choice->first + k * choice->step) & ~3U;
    if (!words.empty() && words.back() == word)
      continue;
    if (!isOurs(word))
      return std::nullopt;
    words.push_back(word);
  }
  return words;
}

bool Core::reachesOnlyAlike(const Access &access, bool holdSecrets) {
  auto isAlike = [&](const Word &word) {
    return word.isPublic() || (holdSecrets && !word.isUnsettled());
  };
  if (access.isMultiple || (!access.loads() && !isAlike(read(access.reg))) ||
      !read(access.base).isPublic())
    return false;
  std::optional<SmallVector<uint32_t>> words = wordsAt(addressOf(access), access.width);
  return words && llvm::all_of(*words, [&](uint32_t word) {
           return llvm::all_of(memory.contents(tracker, word, 4),
                               [&](const Held &held) { return isAlike(held.word); });
         });
}

/// None if one of them is a mask that a leaf is yet to use, since each copy of that must be known.
std::optional<Held> Core::anyOf(ArrayRef<uint32_t> words) {
  Held any;
  for (uint32_t word : words) {
    Held one{memory.load(tracker, word, 4), tracker.now};
    if (one.word.isUnsettled())
      return std::nullopt;
    any = word == words.front() ? one : tracker.join(any, one);
  }
  return any;
}

std::optional<Word> Core::loadShuffled(const Word &address, unsigned width, Ports &ports) {
  std::optional<SmallVector<uint32_t>> words = wordsAt(address, width);
  std::optional<Held> any = words ? anyOf(*words) : std::nullopt;
  if (!any)
    return std::nullopt;
  ports[Port::Data] = {any->word};
  Word loaded = tracker.mix({any->word, address});
  loaded.ones = width == 4 ? any->word.ones : lowBits(8 * width);
  return loaded;
}

void Core::storeShuffled(const Word &address, unsigned width, Ports &ports) {
  Word stored = ports[Port::Data].front();
  std::optional<SmallVector<uint32_t>> words = wordsAt(address, width);
  std::optional<Held> any = words ? anyOf(*words) : std::nullopt;
  if (!any || stored.isUnsettled() ||
      llvm::any_of(*words, [&](uint32_t word) { return program->constantAt(word); }))
    return tracker.giveUp("it writes at an address that is not known to be its own");
  // The rest of the word goes along.
  if (width < 4)
    ports[Port::Data].push_back(any->word);
  expose(leakage::Kind::Store, ports);
  if (model->memory)
    tracker.meet("a word of memory", *any, stored);
  for (uint32_t word : *words) {
    Held either = tracker.join({memory.load(tracker, word, 4)}, {stored, tracker.now});
    if (width < 4)
      either = tracker.join(either, {tracker.make(Word::Public)});
    either.word.isHiding |= address.isHiding && either.word.kind == Word::Public;
    memory.store(tracker, word, 4, either);
  }
}
