//===- Labels.cpp - Which values may follow each other --------------------===//

#include "passes/M4/Labels.h"

#include "passes/M4/Rematerialize.h"

using namespace maskc;
using namespace maskc::m4;

Label Label::opaque() {
  Label label;
  label.secret = true;
  return label;
}

bool Label::has(Group group) const {
  return share() == group.anchor || llvm::binary_search(groups, group);
}

bool Label::mayFollow(const Label &other) const {
  return !secret || !other.secret || (share() && share() == other.share()) ||
         llvm::any_of(groups, [&](Group group) { return other.has(group); }) ||
         llvm::any_of(other.groups, [&](Group group) { return share() == group.anchor; });
}

Label Label::meet(const Label &other) const {
  if (!secret || !other.secret)
    return secret ? *this : other;
  Label common = opaque();
  llvm::copy_if(groups, std::back_inserter(common.groups),
                [&](Group group) { return other.has(group); });
  for (Group group : other.groups)
    if (share() == group.anchor)
      common.addGroup(group);
  if (index == other.index) {
    common.index = index;
    common.leaf = std::max(leaf, other.leaf);
  }
  return common;
}

Label Label::isolated() const {
  Label rest;
  rest.secret = secret;
  rest.index = index;
  return rest;
}

std::optional<Label::Group> Label::groupOfDomain(Operation *op) {
  std::optional<unsigned> domain = domainOf(op);
  IntegerAttr anchor = kAnchorAttr.of(op);
  if (!domain)
    return std::nullopt;
  return Group{*domain, anchor ? static_cast<unsigned>(anchor.getInt()) : kNoIndex};
}

Label Label::within(Operation *user) const {
  Label label = *this;
  if (std::optional<Group> domain = groupOfDomain(user))
    label.addGroup(*domain);
  if (IntegerAttr own = kShareAttr.of(user); own && secret)
    label.index = own.getInt();
  return label;
}

void Label::addGroup(Group group) {
  auto *place = llvm::lower_bound(groups, group);
  if (secret && (place == groups.end() || *place != group))
    groups.insert(place, group);
}

static bool isCopy(Operation *op) {
  auto move = dyn_cast<MovOp>(op);
  return isa<SpillOp, ReloadOp>(op) || (move && !move.getShift());
}

/// Looks through the allocator's copies.
Value Labels::originalOf(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    if (Attribute number = rematNumberOf(op))
      return firstLoads.try_emplace(number, value).first->second;
    if (!isCopy(op))
      break;
    value = op->getOperand(0);
  }
  return value;
}

Labels::Labels(FuncOp function) {
  HintOp begin;
  unsigned leaf = 0;
  function.walk([&](Operation *op) {
    if (auto hint = dyn_cast<HintOp>(op); isBorderOfLeaf(op)) {
      begin = hint.getKind() == HintKind::Begin ? hint : nullptr;
      ++leaf;
    } else if (hint && begin && kComposesAttr.isOn(begin) &&
               hint->getBlock() == begin->getBlock()) {
      outputs[originalOf(hint.getWord())] = hint.getNumber();
    }
    if (begin)
      leaves[op] = leaf;
    if (rematNumberOf(op))
      originalOf(op->getResult(0));
    if (std::optional<Group> domain = Label::groupOfDomain(op)) {
      nextGroup = std::max<unsigned>(nextGroup, domain->number + 1);
      // The index says as much of a share. A leaf's output must not have it before the leaf ends.
      if (!kShareAttr.isOn(op))
        declareMembers(op, *domain);
      if (begin && !kShareAttr.isOn(op))
        domainsOfLeaves.insert(domain->number);
    }
    if (auto loop = dyn_cast<LoopOp>(op)) {
      for (unsigned domain : loop.getDomains().value_or(ArrayRef<int32_t>())) {
        scopes[domain] = loop;
        nextGroup = std::max(nextGroup, domain + 1);
      }
    }
  });
  labelBlock(*function.getBody());
}

void Labels::declareMembers(Operation *op, Group domain) {
  for (Value operand : op->getOperands()) {
    Value original = originalOf(operand);
    // A read that may not happen says nothing about the value elsewhere.
    Operation *outer = op;
    while (outer->getBlock() != original.getParentBlock() && !isa<IfOp>(outer->getParentOp()))
      outer = outer->getParentOp();
    if (outer->getBlock() == original.getParentBlock())
      declared[original].push_back(domain);
  }
}

Label::Group Labels::groupOf(const void *owner, Operation *scope) {
  auto [entry, isNew] = ownGroups.try_emplace(owner, nextGroup);
  if (isNew)
    scopes[nextGroup++] = scope;
  return {entry->second};
}

void Labels::assign(Value value, Label label) {
  if (auto domains = declared.find(value); domains != declared.end())
    for (Group domain : domains->second)
      label.addGroup(domain);
  // Where a gate's operand is a constant, an output may come from the domain of another share.
  llvm::erase_if(label.groups, [&](Group group) {
    return label.index != Label::kNoIndex && group.anchor != Label::kNoIndex &&
           group.anchor != label.index;
  });
  labels[value] = std::move(label);
}

Label Labels::seenBy(Value value, Operation *user) const {
  Label label = of(value);
  if (label.leaf && label.leaf != leaves.lookup(user))
    label.leaf = 0;
  return label;
}

Label Labels::of(Value value, Operation *user) const { return seenBy(value, user).within(user); }

Label Labels::inNextIteration(Label label, LoopOp loop) const {
  llvm::erase_if(label.groups, [&](Group group) {
    Operation *scope = scopes.lookup(group.number);
    return scope && loop->isAncestor(scope);
  });
  return label;
}

void Labels::labelBlock(Block &block) {
  for (Operation &op : block) {
    if (auto loop = dyn_cast<LoopOp>(op))
      labelLoop(loop);
    else if (auto ifOp = dyn_cast<IfOp>(op))
      labelIf(ifOp);
    else if (isa<Instruction>(op) && !isa<RevealOp>(op)) // No label means public.
      labelInstruction(&op);
  }
}

void Labels::labelInstruction(Operation *op) {
  if (rematNumberOf(op))
    if (Value first = originalOf(op->getResult(0)); first.getDefiningOp() != op)
      return assign(op->getResult(0), of(first));
  bool isSource =
      cast<Instruction>(op).getForm().secrecy.value_or(Secrecy::Public) != Secrecy::Public;
  Label label = isSource ? Label::opaque() : Label();
  llvm::SmallSetVector<Value, 4> secrets;
  for (Value operand : op->getOperands()) {
    // A gate's domain covers the shares that meet it, but not what is computed from those.
    Label own = seenBy(operand, op);
    if (!isCopy(op)) {
      own.index = Label::kNoIndex;
      own.leaf = 0;
    }
    label = label.meet(own);
    if (of(operand).isSecret())
      secrets.insert(originalOf(operand));
  }
  unsigned leaf = leaves.lookup(op);
  // A leaf is proved on what it reads, and knows nothing of what other code makes of that.
  if (!leaf && !isCopy(op)) {
    llvm::erase_if(label.groups,
                   [&](Group group) { return domainsOfLeaves.contains(group.number); });
    isSource |= label.isSecret() && label.groups.empty();
  }
  if (kOutputAttr.isOn(op) && label.isSecret()) {
    label = Label::opaque();
    isSource = true;
  }
  if (!domainOf(op) && (isSource || secrets.size() > 1))
    label.addGroup(groupOf(op, op));
  for (Value result : op->getResults()) {
    Label own = label.within(op);
    if (auto output = outputs.find(result);
        output != outputs.end() && leaf && own.isSecret() && !kShareAttr.isOn(op)) {
      own.index = output->second;
      own.leaf = leaf;
    }
    assign(result, own);
  }
}

void Labels::labelLoop(LoopOp loop) {
  ValueRange next = loop.getYieldedValues();
  auto incoming =
      llvm::map_to_vector(loop.getInits(), [&](Value init) { return seenBy(init, loop); });
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto [argument, from] : llvm::zip(loop.getBody()->getArguments(), incoming)) {
      Label label = from;
      label.addGroup(groupOf(argument.getAsOpaquePointer(), loop));
      assign(argument, label);
    }
    labelBlock(*loop.getBody());
    for (auto [from, value] : llvm::zip(incoming, next)) {
      Label lower = from.meet(inNextIteration(seenBy(value, loop), loop));
      changed |= std::exchange(from, lower) != lower;
    }
  }
  for (auto [result, value] : llvm::zip(loop.getResults(), next))
    assign(result, seenBy(value, loop));
}

void Labels::labelIf(IfOp ifOp) {
  SmallVector<Label> merged(ifOp.getNumResults());
  for (Region *side : ifOp.getRegions()) {
    labelBlock(side->front());
    for (auto [label, value] : llvm::zip(merged, side->front().getTerminator()->getOperands()))
      label = label.meet(seenBy(value, ifOp));
  }
  for (auto [result, label] : llvm::zip(ifOp.getResults(), merged)) {
    label.addGroup(groupOf(result.getAsOpaquePointer(), ifOp));
    assign(result, label);
  }
}
