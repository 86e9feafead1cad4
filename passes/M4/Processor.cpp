//===- Processor.cpp - The labels of everything that the processor holds --===//

#include "passes/M4/Processor.h"

using namespace maskc;
using namespace maskc::m4;

Label &Processor::at(Type place) {
  if (auto reg = dyn_cast<RegType>(place))
    return at(*reg.getAssigned());
  unsigned index = cast<SlotType>(place).getIndex();
  if (index >= slots.size())
    slots.resize(index + 1, Label::opaque());
  return slots[index];
}

static uint64_t secretsAmong(ArrayRef<Label> labels) {
  uint64_t set = 0;
  for (auto [index, label] : llvm::enumerate(labels))
    set |= uint64_t{label.isSecret()} << index;
  return set;
}

RegisterSet Processor::secretRegisters() const { return secretsAmong(registers); }

StateSet Processor::secretStates() const { return secretsAmong(hidden); }

void Processor::forget(RegisterSet lost) {
  for (Register reg : registersIn(model->registers || model->neighbours ? lost : 0))
    at(reg) = Label::opaque();
  // A state that only comparisons reach holds their flags, and those decide public branches.
  for (const Model::Effect &effect : model->effects)
    if (effect.changes && effect.kind != Kind::Compare)
      hidden[effect.state] = Label::opaque();
}

bool Processor::suitsNeighbour(Register reg, const Label &label) const {
  return !model->neighbours || reg > Register::R11 ||
         registers[static_cast<size_t>(reg) ^ 1].mayMeet(label);
}

void Processor::isolate() {
  for (Label &label : llvm::concat<Label>(registers, hidden, slots))
    if (label.isSecret())
      label = Label::opaque();
}

StateSet Processor::runOn(SmallVectorImpl<Label> &states, const Exposure &exposure) const {
  StateSet conflicts = 0, written = 0;
  for (const Model::Effect &effect : model->effects) {
    const std::optional<Label> &value = exposure.ports[static_cast<size_t>(effect.port)];
    if (effect.kind != exposure.kind || !value)
      continue;
    StateSet own = StateSet{1} << effect.state;
    if (!effect.changes) {
      conflicts |= hidden[effect.state].mayMeet(*value) ? 0 : own;
      continue;
    }
    // The order of two effects of one instruction is unknown, so each meets the old value too.
    if (!states[effect.state].mayMeet(*value) || !hidden[effect.state].mayMeet(*value))
      conflicts |= own;
    bool replaces = effect.certain && !(written & own);
    states[effect.state] = replaces ? *value : states[effect.state].meet(*value);
    written |= own;
  }
  return conflicts;
}

StateSet Processor::run(const Exposure &exposure) {
  SmallVector<Label, 0> after = hidden;
  StateSet conflicts = runOn(after, exposure);
  hidden = std::move(after);
  return conflicts;
}

StateSet Processor::conflictsOf(const Exposure &exposure) const {
  SmallVector<Label, 16> after(hidden.begin(), hidden.end());
  return runOn(after, exposure);
}

void Processor::merge(const Processor &other) {
  slots.truncate(std::min(slots.size(), other.slots.size()));
  auto meetEach = [](MutableArrayRef<Label> own, ArrayRef<Label> others) {
    for (auto [label, alternative] : llvm::zip(own, others))
      label = label.meet(alternative);
  };
  meetEach(registers, other.registers);
  meetEach(hidden, other.hidden);
  meetEach(slots, other.slots);
}

void Processor::enterNextTurn(const Labels &labels, LoopOp loop) {
  for (Label &label : llvm::concat<Label>(registers, hidden, slots))
    label = labels.inNextTurn(label, loop);
}
