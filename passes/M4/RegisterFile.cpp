//===- RegisterFile.cpp - Where each value is, at one point of allocation -===//

#include "passes/M4/RegisterFile.h"

#include "passes/M4/LoadRuns.h"

using namespace maskc;
using namespace maskc::m4;

static unsigned numberOf(Register reg) { return static_cast<unsigned>(reg); }

static std::optional<unsigned> spillIndexOf(Type type) {
  auto slot = cast<SlotType>(type);
  return slot.getArea() == Area::Spill ? std::optional(slot.getIndex()) : std::nullopt;
}

RegisterSet RegisterFile::vacant() const {
  RegisterSet result = 0;
  for (Register reg : registersIn(unpinned()))
    if (!holderOf(reg))
      result |= setOf(reg);
  return result;
}

RegisterSet RegisterFile::placeOf(Value value) const {
  Value copy = copies.lookup(value).reg;
  return copy ? setOf(*registerOf(copy)) : 0;
}

RegisterSet RegisterFile::suitable(RegisterSet free, bool isSecret) const {
  return isSecret || !(free & publicOnly) ? free & ~publicOnly : free & publicOnly;
}

void RegisterFile::bind(Value value, Value copy) {
  if (std::optional<Register> reg = registerOf(copy)) {
    copies[value].reg = copy;
    holders[numberOf(*reg)] = value;
    residues[numberOf(*reg)] = labels.of(value);
    return;
  }
  copies[value].slot = copy;
  if (std::optional<unsigned> index = spillIndexOf(copy.getType()))
    ++slotHolds[*index];
}

void RegisterFile::vacate(RegisterSet registers) {
  for (Register reg : registersIn(registers & ~pinned))
    if (Value value = std::exchange(holders[numberOf(reg)], nullptr))
      copies[value].reg = nullptr;
}

void RegisterFile::markUnknown(RegisterSet registers) {
  for (Register reg : registersIn(registers))
    residues[numberOf(reg)] = Label::opaque();
}

Type RegisterFile::newSlot() {
  auto index = static_cast<unsigned>(llvm::find(slotHolds, 0) - slotHolds.begin());
  if (index == slotHolds.size())
    slotHolds.push_back(0);
  ++slotHolds[index];
  return b.getType<SlotType>(Area::Spill, index);
}

void RegisterFile::releaseSlot(Type slot) {
  if (std::optional<unsigned> index = spillIndexOf(slot))
    --slotHolds[*index];
}

void RegisterFile::forgetSlot(Value value) {
  if (Value slot = std::exchange(copies[value].slot, nullptr))
    releaseSlot(slot.getType());
}

void RegisterFile::save(Value value) {
  if (slotOf(value) || isRematerializable(value) || bases.contains(value))
    return;
  Type slot = newSlot();
  bind(value, SpillOp::create(b, slot, copies[value].reg));
  releaseSlot(slot);
}

Value RegisterFile::storeTo(Value value, Type slot) {
  return SpillOp::create(b, slot, load(value, 0));
}

Value RegisterFile::copyInto(Value value, Register target) {
  Copies own = copies.lookup(value);
  if (isRematerializable(value)) {
    Value rematerialized = b.clone(*value.getDefiningOp())->getResult(0);
    rematerialized.setType(b.reg(target));
    return rematerialized;
  }
  if (own.reg)
    return MovOp::create(b, b.reg(target), own.reg, ShiftAttr(), 0);
  if (Value base = bases.lookup(value)) {
    if (needsRegister(base))
      base = placeOf(base) ? copies[base].reg : copyInto(base, target);
    auto load = cast<LdrOp>(b.clone(*value.getDefiningOp()));
    load.getBaseMutable().assign(base);
    load->getResult(0).setType(b.reg(target));
    return load;
  }
  return ReloadOp::create(b, b.reg(target), own.slot);
}

Value RegisterFile::load(Value value, RegisterSet locked) {
  if (!placeOf(value))
    bindEarly(value, copyInto(value, take(value, locked)));
  return copies[value].reg;
}

void RegisterFile::bindEarly(Value value, Value copy) {
  Operation *load = copy.getDefiningOp();
  Label label = labels.of(value);
  std::optional<EarlierLoad> earlier =
      isLoad(load) ? earlierLoad(load, label.isSecret() ? barrier : nullptr) : std::nullopt;
  if (earlier) {
    Register own = *registerOf(copy);
    RegisterSet free = (vacant() & ~registersOf(load->getOperands())) | setOf(own);
    if (RegisterSet suited = suitable(free & ~earlier->touched, label.isSecret())) {
      if (!(suited & setOf(own)))
        copy.setType(b.reg(cheapestOf(suited, label)));
      load->moveAfter(earlier->partner);
    }
  }
  bind(value, copy);
}

void RegisterFile::relocate(Value value, Register target) {
  Value copy = copyInto(value, target);
  vacate(placeOf(value));
  bind(value, copy);
}

/// A secret is best put over one that it may follow, which saves a clear. A public value is best
/// put over any secret, which it clears.
unsigned RegisterFile::costOfUsing(Register reg, const Label &label) const {
  const Label &residue = residues[numberOf(reg)];
  if (!label.isSecret())
    return !residue.isSecret();
  return !residue.isSecret() ? 1 : residue.mayFollow(label) ? 0 : 2;
}

Register RegisterFile::cheapestOf(RegisterSet registers, const Label &label) const {
  return std::ranges::min(registersIn(registers), {},
                          [&](Register reg) { return costOfUsing(reg, label); });
}

Register RegisterFile::take(Value value, RegisterSet locked, std::optional<Register> hint) {
  Label label = labels.of(value);
  if (label.isSecret())
    locked |= publicOnly;
  RegisterSet candidates = vacant() & ~locked;
  if (hint && (candidates & setOf(*hint)))
    return *hint;
  if (candidates)
    return cheapestOf(suitable(candidates, label.isSecret()), label);
  // Belady's rule, leaning towards values that need no store.
  SmallVector<Register> registers = registersIn(unpinned() & ~locked);
  Register victim = std::ranges::max(registers, {}, [&](Register reg) {
    Value held = holderOf(reg);
    return uint64_t{distanceOf(held)} * (isRematerializable(held)               ? 4
                                         : slotOf(held) || bases.contains(held) ? 2
                                                                                : 1);
  });
  save(holderOf(victim));
  vacate(setOf(victim));
  return victim;
}

SmallVector<Value> RegisterFile::shuffle(ArrayRef<Move> moves) {
  SmallVector<Value> results(moves.size());
  SmallVector<size_t> pending;
  for (auto [index, move] : llvm::enumerate(moves)) {
    if (placeOf(move.first) == setOf(move.second))
      results[index] = copies[move.first].reg;
    else
      pending.push_back(index);
  }
  while (!pending.empty()) {
    RegisterSet sources = 0;
    for (size_t index : pending)
      sources |= placeOf(moves[index].first);
    auto *ready = llvm::find_if(
        pending, [&](size_t index) { return !(sources & setOf(moves[index].second)); });
    if (ready == pending.end()) {
      // A cycle goes through the stack. An XOR swap would combine two shares.
      Register blocked = moves[pending.front()].second;
      save(holderOf(blocked));
      vacate(setOf(blocked));
      continue;
    }
    auto [value, target] = moves[*ready];
    results[*ready] = copyInto(value, target);
    vacate(setOf(target));
    residues[numberOf(target)] = labels.of(value);
    pending.erase(ready);
  }
  return results;
}
