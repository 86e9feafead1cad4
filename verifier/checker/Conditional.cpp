//===- Conditional.cpp - An IT block whose condition is a secret ----------===//
// An instruction takes one cycle whether or not it is skipped, so this is a selection, not a
// branch.

#include "verifier/checker/Core.h"

using namespace maskc;
using namespace maskc::checker;

bool Core::selectsBySecret(const Instruction &instruction) const {
  return instruction.isInBlock && instruction.microOps.size() == 1 && instruction.as<Compute>() &&
         llvm::any_of(sourcesOfCondition(instruction),
                      [](const Held &source) { return source.word.isSecret(); });
}

void Core::keepFlags(const Compute &op, ArrayRef<Word> terms, const Word &result) {
  set(kTested, result);
  if (op.carry != Compute::Carry::OfSum)
    return;
  if (read(kCarry).isPublic() && result.isPublic())
    return set(kOverflow, tracker.make(Word::Public, 1));
  if (op.readsCarry)
    return set(kOverflow, tracker.make(Word::Spent, 1));
  bool subtracts = op.values.front().opcode == Opcode::Sub;
  Word first = apply(Opcode::Xor, terms[0], result);
  Word second = apply(Opcode::Xor, terms[1], subtracts ? terms[0] : result);
  set(kOverflow, apply(Opcode::Shr, apply(Opcode::And, first, second), Word::known(31)));
}

Word Core::maskOf(Branch::Condition condition) {
  using enum Branch::Condition;
  auto inverted = [&](const Word &bit) { return apply(Opcode::Xor, bit, Word::known(1)); };
  auto sign = [&](const Word &word) { return apply(Opcode::Shr, word, Word::known(31)); };
  auto isNotZero = [&] {
    return sign(
        apply(Opcode::Or, read(kTested), apply(Opcode::Sub, Word::known(0), read(kTested))));
  };
  auto isAtLeast = [&] {
    return inverted(apply(Opcode::Xor, sign(read(kTested)), read(kOverflow)));
  };
  int even = condition & ~1;
  if (even >= VS && even != HI && read(kOverflow).kind == Word::Spent)
    tracker.giveUp("its condition needs a flag V that is not followed");
  Word holds = even == EQ   ? inverted(isNotZero())
               : even == HS ? read(kCarry)
               : even == MI ? sign(read(kTested))
               : even == VS ? read(kOverflow)
               : even == HI ? apply(Opcode::And, read(kCarry), isNotZero())
               : even == GE ? isAtLeast()
                            : apply(Opcode::And, isAtLeast(), isNotZero());
  return apply(Opcode::Sub, Word::known(0), condition & 1 ? inverted(holds) : holds);
}

void Core::select(const Instruction &instruction) {
  const Compute &op = *instruction.as<Compute>();
  if (op.carry || op.isVariableTime || op.values.size() < op.results.size())
    return tracker.giveUp("a secret decides whether it runs, and it is no plain computation");
  run(instruction, /*conditionHolds=*/false);
  // Whether it runs shows in the power that it draws.
  Word mask = tracker.finish(maskOf(*instruction.condition), {});
  Ports ports;
  Words results;
  for (auto [reg, expression] : llvm::zip(op.results, op.values)) {
    Word value = apply(Opcode::And, evaluate(expression), mask);
    Word kept = apply(Opcode::And, read(reg), apply(Opcode::Xor, mask, Word::known(~0U)));
    if (reg < kCarry)
      ports[leakage::Port::Result].push_back(tracker.finish(value, {}));
    results.push_back(tracker.finish(apply(Opcode::Or, value, kept), {}));
  }
  expose(*op.kind, ports, /*isCertain=*/false);
  for (auto [reg, result] : llvm::zip(op.results, results))
    write(reg, result);
}
