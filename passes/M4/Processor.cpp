//===- Processor.cpp - The labels of everything that the processor holds --===//

#include "passes/M4/Processor.h"

#include "dialect/M4/Encoding.h"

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

static bool startsWithMovw(Operation *op) {
  auto constant = dyn_cast<ConstantOp>(op);
  return isa<AddressOp>(op) || (constant && !isModifiedImmediate(constant.getValue()) &&
                                !isModifiedImmediate(~constant.getValue()));
}

static bool isNarrowStore(Operation *op) { return isa<StrhOp, StrbOp>(op); }

void Exposure::storeZeroFirst(Operation *store) {
  dataIsRepeated = isNarrowStore(store);
  if (!dataIsRepeated)
    (*this)[Port::Data] = Label();
  llvm::erase_if(reads, [](const auto &read) { return std::get<Port>(read) == Port::Data; });
}

Processor::Processor(const Model &model, FuncOp function)
    : model(&model), hidden(model.states.size()) {
  uint32_t outgoing = 0, spills = 1;
  function.walk([&](SpillOp spill) {
    auto slot = cast<SlotType>(spill.getType());
    uint32_t &words = slot.getArea() == Area::Outgoing ? outgoing : spills;
    words = std::max(words, slot.getIndex() + 1);
  });
  slotBytes = 4 * (outgoing + spills);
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

StateSet Processor::readPorts() const {
  StateSet ports = 0;
  for (const Model::Effect &effect : model->reads)
    ports |= StateSet{1} << effect.state;
  return ports;
}

StateSet Processor::statesWorseThan(const Processor &other) const {
  StateSet worse = 0;
  for (auto [index, own, better] : llvm::enumerate(hidden, other.hidden))
    worse |= StateSet{better.meet(own) != better} << index;
  return worse;
}

void Processor::clearStates() {
  llvm::fill(hidden, Label());
  overwritten.clear();
}

void Processor::forget(RegisterSet lost) {
  bool oldValuesLeak = model->registers || model->neighbours || !model->reads.empty() ||
                       llvm::any_of(model->effects, [](const Model::Effect &effect) {
                         return effect.port == Port::Old;
                       });
  for (Register reg : registersIn(oldValuesLeak ? lost : 0))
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
    label = label.isolated();
  for (Overwritten &old : overwritten)
    old.label = old.label.isolated();
}

void Processor::learn(ValueRange values, const Labels &labels, Operation *user) {
  for (Value value : values)
    if (registerOf(value) || isSpillSlot(value))
      at(value.getType()) = user ? labels.of(value, user) : labels.of(value);
}

bool Processor::mayBeFar(Instruction op) const {
  constexpr uint32_t kMostSavedBytes = 40;
  uint64_t offset = 0;
  if (auto local = dyn_cast<LocalOp>(op.getOperation())) {
    offset = local.getValue();
  } else if (auto reload = dyn_cast<ReloadOp>(op.getOperation())) {
    if (auto slot = cast<SlotType>(reload.getSlot().getType()); slot.getArea() == Area::Incoming)
      offset = op->getParentOfType<FuncOp>().getLocals() + kMostSavedBytes + 4 * slot.getIndex();
  } else if (Form form = op.getForm(); isLoad(op) && registerOf(form.base) == Register::SP) {
    offset = *form.imm;
  } else {
    return false;
  }
  return !kClearAttr.isOn(op) && slotBytes + offset > kMaxOffset;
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
    if (value) {
      exposure[port] = labels.of(value, op);
      exposure.reads.emplace_back(port, *registerOf(value), *exposure[port]);
    }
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
    // Sharewise code may see all of a row that holds its own share.
    exposure[Data] = form.isSameShare ? Label::opaque().within(op) : Label::opaque();
    exposure.dataIsRepeated = kClearAttr.isOn(op);
  }
  if (form.kind == Kind::Store)
    return exposure;
  exposure[Result] = labels.of(op->getResult(0));
  if (form.kind == Kind::Load)
    exposure[Data] = exposure[Result];
  exposure.writes = registersOf(op->getResults());
  exposure.mayBeFar = mayBeFar(op);
  exposure.isPolled = isa<ReadOp>(*op);
  // m4-relax gives a move its 16-bit encoding wherever it can.
  if (form.kind == Kind::Load || form.kind == Kind::Extract || startsWithMovw(op) ||
      exposure.mayBeFar || (form.kind == Kind::Move && hasNarrowEncoding(op))) {
    Register reg = *registerOf(op->getResult(0));
    if (!(zeroed & setOf(reg)))
      exposure[Old] = at(reg);
    exposure.reads.emplace_back(Old, reg, exposure[Old].value_or(Label()));
  }
  return exposure;
}

StateSet Processor::decodeOn(SmallVectorImpl<Label> &states, const Exposure &exposure) const {
  StateSet conflicts = 0;
  for (const Model::Effect &effect : model->reads)
    states[effect.state] = Label();
  for (const Model::Effect &effect : model->reads) {
    for (const auto &[port, reg, current] : exposure.reads) {
      if (effect.kind != exposure.kind || effect.port != port)
        continue;
      Label seen = current;
      for (const Overwritten &old : overwritten)
        if (old.reg == reg)
          seen = old.isCertain && !exposure.mayBeFar ? old.label : old.label.meet(current);
      if (!hidden[effect.state].mayFollow(seen) || !states[effect.state].mayFollow(seen))
        conflicts |= StateSet{1} << effect.state;
      states[effect.state] = states[effect.state].meet(seen);
    }
  }
  // The last instruction of a far access reads the destination straight after it was written.
  if (const std::optional<Label> &old = exposure.ports[static_cast<size_t>(Port::Old)];
      old && exposure.mayBeFar)
    for (const Model::Effect &effect : model->reads)
      states[effect.state] = states[effect.state].meet(*old);
  return conflicts;
}

StateSet Processor::runPolledOn(SmallVectorImpl<Label> &states, Exposure load) const {
  using enum Port;
  Processor own = *this;
  auto runPublic = [&](Kind kind, std::initializer_list<Port> ports) {
    Exposure exposure{kind};
    for (Port port : ports)
      exposure[port] = Label();
    own.run(exposure);
  };
  runPublic(Kind::Load, {Base, Address, Data, Result, Old});
  runPublic(Kind::Compare, {First, Result});
  load.isPolled = false;
  StateSet conflicts = own.run(load);
  runPublic(Kind::Load, {Base, Address, Data, Result, Old});
  runPublic(Kind::Compare, {First, Second, Result});
  states.assign(own.hidden);
  return conflicts;
}

StateSet Processor::runOn(SmallVectorImpl<Label> &states, const Exposure &exposure) const {
  if (exposure.isPolled)
    return runPolledOn(states, exposure);
  StateSet conflicts = decodeOn(states, exposure), written = 0;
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
    // Whether these have an old value depends on an encoding that is yet to be chosen.
    bool mayLack =
        effect.port == Port::Old && llvm::is_contained({Kind::Move, Kind::Constant}, effect.kind);
    bool replaces = effect.certain && !mayLack && !(written & own);
    Label left = exposure.dataIsRepeated && effect.port == Port::Data ? Label() : *value;
    states[effect.state] = replaces ? left : states[effect.state].meet(left);
    written |= own;
  }
  return conflicts;
}

StateSet Processor::run(const Exposure &exposure) {
  SmallVector<Label, 0> after = hidden;
  StateSet conflicts = runOn(after, exposure);
  pause(exposure.isPolled ? 0 : exposure.writes);
  hidden = std::move(after);
  return conflicts;
}

void Processor::pause(RegisterSet written) {
  if (model->reads.empty())
    return;
  for (const Model::Effect &effect : model->reads)
    hidden[effect.state] = Label();
  overwritten.clear();
  for (Register reg : registersIn(written))
    overwritten.push_back({reg, at(reg)});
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
  // Paths join at a label, and a `nop` may be put before that.
  for (const Overwritten &theirs : other.overwritten) {
    auto *own = std::ranges::lower_bound(overwritten, theirs.reg, {}, &Overwritten::reg);
    if (own != overwritten.end() && own->reg == theirs.reg)
      own->label = own->label.meet(theirs.label);
    else
      overwritten.insert(own, theirs);
  }
  for (Overwritten &old : overwritten)
    old.isCertain = false;
}

void Processor::enterNextIteration(const Labels &labels, LoopOp loop) {
  for (Label &label : llvm::concat<Label>(registers, hidden, slots))
    label = labels.inNextIteration(label, loop);
}
