//===- Estimate.h - What an instruction will cost, with its clears --------===//
// A quick copy of what m4-clear does and of the timing rules. A mistake here only costs cycles.

#pragma once

#include "passes/M4/Run.h"

namespace maskc::m4 {

/// One way to issue a node.
struct Choice {
  unsigned node = 0;
  bool isSwapped = false;
  std::array<Register, 4> operands = {};
  std::array<Register, 2> results = {};
};

struct Machine {
  /// A model's further states are not weighed.
  static constexpr unsigned kStates = 20;

  std::array<LabelId, 16> registers;
  std::array<LabelId, kStates> hidden;
  /// The registers of the pool that hold nothing that is still needed.
  RegisterSet free = 0;
  /// What the last instruction wrote, and what was there before.
  RegisterSet written = 0;
  LabelId overwritten = kPublic;
  bool isAfterLoad = false;
  /// Those of the run that are still to come.
  unsigned loadsLeft = 0;
  /// The cycles beyond one for each instruction, and all since the last read of the generator.
  unsigned lost = 0, sinceRead = 1 << 16;

  bool exposesTheSameAs(const Machine &other) const {
    return hidden == other.hidden && overwritten == other.overwritten;
  }
};

class Estimator {
public:
  Estimator(const Model &model, LabelTable &table);

  /// Where nothing is known of the code before.
  Machine start() const;
  /// The registers of the results must be free, or those of operands.
  void issue(Machine &machine, const Run &run, const Choice &choice);
  /// In eighths of a cycle, with the clears that its dead registers will probably need, and the
  /// chance that a later load finds none to pair with.
  unsigned score(const Machine &machine) const;
  /// Whether `reg` must be zeroed before `node` writes `result` to it.
  bool isStale(const Machine &machine, Register reg, const Run::Node &node, LabelId result);

private:
  using Ports = std::array<std::optional<LabelId>, kPorts>;
  using Effects = SmallVector<Model::Effect, 8>;

  struct Clear {
    Kind kind;
    StateSet states;
  };

  void clearReadPorts(Machine &machine) const;
  void insert(Machine &machine, const Clear &clear, RegisterSet &stale) const;
  void clearStates(Machine &machine, StateSet states, RegisterSet &stale) const;
  StateSet conflictsOf(const Machine &machine, Kind kind, const Ports &ports);
  void decode(Machine &machine, const Run::Node &node, const Choice &choice, const Ports &ports);

  const Model &model;
  LabelTable &table;
  std::array<Effects, leakage::kKindNames.size()> effects, reads;
  /// In the order of ClearKind.
  SmallVector<Clear> clears;
  SmallVector<unsigned, 2> readPorts;
};

} // namespace maskc::m4
