//===- Estimate.cpp - What an instruction will cost, with its clears ------===//

#include "passes/M4/Estimate.h"

#include "passes/M4/Clears.h"

using namespace maskc;
using namespace maskc::m4;

template <typename Enum>
static size_t at(Enum value) {
  return static_cast<size_t>(value);
}

Estimator::Estimator(const Model &model, LabelTable &table) : model(model), table(table) {
  for (const Model::Effect &effect : model.effects)
    if (effect.state < Machine::kStates)
      effects[at(effect.kind)].push_back(effect);
  for (const Model::Effect &effect : model.reads) {
    if (effect.state >= Machine::kStates)
      continue;
    reads[at(effect.kind)].push_back(effect);
    if (!llvm::is_contained(readPorts, effect.state))
      readPorts.push_back(effect.state);
  }
  for (ClearKind kind : kClearKinds) {
    Exposure zeros = exposureOf(kind);
    Clear &clear = clears.emplace_back(Clear{zeros.kind, 0});
    for (const Model::Effect &effect : effects[at(zeros.kind)])
      if (effect.certain && effect.changes && zeros[effect.port])
        clear.states |= StateSet{1} << effect.state;
  }
}

Machine Estimator::start() const {
  Machine machine;
  machine.registers.fill(model.registers ? kOpaque : kPublic);
  machine.hidden.fill(kPublic);
  return machine;
}

unsigned Estimator::score(const Machine &machine) const {
  // A dead share is the cheaper, since another of its index may overwrite it without a clear.
  constexpr unsigned kCycle = 8, kLoadLeft = 2, kDeadShare = 2, kDeadSecret = 4;
  unsigned eighths = kCycle * machine.lost + kLoadLeft * machine.loadsLeft;
  for (RegisterSet rest = model.registers ? machine.free : 0; rest; rest &= rest - 1)
    if (LabelId label = machine.registers[llvm::countr_zero(rest)]; label != kPublic)
      eighths += table.isShare(label) ? kDeadShare : kDeadSecret;
  return eighths;
}

bool Estimator::isStale(const Machine &machine, Register reg, const Run::Node &node,
                        LabelId result) {
  LabelId old = machine.registers[at(reg)];
  return model.registers && old != kPublic &&
         (!table.mayFollow(old, result) || (node.kind == Kind::Load && result == kPublic));
}

void Estimator::clearReadPorts(Machine &machine) const {
  for (unsigned port : readPorts)
    machine.hidden[port] = kPublic;
}

/// A clear of the ALU zeroes a register on its way: a `stale` one, or else the worst dead one.
void Estimator::insert(Machine &machine, const Clear &clear, RegisterSet &stale) const {
  bool isLoad = clear.kind == Kind::Load;
  machine.lost += 1 + (isLoad && !machine.isAfterLoad);
  machine.isAfterLoad = isLoad;
  machine.written = 0;
  for (StateSet rest = clear.states; rest; rest &= rest - 1)
    machine.hidden[llvm::countr_zero(rest)] = kPublic;
  clearReadPorts(machine);
  if (clear.kind != Kind::ALU)
    return;
  LabelId *worst = nullptr;
  for (RegisterSet rest = stale ? stale : machine.free; rest; rest &= rest - 1)
    if (LabelId &own = machine.registers[llvm::countr_zero(rest)];
        own != kPublic && (!worst || (table.isShare(*worst) && !table.isShare(own))))
      worst = &own;
  if (worst) {
    *worst = kPublic;
    stale &= ~(1U << (worst - machine.registers.data()));
  }
}

void Estimator::clearStates(Machine &machine, StateSet states, RegisterSet &stale) const {
  while (states) {
    const Clear &best = *std::ranges::max_element(clears, {}, [&](const Clear &clear) {
      return std::tuple(llvm::popcount(clear.states & states), clear.kind == Kind::ALU,
                        llvm::popcount(clear.states));
    });
    if (!(best.states & states))
      return;
    states &= ~best.states;
    insert(machine, best, stale);
  }
}

StateSet Estimator::conflictsOf(const Machine &machine, Kind kind, const Ports &ports) {
  StateSet conflicts = 0;
  for (const Model::Effect &effect : effects[at(kind)])
    if (!table.mayFollow(machine.hidden[effect.state], ports[at(effect.port)].value_or(kPublic)))
      conflicts |= StateSet{1} << effect.state;
  return conflicts;
}

void Estimator::decode(Machine &machine, const Run::Node &node, const Choice &choice,
                       const Ports &ports) {
  auto seenAt = [&](Port port) {
    int operand = node.operandAt[at(port)];
    if (operand >= 0 && machine.written & setOf(choice.operands[operand ^ choice.isSwapped]))
      return machine.overwritten;
    return ports[at(port)].value_or(kPublic);
  };
  const Effects &own = reads[at(*node.kind)];
  if (llvm::any_of(own, [&](const Model::Effect &effect) {
        return !table.mayFollow(machine.hidden[effect.state], seenAt(effect.port));
      })) {
    RegisterSet none = 0;
    insert(machine, clears[at(ClearKind::Alu)], none);
  }
  clearReadPorts(machine);
  for (const Model::Effect &effect : own)
    machine.hidden[effect.state] = table.meet(machine.hidden[effect.state], seenAt(effect.port));
}

void Estimator::issue(Machine &machine, const Run &run, const Choice &choice) {
  const Run::Node &node = run.nodes[choice.node];
  if (node.endsLeaf) {
    for (LabelId &label : llvm::concat<LabelId>(machine.registers, machine.hidden))
      label = table.isolated(label);
    machine.overwritten = table.isolated(machine.overwritten);
  }
  if (!node.kind)
    return;
  unsigned lostBefore = machine.lost;
  RegisterSet read = 0, results = 0, stale = 0;
  for (auto [operand, reg] : llvm::zip(node.operands, choice.operands)) {
    machine.registers[at(reg)] = operand.label;
    read |= setOf(reg);
  }
  for (auto [result, reg] : llvm::zip(node.results, choice.results)) {
    results |= setOf(reg);
    if (!(read & setOf(reg)) && isStale(machine, reg, node, run.words[result].label))
      stale |= setOf(reg);
  }
  machine.free &= ~results;
  Ports ports = node.ports;
  if (choice.isSwapped)
    std::swap(ports[at(Port::First)], ports[at(Port::Second)]);
  if (ports[at(Port::Old)])
    ports[at(Port::Old)] = stale ? kPublic : machine.registers[at(choice.results[0])];

  // The polls around a read handle only public values.
  auto poll = [&] {
    for (Kind kind : {Kind::Load, Kind::Compare})
      for (const Model::Effect &effect : effects[at(kind)])
        if (effect.certain && effect.changes)
          machine.hidden[effect.state] = kPublic;
    clearReadPorts(machine);
    machine.written = 0;
    machine.isAfterLoad = false;
  };
  if (node.pause)
    poll();
  if (node.zeroesFirst)
    insert(machine, clears[at(ClearKind::Store)], stale);
  clearStates(machine, conflictsOf(machine, *node.kind, ports), stale);
  for (; stale; stale &= stale - 1) {
    // For a run of loads, these come before the first.
    ++machine.lost;
    machine.registers[llvm::countr_zero(stale)] = kPublic;
    machine.written = 0;
    machine.isAfterLoad &= node.kind == Kind::Load;
    clearReadPorts(machine);
  }
  decode(machine, node, choice, ports);
  for (const Model::Effect &effect : effects[at(*node.kind)])
    if (const std::optional<LabelId> &value = ports[at(effect.port)]; value && effect.changes)
      machine.hidden[effect.state] =
          effect.certain ? *value : table.meet(machine.hidden[effect.state], *value);

  bool isLoad = node.kind == Kind::Load, waits = false;
  for (Port port : {Port::Base, Port::Index})
    if (int operand = node.operandAt[at(port)]; operand >= 0)
      waits |= (machine.written & setOf(choice.operands[operand])) != 0;
  if ((isLoad || node.ports[at(Port::Index)]) && (waits || !machine.isAfterLoad))
    ++machine.lost;
  machine.lost += waits && !machine.isAfterLoad;
  machine.isAfterLoad = isLoad;
  machine.loadsLeft -= isLoad;
  machine.written = results;
  for (auto [result, reg] : llvm::zip(node.results, choice.results))
    machine.overwritten = std::exchange(machine.registers[at(reg)], run.words[result].label);

  machine.sinceRead += 1 + machine.lost - lostBefore;
  if (node.pause) {
    // Its own two cycles do not count.
    machine.lost += std::max(*node.pause + 2, machine.sinceRead) - machine.sinceRead;
    machine.sinceRead = 0;
    poll();
  }
}
