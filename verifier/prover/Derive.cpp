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
        if (known[index][gate].step == kNone && isComplete)
          learn(index, gate, byPigeonhole(index, gate).step);
        isComplete &= known[index][gate].step != kNone;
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
    if (step != kNone && known[index][gate].step == kNone) {
      known[index][gate] = {step, now};
      spread(index, equations.solvable[gate], equations.operands[gate]);
    }
  }

  /// The only gate on `wire` that is left, if the wire can eliminate it.
  std::optional<NodeId> lastGateOn(unsigned index, NodeId wire) const {
    auto left = llvm::make_filter_range(
        equations.gatesOn[wire], [&](NodeId gate) { return known[index][gate].step == kNone; });
    if (!llvm::hasSingleElement(left) || !equations.isSolvable(*left.begin(), wire))
      return std::nullopt;
    return *left.begin();
  }

  /// Eliminates all that it can, beginning with these wires.
  void spread(unsigned index, ArrayRef<NodeId> some, ArrayRef<NodeId> more = {}) {
    auto wires = llvm::to_vector(llvm::concat<const NodeId>(some, more));
    for (bool hasGrown = true; std::exchange(hasGrown, false);) {
      // A case may need a gate that is far from its wire, so these are tried whenever one goes.
      llvm::append_range(wires, waiting[index].takeVector());
      while (!wires.empty()) {
        NodeId wire = wires.pop_back_val();
        std::optional<NodeId> gate = lastGateOn(index, wire);
        if (!gate || !isOpen(wire, {index}))
          continue;
        tried.clear();
        unsigned step = solve(*gate, wire, {index}, 0);
        if (step == kNone) {
          waiting[index].insert(wire);
          continue;
        }
        hasGrown = true;
        known[index][*gate] = {step, now};
        wires.push_back(*gate);
        llvm::append_range(wires, equations.operands[*gate]);
      }
    }
  }

  bool isOpen(NodeId wire, Context context) const {
    return llvm::all_of(equations.probesOn[wire], [&](unsigned probe) {
      return isAbsent(probe, context) || hasCase(probe, context);
    });
  }

  unsigned solve(NodeId gate, NodeId wire, Context context, unsigned depth) {
    Step step{Step::Solve, gate, wire};
    for (NodeId other : equations.gatesOn[wire])
      if (other != gate &&
          step.premises.emplace_back(eliminate(other, context, depth + 1)) == kNone)
        return kNone;
    SmallVector<unsigned, 2> cases;
    for (unsigned probe : equations.probesOn[wire]) {
      if (isAbsent(probe, context))
        continue;
      step.probes.push_back(probe);
      if (cases.emplace_back(eliminate(gate, {context.index, probe}, 0)) == kNone)
        return kNone;
    }
    unsigned last = add(step);
    for (auto [probe, with] : llvm::zip(step.probes, cases))
      last = add({Step::Split, gate, 0, {last, with}, {probe}});
    return last;
  }

  /// Within a case, it searches a few gates deep.
  unsigned eliminate(NodeId gate, Context context, unsigned depth) {
    constexpr unsigned kDeepest = 8;
    if (known[context.index][gate].step != kNone || context.probe == kNone)
      return known[context.index][gate].step;
    const Price &price = prices[context.probe];
    if (Known own = known[price.owner][gate]; own.step != kNone && own.rank > price.rank)
      return own.step;
    if (depth == kDeepest)
      return kNone;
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
    constexpr double kOwn = 1e-3, kStray = 1e3;
    using Offer = std::tuple<double, NodeId, NodeId>;
    std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
    std::vector<NodeId> wireOf(equations.size(), kNone);
    std::vector<double> costs(equations.size());
    auto offer = [&](NodeId wire) {
      NodeId last = kNone;
      double cost = 0;
      for (NodeId gate : equations.gatesOn[wire]) {
        cost += costs[gate];
        if (wireOf[gate] == kNone && std::exchange(last, gate) != kNone)
          return;
      }
      if (last == kNone || !equations.isSolvable(last, wire))
        return;
      ShareSet columns = goal.columns[wire];
      bool strays = columns && !(columns & (1U << index | 1U << column));
      for (unsigned number : equations.probesOn[wire]) {
        const Probe &probe = goal.circuit.probes[number];
        bool isOwn = prices[number].owner == index;
        if (!isOwn && (uses[number] || (probe.kind == Probe::OutputShare && probe.share != column)))
          return;
        cost += isOwn ? kOwn : strays ? kStray : 1;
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
