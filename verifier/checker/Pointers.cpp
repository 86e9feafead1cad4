//===- Pointers.cpp - What depends on where the arguments lie -------------===//
// The checker puts each argument at one address, but a caller may choose any word. Foreign code
// such as memmove picks its path by that, so the order of two arguments and the upper bits of a
// pointer are made unknown. A word is taken for a pointer by its value: a mistake only loses
// precision.

#include "verifier/checker/Core.h"

using namespace maskc;
using namespace maskc::checker;

std::optional<unsigned> Core::argumentPointedAt(const Word &word) const {
  bool hasForm = word.kind == Word::Known || (word.isPublic() && word.form);
  if (!program->isForeign || !hasForm)
    return std::nullopt;
  // A pointer may stand a little before or after its array.
  uint32_t address = tracker.formOf(word).constant + Memory::kGap / 2;
  for (unsigned number = 0; number < program->arguments.size(); ++number)
    if (address >= memory.startOf(number) && address < memory.startOf(number + 1))
      return number;
  return std::nullopt;
}

std::optional<Word> Core::applyToPointer(Opcode opcode, const Word &lhs, const Word &rhs) {
  auto isPointer = [&](const Word &word) { return argumentPointedAt(word).has_value(); };
  if (opcode == Opcode::Add || opcode == Opcode::Sub || !lhs.isPublic() || !rhs.isPublic() ||
      !(isPointer(lhs) || isPointer(rhs)))
    return std::nullopt;
  // Such operations keep the upper bits of a pointer, or drop them all.
  bool isBitwise = opcode == Opcode::And || opcode == Opcode::Or || opcode == Opcode::Xor;
  for (const Word *mask : {&lhs, &rhs})
    if (isBitwise &&
        (mask->ones < 4 || (opcode == Opcode::And && mask->kind == Word::Known && ~mask->ones < 4)))
      return std::nullopt;
  if (rhs.kind == Word::Known && !rhs.ones)
    return std::nullopt;
  auto anywhere = [&](const Word &word) {
    return isPointer(word) ? tracker.make(Word::Public, word.ones | ~3U) : word;
  };
  return tracker.apply(opcode, anywhere(lhs), anywhere(rhs));
}

void Core::forgetOrderOfPointers(const Word &lhs, const Word &rhs, const Word &result) {
  auto isSmall = [&](const Word &word) { return tracker.narrowed(word).range().most < 1 << 20; };
  if (argumentPointedAt(lhs) == argumentPointedAt(rhs) || isSmall(lhs) || isSmall(rhs))
    return;
  // Two arguments do not overlap, so only whether they are equal is known.
  for (unsigned flag : {N, C, V})
    flags[flag].value.reset();
  compared.reset();
  if (result.kind == Word::Known || !argumentPointedAt(result))
    tested.reset();
}
