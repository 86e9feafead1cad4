//===- PublicValues.cpp - The public nodes of a graph, under one sample ---===//

#include "passes/Verify/PublicValues.h"

#include "passes/Analysis/Scalar.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace maskc;
using namespace maskc::proof;
using mask::holds;

void PublicValues::name(NodeId node, const void *place, uint64_t index) {
  if (graph[node].kind == Node::Public && !derived.contains(node) && !keys.contains(node))
    keys[node] = {place, index, namesGiven[{place, index}]++};
}

NodeId PublicValues::derive(const Derived &how, unsigned bits) {
  auto [entry, isNew] =
      known.try_emplace({how.kind, how.predicate, how.table.getAsOpaquePointer(), how.operands});
  if (isNew) {
    entry->second = graph.variable(Node::Public, bits);
    derived[entry->second] = how;
  }
  return entry->second;
}

static uint64_t entryOf(DenseIntElementsAttr table, uint64_t index) {
  return std::cmp_less(index, table.size()) ? table.getValues<APInt>()[index].getZExtValue() : 0;
}

NodeId PublicValues::compare(Predicate predicate, NodeId lhs, NodeId rhs) {
  if (graph.constantOf(lhs) && graph.constantOf(rhs))
    return graph.constant(holds(predicate, graph[lhs].value, graph[rhs].value), 1);
  return derive({Derived::Compare, {lhs, rhs}, predicate}, 1);
}

NodeId PublicValues::select(NodeId condition, NodeId ifTrue, NodeId ifFalse) {
  if (std::optional<uint64_t> value = graph.constantOf(condition))
    return *value ? ifTrue : ifFalse;
  return derive({Derived::Select, {condition, ifTrue, ifFalse}},
                std::max(graph[ifTrue].bits, graph[ifFalse].bits));
}

NodeId PublicValues::entry(DenseIntElementsAttr table, NodeId index) {
  unsigned bits = table.getElementType().getIntOrFloatBitWidth();
  if (std::optional<uint64_t> value = graph.constantOf(index))
    return graph.constant(entryOf(table, *value), bits);
  return derive({.kind = Derived::Entry, .operands = {index}, .table = table}, bits);
}

ArrayRef<NodeId> PublicValues::operandsOf(NodeId node) const {
  auto how = derived.find(node);
  return how == derived.end() ? ArrayRef(graph[node].operands) : ArrayRef(how->second.operands);
}

uint64_t PublicValues::inputValue(NodeId node) {
  if (auto changed = changes.find(node); changed != changes.end())
    return changed->second;
  name(node, nullptr);
  auto [value, isNew] = current.values.try_emplace(keys.lookup(node));
  if (isNew) {
    // Loop bounds are signed, so the large value has no sign bit.
    std::array<uint64_t, 5> fills{lowBits(31), 0, 1, rng() % 16, rng()};
    value->second = fills[current.fill];
  }
  return value->second & lowBits(graph[node].bits);
}

uint64_t PublicValues::apply(NodeId id, ArrayRef<uint64_t> operands) const {
  const Node &node = graph[id];
  if (auto found = derived.find(id); found != derived.end()) {
    const Derived &how = found->second;
    if (how.kind == Derived::Compare)
      return holds(how.predicate, operands[0], operands[1]);
    return how.kind == Derived::Select ? operands[operands[0] ? 1 : 2]
                                       : entryOf(how.table, operands[0]);
  }
  if (node.kind == Node::Binary)
    return graph.apply(node, operands[0], operands[1]);
  size_t chosen = node.kind == Node::Lookup ? 1 + operands[0] % (operands.size() - 1) : 0;
  return operands[chosen] & lowBits(node.bits);
}

uint64_t PublicValues::of(NodeId node) {
  if (std::optional<uint64_t> value = graph.constantOf(node))
    return *value;
  if (auto value = fixed.find(node); keepsFixed && value != fixed.end())
    return value->second;
  if (auto value = cache.find(node); value != cache.end())
    return value->second;
  ++evaluations;
  auto operands = llvm::map_to_vector<4>(operandsOf(node), [&](NodeId id) { return of(id); });
  return cache[node] = operands.empty() ? inputValue(node) : apply(node, operands);
}

void PublicValues::fix(NodeId node) {
  if (!graph.constantOf(node) && fixed.try_emplace(node, of(node)).second)
    for (NodeId operand : operandsOf(node))
      fix(operand);
}

bool PublicValues::dependsOnFixed(NodeId node) const {
  constexpr size_t kFurthest = 64;
  llvm::SmallSetVector<NodeId, 8> reached;
  reached.insert(node);
  for (size_t next = 0; next < std::min(reached.size(), kFurthest); ++next) {
    if (fixed.contains(reached[next]))
      return true;
    reached.insert_range(operandsOf(reached[next]));
  }
  return false;
}

/// `now` with the bits of `mask` taken from `wanted`.
static uint64_t merged(uint64_t now, uint64_t wanted, uint64_t mask) {
  return (now & ~mask) | (wanted & mask);
}

/// A value for one operand of `node`, which is `now`, that gives `wanted` if any does.
static std::optional<uint64_t> inverseOf(const Node &node, bool isFirst, uint64_t now,
                                         uint64_t other, uint64_t wanted) {
  unsigned shift = other % 32;
  if (node.is(Opcode::And))
    return (now & ~other) | wanted;
  if (node.is(Opcode::Or))
    return merged(now & wanted, wanted, ~other);
  if (node.is(Opcode::Xor))
    return wanted ^ other;
  if (node.is(Opcode::Add))
    return wanted - other;
  if (node.is(Opcode::Sub))
    return isFirst ? wanted + other : other - wanted;
  if (node.is(Opcode::Mul) && other) {
    unsigned zeros = llvm::countr_zero(other);
    return (wanted >> zeros) * APInt(64, other >> zeros).multiplicativeInverse().getZExtValue() &
           lowBits(node.bits) >> zeros;
  }
  if (isFirst && node.is(Opcode::Shl))
    return merged(now, wanted >> shift, lowBits(node.bits) >> shift);
  if (isFirst && (node.is(Opcode::Shr) || node.is(Opcode::Sar)))
    return merged(now, wanted << shift, lowBits(node.bits) << shift);
  return std::nullopt;
}

SmallVector<uint64_t> PublicValues::inverses(Constraint goal, size_t operand) {
  const Node &node = graph[goal.node];
  ArrayRef<NodeId> operands = operandsOf(goal.node);
  auto values = llvm::map_to_vector<4>(operands, [&](NodeId id) { return of(id); });
  uint64_t now = values[operand], ones = graph[operands[operand]].ones;
  if (node.kind == Node::Resize)
    return {merged(now, goal.value, lowBits(node.bits))};
  if (node.kind == Node::Binary)
    if (auto inverse = inverseOf(node, operand == 0, now, values[1 - operand], goal.value))
      return {*inverse};

  // The rest have no formula. Values at the edge of a comparison come first.
  constexpr uint64_t kSmall = 32, kLongestTable = 4096;
  constexpr size_t kMost = 4;
  SmallVector<uint64_t> guesses, found;
  uint64_t other = operands.size() == 2 ? values[1 - operand] : goal.value;
  guesses = {other, other + 1, other - 1, ones & -ones, ones & lowBits(31), 0};
  DenseIntElementsAttr table = derived.lookup(goal.node).table;
  llvm::append_range(guesses,
                     llvm::seq(table ? std::min<uint64_t>(table.size(), kLongestTable) : kSmall));
  for (uint64_t guess : guesses) {
    values[operand] = guess &= lowBits(graph[operands[operand]].bits);
    if (!(guess & ~ones) && apply(goal.node, values) == goal.value &&
        !llvm::is_contained(found, guess))
      found.push_back(guess);
    if (found.size() == kMost)
      break;
  }
  evaluations += guesses.size() / 8;
  return found;
}

bool PublicValues::invert(Constraint goal) {
  goal.value &= lowBits(graph[goal.node].bits);
  if (of(goal.node) == goal.value)
    return true;
  if (!fuel || evaluations > lastEvaluation || graph.constantOf(goal.node) ||
      (keepsFixed && fixed.contains(goal.node)))
    return false;
  --fuel;
  ArrayRef<NodeId> operands = operandsOf(goal.node);
  if (operands.empty()) {
    changes[goal.node] = goal.value;
    cache.clear();
    return true;
  }
  size_t first = rng() % operands.size();
  for (size_t offset = 0; offset < operands.size(); ++offset) {
    size_t operand = (first + offset) % operands.size();
    if (graph.constantOf(operands[operand]))
      continue;
    for (uint64_t value : inverses(goal, operand)) {
      invert({operands[operand], value});
      if (of(goal.node) == goal.value)
        return true;
    }
  }
  return false;
}

void PublicValues::dropChanges() {
  if (!changes.empty())
    cache.clear();
  changes.clear();
}

void PublicValues::scatterInputsOf(NodeId node) {
  constexpr size_t kFurthest = 64;
  llvm::SmallSetVector<NodeId, 16> reached;
  reached.insert(node);
  for (size_t next = 0; next < std::min(reached.size(), kFurthest); ++next) {
    NodeId id = reached[next];
    reached.insert_range(operandsOf(id));
    // Mostly small values, which keep indices in range.
    if (keys.contains(id) && !(keepsFixed && fixed.contains(id)))
      changes[id] = rng() & lowBits(std::min<unsigned>(2 + rng() % 7, graph[id].bits));
  }
  evaluations += reached.size();
  cache.clear();
}

bool PublicValues::solve(ArrayRef<Constraint> constraints) {
  constexpr unsigned kAttempts = 32, kRepairs = 4, kFuel = 48, kEvaluations = 4000;
  lastEvaluation = evaluations + kEvaluations;
  auto isBroken = [&](Constraint constraint) { return of(constraint.node) != constraint.value; };
  for (unsigned attempt = 0; attempt < kAttempts; ++attempt) {
    const Constraint *broken = llvm::find_if(constraints, isBroken);
    for (size_t repairs = kRepairs + constraints.size(); repairs && broken != constraints.end();
         --repairs) {
      fuel = kFuel;
      if (!invert(*broken))
        break;
      broken = llvm::find_if(constraints, isBroken);
    }
    if (broken == constraints.end())
      return true;
    scatterInputsOf(broken->node);
    if (changes.empty() || evaluations > lastEvaluation)
      break;
  }
  dropChanges();
  return false;
}

bool PublicValues::satisfy(ArrayRef<Constraint> goals) {
  if (!solve(goals))
    return false;
  for (auto [input, value] : changes)
    current.values[keys.lookup(input)] = value;
  changes.clear();
  return true;
}

std::optional<Sample> PublicValues::sampleWhere(Constraint goal, ArrayRef<Constraint> needs,
                                                ArrayRef<Constraint> wishes) {
  llvm::SaveAndRestore mayChange(keepsFixed, false);
  SmallVector<Constraint> all{goal};
  llvm::append_range(all, needs);
  if (!solve(goal) || !solve(all))
    return std::nullopt;
  DenseMap<NodeId, uint64_t> best = changes;
  llvm::append_range(all, wishes);
  if (solve(all))
    best = changes;
  dropChanges();
  Sample sample = current;
  evaluations += sample.values.size() / 8;
  for (auto [input, value] : best)
    sample.values[keys.lookup(input)] = value;
  return sample;
}
