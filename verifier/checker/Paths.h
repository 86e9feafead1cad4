//===- Paths.h - The paths that wait to be followed -----------------------===//
// The path that is furthest behind in the code goes first. Both sides of a branch then reach the
// place where they meet before either goes on, and there they become one.

#pragma once

#include "verifier/checker/Core.h"

namespace maskc::checker {

/// The ranks (ControlFlow.h) of the calls that lead to an instruction, and its own.
using Position = SmallVector<uint32_t, 8>;

Position positionOf(const Program &program, const Core &core);

class Paths {
public:
  enum class Joins {
    /// The last path to wait is the first to go on.
    Never,
    /// They come from different iterations of a loop.
    Iterations,
    Branches,
  };

  Paths(const Program &program, Observations &seen, Joins joins)
      : program(&program), seen(&seen), joins(joins) {}

  bool empty() const { return waiting.empty(); }
  /// If too many wait, it is left out.
  void add(Core core);
  Core take();
  std::vector<Core> takeAll();
  /// Whether `core` has caught up with a path that waits.
  bool shouldWait(const Core &core) const {
    return joins != Joins::Never && !empty() &&
           !(positionOf(*program, core) < waiting.begin()->first);
  }

private:
  const Program *program;
  Observations *seen;
  Joins joins;
  std::multimap<Position, Core> waiting;
};

} // namespace maskc::checker
