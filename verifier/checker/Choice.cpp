//===- Choice.cpp - Public values that can be tried one by one ------------===//

#include "verifier/checker/Tracker.h"

using namespace maskc;
using namespace maskc::checker;

/// The cases of a value that hides are never followed one by one, so there may be more.
constexpr uint32_t kMostCases = 256, kMostHidingCases = 1 << 14;
constexpr size_t kMostChoices = 1 << 22;

std::optional<Choice> Tracker::choiceOf(const Word &word) const {
  if (word.kind == Word::Known)
    return Choice{.first = word.ones};
  if (word.kind != Word::Public)
    return std::nullopt;
  if (word.choice)
    return seen->choices[word.choice - 1];
  uint32_t step = word.ones & -word.ones;
  if (step == 0 || word.ones / step >= (word.isHiding ? kMostHidingCases : kMostCases))
    return std::nullopt;
  return Choice{
      .variable = word.serial, .cases = word.ones / step + 1, .step = step, .maker = word.maker};
}

std::optional<Choice> Tracker::openChoiceOf(const Word &word) const {
  return resolve(word).kind == Word::Public ? choiceOf(word) : std::nullopt;
}

Word Tracker::resolve(const Word &word) const {
  if (std::optional<Choice> choice = chosen.empty() ? std::nullopt : choiceOf(word))
    if (auto taken = chosen.find(choice->variable); taken != chosen.end())
      return Word::known(choice->first + taken->second.k * choice->step);
  return word;
}

static std::optional<Choice> combine(Opcode opcode, Choice lhs, Choice rhs) {
  if (opcode == Opcode::Mul && !lhs.variable)
    std::swap(lhs, rhs);
  Choice result = lhs.variable ? lhs : rhs;
  if (lhs.variable && rhs.variable && lhs.variable != rhs.variable)
    return std::nullopt;
  if (opcode == Opcode::Add || opcode == Opcode::Sub)
    result.step = evaluate(opcode, lhs.step, rhs.step, 32);
  else if ((opcode == Opcode::Mul || opcode == Opcode::Shl) && !rhs.variable)
    result.step = evaluate(opcode, lhs.step, rhs.first, 32);
  else
    return std::nullopt;
  result.first = evaluate(opcode, lhs.first, rhs.first, 32);
  return result;
}

Word Tracker::applyToPublic(Opcode opcode, const Word &lhs, const Word &rhs, uint32_t ones) {
  std::optional<Choice> left = choiceOf(lhs), right = choiceOf(rhs);
  std::optional<Choice> choice = left && right ? combine(opcode, *left, *right) : std::nullopt;
  Word result = make(Word::Public, ones);
  if (choice && seen->choices.size() < kMostChoices) {
    seen->choices.push_back(*choice);
    result.choice = seen->choices.size();
    return result;
  }
  Word first = resolve(lhs), second = resolve(rhs);
  return first.kind == Word::Known && second.kind == Word::Known ? apply(opcode, first, second)
                                                                 : result;
}

uint64_t Tracker::mostOf(const Word &word) const {
  std::optional<Choice> choice = choiceOf(word);
  uint64_t last = choice ? choice->first + uint64_t{choice->cases - 1} * choice->step : word.ones;
  return std::min<uint64_t>(last, word.ones);
}

Word Tracker::highWordOf(const Word &x, const Word &y, const Word &low, const Word &high) {
  uint64_t most = ((mostOf(x) * mostOf(y) + mostOf(low)) >> 32) + mostOf(high);
  Word result = make(Word::Public, lowBits(llvm::bit_width(most)));
  result.isHiding = x.isHiding || y.isHiding || low.isHiding || high.isHiding;
  if (result.isHiding && most < kMostHidingCases && seen->choices.size() < kMostChoices) {
    seen->choices.push_back({.variable = result.serial,
                             .cases = static_cast<uint32_t>(most + 1),
                             .step = 1,
                             .maker = now});
    result.choice = seen->choices.size();
  }
  return result;
}
