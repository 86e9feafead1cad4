//===- Samples.cpp - Runs code on samples until all of it has run ---------===//

#include "passes/Verify/Samples.h"

#include "passes/Analysis/Scalar.h"
#include "passes/Verify/Alternatives.h"
#include "passes/Verify/Shape.h"

#include <map>
#include <set>

using namespace maskc;
using namespace maskc::proof;

namespace {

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
