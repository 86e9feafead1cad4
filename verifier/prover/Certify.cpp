//===- Certify.cpp - Looks for a certificate ------------------------------===//

#include "verifier/prover/Certify.h"

using namespace maskc;
using namespace maskc::proof;

static constexpr unsigned kNone = Price::kNone;

std::vector<ShareSet> proof::findColumns(const Circuit &circuit, const Equations &equations,
                                         ArrayRef<OpenedSum> sums) {
  std::vector<ShareSet> columns(equations.size());
  for (const Probe &probe : circuit.probes)
    if (probe.kind == Probe::OutputShare)
      for (NodeId value : probe.values)
        columns[value] |= 1U << probe.share;
  for (const OpenedSum &sum : sums)
    for (auto [index, term] : llvm::enumerate(sum.terms))
      columns[term] = sum.terms.size() > 1 ? 1U << index : 0;
  for (NodeId gate : llvm::reverse(llvm::seq<NodeId>(equations.size())))
    for (NodeId operand : equations.operands[gate])
      columns[operand] |= columns[gate];
  return columns;
}

namespace {

/// What a wire is made of.
struct Makeup {
  /// How many random words it has taken in, with repetitions.
  double masks = 0;
  /// The one that joined it last.
  NodeId newest = 0;
  /// If it has none, the indices of its shares.
  ShareSet shares = 0;

  void join(const Makeup &other) {
    if (other.masks > 0 && (masks == 0 || other.masks <= masks))
      newest = other.newest;
    masks += other.masks;
    shares |= other.masks == 0 ? other.shares : 0;
  }
};

unsigned lowestOf(ShareSet indices) { return indices ? llvm::countr_zero(indices) : kNone; }

} // namespace

// A probe belongs to the index whose shares it shows, or else to the output that it goes into. Its
// partner is the other output that its mask goes into. A sum outranks its terms.
std::vector<Price> proof::findPrices(const Circuit &circuit, Property property, unsigned part,
                                     const Equations &equations, ArrayRef<OpenedSum> sums,
                                     ArrayRef<ShareSet> columns) {
  std::vector<Makeup> makeups(equations.size());
  for (auto [id, makeup] : llvm::enumerate(makeups)) {
    const Node &node = circuit.graph[id];
    if (node.kind == Node::Random)
      makeup = {1, static_cast<NodeId>(id)};
    if (node.kind == Node::Share && partOf(circuit, node, property) == part)
      makeup.shares = 1U << node.share;
    for (NodeId operand : equations.operands[id])
      makeup.join(makeups[operand]);
  }

  std::vector<Price> prices(circuit.probes.size());
  std::vector<std::tuple<bool, double, bool, unsigned>> order;
  for (auto [number, probe, price] : llvm::enumerate(circuit.probes, prices)) {
    Makeup all;
    ShareSet any = 0, every = ~0U, shown = 0, alone = 0;
    llvm::SmallSetVector<NodeId, 8> values(probe.values.begin(), probe.values.end());
    for (size_t next = 0; next < values.size(); ++next) {
      NodeId value = values[next];
      // What goes into no output is only there to be seen, and is taken to show its operands.
      if (makeups[value].masks > 0 && !columns[value] && !equations.operands[value].empty()) {
        values.insert_range(equations.operands[value]);
        continue;
      }
      all.join(makeups[value]);
      if (makeups[value].masks > 0) {
        any |= columns[value];
        every &= columns[value];
        if (next < probe.values.size() && llvm::has_single_bit(columns[value]))
          alone |= columns[value];
      } else if (next < probe.values.size()) {
        shown |= makeups[value].shares;
      }
    }
    for (ShareSet candidates : {shown, alone, all.shares, any & every, any})
      if (price.owner == kNone)
        price.owner = lowestOf(candidates);
    ShareSet others = price.owner == kNone ? 0 : ~(1U << price.owner);
    ShareSet partners =
        any & others || all.masks == 0 ? any & others : columns[all.newest] & others;
    price.partner = llvm::popcount(partners) == 1 ? lowestOf(partners) : kNone;
    if (probe.kind == Probe::OutputShare)
      price = {property == Property::SNI ? kNone : probe.share};
    else if (llvm::is_contained(llvm::map_range(sums, [](auto &sum) { return sum.probe; }), number))
      price = {circuit.recombines ? 0 : kNone};
    order.emplace_back(price.partner == kNone, all.masks, !(any & others), number);
  }
  llvm::sort(order);
  for (auto [rank, key] : llvm::enumerate(order))
    prices[std::get<3>(key)].rank = rank;
  return prices;
}

/// Adds all that follows the identities.
static LogicalResult complete(Circuit circuit, Property property, const Budget &budget,
                              Certificate &certificate) {
  if (failed(applyIdentities(circuit, certificate.nodes, certificate.identities)))
    return failure();
  certificate.selections = findSelections(circuit.graph);
  if (property == Property::PINI)
    certificate.sums = findSums(circuit);
  std::map<unsigned, NodeIds> sharesOfPart;
  for (NodeId id = 0; id < circuit.graph.size(); ++id)
    if (circuit.graph[id].kind == Node::Share)
      sharesOfPart[partOf(circuit, circuit.graph[id], property)].push_back(id);
  std::optional<Equations> whole = Equations::of(circuit, certificate.selections, {}, 0);
  std::vector<ShareSet> columns = findColumns(circuit, *whole, certificate.sums);
  size_t weight = 0;
  for (const auto &[key, shares] : sharesOfPart) {
    Certificate::Part &part = certificate.parts[key];
    part.prices = findPrices(circuit, property, key, *whole, certificate.sums, columns);
    for (unsigned spare : llvm::seq(certificate.sums.empty() ? 1 : circuit.shares)) {
      std::optional<Equations> opened;
      if (!certificate.sums.empty())
        opened = Equations::of(circuit, certificate.selections, certificate.sums, spare);
      DerivationGoal goal{circuit, opened ? *opened : *whole, part.prices, columns,
                          shares,  opened ? spare : kNone};
      if (failed(findDerivation(goal, budget, part.derivations.emplace_back())))
        return failure();
      // A step and a price each take far less memory than a node may.
      weight += (part.derivations.back().size() + part.prices.size()) / 4;
      if (weight > budget.maxWeight)
        return failure();
    }
  }
  return success();
}

Certificate proof::findCertificate(const Circuit &circuit, Property property,
                                   const Budget &budget) {
  Circuit narrow = circuit;
  narrowOperands(narrow);
  Certificate rewritten, plain;
  findIdentities(narrow, rewritten);
  if (!rewritten.identities.empty() && succeeded(complete(narrow, property, budget, rewritten)))
    return rewritten;
  bool isComplete = succeeded(complete(std::move(narrow), property, budget, plain));
  return isComplete || rewritten.identities.empty() ? plain : rewritten;
}
