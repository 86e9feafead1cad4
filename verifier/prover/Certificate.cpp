//===- Certificate.cpp - Checks a certificate -----------------------------===//

#include "verifier/prover/Certificate.h"

#include "verifier/prover/Equations.h"

#include <set>

using namespace maskc;
using namespace maskc::proof;

namespace {

constexpr unsigned kNone = Price::kNone;

/// `gate` can be eliminated, unless the set holds one of `probes`, or a probe whose rank is at
/// least `paid[i]` pays for an index i.
struct Lemma {
  NodeId gate;
  SmallVector<unsigned, 2> probes;
  SmallVector<unsigned, 8> paid;

  void unlessPaid(unsigned index, unsigned rank) { paid[index] = std::min(paid[index], rank); }

  void include(const Lemma &other) {
    llvm::append_range(probes, other.probes);
    for (auto [index, rank] : llvm::enumerate(other.paid))
      unlessPaid(index, rank);
  }

  /// A probe of the set leaves its owner paid for, by itself or by one that paid before it.
  bool unlessOwnerPaid(const Price &price) {
    if (price.owner != kNone)
      unlessPaid(price.owner, price.rank);
    return price.owner != kNone;
  }
};

class Checker {
public:
  Checker(const Equations &equations, ArrayRef<Price> prices, unsigned shares)
      : equations(equations), prices(prices), shares(shares) {}

  bool derive(const Step &step) {
    if (llvm::any_of(step.premises, [&](unsigned premise) { return premise >= lemmas.size(); }))
      return false;
    Lemma lemma{step.gate, {}, SmallVector<unsigned, 8>(shares, kNone)};
    auto hasSameGate = [&](unsigned premise) { return lemmas[premise].gate == step.gate; };
    if (step.rule != Step::Solve && !llvm::all_of(step.premises, hasSameGate))
      return false;
    if (!(step.rule == Step::Solve        ? solve(step, lemma)
          : step.rule == Step::Pigeonhole ? pigeonhole(step, lemma)
                                          : split(step, lemma)))
      return false;
    llvm::sort(lemma.probes);
    lemma.probes.erase(llvm::unique(lemma.probes), lemma.probes.end());
    if (lemma.probes.empty()) {
      ShareSet unpaid = 0;
      for (auto [index, rank] : llvm::enumerate(lemma.paid))
        unpaid |= ShareSet{rank != kNone} << index;
      conditions[step.gate].push_back(unpaid);
    }
    lemmas.push_back(std::move(lemma));
    return true;
  }

  /// Whether no set that leaves the indices `unpaid` unpaid depends on `share`.
  bool hides(NodeId share, ShareSet unpaid) const {
    auto isAbsent = [&](unsigned probe) {
      return prices[probe].owner != kNone && unpaid >> prices[probe].owner & 1;
    };
    auto isEliminated = [&](NodeId gate) {
      return llvm::any_of(conditions.lookup(gate), [&](ShareSet own) { return !(own & ~unpaid); });
    };
    return llvm::all_of(equations.probesOn[share], isAbsent) &&
           llvm::all_of(equations.gatesOn[share], isEliminated);
  }

private:
  bool solve(const Step &step, Lemma &lemma) const {
    if (step.gate >= equations.size() || !equations.isSolvable(step.gate, step.wire))
      return false;
    SmallVector<NodeId> gone{step.gate};
    for (unsigned premise : step.premises) {
      lemma.include(lemmas[premise]);
      gone.push_back(lemmas[premise].gate);
    }
    for (unsigned probe : equations.probesOn[step.wire]) {
      if (llvm::is_contained(step.probes, probe))
        lemma.probes.push_back(probe);
      else if (!lemma.unlessOwnerPaid(prices[probe]))
        return false;
    }
    return llvm::all_of(equations.gatesOn[step.wire],
                        [&](NodeId gate) { return llvm::is_contained(gone, gate); });
  }

  /// Only a probe that is in the way of two premises stays a condition.
  bool pigeonhole(const Step &step, Lemma &lemma) const {
    for (unsigned premise : step.premises)
      lemma.include(lemmas[premise]);
    llvm::DenseSet<unsigned> seen;
    for (unsigned probe : std::exchange(lemma.probes, {}))
      if (!seen.insert(probe).second && !lemma.unlessOwnerPaid(prices[probe]))
        return false;
    return step.premises.size() >= shares;
  }

  /// If the probe is in the set and does not pay for its partner, none before it paid for its
  /// owner.
  bool split(const Step &step, Lemma &lemma) const {
    if (step.premises.size() != 2 || step.probes.size() != 1 || step.probes[0] >= prices.size())
      return false;
    const Price &price = prices[step.probes[0]];
    Lemma without = lemmas[step.premises[0]], with = lemmas[step.premises[1]];
    if (price.owner == kNone || price.partner == kNone || with.paid[price.owner] <= price.rank)
      return false;
    llvm::erase(without.probes, step.probes[0]);
    with.paid[price.owner] = kNone;
    lemma.include(without);
    lemma.include(with);
    lemma.unlessPaid(price.partner, price.rank);
    return true;
  }

  const Equations &equations;
  ArrayRef<Price> prices;
  unsigned shares;
  std::vector<Lemma> lemmas;
  /// For each lemma on a gate that has no probe as a condition, the indices that must be unpaid.
  llvm::DenseMap<NodeId, SmallVector<ShareSet, 4>> conditions;
};

/// Each probe pays for one index at most, so only the outputs can exceed the allowance.
bool keepsToAllowance(const Circuit &circuit, Property property, ArrayRef<Price> prices) {
  if (prices.size() != circuit.probes.size())
    return false;
  auto isIndex = [&](unsigned index) { return index < circuit.shares || index == kNone; };
  for (auto [probe, price] : llvm::zip(circuit.probes, prices)) {
    bool paysItsOwn = price.owner == probe.share && price.partner == kNone;
    bool mayPay = probe.kind != Probe::OutputShare || property == Property::NI ||
                  (property == Property::PINI && paysItsOwn);
    if (!isIndex(price.owner) || !isIndex(price.partner) || price.rank == kNone ||
        (price.owner != kNone && !mayPay))
      return false;
  }
  return true;
}

/// With sums, some index is unpaid because there are only t probes. `spare` is that one.
bool checkDerivations(const Circuit &circuit, Property property, const Certificate &certificate,
                      unsigned spare) {
  std::optional<Equations> equations =
      Equations::of(circuit, certificate.selections, certificate.sums, spare);
  if (!equations)
    return false;
  std::map<unsigned, NodeIds> sharesOfPart;
  for (NodeId id = 0; id < circuit.graph.size(); ++id)
    if (circuit.graph[id].kind == Node::Share)
      sharesOfPart[partOf(circuit, circuit.graph[id], property)].push_back(id);
  for (const auto &[key, shares] : sharesOfPart) {
    auto part = certificate.parts.find(key);
    if (part == certificate.parts.end() || spare >= part->second.derivations.size() ||
        !keepsToAllowance(circuit, property, part->second.prices))
      return false;
    Checker checker(*equations, part->second.prices, circuit.shares);
    for (const Step &step : part->second.derivations[spare])
      if (!checker.derive(step))
        return false;
    ShareSet given = certificate.sums.empty() ? 0 : 1U << spare;
    for (NodeId share : shares)
      if (!checker.hides(share, given | 1U << circuit.graph[share].share))
        return false;
  }
  return true;
}

} // namespace

size_t Certificate::size() const {
  size_t steps = 0;
  for (const Part &part : llvm::make_second_range(parts))
    for (const std::vector<Step> &derivation : part.derivations)
      steps += derivation.size();
  return steps;
}

bool proof::check(const Circuit &circuit, Property property, const Certificate &certificate) {
  // Only PINI has one payment for all inputs, and so one spare index.
  if (property < Property::NI || !circuit.incomplete.empty() || circuit.shares == 0 ||
      (property != Property::PINI && !certificate.sums.empty()))
    return false;
  Circuit own = circuit;
  narrowOperands(own);
  if (failed(applyIdentities(own, certificate.nodes, certificate.identities)))
    return false;
  return llvm::all_of(llvm::seq(certificate.sums.empty() ? 1 : own.shares), [&](unsigned spare) {
    return checkDerivations(own, property, certificate, spare);
  });
}
