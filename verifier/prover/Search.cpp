//===- Search.cpp - Every set of probes, the smallest first ---------------===//

#include "verifier/prover/Search.h"

#include "verifier/prover/Sample.h"
#include "verifier/prover/XorFilter.h"

using namespace maskc;
using namespace maskc::proof;

namespace {

class Search {
public:
  Search(const Circuit &circuit, Budget budget, double patience)
      : circuit(circuit), budget(budget), forEnumeration(budget), patience(patience),
        decider(circuit, forEnumeration), filter(XorFilter::of(circuit)) {}

  Verdict run(Property property) {
    size_t probes = circuit.probes.size();
    size_t largest = std::min<size_t>(std::max(circuit.shares, 1U) - 1, probes);
    double sets = 1;
    for (size_t size = 1; size <= largest; ++size)
      verdict.totalSets += sets =
          sets * static_cast<double>(probes + 1 - size) / static_cast<double>(size);
    bool hasSeenAll = true;
    for (size_t size = 1; size <= largest && hasSeenAll; ++size) {
      hasSeenAll = extend(0, size, {property, circuit.shares}, {});
      if (hasSeenAll && verdict.holds())
        verdict.secureUpTo = size;
    }
    verdict.decidedSets = static_cast<double>(decided);
    if (!open.empty() && verdict.kind != Verdict::Leak)
      sample(hasSeenAll && open.size() < kMostOpenSets);
    return verdict;
  }

private:
  /// A smaller size says nothing of a mask that is too short only at this one.
  void sample(bool areAll) {
    // Even a search that has used up its time is worth this much more.
    constexpr double kLeastSeconds = 3;
    budget.deadline = std::max(budget.deadline, Budget::after(kLeastSeconds));
    Sampled sampled = sampleSets(circuit, open, budget);
    if (sampled.leaking) {
      leak(sampled.leaking->probes, sampled.leaking->allowance, std::move(sampled.evidence));
      verdict.runs = sampled.runs;
    } else if (sampled.runs && areAll) {
      verdict.sampledSets = open.size();
      verdict.runs = sampled.runs;
    } else if (verdict.holds()) {
      giveUp("the sets of probes that were enumerated on narrower words could not all be sampled");
    }
  }

  void leak(ArrayRef<size_t> probes, const Allowance &allowance,
            SmallVector<Evidence, 0> evidence) {
    verdict.kind = Verdict::Leak;
    verdict.probes.assign(probes);
    verdict.evidence = std::move(evidence);
    verdict.limit = allowance.limit();
  }

  /// Adds `missing` probes from `first` on, in every way. Returns whether to go on.
  bool extend(size_t first, size_t missing, const Allowance &allowance, XorFilter::State state) {
    for (size_t next = first; next + missing <= circuit.probes.size(); ++next) {
      Allowance larger = allowance;
      if (const Probe &probe = circuit.probes[next]; probe.kind == Probe::OutputShare)
        larger.outputProbes |= 1U << probe.share;
      else
        ++larger.internalProbes;
      XorFilter::State extended = filter ? filter->extend(state, next) : state;
      if (missing == 1 && filter && filter->passes(extended, larger) &&
          ++decided % kSetsPerLook != 0)
        continue;
      chosen.push_back(next);
      bool goesOn = missing > 1 ? extend(next + 1, missing - 1, larger, extended)
                    : filter && filter->passes(extended, larger) ? hasTime()
                                                                 : hasTime() && decide(larger);
      chosen.pop_back();
      if (!goesOn)
        return false;
    }
    return true;
  }

  bool hasTime() {
    if (!budget.isSpent())
      return true;
    if (verdict.holds())
      giveUp("the time limit was reached");
    return false;
  }

  void giveUp(StringRef reason) {
    verdict.kind = Verdict::Undecided;
    verdict.reason = reason;
  }

  bool decide(const Allowance &allowance) {
    values.clear();
    for (size_t probe : chosen)
      llvm::append_range(values, circuit.probes[probe].values);
    Outcome outcome = decider.decide(values, allowance);
    if (outcome.kind == Outcome::Leak) {
      leak(chosen, allowance, std::move(outcome.evidence));
      return false;
    }
    if (outcome.kind != Outcome::Secure && open.size() < kMostOpenSets)
      open.push_back({chosen, allowance});
    if (outcome.kind != Outcome::Unknown) {
      ++decided;
    } else if (hasTime() && verdict.holds()) {
      giveUp("a set of probes is too large to enumerate");
      verdict.probes = chosen;
      forEnumeration.deadline = std::min(budget.deadline, Budget::after(patience));
    }
    if (outcome.kind == Outcome::SecureWhenNarrowed) {
      verdict.kind = std::max(verdict.kind, Verdict::Narrowed);
      verdict.bits = std::min(verdict.bits, outcome.bits);
    }
    return true;
  }

  /// Reading the clock takes longer than the filter does.
  static constexpr uint64_t kSetsPerLook = 1 << 16;

  static constexpr size_t kMostOpenSets = 1 << 17;

  const Circuit &circuit;
  Budget budget, forEnumeration;
  double patience;
  Decider decider;
  std::optional<XorFilter> filter;
  SmallVector<size_t> chosen;
  /// The sets that are not decided at the full size.
  std::vector<OpenSet> open;
  SmallVector<NodeId> values;
  uint64_t decided = 0;
  Verdict verdict;
};

} // namespace

Verdict proof::search(const Circuit &circuit, Property property, Budget budget, double patience) {
  if (circuit.incomplete.empty())
    return Search(circuit, budget, patience).run(property);
  // What was followed can still show a leak.
  budget.deadline = std::min(budget.deadline, Budget::after(patience));
  Verdict verdict = Search(circuit, budget, patience).run(property);
  if (verdict.kind != Verdict::Leak) {
    verdict.kind = Verdict::Undecided;
    verdict.reason = circuit.incomplete;
    verdict.secureUpTo = 0;
    verdict.sampledSets = 0;
  }
  return verdict;
}
