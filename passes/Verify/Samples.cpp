//===- Samples.cpp - Runs code on samples until all of it has run ---------===//

#include "passes/Verify/Samples.h"

#include "passes/Analysis/Scalar.h"
#include "passes/Verify/Shape.h"

#include <map>
#include <set>

using namespace maskc;
using namespace maskc::proof;

namespace {

using Predicate = PublicValues::Predicate;

/// Goes through the decisions of a run, in order, for inputs that take it down another path.
class Alternatives {
public:
  struct Goal {
    Constraint constraint;
    /// Equal for two goals that lead the same way. It ignores the values of indices into secrets,
    /// and counts only which of them are equal.
    uint64_t name;
    /// How many conditions and equalities come before it.
    size_t conditions, equalities;
  };

  explicit Alternatives(std::unique_ptr<SampledRun> finished) : run(std::move(finished)) {
    for (auto [position, index] : llvm::enumerate(run->indices)) {
      SmallVector<size_t, 2> &firsts = firstPositions[run->values.of(index)];
      if (firsts.empty() || (firsts.size() == 1 && run->indices[firsts.front()] != index))
        firsts.push_back(position);
    }
  }

  const std::unique_ptr<SampledRun> run;

  /// What is worth trying in place of `decision`, which is the next one.
  SmallVector<Goal> to(const Decision &decision) {
    uint64_t value = decision.value, ones = run->circuit.graph[decision.node].ones;
    SmallVector<uint64_t> others;
    if (decision.kind == Decision::Element)
      return toElement(decision);
    if (decision.kind == Decision::Branch) {
      others = {!value};
    } else if (decision.kind == Decision::Operand) {
      others = {0, 1, ones};
    } else if (decision.kind == Decision::Index) {
      others = {(value + 1) % decision.limit, 0, decision.limit - 1};
    } else if (decision.kind == Decision::Span) {
      constexpr uint64_t kShort = 8, kMedium = 32, kLong = 1 << 12;
      uint64_t step = *mask::constantOf(cast<scf::ForOp>(decision.op).getStep());
      others = {1, ones & lowBits(31)};
      for (uint64_t count = 1; count <= kShort; ++count)
        others.push_back(count * step);
      if (value < kMedium * step)
        others.append({value + step, value + 1});
      if (value < kLong * step)
        others.push_back(2 * value + step % 2);
    }
    return llvm::map_to_vector(others, [&](uint64_t other) {
      return Goal{
          {decision.node, other}, nameOf(decision, other), conditions.size(), equalities.size()};
    });
  }

  /// A sample that satisfies `goal`, and takes the same branches until then. `onAnyPath` settles
  /// for one that does not.
  std::optional<Sample> sampleFor(const Goal &goal, bool onAnyPath) {
    auto latestOf = [](const auto &values, size_t count) {
      constexpr size_t kMost = 48;
      return llvm::map_to_vector(
          values.getArrayRef().take_front(count).take_back(kMost),
          [](const auto &entry) { return Constraint{entry.first, entry.second}; });
    };
    auto before = latestOf(conditions, goal.conditions);
    std::optional<Sample> sample =
        run->values.sampleWhere(goal.constraint, before, latestOf(equalities, goal.equalities));
    return sample || !onAnyPath ? sample : run->values.sampleWhere(goal.constraint, {}, {});
  }

  /// Moves on, and gives the name of the goal that `decision` satisfied.
  uint64_t pass(const Decision &decision) {
    uint64_t outcome = decision.value;
    if (decision.kind == Decision::Element) {
      outcome = partnerOf(decision.node, decision.value);
      if (outcome != kAlone)
        equalities[run->values.compare(Predicate::eq, decision.node, run->indices[outcome])] = 1;
    } else {
      bool isCondition = decision.kind == Decision::Branch || decision.kind == Decision::Guard;
      (isCondition ? conditions : equalities)[decision.node] = decision.value;
    }
    return path = nameOf(decision, outcome);
  }

private:
  static constexpr size_t kAlone = SIZE_MAX;

  uint64_t nameOf(const Decision &decision, uint64_t outcome) const {
    return hashOf({path, decision.kind, outcome});
  }

  /// The position of the first index other than `node` that is `value`, or else `kAlone`.
  size_t partnerOf(NodeId node, uint64_t value) {
    for (size_t position : firstPositions[value])
      if (run->indices[position] != node)
        return position;
    return kAlone;
  }

  /// Two shares of one element can be combined only if two nearby accesses have equal indices.
  SmallVector<Goal> toElement(const Decision &decision) {
    constexpr size_t kNeighbours = 24;
    size_t count = run->indices.size(), own = decision.position;
    // The nearest come first, since not all may get their iteration.
    SmallVector<size_t> positions;
    for (size_t distance : llvm::seq(kNeighbours))
      positions.append({own - std::min(own, distance), std::min(own + distance, count - 1)});
    llvm::append_range(positions, llvm::seq(std::min(kNeighbours, count)));
    SmallVector<Goal> goals;
    llvm::SmallDenseSet<NodeId, 16> seen{decision.node};
    for (size_t position : positions) {
      NodeId other = run->indices[position];
      if (!seen.insert(other).second)
        continue;
      uint64_t value = run->values.of(other);
      bool isEqual = value == decision.value;
      goals.push_back({{run->values.compare(Predicate::eq, decision.node, other), !isEqual},
                       nameOf(decision, isEqual ? kAlone : partnerOf(decision.node, value)),
                       conditions.size(),
                       equalities.size()});
    }
    return goals;
  }

  uint64_t path = 0;
  /// For each value among the run's indices, the positions of the first two nodes that have it.
  std::map<uint64_t, SmallVector<size_t, 2>> firstPositions;
  /// What the branches so far need, and what keeps their loops as long and their indices equal.
  llvm::SmallMapVector<NodeId, uint64_t, 4> conditions, equalities;
};

/// What the first run and each later one should take.
constexpr size_t kFirstSteps = 100'000, kLaterSteps = 20'000;
/// What setting up a run and checking its circuit take at least.
constexpr size_t kStepsPerRun = 200, kEvaluationsPerStep = 4;
/// After this many attempts to find inputs for one side of a branch, that side is forced instead.
constexpr unsigned kMostAttempts = 96;

struct Limits {
  /// Of all runs together, and of the graph of one.
  size_t steps, weight;
};
/// Each leaf is also followed alone, so the entry need not be followed to its end.
constexpr Limits kOfLeaf{20'000'000, 2'000'000}, kOfEntry{1'000'000, 400'000};

/// Whether `value` is made of constants and counters, each of whose values reaches `user`.
bool isFixedFor(Value value, Operation *user, unsigned depth = 8) {
  if (mask::constantOf(value))
    return true;
  auto areFixed = [&](ValueRange values) {
    return depth &&
           llvm::all_of(values, [&](Value other) { return isFixedFor(other, user, depth - 1); });
  };
  if (Operation *op = value.getDefiningOp())
    return mask::isArithmetic(op) && areFixed(op->getOperands());
  Operation *owner = value.getParentBlock()->getParentOp();
  if (!isa<scf::ForOp, mask::SharewiseOp>(owner) || cast<BlockArgument>(value).getArgNumber())
    return false;
  for (Operation *outer = user; outer != owner;) {
    outer = outer->getParentOp();
    if (isa<scf::IfOp>(outer) ||
        (isa<scf::ForOp>(outer) && !cast<scf::ForOp>(outer).getStaticTripCount()))
      return false;
  }
  return true;
}

/// Whether `op` goes the same ways in every run that reaches the end of the code.
bool isSteeredByConstants(Operation *op) {
  return isa<scf::IfOp, scf::ForOp>(op) &&
         llvm::all_of(op->getOperands().take_front(2),
                      [&](Value operand) { return isFixedFor(operand, op); });
}

/// Whether `goal` cuts a loop short.
bool isShort(const Decision &decision, const Alternatives::Goal &goal) {
  return decision.kind == Decision::Span && goal.constraint.value < decision.value;
}

class PathSampler {
public:
  PathSampler(Operation *code, CodeFacts &facts, size_t spareSteps)
      : code(code), facts(facts), limits(isa<mask::LeafOp>(code) ? kOfLeaf : kOfEntry),
        spareSteps(spareSteps) {}

  FailureOr<Coverage> checkPaths(function_ref<LogicalResult(SourceCircuit &)> check) {
    for (std::optional<Sample> sample = Sample(); sample; sample = next()) {
      bool isFirst = runs == 0;
      sample->seed = runs++;
      auto run = std::make_unique<SampledRun>(code, std::move(*sample), facts,
                                              isFirst ? kFirstSteps : kLaterSteps, limits.weight);
      bool isNew = isNewPath(*run);
      if (isNew && failed(checkRun(*run, check)))
        return failure();
      if (run->stoppedAt)
        return Coverage{run->stoppedAt, run->circuit.incomplete, false};
      coverage.isExhaustive &= !run->isAbridged;
      if (isFirst && !run->isAbridged && run->decisions.empty())
        break;
      if (!isFirst)
        charge(kStepsPerRun + run->steps + run->values.work() / kEvaluationsPerStep);
      if (steps > limits.steps)
        return Coverage{code, "it has too many branches for its length", false};
      noteSides(*run);
      if (isNew)
        collectLeads(std::move(run));
    }
    return coverage;
  }

private:
  struct Site {
    /// The sides that have run, have been forced, or cannot run.
    std::array<bool, 2> isDone{};
    /// For each side, the leads that wait for it, and those that have been tried.
    std::array<unsigned, 2> waiting{}, attempts{};
    /// A sample that reaches it.
    std::shared_ptr<const Sample> sample;
  };

  /// A path that is worth trying. Inputs for it are sought only when it is next.
  struct Lead {
    std::shared_ptr<Alternatives> source;
    Alternatives::Goal goal;
    Operation *op;
  };

  static LogicalResult checkRun(SampledRun &run,
                                function_ref<LogicalResult(SourceCircuit &)> check) {
    const auto &forced = run.values.sample().forced;
    if (forced.empty())
      return check(run.circuit);
    ScopedDiagnosticHandler explain(forced.front().first->getContext(), [&](Diagnostic &error) {
      for (Operation *op : llvm::make_first_range(forced))
        error.attachNote(op->getLoc()) << "that takes a way from here for which no public input "
                                          "was found; if there is none, remove that code";
      // Passes it on.
      return failure();
    });
    return check(run.circuit);
  }

  void charge(size_t taken) {
    steps += taken;
    spareSteps -= std::min(taken, spareSteps);
  }

  bool isNewPath(const SampledRun &run) {
    uint64_t path = 0;
    for (const Decision &decision : run.decisions)
      path = hashOf({path, decision.kind, decision.value});
    return paths.insert(path).second || !run.values.sample().forced.empty();
  }

  void noteSides(const SampledRun &run) {
    auto sample = std::make_shared<const Sample>(run.values.sample());
    for (const auto &[op, sides] : run.sides) {
      auto [entry, isNew] = sites.try_emplace(op);
      Site &site = entry->second;
      if (isNew)
        site = {.isDone = {onlyFails(op, false), onlyFails(op, true)}, .sample = sample};
      for (bool side : {false, true})
        site.isDone[side] |= sides.taken[side];
      if (!(site.isDone[0] && site.isDone[1]) && run.isFinished && !sides.dependsOnInputs &&
          isSteeredByConstants(op))
        site.isDone = {true, true};
    }
  }

  /// Whether the other side of `decision` has not run yet, and is worth a lead. Once the spare
  /// steps are spent, only one run may give leads to each side; `isSought` says that it is this
  /// run.
  bool leadsToNewCode(const Decision &decision, unsigned repeat, bool isSought) {
    constexpr unsigned kRepeats = 64;
    if (decision.kind != Decision::Branch || repeat > kRepeats)
      return false;
    const Site &site = sites[decision.op];
    bool side = !decision.value;
    return !site.isDone[side] && site.attempts[side] < kMostAttempts &&
           (spareSteps || isSought || !site.waiting[side]);
  }

  void collectLeads(std::unique_ptr<SampledRun> finished) {
    // A loop mostly repeats its first decisions.
    constexpr unsigned kRepeats = 8;
    auto source = std::make_shared<Alternatives>(std::move(finished));
    const SampledRun &run = *source->run;
    DenseMap<std::pair<Operation *, unsigned>, unsigned> repeats;
    DenseSet<std::tuple<Operation *, NodeId, unsigned>> decided;
    DenseSet<Operation *> sought;
    for (const Decision &decision : run.decisions) {
      bool isNew = decided.insert({decision.op, decision.node, decision.kind}).second;
      unsigned repeat = repeats[{decision.op, decision.kind}] += isNew;
      if (isNew && leadsToNewCode(decision, repeat, sought.contains(decision.op))) {
        Alternatives::Goal goal = source->to(decision).front();
        suggested.insert(goal.name);
        sought.insert(decision.op);
        ++sites[decision.op].waiting[goal.constraint.value];
        urgent.push_back({source, goal, decision.op});
      } else if (isNew && repeat <= kRepeats && spareSteps) {
        for (const Alternatives::Goal &goal : source->to(decision))
          if (suggested.insert(goal.name).second)
            spare.emplace(distance + kStepsPerRun + (isShort(decision, goal) ? 0 : run.steps),
                          Lead{source, goal, decision.op});
      }
      suggested.insert(source->pass(decision));
    }
  }

  std::optional<Sample> follow(const Lead &lead, bool onAnyPath) {
    size_t before = lead.source->run->values.work();
    std::optional<Sample> sample = lead.source->sampleFor(lead.goal, onAnyPath);
    charge((lead.source->run->values.work() - before) / kEvaluationsPerStep);
    return sample;
  }

  /// The latest comes first: it keeps the rare sides of its run, and adds one more.
  std::optional<Sample> nextForNewCode() {
    while (!urgent.empty()) {
      Lead lead = urgent.pop_back_val();
      Site &site = sites[lead.op];
      bool side = lead.goal.constraint.value;
      --site.waiting[side];
      if (site.isDone[side]) {
        if (spareSteps)
          spare.emplace(distance + kStepsPerRun + lead.source->run->steps, std::move(lead));
      } else if (site.attempts[side] < kMostAttempts) {
        ++site.attempts[side];
        if (std::optional<Sample> sample = follow(lead, /*onAnyPath=*/true))
          return sample;
      }
    }
    return std::nullopt;
  }

  std::optional<Sample> nextSpare() {
    constexpr std::array kFills{Sample::Zeros, Sample::Small, Sample::Ones, Sample::Random};
    // Leads lose a coincidence of indices where a path fails before it uses the second.
    constexpr unsigned kBlindRuns = 128;
    auto blind = [&] {
      Sample sample;
      sample.fill = blindRuns < kFills.size() ? kFills[blindRuns] : Sample::Small;
      ++blindRuns;
      return sample;
    };
    if (spareSteps && blindRuns < kFills.size())
      return blind();
    while (spareSteps && !spare.empty()) {
      auto nearest = spare.extract(spare.begin());
      distance = nearest.key();
      if (std::optional<Sample> sample = follow(nearest.mapped(), /*onAnyPath=*/false))
        return sample;
    }
    if (spareSteps && blindRuns < kBlindRuns)
      return blind();
    coverage.isExhaustive &= spareSteps || (blindRuns > kFills.size() && spare.empty());
    spare.clear();
    return std::nullopt;
  }

  std::optional<Sample> next() {
    std::optional<Sample> sample = nextForNewCode();
    if (!sample)
      sample = nextSpare();
    return sample ? sample : nextForced();
  }

  std::optional<Sample> nextForced() {
    for (; firstOpen < sites.size(); ++firstOpen) {
      auto &[op, site] = sites.begin()[firstOpen];
      for (bool side : {true, false}) {
        // Only a branch has code on its false side.
        if (std::exchange(site.isDone[side], true) || (!side && !isa<scf::IfOp>(op)))
          continue;
        Sample sample = *site.sample;
        sample.forced[op] = side;
        // The code there has indices and branches of its own.
        constexpr unsigned kForcedWithSpare = 4;
        spareSteps += forcedRuns++ < kForcedWithSpare ? 2 * kLaterSteps : 0;
        return sample;
      }
    }
    return std::nullopt;
  }

  Operation *code;
  CodeFacts &facts;
  Limits limits;
  size_t steps = 0, spareSteps;
  Coverage coverage;
  llvm::MapVector<Operation *, Site> sites;
  unsigned runs = 0, blindRuns = 0;
  size_t firstOpen = 0, forcedRuns = 0;
  /// Leads to sides that had not run when they were found.
  SmallVector<Lead, 0> urgent;
  /// The others, by the steps of the runs that led to them, so that short runs come first.
  std::multimap<size_t, Lead> spare;
  size_t distance = 0;
  /// The hashes of whole paths that have run, and of all beginnings that have been sought.
  std::set<uint64_t> paths, suggested;
};

} // namespace

FailureOr<Coverage> proof::checkPaths(Operation *code, CodeFacts &facts, size_t spareSteps,
                                      function_ref<LogicalResult(SourceCircuit &)> check) {
  return PathSampler(code, facts, spareSteps).checkPaths(check);
}
