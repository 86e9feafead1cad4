//===- Interrupts.h - What a path knows of PRIMASK ------------------------===//
// The caller's PRIMASK is one unknown, so a path covers callers with interrupts on and off. A
// *stretch* runs from the instruction that masks them to the one that restores PRIMASK.

#pragma once

#include "verifier/checker/Constraints.h"
#include "verifier/checker/Word.h"

namespace maskc::checker {

/// The state that findings on the mask itself name.
constexpr StringRef kPrimask = "PRIMASK";

/// No fewer cycles than the current stretch has taken, on any path that this one stands for.
struct Stretch {
  int64_t cycles = 0;
  /// For each loop whose invariant the path is in: the cycles that each earlier iteration adds.
  llvm::SmallMapVector<Symbol, int64_t, 2> perIteration;
  /// Where it began.
  uint32_t start = 0;
  /// After PRIMASK is restored, the instructions that may run before a pending interrupt is taken.
  unsigned delay = 0;
  /// How many have ended on all those paths. Only the guess of an invariant rests on it.
  uint64_t ended = 0;

  void end() { *this = {.ended = ended + 1}; }
  int64_t most(const Constraints &constraints) const;
  /// Takes the most iterations for the loops whose counters are `first` or later.
  void leaveLoops(Symbol first, const Constraints &constraints);
};

struct Interrupts {
  enum Value : uint8_t { AsCaller = 1, Set = 2, Clear = 4 };
  /// All the values that PRIMASK may have.
  uint8_t primask = AsCaller;
  /// What reading it gives while it is `AsCaller`.
  Word callers;
  /// If not, the masks and MSP read as zero, and ignore writes.
  bool isPrivileged = true;
  /// Whether the stack below sp may hold what the code has put there.
  bool hasUsedFreeStack = false;
  Stretch stretch;

  bool mayBeTaken() const { return primask != Set; }
  bool mayBeMasked() const { return primask & Set; }
  void join(const Interrupts &other);
  /// For the head of a loop with the counter `k`: whether this already holds for `next`, which
  /// comes before `iteration`. If not, it does now.
  bool absorb(const Interrupts &next, Symbol k, const Form &iteration, const Constraints &there);
};

} // namespace maskc::checker
