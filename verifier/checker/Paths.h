//===- Paths.h - The paths that wait to be followed -----------------------===//
// The path that is furthest behind in the code goes first. Both sides of a forward branch then
// reach the place where they join before either goes on, and there they become one.

#pragma once

#include "verifier/checker/Core.h"

namespace maskc::checker {

/// A place in the code, with the calls that lead to it. An earlier one compares less.
using Position = SmallVector<uint32_t, 8>;

Position positionOf(const Core &core);

class Paths {
public:
  /// Unless it `joins` them, the last path to wait is the first to go on.
  explicit Paths(bool joins) : joins(joins) {}

  bool empty() const { return waiting.empty(); }
  /// Whether so many wait, or have run into one that waits, that there may be no end to them.
  bool areTooMany() const { return isOverrun; }
  void add(Core core);
  Core take();
  /// Whether `core` has caught up with a path that waits.
  bool shouldWait(const Core &core) const {
    return joins && !empty() && !(positionOf(core) < waiting.begin()->first);
  }

private:
  struct Waiting {
    Core core;
    unsigned joined = 0;
  };

  bool joins, isOverrun = false;
  size_t added = 0;
  std::multimap<Position, Waiting> waiting;
};

} // namespace maskc::checker
