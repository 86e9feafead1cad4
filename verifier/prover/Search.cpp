//===- Search.cpp - Every set of probes, the smallest first ---------------===//

#include "verifier/prover/Search.h"

#include "verifier/prover/Linear.h"
#include "verifier/prover/Sample.h"

using namespace maskc;
using namespace maskc::proof;

namespace {

// Most values of a Boolean gadget are an XOR of random words and of terms without them. Gaussian
// elimination on those bounds the shares that a set needs, and its state passes from a set to each
// set that extends it. It only ever says "secure"; all else goes to the Decider.

class XorFilter {
public:
  struct State {
    /// The random words that have a row in `pivots`.
    uint64_t used = 0;
    /// One bit for each share of each group of inputs.
    uint64_t needed = 0;
  };

  /// Gives nothing for a circuit with too many inputs, random words or terms.
  static std::optional<XorFilter> of(const Circuit &circuit) {
    constexpr size_t kMaxNodes = 4096;
    const Graph &graph = circuit.graph;
    llvm::DenseMap<unsigned, unsigned> groups;
    for (const Input &input : circuit.inputs)
      groups.try_emplace(input.group, groups.size());
    if (graph.size() > kMaxNodes || groups.size() * circuit.shares > 64)
      return std::nullopt;

    // A random word can hide a sum only if it is seen in no other way than in sums of its own
    // width.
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
          needed |= uint64_t{1} << (groups[circuit.inputs[node.value].group] * circuit.shares +
                                    node.share);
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

  /// `state` must be that of the set which was last extended at this depth or above.
  State extend(State state, size_t probe) {
    state.needed |= probes[probe].needed;
    for (Row row : probes[probe].rows) {
      while (row.randoms & -row.randoms & state.used)
        row ^= pivots[llvm::countr_zero(row.randoms)];
      if (row.randoms) {
        pivots[llvm::countr_zero(row.randoms)] = row;
        state.used |= row.randoms & -row.randoms;
      } else {
        state.needed |= needsOf(row);
      }
    }
    return state;
  }

  bool passes(State state, const Allowance &allowance) const {
    std::array<ShareSet, 64> needed;
    for (unsigned group = 0; group < groups; ++group)
      needed[group] = state.needed >> group * shares & lowBits(shares);
    return allowance.covers(ArrayRef(needed.data(), groups));
  }

private:
  static constexpr size_t kTermWords = 3;

  struct Row {
    uint64_t randoms = 0;
    std::array<uint64_t, kTermWords> terms{};

    void operator^=(const Row &other) {
      randoms ^= other.randoms;
      for (size_t word = 0; word < kTermWords; ++word)
        terms[word] ^= other.terms[word];
    }
  };

  struct Rows {
    uint64_t needed = 0;
    SmallVector<Row, 2> rows;
  };

  uint64_t needsOf(const Row &row) const {
    uint64_t needed = 0;
    for (size_t word = 0; word < kTermWords; ++word)
      for (uint64_t terms = row.terms[word]; terms; terms &= terms - 1)
        needed |= needsOfTerm[64 * word + llvm::countr_zero(terms)];
    return needed;
  }

  unsigned shares = 0, groups = 0;
  std::vector<Rows> probes;
  std::vector<uint64_t> needsOfTerm;
  std::array<Row, 64> pivots;
};

class Search {
public:
  Search(const Circuit &circuit, Budget budget, double patience)
      : circuit(circuit), budget(budget), forEnumeration(budget), patience(patience),
        decider(circuit, forEnumeration), filter(XorFilter::of(circuit)) {}

  Verdict run(Property property) {
    size_t largest = std::min<size_t>(std::max(circuit.shares, 1U) - 1, circuit.probes.size());
    verdict.totalSets = countSets(circuit);
    bool hasSeenAll = true;
    for (size_t size = 1; size <= largest && hasSeenAll; ++size) {
      hasSeenAll = extend(0, size, {property, circuit.shares}, {});
      if (hasSeenAll && verdict.holds())
        verdict.secureUpTo = size;
    }
    verdict.decidedSets = static_cast<double>(decided);
    if (!open.empty() && verdict.kind != Verdict::Leak)
      sample();
    return verdict;
  }

private:
  void sample() {
    // Even a search that has used up its time is worth this much more.
    constexpr double kLeastSeconds = 3;
    budget.deadline = std::max(budget.deadline, Budget::after(kLeastSeconds));
    Sampled sampled = sampleSets(circuit, open, budget);
    if (sampled.leaking) {
      leak(sampled.leaking->probes, sampled.leaking->allowance, std::move(sampled.evidence));
      verdict.runs = sampled.runs;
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
  /// The sets that are not decided.
  std::vector<OpenSet> open;
  SmallVector<NodeId> values;
  uint64_t decided = 0;
  Verdict verdict;
};

} // namespace

double proof::countSets(const Circuit &circuit) {
  size_t probes = circuit.probes.size();
  double sets = 1, total = 0;
  for (size_t size = 1; size < circuit.shares && size <= probes; ++size)
    total += sets = sets * static_cast<double>(probes + 1 - size) / static_cast<double>(size);
  return total;
}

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
  }
  return verdict;
}
