//===- Labels.h - Which values may follow each other ----------------------===//
// A *group* is a set of values that one probe is allowed to reveal together: a domain, or a single
// value with everything that is computed from it alone. The distance between two values of one
// group reveals nothing more than that probe, so they may overwrite each other. A value is in a
// group if the group's domain reads or computes it, or if all that it is computed from is in the
// group.

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

class Label {
public:
  /// Public.
  Label() = default;
  /// Secret, and in no known group.
  static Label opaque();

  bool isSecret() const { return secret; }
  /// Whether a transition between the two is safe.
  bool mayFollow(const Label &other) const {
    return !secret || !other.secret || meet(other).inAny();
  }
  /// The lattice's meet: what holds for either value, and for anything that is computed from both.
  Label meet(const Label &other) const;
  /// A public value stays public.
  void addGroup(unsigned group);
  bool operator==(const Label &) const = default;

private:
  friend class Labels;
  bool inAny() const { return !groups.empty(); }

  bool secret = false;
  SmallVector<unsigned, 4> groups;
};

/// The label of every value of a function, before or after allocation.
class Labels {
public:
  explicit Labels(FuncOp function);

  Label of(Value value) const { return labels.lookup(value); }
  /// Its label while `user` reads it.
  Label of(Value value, Operation *user) const;
  /// What is left of `label` in the next iteration of `loop`, where the loop's groups are new ones.
  Label inNextIteration(Label label, LoopOp loop) const;

private:
  Value originalOf(Value value);
  void declareMembers(Operation *op, unsigned domain);
  unsigned groupOf(const void *owner, Operation *scope);
  void assign(Value value, Label label);
  void labelBlock(Block &block);
  void labelInstruction(Operation *op);
  void labelLoop(LoopOp loop);
  void labelIf(IfOp ifOp);

  DenseMap<Value, Label> labels;
  /// The first load with each `remat` number.
  DenseMap<Attribute, Value> firstLoads;
  DenseMap<Value, SmallVector<unsigned, 2>> declared;
  DenseMap<const void *, unsigned> ownGroups;
  /// An operation that runs once for each new instance of the group.
  DenseMap<unsigned, Operation *> scopes;
  DenseSet<Operation *> inLeaves;
  DenseSet<unsigned> domainsOfLeaves;
  unsigned nextGroup = 0;
};

} // namespace maskc::m4
