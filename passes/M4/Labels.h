//===- Labels.h - Which values may follow each other ----------------------===//
// A *group* is a set of values that one probe is allowed to reveal together: a domain, or a single
// value with everything that is computed from it alone. The distance between two values of one
// group reveals nothing more than that probe, so they may overwrite each other. A value is in a
// group if the group's domain reads or computes it, or if all that it is computed from is in the
// group.
//
// Where all leaves compose, the shares of one index are a group too, outside the leaves. A domain
// of a PINI gate that reads such a share is *anchored*: its probe may reveal all of them as well.

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

inline bool isBorderOfLeaf(Operation *op) {
  auto hint = dyn_cast<HintOp>(op);
  return hint && hint.getKind() != HintKind::Output;
}

class Label {
public:
  /// Public.
  Label() = default;
  /// Secret, and in no known group.
  static Label opaque();

  bool isSecret() const { return secret; }
  /// Whether a transition between the two is safe.
  bool mayFollow(const Label &other) const;
  /// Its index, if it is a share that no open leaf has computed.
  std::optional<unsigned> share() const {
    return index == kNoIndex || leaf ? std::nullopt : std::optional(index);
  }
  /// What is left of it once the open leaf has ended, since that is proved alone.
  Label isolated() const;
  /// The same word as `user` sees it, if that is in a domain.
  Label within(Operation *user) const;
  /// The lattice's meet: what holds for either value, and for anything that is computed from both.
  Label meet(const Label &other) const;
  bool operator==(const Label &) const = default;
  size_t hash() const {
    auto numbers = llvm::map_range(groups, [](Group group) { return +group.number; });
    return llvm::hash_combine(secret, index, leaf, llvm::hash_combine_range(numbers));
  }

private:
  friend class Labels;
  static constexpr unsigned kNoIndex = 63;

  struct Group {
    unsigned number : 26;
    unsigned anchor : 6 = kNoIndex;
    auto operator<=>(const Group &) const = default;
  };

  static std::optional<Group> groupOfDomain(Operation *op);
  /// A public value stays public.
  void addGroup(Group group);
  bool has(Group group) const;

  bool secret = false;
  unsigned index = kNoIndex;
  /// For an output of a leaf, the leaf's number for as long as it is open.
  unsigned leaf = 0;
  SmallVector<Group, 4> groups;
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
  using Group = Label::Group;

  Value originalOf(Value value);
  void declareMembers(Operation *op, Group domain);
  Group groupOf(const void *owner, Operation *scope);
  Label seenBy(Value value, Operation *user) const;
  void assign(Value value, Label label);
  void labelBlock(Block &block);
  void labelInstruction(Operation *op);
  void labelLoop(LoopOp loop);
  void labelIf(IfOp ifOp);

  DenseMap<Value, Label> labels;
  /// The first load with each `remat` number.
  DenseMap<Attribute, Value> firstLoads;
  DenseMap<Value, SmallVector<Group, 2>> declared;
  /// The index of each output of a leaf that composes.
  DenseMap<Value, unsigned> outputs;
  DenseMap<const void *, unsigned> ownGroups;
  /// An operation that runs once for each new instance of the group.
  DenseMap<unsigned, Operation *> scopes;
  /// The number of the leaf that each operation is in, from 1 on.
  DenseMap<Operation *, unsigned> leaves;
  DenseSet<unsigned> domainsOfLeaves;
  unsigned nextGroup = 0;
};

} // namespace maskc::m4
