//===- RegisterFile.h - Where each value is, at one point of allocation ---===//

#pragma once

#include "passes/M4/Labels.h"
#include "passes/M4/Liveness.h"
#include "passes/M4/MachineBuilder.h"

namespace maskc::m4 {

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

  /// No secret is loaded early across this instruction, the last of another domain.
  Operation *barrier = nullptr;

  /// The unallocated base of each value that can be loaded again (Rematerialize.h).
  DenseMap<Value, Value> bases;

  RegisterSet unpinned() const { return usable & ~pinned; }
  /// How many more secrets could be in registers at once.
  int capacity() const { return llvm::popcount(unpinned() & ~publicOnly); }
  RegisterSet vacant() const;
  Value holderOf(Register reg) const { return holders[static_cast<unsigned>(reg)]; }
  /// The register that holds `value`, as a set, which may be empty.
  RegisterSet placeOf(Value value) const;
  Value slotOf(Value value) const { return copies.lookup(value).slot; }

  /// Those of `free` that suit a value. A public one leaves the others to secrets if it can.
  RegisterSet suitable(RegisterSet free, bool isSecret) const;

  /// Records that `copy`, in a register or a slot, holds `value`.
  void bind(Value value, Value copy);
  /// The same for a `copy` that nothing uses yet. If it is loaded, and a register has been vacant
  /// since the load before, it joins that load.
  void bindEarly(Value value, Value copy);
  /// Returns a copy of `value` in a register, without evicting any of `locked`.
  Value load(Value value, RegisterSet locked);
  /// A register for `value` outside `locked`, which is emptied if need be.
  Register take(Value value, RegisterSet locked, std::optional<Register> hint = std::nullopt);
  /// One more copy of `value`, which is not tracked.
  Value copyInto(Value value, Register target);
  /// Makes sure that `value` survives the loss of its register.
  void save(Value value);
  Value storeTo(Value value, Type slot);
  /// Moves `value` from its register to the vacant `target`.
  void relocate(Value value, Register target);
  /// Puts each value in its register, all at once, and returns the copies. Whatever else is in
  /// those registers is lost, and the caller must `vacate` them.
  SmallVector<Value> shuffle(ArrayRef<Move> moves);
  void vacate(RegisterSet registers);

  /// Notes that `registers` hold unknown values, which no secret may follow.
  void markUnknown(RegisterSet registers);

  /// A slot stays taken until each `newSlot` and `bind` is matched by a release.
  Type newSlot();
  void releaseSlot(Type slot);
  void forgetSlot(Value value);

private:
  struct Copies {
    Value reg, slot;
  };

  unsigned costOfUsing(Register reg, const Label &label) const;
  Register cheapestOf(RegisterSet registers, const Label &label) const;

  MachineBuilder &b;
  const Labels &labels;
  RegisterSet usable;
  DenseMap<Value, Copies> copies;
  std::array<Value, 16> holders;
  /// What each register held last: an estimate of the clear that its next use will need.
  std::array<Label, 16> residues;
  /// The holds on each slot. Slot 0 is kept for m4-clear.
  SmallVector<unsigned> slotHolds{1};
};

} // namespace maskc::m4
