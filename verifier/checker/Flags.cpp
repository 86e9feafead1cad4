//===- Flags.cpp - The core's flags, and the branches that read them ------===//

#include "verifier/checker/Core.h"

using namespace maskc;
using namespace maskc::checker;
using Carry = Compute::Carry;

void Core::setFlags(const Compute &op, const Word &lhs, const Word &rhs, const Word &result) {
  bool subtracts = op.carry == Carry::OfSum && op.values.front().opcode == Opcode::Sub;
  flags[N].value = flags[Z].value = std::nullopt;
  if (op.carry != Carry::Kept)
    flags[C].value.reset();
  if (op.carry == Carry::OfSum)
    flags[V].value.reset();
  if (result.isNonZero || (subtracts && lhs.isNonZero && rhs.kind == Word::Known && !rhs.ones))
    flags[Z].value = false;
  if (result.kind != Word::Known)
    return;
  flags[N].value = result.ones >> 31;
  flags[Z].value = result.ones == 0;
  if (op.carry == Carry::OfSum && lhs.kind == Word::Known && rhs.kind == Word::Known) {
    uint32_t addend = subtracts ? ~rhs.ones : rhs.ones;
    flags[C].value = (uint64_t{lhs.ones} + addend + subtracts) >> 32;
    flags[V].value = ((lhs.ones ^ result.ones) & (addend ^ result.ones)) >> 31;
  }
}

/// N and Z are functions of the result. A carry depends on the operands of a sum, or on bits that a
/// shift drops.
void Core::exposeFlags(const Compute &op, const Word &result, ArrayRef<Word> operands) {
  SmallVector<Word, 3> carried;
  if (op.carry == Carry::OfSum || op.kind == leakage::Kind::Shift)
    carried.append(operands.begin(), operands.end());
  else if (op.shifted)
    carried.push_back(read(*op.second));

  SmallVector<Held, 4> before;
  auto write = [&](Flag &flag, ArrayRef<Word> words, bool isCertain) {
    llvm::append_range(before, flag.sources);
    llvm::erase_if(flag.sources, [&](const Held &held) {
      return isCertain ||
             llvm::any_of(words, [&](const Word &word) { return word.serial == held.word.serial; });
    });
    for (const Word &word : words)
      if (!word.isPublic() || word.isHiding)
        flag.sources.push_back({word, tracker.now});
  };
  write(flags[N], result, true);
  write(flags[Z], result, true);
  if (op.carry != Carry::Kept)
    write(flags[C], carried, op.carry != Carry::Maybe);
  if (op.carry == Carry::OfSum)
    write(flags[V], carried, true);

  if (op.kind != leakage::Kind::Compare) {
    Ports flagged;
    flagged[leakage::Port::Result] = {result};
    expose(leakage::Kind::Compare, flagged, /*isCertain=*/false);
  }
  // One probe sees the distance over all the flags that change.
  carried.push_back(result);
  if (model->flags)
    tracker.meet("the flags", before, carried);
}

std::optional<bool> Core::decide(const Branch &branch) {
  constexpr std::array<StringRef, 7> kFlagsRead{"Z", "C", "N", "V", "CZ", "NV", "NVZ"};
  size_t number = *branch.condition;
  SmallVector<Held, 2> sources;
  if (branch.tested)
    sources = {registers[*branch.tested]};
  else
    for (char flag : kFlagsRead[number / 2])
      llvm::append_range(sources, flags[StringRef("NZCV").find(flag)].sources);
  for (const Held &source : sources) {
    if (!source.word.isPublic() || source.word.isHiding) {
      tracker.reportTiming("decides a branch, so the time depends on it",
                           {"the flags", source, {source.word, tracker.now}});
      return false;
    }
  }
  std::optional<bool> n = flags[N].value, z = flags[Z].value, c = flags[C].value,
                      v = flags[V].value;
  if (branch.tested) {
    Word word = tracker.resolve(sources.front().word);
    z = word.isNonZero || word.kind == Word::Known
            ? std::optional(word.ones == 0 && !word.isNonZero)
            : std::nullopt;
  }
  std::optional<bool> greaterOrEqual = n && v ? std::optional(*n == *v) : std::nullopt;
  auto andNotZero = [&](std::optional<bool> test) {
    return test && z ? std::optional(*test && !*z) : std::nullopt;
  };
  std::optional<bool> holds =
      std::array{z, c, n, v, andNotZero(c), greaterOrEqual, andNotZero(greaterOrEqual)}[number / 2];
  return holds ? std::optional(*holds != (number % 2)) : std::nullopt;
}
