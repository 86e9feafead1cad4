//===- Search.cpp - Every set of probes, the smallest first ---------------===//

#include "passes/Proof/Search.h"

#include "passes/Proof/XorFilter.h"

using namespace maskc;
using namespace maskc::proof;

namespace {

class Search {
public:
  Search(const Circuit &circuit, Budget budget, double patience)
      : circuit(circuit), budget(budget), patience(patience), judge(circuit, this->budget),
        filter(XorFilter::of(circuit)) {}

  Verdict run(Claim property) {
    size_t probes = circuit.probes.size();
    size_t largest = std::min<size_t>(std::max(circuit.shares, 1U) - 1, probes);
    double sets = 1;
    for (size_t size = 1; size <= largest; ++size)
      verdict.totalSets += sets =
          sets * static_cast<double>(probes + 1 - size) / static_cast<double>(size);
    for (size_t size = 1; size <= largest; ++size) {
      if (!extend(0, size, {property, circuit.shares}, {}))
        break;
      if (verdict.holds())
        verdict.secureUpTo = size;
    }
    verdict.decidedSets = static_cast<double>(decided);
    return verdict;
  }

private:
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
    Judgement judgement = judge.judge(values, allowance);
    if (judgement.kind == Judgement::Leak) {
      verdict.kind = Verdict::Leak;
      verdict.probes = chosen;
      verdict.evidence = std::move(judgement.evidence);
      verdict.limit = allowance.limit();
      return false;
    }
    if (judgement.kind != Judgement::Unknown) {
      ++decided;
    } else if (hasTime() && verdict.holds()) {
      giveUp("a set of probes is too large to enumerate");
      verdict.probes = chosen;
      budget.deadline = std::min(budget.deadline, Budget::after(patience));
    }
    if (judgement.kind == Judgement::SecureWhenNarrowed) {
      verdict.kind = std::max(verdict.kind, Verdict::Narrowed);
      verdict.bits = std::min(verdict.bits, judgement.bits);
    }
    return true;
  }

  /// Reading the clock takes longer than the filter does.
  static constexpr uint64_t kSetsPerLook = 1 << 16;

  const Circuit &circuit;
  Budget budget;
  double patience;
  Judge judge;
  std::optional<XorFilter> filter;
  SmallVector<size_t> chosen;
  SmallVector<NodeId> values;
  uint64_t decided = 0;
  Verdict verdict;
};

} // namespace

Verdict proof::search(const Circuit &circuit, Claim property, Budget budget, double patience) {
  if (circuit.incomplete.empty())
    return Search(circuit, budget, patience).run(property);
  // What was followed can still show a leak.
  budget.deadline = std::min(budget.deadline, Budget::after(patience));
  Verdict verdict = Search(circuit, budget, patience).run(property);
  if (verdict.kind != Verdict::Leak) {
    verdict.kind = Verdict::Undecided;
    verdict.reason = circuit.incomplete;
    verdict.secureUpTo = 0;
  }
  return verdict;
}
