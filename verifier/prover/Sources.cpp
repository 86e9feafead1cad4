//===- Sources.cpp - The few words that each step of a product reveals ----===//

#include "verifier/prover/Sources.h"

using namespace maskc;
using namespace maskc::proof;

NumberedSets::Id NumberedSets::idOf(std::vector<uint32_t> set) {
  constexpr size_t kMostMembers = 256;
  if (set.size() > kMostMembers)
    return kTooLarge;
  if (auto known = ids.find(set); known != ids.end())
    return known->second;
  auto id = static_cast<Id>(members.size());
  return ids[members.emplace_back(std::move(set))] = id;
}

NumberedSets::Id NumberedSets::both(Id lhs, Id rhs) {
  if (lhs > rhs)
    std::swap(lhs, rhs);
  if (lhs == kEmpty || lhs == rhs)
    return rhs;
  if (lhs == kTooLarge)
    return lhs;
  auto [entry, isNew] = unions.try_emplace({lhs, rhs});
  if (isNew) {
    std::vector<uint32_t> all;
    std::ranges::set_union(members[lhs], members[rhs], std::back_inserter(all));
    entry->second = idOf(std::move(all));
  }
  return entry->second;
}

Sources::Sources(const Circuit &circuit, IsSource isSource)
    : circuit(circuit), infos(circuit.graph.size()) {
  for (NodeId id : circuit.graph.cone(circuit.roots()))
    if (circuit.graph[id].hidden)
      infos[id] = infoOf(id, isSource);
}

Sources::Info Sources::infoOf(NodeId id, IsSource isSource) {
  const Node &node = circuit.graph[id];
  if (node.isVariable())
    return {sets.single(id), node.kind == Node::Random, false, true};
  Info info;
  for (NodeId operand : node.operands) {
    info.sources = sets.both(info.sources, infos[operand].sources);
    info.readsRandomness |= infos[operand].readsRandomness;
    info.holdsProduct |= infos[operand].holdsProduct;
  }
  info.holdsProduct |= node.kind == Node::Lookup && sets[info.sources].size() > 1;
  hasLongProduct |= info.holdsProduct && !info.readsRandomness && node.kind != Node::Resize;
  const Info &lhs = infos[node.operands.front()], &rhs = infos[node.operands.back()];
  if (node.kind != Node::Binary || !lhs.sources || !rhs.sources) {
    info.isInPlace = (lhs.isInPlace || rhs.isInPlace) &&
                     (node.kind == Node::Resize || node.is(Opcode::And) || node.is(Opcode::Xor));
    return info;
  }
  bool joins = lhs.sources != rhs.sources;
  if (!node.is(Opcode::Xor)) {
    info.holdsProduct |= joins && (node.is(Opcode::And) || node.is(Opcode::Mul));
    return info;
  }
  hasLongProduct |= lhs.holdsProduct && rhs.holdsProduct &&
                    (info.sources == lhs.sources || info.sources == rhs.sources);
  auto isSummand = [](const Info &own) { return own.isInPlace || !own.readsRandomness; };
  bool addsMask = joins && (isSummand(lhs) || isSummand(rhs));
  if (info.readsRandomness && (isSource ? isSource(id, addsMask) : addsMask))
    return {sets.single(id), true, false, true};
  return info;
}

std::optional<std::vector<Probe>> Sources::probes() {
  std::vector<Probe> stronger;
  for (const Probe &probe : circuit.probes) {
    NumberedSets::Id all = NumberedSets::kEmpty;
    for (NodeId value : probe.values)
      all = sets.both(all, infos[value].sources);
    if (all == NumberedSets::kTooLarge)
      return std::nullopt;
    if (all != NumberedSets::kEmpty)
      stronger.emplace_back(probe).values.assign(sets[all]);
  }
  return stronger;
}
