//===- Processor.cpp - The labels of everything that the processor holds --===//

#include "passes/M4/Processor.h"

using namespace maskc;
using namespace maskc::m4;

FailureOr<Model> m4::readModel(MLIRContext *context, StringRef path) {
  Message error;
  if (std::optional<Model> model = path.empty() ? Model() : Model::read(path, error))
    return *model;
  return emitError(error.line
                       ? Location(FileLineColLoc::get(context, path, error.line, error.column))
                       : UnknownLoc::get(context),
                   error.text);
}

bool m4::isSpillSlot(Value value) {
  auto slot = dyn_cast<SlotType>(value.getType());
  return slot && slot.getArea() == Area::Spill;
}

static bool isNarrowStore(Operation *op) { return isa<StrhOp, StrbOp>(op); }

void Exposure::storeZeroFirst(Operation *store) {
  dataIsRepeated = isNarrowStore(store);
  if (!dataIsRepeated)
    (*this)[Port::Data] = Label();
}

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

StateSet Processor::statesWorseThan(const Processor &other) const {
  StateSet worse = 0;
  for (auto [index, own, better] : llvm::enumerate(hidden, other.hidden))
    worse |= StateSet{better.meet(own) != better} << index;
  return worse;
}

void Processor::clearStates() { llvm::fill(hidden, Label()); }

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
         registers[static_cast<size_t>(reg) ^ 1].mayFollow(label);
}

void Processor::isolate() {
  for (Label &label : llvm::concat<Label>(registers, hidden, slots))
    if (label.isSecret())
      label = Label::opaque();
}

void Processor::learn(ValueRange values, const Labels &labels, Operation *user) {
  for (Value value : values)
    if (registerOf(value) || isSpillSlot(value))
      at(value.getType()) = user ? labels.of(value, user) : labels.of(value);
}

Exposure Processor::exposureOf(Instruction op, const Labels &labels, RegisterSet zeroed) {
  Form form = op.getForm();
  Exposure exposure{form.kind};
  using enum Port;
  for (auto [port, value] : {std::pair(First, form.first),
                             {Second, form.second},
                             {Third, form.third},
                             {Base, form.base},
                             {Index, form.index},
                             {Data, form.data}})
    if (value)
      exposure[port] = labels.of(value, op);
  if (form.fourth)
    exposure[Third] = exposure[Third]->meet(labels.of(form.fourth, op));
  if (form.shift || (form.index && form.amount))
    exposure[Shifted] = exposure[form.shift ? Second : Index];
  if (form.kind == Kind::Load || form.kind == Kind::Store) {
    exposure[Base] = exposure[Base].value_or(Label());
    exposure[Address] = exposure[Base]->meet(exposure[Index].value_or(Label()));
  }
  // A narrow store may move its whole word, with neighbours that are in no known group.
  if (isNarrowStore(op)) {
    exposure[Data] = Label::opaque();
    // Sharewise code may see all of a row that holds its own share.
    if (std::optional<unsigned> domain = domainOf(op); domain && form.isSameShare)
      exposure[Data]->addGroup(*domain);
    exposure.dataIsRepeated = kClearAttr.isOn(op);
  }
  if (form.kind == Kind::Store)
    return exposure;
  exposure[Result] = labels.of(op->getResult(0));
  if (form.kind == Kind::Load)
    exposure[Data] = exposure[Result];
  for (Register reg : registersIn(registersOf(op->getResults()) & ~zeroed))
    exposure[Old] = exposure[Old].value_or(Label()).meet(at(reg));
  return exposure;
}

StateSet Processor::runOn(SmallVectorImpl<Label> &states, const Exposure &exposure) const {
  StateSet conflicts = 0, written = 0;
  for (const Model::Effect &effect : model->effects) {
    const std::optional<Label> &value = exposure.ports[static_cast<size_t>(effect.port)];
    if (effect.kind != exposure.kind || !value)
      continue;
    StateSet own = StateSet{1} << effect.state;
    if (!effect.changes) {
      conflicts |= hidden[effect.state].mayFollow(*value) ? 0 : own;
      continue;
    }
    // The order of two effects of one instruction is unknown, so each may follow the old value.
    if (!states[effect.state].mayFollow(*value) || !hidden[effect.state].mayFollow(*value))
      conflicts |= own;
    bool replaces = effect.certain && !(written & own);
    Label left = exposure.dataIsRepeated && effect.port == Port::Data ? Label() : *value;
    states[effect.state] = replaces ? left : states[effect.state].meet(left);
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

void Processor::enterNextIteration(const Labels &labels, LoopOp loop) {
  for (Label &label : llvm::concat<Label>(registers, hidden, slots))
    label = labels.inNextIteration(label, loop);
}
