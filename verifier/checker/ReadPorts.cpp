//===- ReadPorts.cpp - What decoding reads from the register file ---------===//
// An instruction is decoded while the one ahead runs, so it reads what that is about to overwrite.

#include "verifier/checker/Core.h"

using namespace maskc;
using namespace maskc::checker;
using leakage::Port;

/// The register that `instruction` reads for `effect`.
static std::optional<unsigned> registerFor(const Instruction &instruction,
                                           const leakage::Model::Effect &effect) {
  if (const auto *op = instruction.as<Compute>(); op && op->kind == effect.kind)
    return effect.port == Port::First    ? op->first
           : effect.port == Port::Second ? op->second
           : effect.port == Port::Third  ? op->third
                                         : op->old;
  const auto *op = instruction.as<Access>();
  if (!op || op->kind != effect.kind)
    return std::nullopt;
  if (effect.port == Port::Base || effect.port == Port::Index)
    return effect.port == Port::Base ? op->base : op->index;
  // A list of registers is read later, one by one.
  return op->isMultiple ? std::nullopt : std::optional(op->reg);
}

void Core::decode(const Instruction &instruction) {
  // The same port may get several values: after a join, or from several operands.
  SmallVector<std::pair<const leakage::Model::Effect *, Word>, 4> arrivals;
  for (const leakage::Model::Effect &effect : model->reads) {
    std::optional<unsigned> reg = registerFor(instruction, effect);
    if (!reg || *reg >= kPc)
      continue;
    const Overwritten *old = llvm::find(overwritten, *reg);
    if (old != overwritten.end())
      for (const Held &held : old->values)
        arrivals.emplace_back(&effect, held.word);
    if ((old == overwritten.end() || !old->isCertain) && !read(*reg).isPublic())
      arrivals.emplace_back(&effect, read(*reg));
  }
  for (auto [position, arrival] : llvm::enumerate(arrivals)) {
    const auto &[effect, word] = arrival;
    tracker.meet(model->states[effect->state], states[effect->state], word);
    for (const auto &[other, earlier] : ArrayRef(arrivals).take_front(position))
      if (other != effect && other->state == effect->state)
        tracker.meet(model->states[effect->state], Held{earlier, tracker.now}, word);
  }
  emptyPipeline();
  for (const auto &[effect, word] : arrivals)
    states[effect->state].push_back({word, tracker.now});
}

void Core::emptyPipeline() {
  for (const leakage::Model::Effect &effect : model->reads)
    states[effect.state].clear();
  overwritten.clear();
}

void Core::noteOverwrite(unsigned reg) {
  if (model->reads.empty() || hasJumped || reg >= kPc || llvm::is_contained(overwritten, reg))
    return;
  Overwritten &old = overwritten.emplace_back(Overwritten{reg});
  if (!read(reg).isPublic())
    old.values.push_back(registers[reg]);
}

bool Core::zipOverwritten(const Core &other, MergeLists mergeLists) {
  bool hasLost = false;
  for (const Overwritten &theirs : other.overwritten)
    if (!llvm::is_contained(overwritten, theirs.reg))
      overwritten.push_back({theirs.reg, /*isCertain=*/false});
  for (Overwritten &mine : overwritten) {
    const Overwritten *theirs = llvm::find(other.overwritten, mine.reg);
    if (theirs != other.overwritten.end())
      mergeLists(mine.values, theirs->values);
    if (theirs == other.overwritten.end() || !theirs->isCertain)
      hasLost |= std::exchange(mine.isCertain, false);
  }
  return hasLost;
}
