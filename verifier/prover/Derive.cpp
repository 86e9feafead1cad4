//===- Derive.cpp - Finds the steps of a certificate ----------------------===//
// It goes through the probes from the highest rank down, as they would pay. For each index it keeps
// the gates that can be eliminated if no probe so far has paid for that index.

#include "verifier/prover/Certify.h"

#include <queue>

using namespace maskc;
using namespace maskc::proof;

namespace {

constexpr unsigned kNone = Price::kNone;

/// A step, and the rank from which on its index must be unpaid.
struct Known {
  unsigned step = kNone, rank = 0;
};

class Deriver {
public:
  Deriver(const DerivationGoal &goal, const Budget &budget)
      : goal(goal), equations(goal.equations), prices(goal.prices), budget(budget),
        known(goal.circuit.shares, std::vector<Known>(equations.size())),
        waiting(goal.circuit.shares) {}

  LogicalResult run(std::vector<Step> &result) {
    descend();
    std::vector<unsigned> wanted;
    bool isComplete = true;
    for (NodeId share : goal.shares) {
      unsigned index = goal.circuit.graph[share].share;
      isComplete &= llvm::all_of(equations.probesOn[share],
                                 [&](unsigned probe) { return isAbsent(probe, {index}); });
      for (NodeId gate : equations.gatesOn[share]) {
        if (!isKnown(index, gate) && isComplete)
          learn(index, gate, byPigeonhole(index, gate).step);
        isComplete &= isKnown(index, gate);
        wanted.push_back(known[index][gate].step);
      }
    }
    result = stepsBehind(wanted);
    return success(isComplete);
  }

private:
  /// `index` is unpaid so far. In the case that `probe` is in the set, its owner was too, up to it.
  struct Context {
    unsigned index, probe = kNone;
  };

  void descend() {
    now = prices.size();
    std::vector<unsigned> byRank(now);
    for (auto [probe, price] : llvm::enumerate(prices))
      byRank[price.rank] = probe;
    for (unsigned index = 0; index < known.size(); ++index)
      spread(index, llvm::to_vector<4>(llvm::seq<NodeId>(equations.size())));

    // An output that pays nothing is in the way of its own index.
    std::multimap<unsigned, std::tuple<unsigned, NodeId, unsigned>, std::greater<>> outputs;
    for (auto [probe, price] : llvm::zip(goal.circuit.probes, prices))
      if (probe.kind == Probe::OutputShare && price.owner == kNone)
        for (NodeId gate : probe.values)
          if (Known found = byPigeonhole(probe.share, gate); found.step != kNone)
            outputs.emplace(found.rank, std::tuple(probe.share, gate, found.step));

    constexpr unsigned kRanksPerLook = 64;
    while (now > 0 && (now % kRanksPerLook != 0 || !budget.isSpent())) {
      unsigned probe = byRank[--now];
      for (; !outputs.empty() && outputs.begin()->first >= now; outputs.erase(outputs.begin())) {
        auto [index, gate, step] = outputs.begin()->second;
        learn(index, gate, step);
      }
      for (unsigned index : {prices[probe].owner, prices[probe].partner})
        if (index != kNone)
          spread(index, goal.circuit.probes[probe].values);
    }
  }

  bool isAbsent(unsigned probe, Context context) const {
    const Price &price = prices[probe];
    return price.owner != kNone &&
           (price.owner == goal.spare || (price.owner == context.index && price.rank >= now) ||
            (context.probe != kNone && price.owner == prices[context.probe].owner &&
             price.rank > prices[context.probe].rank));
  }

  /// Within the case of a probe, only those that pay after it for the same owner get cases too.
  bool hasCase(unsigned probe, Context context) const {
    const Price &price = prices[probe];
    return price.partner == context.index && price.rank >= now &&
           (context.probe == kNone ||
            (price.owner == prices[context.probe].owner && probe != context.probe));
  }

  unsigned add(Step step) {
    steps.push_back(std::move(step));
    return steps.size() - 1;
  }

  void learn(unsigned index, NodeId gate, unsigned step) {
    if (step != kNone && !isKnown(index, gate)) {
      known[index][gate] = {step, now};
      spread(index, equations.solvable[gate], equations.operands[gate]);
    }
  }

  /// Eliminates all that it can, beginning with these wires.
  void spread(unsigned index, ArrayRef<NodeId> some, ArrayRef<NodeId> more = {}) {
    auto wires = llvm::to_vector(llvm::concat<const NodeId>(some, more));
    for (bool hasGrown = true; std::exchange(hasGrown, false);) {
      // A case may need a gate that is far from its wire, so these are tried whenever one goes.
      llvm::append_range(wires, waiting[index].takeVector());
      while (!wires.empty()) {
        NodeId wire = wires.pop_back_val();
        for (NodeId gate : equations.gatesOn[wire]) {
          if (isKnown(index, gate) || !equations.isSolvable(gate, wire) ||
              !needsOnlyCases(gate, wire, {index}, 0))
            continue;
          tried.clear();
          size_t before = steps.size();
          if (unsigned step = solve(gate, wire, {index}, 0); step != kNone) {
            known[index][gate] = {step, now};
            hasGrown = true;
            wires.push_back(gate);
            llvm::append_range(wires, equations.operands[gate]);
            continue;
          }
          steps.resize(before);
          if (waiting[index].insert(wire) && wire == gate)
            llvm::append_range(wires, equations.operands[gate]);
        }
      }
    }
  }

  bool isKnown(unsigned index, NodeId gate) const { return known[index][gate].step != kNone; }

  bool isOpen(NodeId wire, Context context) const {
    return llvm::all_of(equations.probesOn[wire], [&](unsigned probe) {
      return isAbsent(probe, context) || hasCase(probe, context);
    });
  }

  /// Whether `wire` eliminates `gate` if the set has no probe that gets a case. Gates that read the
  /// wire may first go by their results.
  bool needsOnlyCases(NodeId gate, NodeId wire, Context context, unsigned depth) const {
    constexpr unsigned kDeepest = 3;
    return isOpen(wire, context) && llvm::all_of(equations.gatesOn[wire], [&](NodeId other) {
             return other == gate || knownStep(other, context) != kNone ||
                    (other != wire && depth < kDeepest &&
                     needsOnlyCases(other, other, context, depth + 1));
           });
  }

  unsigned knownStep(NodeId gate, Context context) const {
    if (isKnown(context.index, gate) || context.probe == kNone)
      return known[context.index][gate].step;
    const Price &price = prices[context.probe];
    Known own = known[price.owner][gate];
    return own.rank > price.rank ? own.step : kNone;
  }

  /// The step in which the set has none of the probes that it adds to `cases`.
  unsigned solveWithout(NodeId gate, NodeId wire, Context context, unsigned depth,
                        llvm::SmallSetVector<unsigned, 4> &cases) {
    Step step{Step::Solve, gate, wire};
    for (NodeId other : equations.gatesOn[wire]) {
      if (other == gate)
        continue;
      unsigned premise = eliminate(other, context, depth + 1);
      if (premise == kNone && other != wire && needsOnlyCases(other, other, context, 0))
        premise = solveWithout(other, other, context, depth + 1, cases);
      if (premise == kNone)
        return kNone;
      step.premises.push_back(premise);
    }
    llvm::copy_if(equations.probesOn[wire], std::back_inserter(step.probes),
                  [&](unsigned probe) { return !isAbsent(probe, context); });
    cases.insert_range(step.probes);
    return add(std::move(step));
  }

  unsigned solve(NodeId gate, NodeId wire, Context context, unsigned depth) {
    llvm::SmallSetVector<unsigned, 4> cases;
    unsigned last = solveWithout(gate, wire, context, depth, cases);
    for (unsigned probe : cases) {
      unsigned with = last == kNone ? kNone : eliminate(gate, {context.index, probe}, 0);
      if (with == kNone)
        return kNone;
      last = add({Step::Split, gate, 0, {last, with}, {probe}});
    }
    return last;
  }

  /// Within a case, it searches a few gates deep.
  unsigned eliminate(NodeId gate, Context context, unsigned depth) {
    constexpr unsigned kDeepest = 8;
    if (unsigned step = knownStep(gate, context);
        step != kNone || context.probe == kNone || depth >= kDeepest)
      return step;
    if (auto [entry, isNew] = tried.try_emplace({gate, context.probe}, kNone); !isNew)
      return entry->second;
    for (NodeId wire : equations.solvable[gate])
      if (unsigned step = isOpen(wire, context) ? solve(gate, wire, context, depth) : kNone;
          step != kNone)
        return tried[{gate, context.probe}] = step;
    return kNone;
  }

  /// One way to `gate` from each output. Only probes that `index` owns may be on two of them.
  Known byPigeonhole(unsigned index, NodeId gate) {
    size_t before = steps.size();
    Step step{Step::Pigeonhole, gate};
    std::vector<unsigned> uses(prices.size());
    for (unsigned column = 0; column < known.size(); ++column) {
      if (budget.isSpent() ||
          step.premises.emplace_back(cheapestWay(index, gate, column, uses)) == kNone) {
        steps.resize(before);
        return {};
      }
    }
    Known found{add(step), static_cast<unsigned>(prices.size())};
    for (auto [price, count] : llvm::zip(prices, uses))
      found.rank = count > 1 ? std::min(found.rank, price.rank) : found.rank;
    return found;
  }

  /// Dijkstra's algorithm, where a wire waits for all its gates but one. A way that strays from the
  /// two columns would take probes that another way needs.
  unsigned cheapestWay(unsigned index, NodeId target, unsigned column,
                       std::vector<unsigned> &uses) {
    constexpr double kOwn = 1e-6, kStray = 1e3;
    using Offer = std::tuple<double, NodeId, NodeId>;
    std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
    std::vector<NodeId> wireOf(equations.size(), kNone);
    std::vector<double> costs(equations.size());
    auto offer = [&](NodeId wire) {
      ShareSet columns = goal.columns[wire];
      double weight = columns && !(columns & (1U << index | 1U << column)) ? kStray : 1, cost = 0;
      NodeId last = kNone;
      for (NodeId gate : equations.gatesOn[wire]) {
        // A gate that goes into no output stands for a probe on this wire.
        cost += goal.columns[gate] ? costs[gate] : weight * costs[gate];
        if (wireOf[gate] == kNone && std::exchange(last, gate) != kNone)
          return;
      }
      if (last == kNone || !equations.isSolvable(last, wire))
        return;
      for (unsigned number : equations.probesOn[wire]) {
        const Probe &probe = goal.circuit.probes[number];
        bool isOwn = prices[number].owner == index;
        if (!isOwn && (uses[number] || (probe.kind == Probe::OutputShare && probe.share != column)))
          return;
        cost += isOwn ? kOwn : weight;
      }
      offers.emplace(cost, last, wire);
    };
    for (NodeId wire = 0; wire < equations.size(); ++wire)
      if (equations.gatesOn[wire].size() == 1)
        offer(wire);
    NodeIds order;
    while (wireOf[target] == kNone) {
      if (offers.empty())
        return kNone;
      auto [cost, gate, wire] = offers.top();
      offers.pop();
      if (wireOf[gate] != kNone)
        continue;
      wireOf[gate] = wire;
      costs[gate] = cost;
      order.push_back(gate);
      for (NodeId next : llvm::concat<const NodeId>(ArrayRef(gate), equations.operands[gate]))
        offer(next);
    }
    return addWay(order, wireOf, uses);
  }

  /// Adds the steps that the last gate of `order` needs.
  unsigned addWay(ArrayRef<NodeId> order, ArrayRef<NodeId> wireOf, std::vector<unsigned> &uses) {
    llvm::DenseMap<NodeId, unsigned> stepOf{{order.back(), kNone}};
    for (NodeId gate : llvm::reverse(order))
      if (stepOf.contains(gate))
        for (NodeId other : equations.gatesOn[wireOf[gate]])
          stepOf.try_emplace(other, kNone);
    llvm::DenseSet<unsigned> probes;
    for (NodeId gate : order) {
      if (!stepOf.contains(gate))
        continue;
      Step step{Step::Solve, gate, wireOf[gate], {}, equations.probesOn[wireOf[gate]]};
      for (NodeId other : equations.gatesOn[step.wire])
        if (other != gate)
          step.premises.push_back(stepOf.lookup(other));
      probes.insert_range(step.probes);
      stepOf[gate] = add(std::move(step));
    }
    for (unsigned probe : probes)
      ++uses[probe];
    return steps.size() - 1;
  }

  std::vector<Step> stepsBehind(ArrayRef<unsigned> wanted) {
    std::vector<bool> isNeeded(steps.size());
    for (unsigned step : wanted)
      if (step != kNone)
        isNeeded[step] = true;
    for (size_t step : llvm::reverse(llvm::seq(steps.size())))
      if (isNeeded[step])
        for (unsigned premise : steps[step].premises)
          isNeeded[premise] = true;
    std::vector<Step> kept;
    std::vector<unsigned> numbers(steps.size());
    for (auto [number, step] : llvm::enumerate(steps)) {
      if (!isNeeded[number])
        continue;
      for (unsigned &premise : step.premises)
        premise = numbers[premise];
      numbers[number] = kept.size();
      kept.push_back(std::move(step));
    }
    return kept;
  }

  const DerivationGoal &goal;
  const Equations &equations;
  ArrayRef<Price> prices;
  const Budget &budget;
  /// The rank of the last probe that has had its turn.
  unsigned now = 0;
  std::vector<Step> steps;
  /// By index and gate.
  std::vector<std::vector<Known>> known;
  /// For each index, the wires that only a case is missing for.
  std::vector<llvm::SetVector<NodeId>> waiting;
  /// By gate and the probe of the case, within one attempt.
  llvm::DenseMap<std::pair<NodeId, unsigned>, unsigned> tried;
};

} // namespace

LogicalResult proof::findDerivation(const DerivationGoal &goal, const Budget &budget,
                                    std::vector<Step> &steps) {
  // It may find a step for each gate and index, which takes an eighth of a node's memory.
  if (goal.equations.size() * goal.circuit.shares / 8 > budget.maxWeight || budget.isSpent())
    return failure();
  return Deriver(goal, budget).run(steps);
}
