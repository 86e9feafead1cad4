//===- XorFilter.cpp - A fast first test for sets of probes ---------------===//

#include "verifier/prover/XorFilter.h"

#include "verifier/prover/Linear.h"

using namespace maskc;
using namespace maskc::proof;

std::optional<XorFilter> XorFilter::of(const Circuit &circuit) {
  constexpr size_t kMaxNodes = 4096;
  const Graph &graph = circuit.graph;
  llvm::DenseMap<unsigned, unsigned> groups;
  for (const Input &input : circuit.inputs)
    groups.try_emplace(input.group, groups.size());
  if (graph.size() > kMaxNodes || groups.size() * circuit.shares > 64)
    return std::nullopt;

  // A random word can hide a sum only if it is seen in no other way than in sums of its own width.
  llvm::DenseMap<NodeId, Form> forms;
  NodeIds seenOtherwise;
  for (const Probe &probe : circuit.probes) {
    for (NodeId value : probe.values) {
      Form &form = forms[value] = Forms(graph, {true, graph[value].bits, 0}).of(value);
      std::erase_if(form, [](auto term) { return term.second == 0; });
      for (NodeId term : llvm::make_first_range(form))
        if (graph[term].kind != Node::Random || graph[term].modulus ||
            graph[term].bits != graph[value].bits)
          seenOtherwise.push_back(term);
    }
  }
  SmallVector<NodeId> opaque = graph.cone(seenOtherwise);

  XorFilter filter;
  filter.shares = circuit.shares;
  filter.groups = groups.size();
  llvm::DenseMap<NodeId, size_t> randoms, terms;
  auto needsOf = [&](NodeId term) {
    uint64_t needed = 0;
    for (NodeId id : graph.cone(term))
      if (const Node &node = graph[id]; node.kind == Node::Share)
        needed |=
            uint64_t{1} << (groups[circuit.inputs[node.value].group] * circuit.shares + node.share);
    return needed;
  };
  for (const Probe &probe : circuit.probes) {
    Rows &own = filter.probes.emplace_back();
    for (NodeId value : probe.values) {
      Row row;
      for (NodeId term : llvm::make_first_range(forms[value])) {
        bool isOpaque = llvm::binary_search(opaque, term);
        auto &numbers = isOpaque ? terms : randoms;
        auto [entry, isNew] = numbers.try_emplace(term, numbers.size());
        if (numbers.size() > (isOpaque ? 64 * kTermWords : 64))
          return std::nullopt;
        (isOpaque ? row.terms[entry->second / 64] : row.randoms) |= uint64_t{1}
                                                                    << entry->second % 64;
        if (isOpaque && isNew)
          filter.needsOfTerm.push_back(needsOf(term));
      }
      if (row.randoms)
        own.rows.push_back(row);
      else
        own.needed |= filter.needsOf(row);
    }
  }
  return filter;
}
