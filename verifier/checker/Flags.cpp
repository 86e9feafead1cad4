//===- Flags.cpp - The core's flags, and the branches that read them ------===//

#include "verifier/checker/Core.h"

using namespace maskc;
using namespace maskc::checker;
using Carry = Instruction::Carry;

void Core::setFlags(const Instruction &instruction, const Word &first, const Word &operand,
                    const Word &result) {
  StringRef name = instruction.operation;
  bool subtracts = name == "sub" || name == "cmp";
  flags[N].value = flags[Z].value = std::nullopt;
  if (instruction.carry != Carry::Kept)
    flags[C].value.reset();
  if (instruction.carry == Carry::OfSum)
    flags[V].value.reset();
  if (result.isNonZero ||
      (subtracts && first.isNonZero && operand.kind == Word::Known && !operand.ones))
    flags[Z].value = false;
  if (result.kind != Word::Known)
    return;
  flags[N].value = result.ones >> 31;
  flags[Z].value = result.ones == 0;
  if (instruction.carry == Carry::OfSum && name != "rsb" && first.kind == Word::Known &&
      operand.kind == Word::Known) {
    uint32_t addend = subtracts ? ~operand.ones : operand.ones;
    flags[C].value = (uint64_t{first.ones} + addend + subtracts) >> 32;
    flags[V].value = ((first.ones ^ result.ones) & (addend ^ result.ones)) >> 31;
  }
}

/// N and Z are functions of the result. A carry depends on the operands of a sum, or on bits that a
/// shift drops.
void Core::exposeFlags(const Instruction &instruction, const Word &result,
                       ArrayRef<Word> operands) {
  SmallVector<Word, 3> carried;
  if (instruction.carry == Carry::OfSum || instruction.kind == leakage::Kind::Shift)
    carried.append(operands.begin(), operands.end());
  else if (instruction.shift)
    carried.push_back(read(*instruction.second));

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
  if (instruction.carry != Carry::Kept)
    write(flags[C], carried, instruction.carry != Carry::Maybe);
  if (instruction.carry == Carry::OfSum)
    write(flags[V], carried, true);

  if (instruction.kind != leakage::Kind::Compare) {
    Ports flagged;
    flagged[leakage::Port::Result] = {result};
    expose(leakage::Kind::Compare, flagged, /*isCertain=*/false);
  }
  // One probe sees the distance over all the flags that change.
  carried.push_back(result);
  if (model->flags)
    tracker.meet("the flags", before, carried);
}

std::optional<bool> Core::decide(const Instruction &branch) {
  // Each condition is followed by its opposite.
  constexpr std::array<StringRef, 14> kNames{"eq", "ne", "hs", "lo", "mi", "pl", "vs",
                                             "vc", "hi", "ls", "ge", "lt", "gt", "le"};
  constexpr std::array<StringRef, 7> kFlagsRead{"Z", "C", "N", "V", "CZ", "NV", "NVZ"};
  size_t number = llvm::find(kNames, branch.condition) - kNames.begin();
  SmallVector<Held, 2> sources;
  if (branch.condition.empty())
    sources = {registers[*branch.first]};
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
  if (branch.condition.empty()) {
    Word word = tracker.resolve(sources.front().word);
    if (word.isNonZero)
      return branch.operation != "cbz";
    return word.kind == Word::Known ? std::optional((word.ones == 0) == (branch.operation == "cbz"))
                                    : std::nullopt;
  }
  std::optional<bool> n = flags[N].value, z = flags[Z].value, c = flags[C].value,
                      v = flags[V].value;
  std::optional<bool> greaterOrEqual = n && v ? std::optional(*n == *v) : std::nullopt;
  auto andNotZero = [&](std::optional<bool> test) {
    return test && z ? std::optional(*test && !*z) : std::nullopt;
  };
  std::optional<bool> holds =
      std::array{z, c, n, v, andNotZero(c), greaterOrEqual, andNotZero(greaterOrEqual)}[number / 2];
  return holds ? std::optional(*holds != (number % 2)) : std::nullopt;
}
