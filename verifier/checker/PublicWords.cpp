//===- PublicWords.cpp - Arithmetic on public words that are not known ----===//

#include "verifier/checker/Tracker.h"

using namespace maskc;
using namespace maskc::checker;

Form Tracker::formOf(const Word &word) const {
  if (word.kind == Word::Known || !word.ones)
    return int64_t{word.ones};
  if (word.form)
    return symbols().kept(word.form);
  int64_t step = word.ones & -word.ones;
  Range range = word.range();
  return Form::of(symbols().ofValue(word.serial, {range.least / step, range.most / step},
                                    word.isElement)) *
         step;
}

/// The low bits that `form` shows to be zero are not among them.
static uint32_t onesOf(const Form &form) {
  auto any = static_cast<uint32_t>(form.stride() | form.constant);
  return any ? ~0U << llvm::countr_zero(any) : 0;
}

Word Tracker::wordOf(const Form &given) {
  Form form = given.wrapped();
  if (form.isConstant())
    return Word::known(form.constant);
  Word word = make(Word::Public, onesOf(form));
  word.limit(symbols().rangeOf(form));
  word.form = symbols().keep(form);
  return word;
}

Word Tracker::resolve(const Word &word) const {
  if (!isSymbolic(word) || word.isHiding)
    return word;
  Form form = constraints.simplified(formOf(word));
  return form.isConstant() ? Word::known(form.constant) : word;
}

Word Tracker::narrowed(Word word) const {
  if (!isSymbolic(word))
    return word;
  Form form = formOf(word);
  // Without its own, the copy's form would depend on its new bits.
  word.form = word.form ? word.form : symbols().intern(form);
  word.ones &= onesOf(constraints.simplified(form));
  Range range = constraints.bounds(constraints.exact(form)).within(word.range());
  if (!range.isEmpty()) {
    word.span = ~0U;
    word.limit(range);
  }
  return word;
}

std::optional<Form> Tracker::formOfResult(Opcode opcode, const Word &lhs, const Word &rhs) {
  bool commutes = opcode <= Opcode::Add || opcode == Opcode::Mul || opcode == Opcode::MulHi;
  if (commutes && lhs.kind == Word::Known)
    return formOfResult(opcode, rhs, lhs);
  bool areBits = (lhs.ones | rhs.ones) <= 1, areDisjoint = !(lhs.ones & rhs.ones);
  if (opcode == Opcode::Add || (areDisjoint && (opcode == Opcode::Or || opcode == Opcode::Xor)))
    return formOf(lhs) + formOf(rhs);
  if (opcode == Opcode::Sub)
    return formOf(lhs) - formOf(rhs);
  auto exact = [&](const Word &word, int64_t least = 0) {
    return constraints.exact(formOf(word), least);
  };
  // On every path, since a symbol's definition holds on all of them.
  auto isBit = [&](const Word &word) {
    return symbols().rangeOf(exact(word)).hull({0, 1}) == Range{0, 1};
  };
  if (areBits && opcode <= Opcode::Xor && (rhs.kind == Word::Known || (isBit(lhs) && isBit(rhs)))) {
    Form both =
        rhs.kind == Word::Known ? exact(lhs) : symbols().conjunction(exact(lhs), exact(rhs));
    return opcode == Opcode::And ? both
                                 : exact(lhs) + exact(rhs) - both * (opcode == Opcode::Or ? 1 : 2);
  }
  if (rhs.kind != Word::Known)
    return std::nullopt;

  uint32_t constant = rhs.ones;
  int64_t power = int64_t{1} << constant % 32;
  switch (opcode) {
  case Opcode::Mul:
    return formOf(lhs).wrapped() * static_cast<int32_t>(constant);
  case Opcode::Shl:
    return formOf(lhs).wrapped() * power;
  case Opcode::Shr:
    return symbols().quotient(exact(lhs), power);
  case Opcode::Sar:
    return symbols().quotient(exact(lhs, INT32_MIN), power);
  case Opcode::Xor:
    return constant == ~0U ? std::optional(Form(-1) - formOf(lhs)) : std::nullopt;
  case Opcode::And:
    if (llvm::isMask_32(constant))
      return symbols().remainder(exact(lhs), int64_t{constant} + 1);
    if (uint32_t step = constant & -constant; !(lhs.ones & ~constant & -step))
      return symbols().quotient(exact(lhs), step) * step;
    return std::nullopt;
  default:
    return std::nullopt;
  }
}

Word Tracker::applyToPublic(Opcode opcode, Word lhs, Word rhs) {
  constexpr size_t kMostTerms = 4;
  lhs = resolve(lhs);
  rhs = resolve(rhs);
  if (lhs.kind == Word::Known && rhs.kind == Word::Known)
    return apply(opcode, lhs, rhs);
  if (!possibleOnes(opcode, lhs, rhs))
    return Word::known(0);
  std::optional<Form> form = formOfResult(opcode, lhs, rhs);
  if (form)
    form = form->wrapped();
  if (form && form->isConstant())
    return Word::known(form->constant);
  if (!form || form->terms.size() > kMostTerms) {
    form.reset();
    lhs = narrowed(lhs);
    rhs = narrowed(rhs);
  }
  Word result = make(Word::Public, possibleOnes(opcode, lhs, rhs));
  seen->history.record(result, opcode, lhs, rhs);
  result.isHiding = lhs.isHiding || rhs.isHiding;
  result.form = form ? symbols().keep(*form) : 0;
  return result;
}

Word Tracker::highWordOf(const Word &x, const Word &y, const Word &low, const Word &high) {
  auto mostOf = [&](const Word &word) -> uint64_t { return narrowed(word).range().most; };
  Word result = make(Word::Public);
  result.limit(
      {0, static_cast<int64_t>(((mostOf(x) * mostOf(y) + mostOf(low)) >> 32) + mostOf(high))});
  result.isHiding = x.isHiding || y.isHiding || low.isHiding || high.isHiding;
  return result;
}
