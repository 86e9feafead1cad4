//===- Invariant.h - What holds at the head of a loop, in every iteration -===//
// It is a core with a symbol k for the number of the iteration. It starts as a guess from the first
// iterations, and is weakened until the body leads from the core for k to the core for k + 1. As it
// holds for k = 0 from the start, and only gets weaker, it then holds for each k.

#pragma once

#include "verifier/checker/Core.h"

namespace maskc::checker {

/// What an exit's condition required to stay in the loop: a form that is at least 0. It is `first`
/// in iteration 0, and changes by `step` in each.
struct Slack {
  Form first;
  int64_t step;
};

class Invariant {
public:
  /// `heads` are the cores before the iterations 0, 1 and 2.
  Invariant(MutableArrayRef<Core> heads, ArrayRef<Slack> slacks);

  /// The core before iteration k.
  Core head() const;
  /// Whether it already holds for `back`, which the body made of `head()`. If not, it does now.
  bool absorb(Core &back) { return absorb(back, Form::of(k) + 1); }
  /// Whether it says less of some memory than running each iteration would.
  bool isLossy = false;

private:
  /// A value that differs between iterations, and is no linear function of k.
  struct Variable {
    unsigned widenings = 0;
    /// For a public one, such as a count of accepted samples: a form in k that it does not exceed.
    std::optional<Form> most;
  };

  bool absorb(Core &next, const Form &iteration);
  void merge(Held &mine, const Held &theirs, Role role, Core &next, const Form &iteration);
  void mergeLists(SmallVectorImpl<Held> &mine, ArrayRef<Held> theirs, Core &next,
                  const Form &iteration);
  void findRuns(Core &back);

  Core core;
  Memory entry;
  Symbol k;
  /// By the serial of the word that stands for it.
  llvm::DenseMap<uint64_t, Variable> variables;
  /// The words of those that have such a form.
  llvm::MapVector<uint64_t, Word> growing;
  SmallVector<Form> constraints;
  bool holds = true, hasSoughtRuns = false;
};

} // namespace maskc::checker
