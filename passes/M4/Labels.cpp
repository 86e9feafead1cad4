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

Label Label::meet(const Label &other) const {
  if (!secret || !other.secret)
    return secret ? *this : other;
  Label common = opaque();
  std::ranges::set_intersection(groups, other.groups, std::back_inserter(common.groups));
  return common;
}

void Label::addGroup(unsigned group) {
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
  bool isInLeaf = false;
  function.walk([&](Operation *op) {
    if (auto hint = dyn_cast<HintOp>(op); hint && hint.getKind() != HintKind::Output)
      isInLeaf = hint.getKind() == HintKind::Begin;
    if (isInLeaf)
      inLeaves.insert(op);
    if (std::optional<unsigned> domain = domainOf(op); domain && isInLeaf)
      domainsOfLeaves.insert(*domain);
    if (rematNumberOf(op))
      originalOf(op->getResult(0));
    if (std::optional<unsigned> domain = domainOf(op))
      declareMembers(op, *domain);
    if (auto loop = dyn_cast<LoopOp>(op)) {
      for (unsigned domain : loop.getDomains().value_or(ArrayRef<int32_t>())) {
        scopes[domain] = loop;
        nextGroup = std::max(nextGroup, domain + 1);
      }
    }
  });
  labelBlock(*function.getBody());
}

void Labels::declareMembers(Operation *op, unsigned domain) {
  nextGroup = std::max(nextGroup, domain + 1);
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

unsigned Labels::groupOf(const void *owner, Operation *scope) {
  auto [entry, isNew] = ownGroups.try_emplace(owner, nextGroup);
  if (isNew)
    scopes[nextGroup++] = scope;
  return entry->second;
}

void Labels::assign(Value value, Label label) {
  if (auto domains = declared.find(value); domains != declared.end())
    for (unsigned domain : domains->second)
      label.addGroup(domain);
  labels[value] = std::move(label);
}

Label Labels::of(Value value, Operation *user) const {
  Label label = of(value);
  if (std::optional<unsigned> domain = domainOf(user))
    label.addGroup(*domain);
  return label;
}

Label Labels::inNextIteration(Label label, LoopOp loop) const {
  llvm::erase_if(label.groups, [&](unsigned group) {
    Operation *scope = scopes.lookup(group);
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
    label = label.meet(of(operand));
    if (of(operand).isSecret())
      secrets.insert(originalOf(operand));
  }
  // A leaf is proved on what it reads, and knows nothing of what other code makes of that.
  if (!inLeaves.contains(op) && !isCopy(op)) {
    llvm::erase_if(label.groups, [&](unsigned group) { return domainsOfLeaves.contains(group); });
    isSource |= label.isSecret() && !label.inAny();
  }
  if (kOutputAttr.isOn(op) && label.isSecret()) {
    label = Label::opaque();
    isSource = true;
  }
  if (std::optional<unsigned> domain = domainOf(op))
    label.addGroup(*domain);
  else if (isSource || secrets.size() > 1)
    label.addGroup(groupOf(op, op));
  for (Value result : op->getResults())
    assign(result, label);
}

void Labels::labelLoop(LoopOp loop) {
  ValueRange next = loop.getYieldedValues();
  auto incoming = llvm::map_to_vector(loop.getInits(), [&](Value init) { return of(init); });
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto [argument, from] : llvm::zip(loop.getBody()->getArguments(), incoming)) {
      Label label = from;
      label.addGroup(groupOf(argument.getAsOpaquePointer(), loop));
      assign(argument, label);
    }
    labelBlock(*loop.getBody());
    for (auto [from, value] : llvm::zip(incoming, next)) {
      Label lower = from.meet(inNextIteration(of(value), loop));
      changed |= std::exchange(from, lower) != lower;
    }
  }
  for (auto [result, value] : llvm::zip(loop.getResults(), next))
    assign(result, of(value));
}

void Labels::labelIf(IfOp ifOp) {
  SmallVector<Label> merged(ifOp.getNumResults());
  for (Region *side : ifOp.getRegions()) {
    labelBlock(side->front());
    for (auto [label, value] : llvm::zip(merged, side->front().getTerminator()->getOperands()))
      label = label.meet(of(value));
  }
  for (auto [result, label] : llvm::zip(ifOp.getResults(), merged)) {
    label.addGroup(groupOf(result.getAsOpaquePointer(), ifOp));
    assign(result, label);
  }
}
