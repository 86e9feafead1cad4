//===- Stretches.h - For how long code keeps interrupts masked ------------===//
// A *stretch* runs from `m4.cpsid` to `m4.msr`, both included.

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

/// The most cycles on each kind of path through some code. They are doubles so that they saturate.
struct Stretches {
  /// There is no such path. It stays so in every sum.
  static constexpr double kNone = -std::numeric_limits<double>::infinity();

  /// From its start to its end, without `cpsid` or `msr`.
  double through = 0;
  /// From its start to an `msr`, from a `cpsid` to its end, and from a `cpsid` to an `msr`.
  double head = kNone, tail = kNone, inner = kNone;

  Stretches then(const Stretches &next) const;
  double longest() const { return std::max({through, head, tail, inner}); }
};

/// The cycles of an operation, without those of its regions.
using CyclesOf = double (*)(Operation *);

/// Before allocation: with an allowance for spills and clears.
double estimatedCycles(Operation *op);
/// After m4-lay-out-frame: no less than docs/performance.md charges, whatever later passes add.
double mostCycles(Operation *op);

Stretches stretchesOf(Operation *op, CyclesOf cyclesOf);
Stretches stretchesOf(Block &block, CyclesOf cyclesOf);

} // namespace maskc::m4
