//===- Flags.cpp - The core's flags, and the branches that read them ------===//

#include "verifier/checker/Core.h"

using namespace maskc;
using namespace maskc::checker;
using Carry = Compute::Carry;

void Core::setFlags(const Compute &op, const Word &lhs, const Word &rhs, const Word &result) {
  bool isSum = op.carry == Carry::OfSum && !op.readsCarry && !op.values.empty();
  bool subtracts = isSum && op.values.front().opcode == Opcode::Sub;
  flags[N].value = flags[Z].value = std::nullopt;
  if (op.carry != Carry::Kept)
    flags[C].value.reset();
  if (op.carry == Carry::OfSum)
    flags[V].value.reset();
  tested = result.isPublic() ? std::optional(result) : std::nullopt;
  compared = subtracts && tested ? std::optional(std::array{lhs, rhs}) : std::nullopt;
  // `cmn x, #c` is the assembler's way to compare with -c.
  if (isSum && !subtracts && tested && rhs.kind == Word::Known && rhs.ones << 1)
    compared = {lhs, Word::known(-rhs.ones)};
  if (result.kind != Word::Known)
    return;
  flags[N].value = result.ones >> 31;
  flags[Z].value = result.ones == 0;
  if (isSum && lhs.kind == Word::Known && rhs.kind == Word::Known) {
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

/// The register that it tests against zero in place of the flags, if any.
static std::optional<unsigned> registerTested(const Instruction &instruction) {
  return instruction.as<Branch>() ? instruction.as<Branch>()->tested : std::nullopt;
}

SmallVector<Held, 2> Core::sourcesOfCondition(const Instruction &instruction) const {
  constexpr std::array<StringRef, 7> kFlagsRead{"Z", "C", "N", "V", "CZ", "NV", "NVZ"};
  if (std::optional<unsigned> reg = registerTested(instruction))
    return {registers[*reg]};
  SmallVector<Held, 2> sources;
  for (char flag : kFlagsRead[*instruction.condition / 2])
    llvm::append_range(sources, flags[StringRef("NZCV").find(flag)].sources);
  return sources;
}

std::optional<bool> Core::decide(const Instruction &instruction) {
  size_t number = *instruction.condition;
  std::optional<unsigned> reg = registerTested(instruction);
  for (const Held &source : sourcesOfCondition(instruction)) {
    if (!source.word.isPublic() || source.word.isHiding) {
      tracker.reportTiming("decides a branch, so the time depends on it",
                           {"the flags", source, {source.word, tracker.now}});
      return false;
    }
  }
  std::optional<bool> n = flags[N].value, z = flags[Z].value, c = flags[C].value,
                      v = flags[V].value;
  if (reg)
    z = read(*reg).kind == Word::Known ? std::optional(read(*reg).ones == 0) : std::nullopt;
  std::optional<bool> greaterOrEqual = n && v ? std::optional(*n == *v) : std::nullopt;
  auto andNotZero = [&](std::optional<bool> test) {
    return test && z ? std::optional(*test && !*z) : std::nullopt;
  };
  std::optional<bool> holds =
      std::array{z, c, n, v, andNotZero(c), greaterOrEqual, andNotZero(greaterOrEqual)}[number / 2];
  return holds ? std::optional(*holds != (number % 2)) : std::nullopt;
}

/// Of a word: `form` is 0 mod 2^32 or, unless it `isZero`, is not.
static bool assumeZero(Constraints &constraints, const Form &form, bool isZero,
                       std::optional<Form> &slack) {
  Form difference = constraints.simplified(form).wrapped();
  Range range = constraints.bounds(difference);
  int64_t first = llvm::divideCeilSigned(range.least, kWordValues),
          last = llvm::divideFloorSigned(range.most, kWordValues);
  if (first < last) {
    difference = constraints.exact(form);
    constraints.rename(form, difference);
  } else if (first == last) {
    difference = difference - first * kWordValues;
  } else if (isZero) {
    return false;
  }
  if (isZero)
    return constraints.assume(difference) && constraints.assume(difference * -1);
  if (constraints.proves(difference))
    slack = difference - 1;
  else if (constraints.proves(difference * -1))
    slack = Form(-1) - difference;
  return !slack || constraints.assume(*slack);
}

bool Core::assume(const Instruction &instruction, bool holds, std::optional<Form> *wanted) {
  using enum Branch::Condition;
  Constraints &constraints = tracker.constraints;
  auto condition = static_cast<Branch::Condition>(*instruction.condition ^ !holds);
  std::optional<unsigned> reg = registerTested(instruction);
  std::optional<Word> result = reg ? read(*reg) : tested;
  std::optional<Form> own, &slack = wanted ? *wanted : own;
  if (!result || !result->isPublic() || result->isHiding || condition == VS || condition == VC)
    return true;
  if (condition <= NE)
    return assumeZero(constraints, tracker.formOf(*result), condition == EQ, slack);

  std::optional<std::array<Word, 2>> sides = compared;
  if (condition == MI || condition == PL) {
    sides = {*result, Word::known(0)};
    condition = condition == MI ? LT : GE;
  }
  if (!sides)
    return true;
  auto exact = [&](const Word &word) {
    Form form = tracker.formOf(word),
         value = constraints.exact(form, condition >= GE ? INT32_MIN : 0);
    constraints.rename(form, value);
    return value;
  };
  Form excess = exact((*sides)[0]) - exact((*sides)[1]);
  slack = condition == HS || condition == GE   ? excess
          : condition == HI || condition == GT ? excess - 1
          : condition == LS || condition == LE ? excess * -1
                                               : Form(-1) - excess;
  return constraints.assume(*slack);
}
