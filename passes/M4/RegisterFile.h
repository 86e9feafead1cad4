//===- RegisterFile.h - Where each value is, at one point of allocation ---===//

#pragma once

#include "passes/M4/Labels.h"
#include "passes/M4/Liveness.h"
#include "passes/M4/MachineBuilder.h"
#include "passes/M4/Rematerialize.h"

namespace maskc::m4 {

inline unsigned numberOf(Register reg) { return static_cast<unsigned>(reg); }

inline std::optional<unsigned> spillIndexOf(Type type) {
  auto slot = cast<SlotType>(type);
  return slot.getArea() == Area::Spill ? std::optional(slot.getIndex()) : std::nullopt;
}

/// Tracks the copies of each *value* of the unallocated code, and builds the instructions that move
/// them. A value that will be needed is always in a register, in a slot, or can be rematerialised.
class RegisterFile {
public:
  using Move = std::pair<Value, Register>;

  RegisterFile(MachineBuilder &b, const Labels &labels, RegisterSet usable, RegisterSet publicOnly)
      : publicOnly(publicOnly), b(b), labels(labels), usable(usable) {}

  /// Registers that never hold a secret.
  const RegisterSet publicOnly;
  /// Registers that keep their values until the current region ends.
  RegisterSet pinned = 0;
  /// How far away the next use of a value is.
  std::function<unsigned(Value)> distanceOf;

  /// The unallocated base of each value that can be loaded again (Rematerialize.h).
  DenseMap<Value, Value> bases;

  RegisterSet unpinned() const { return usable & ~pinned; }
  /// How many more secrets could be in registers at once.
  int capacity() const { return llvm::popcount(unpinned() & ~publicOnly); }
  RegisterSet vacant() const {
    RegisterSet result = 0;
    for (Register reg : registersIn(unpinned()))
      if (!holderOf(reg))
        result |= setOf(reg);
    return result;
  }

  Value holderOf(Register reg) const { return holders[static_cast<unsigned>(reg)]; }

  /// The register that holds `value`, as a set, which may be empty.
  RegisterSet placeOf(Value value) const {
    Value copy = copies.lookup(value).reg;
    return copy ? setOf(*registerOf(copy)) : 0;
  }

  Value slotOf(Value value) const { return copies.lookup(value).slot; }

  /// Those of `free` that suit a value. A public one leaves the others to secrets if it can.
  RegisterSet suitable(RegisterSet free, bool isSecret) const {
    return isSecret || !(free & publicOnly) ? free & ~publicOnly : free & publicOnly;
  }

  /// Records that `copy`, in a register or a slot, holds `value`.
  void bind(Value value, Value copy) {
    if (std::optional<Register> reg = registerOf(copy)) {
      copies[value].reg = copy;
      holders[numberOf(*reg)] = value;
      residues[numberOf(*reg)] = labels.of(value);
      copies[value].boundAt = ++clock;
      return;
    }
    copies[value].slot = copy;
    if (std::optional<unsigned> index = spillIndexOf(copy.getType()))
      ++slots[*index].holds;
  }

  /// Returns a copy of `value` in a register, without evicting any of `locked`.
  Value load(Value value, RegisterSet locked) {
    if (!placeOf(value))
      bind(value, copyInto(value, take(value, locked)));
    return copies[value].reg;
  }

  /// A register for `value` outside `locked`, which is emptied if need be.
  Register take(Value value, RegisterSet locked, std::optional<Register> hint = std::nullopt) {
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

  /// One more copy of `value`, which is not tracked.
  Value copyInto(Value value, Register target) {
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

  /// Makes sure that `value` survives the loss of its register.
  void save(Value value) {
    if (slotOf(value) || isRematerializable(value) || bases.contains(value))
      return;
    Copies own = copies[value];
    // Where it is computed, the latches hold its share anyway, and its register is free sooner.
    OpBuilder::InsertionGuard guard(b);
    Operation *early = own.boundAt > runStart ? endOfComputation(own.reg) : nullptr;
    if (early)
      b.setInsertionPointAfter(early);
    Type slot = newSlot(labels.of(value).isolated().share(), early ? own.boundAt : ++clock);
    bind(value, SpillOp::create(b, slot, own.reg));
    releaseSlot(slot);
  }

  Value storeTo(Value value, Type slot) { return SpillOp::create(b, slot, load(value, 0)); }

  /// Moves `value` from its register to the vacant `target`.
  void relocate(Value value, Register target) {
    Value copy = copyInto(value, target);
    vacate(placeOf(value));
    bind(value, copy);
  }

  /// Puts each value in its register, all at once, and returns the copies. Whatever else is in
  /// those registers is lost, and the caller must `vacate` them.
  SmallVector<Value> shuffle(ArrayRef<Move> moves) {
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

  void vacate(RegisterSet registers) {
    for (Register reg : registersIn(registers & ~pinned))
      if (Value value = std::exchange(holders[numberOf(reg)], nullptr))
        copies[value].reg = nullptr;
  }

  /// Notes that `registers` hold unknown values, which no secret may follow.
  void markUnknown(RegisterSet registers) {
    for (Register reg : registersIn(registers))
      residues[numberOf(reg)] = Label::opaque();
  }

  /// No spill is put before this point.
  void beginRun() { runStart = ++clock; }

  /// A slot stays taken until each `newSlot` and `bind` is matched by a release.
  Type newSlot(std::optional<unsigned> share) { return newSlot(share, ++clock); }

  void releaseSlot(Type slot) {
    if (std::optional<unsigned> index = spillIndexOf(slot)) {
      --slots[*index].holds;
      slots[*index].releasedAt = ++clock;
    }
  }

  void forgetSlot(Value value) {
    if (Value slot = std::exchange(copies[value].slot, nullptr))
      releaseSlot(slot.getType());
  }

private:
  struct Copies {
    Value reg, slot;
    unsigned boundAt = 0;
  };

  struct Slot {
    /// A slot that holds only shares of one index need not be zeroed between them.
    std::optional<unsigned> share = std::nullopt;
    unsigned holds = 0, releasedAt = 0;
  };

  /// One that has been free since the time `since`.
  Type newSlot(std::optional<unsigned> share, unsigned since) {
    auto *slot = llvm::find_if(slots, [&](const Slot &own) {
      return !own.holds && own.share == share && own.releasedAt < since;
    });
    if (slot == slots.end())
      slot = &slots.emplace_back(Slot{share});
    ++slot->holds;
    return b.getType<SlotType>(Area::Spill, static_cast<unsigned>(slot - slots.begin()));
  }

  /// Its instruction, or for an output the end of its leaf. Null if that is still to come.
  Operation *endOfComputation(Value copy) const {
    Operation *op = copy.getDefiningOp();
    if (!isa_and_present<Instruction>(op) || !kOutputAttr.isOn(op))
      return dyn_cast_if_present<Instruction>(op);
    for (; op->getIterator() != b.getInsertionPoint(); op = op->getNextNode())
      if (auto hint = dyn_cast<HintOp>(op); hint && hint.getKind() == HintKind::End)
        return hint;
    return nullptr;
  }

  /// A secret is best put over one that it may follow, which saves a clear. A public value is best
  /// put over any secret, which it clears.
  unsigned costOfUsing(Register reg, const Label &label) const {
    const Label &residue = residues[numberOf(reg)];
    if (!label.isSecret())
      return !residue.isSecret();
    return !residue.isSecret() ? 1 : residue.mayFollow(label) ? 0 : 2;
  }

  Register cheapestOf(RegisterSet registers, const Label &label) const {
    return std::ranges::min(registersIn(registers), {},
                            [&](Register reg) { return costOfUsing(reg, label); });
  }

  MachineBuilder &b;
  const Labels &labels;
  RegisterSet usable;
  DenseMap<Value, Copies> copies;
  std::array<Value, 16> holders;
  /// What each register held last: an estimate of the clear that its next use will need.
  std::array<Label, 16> residues;
  /// Slot 0 is kept for m4-clear.
  SmallVector<Slot> slots{Slot{.holds = 1}};
  /// Orders the bindings and the releases.
  unsigned clock = 0, runStart = 0;
};

} // namespace maskc::m4
