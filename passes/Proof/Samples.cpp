//===- Samples.cpp - Runs code on samples until all of it has run ---------===//

#include "passes/Proof/Samples.h"

#include "passes/Proof/Alternatives.h"
#include "passes/Proof/Shape.h"
#include "passes/Support/Scalar.h"

#include <map>
#include <set>

using namespace maskc;
using namespace maskc::proof;

namespace {

using Side = std::pair<Operation *, unsigned>;

/// What the first run and each later one should take.
constexpr size_t kFirstSteps = 100'000, kLaterSteps = 20'000;
/// What setting up a run and checking its circuit take at least.
constexpr size_t kStepsPerRun = 200;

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
    return (mask::opcodeOf(op) || mask::isResize(op) || isa<arith::CmpIOp, arith::SelectOp>(op)) &&
           areFixed(op->getOperands());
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

class Sampler {
public:
  Sampler(Operation *code, CodeFacts &facts, size_t spareSteps)
      : code(code), facts(facts), limits(isa<mask::LeafOp>(code) ? kOfLeaf : kOfEntry),
        spareSteps(spareSteps) {}

  FailureOr<Coverage> checkPaths(function_ref<LogicalResult(Circuit &)> check) {
    for (std::optional<Sample> sample = Sample(); sample; sample = next()) {
      bool isFirst = runs == 0;
      sample->seed = runs++;
      SampledRun run(code, std::move(*sample), facts, isFirst ? kFirstSteps : kLaterSteps,
                     limits.weight);
      ScopedDiagnosticHandler explain(code->getContext(), [&](Diagnostic &error) {
        for (Operation *op : llvm::make_first_range(run.values.sample().forced))
          error.attachNote(op->getLoc()) << "that takes a way from here for which no public input "
                                            "was found; if there is none, remove that code";
        // Passes it on.
        return failure();
      });
      if (isNewPath(run) && failed(check(run.circuit)))
        return failure();
      if (run.stoppedAt)
        return Coverage{run.stoppedAt, run.circuit.incomplete, false};
      coverage.isExhaustive &= !run.isAbridged;
      if (isFirst && !run.isAbridged && run.decisions.empty())
        break;
      if (isFirst)
        for (Sample::Fill fill : {Sample::Zeros, Sample::Small, Sample::Ones, Sample::Random,
                                  Sample::Small, Sample::Small})
          spare.emplace(0, Sample())->second.fill = fill;
      noteSides(run);
      suggestSamples(run);
      size_t taken = kStepsPerRun + run.steps + run.values.work() / 4;
      steps += taken;
      spareSteps -= isFirst ? 0 : std::min(taken, spareSteps);
      if (steps > limits.steps)
        return Coverage{code, "it has too many branches for its length", false};
    }
    return coverage;
  }

private:
  struct Site {
    /// The sides that have run, have been forced, or cannot run.
    std::array<bool, 2> isDone{};
    /// A sample that reaches it.
    std::shared_ptr<const Sample> sample;
  };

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
        site = {{onlyFails(op, false), onlyFails(op, true)}, sample};
      for (bool side : {false, true})
        site.isDone[side] |= sides.taken[side];
      if (!(site.isDone[0] && site.isDone[1]) && run.isFinished && !sides.dependsOnInputs &&
          isSteeredByConstants(op))
        site.isDone = {true, true};
    }
  }

  bool isDone(Side side) { return sites[side.first].isDone[side.second]; }

  void suggestSamples(SampledRun &run) {
    // A loop mostly repeats its first decisions.
    constexpr unsigned kRepeats = 8, kRepeatsForNewCode = 64;
    constexpr size_t kMostSpare = 1024, kMostWork = 400'000;
    DenseMap<std::pair<Operation *, unsigned>, unsigned> repeats;
    DenseSet<std::pair<NodeId, unsigned>> decided;
    DenseSet<Side> solved;
    Alternatives alternatives(run);
    size_t lastWork = run.values.work() + kMostWork;
    for (const Decision &decision : run.decisions) {
      if (run.values.work() > lastWork) {
        coverage.isExhaustive = false;
        break;
      }
      Side other{decision.op, !decision.value};
      bool isNewNode = decided.insert({decision.node, decision.kind}).second;
      unsigned &repeat = repeats[{decision.op, decision.kind}];
      repeat += isNewNode;
      if (decision.kind == Decision::Branch && !isDone(other) && !solved.contains(other) &&
          repeat <= kRepeatsForNewCode &&
          ((isNewNode && spareSteps) || !promised.contains(other))) {
        Alternatives::Goal goal = alternatives.to(decision).front();
        bool isWanted = suggested.insert(goal.name).second || !promised.contains(other);
        if (std::optional<Sample> sample = isWanted ? alternatives.sampleFor(goal) : std::nullopt) {
          solved.insert(other);
          promised.insert(other);
          urgent.emplace_back(other, std::move(*sample));
        }
      } else if (isNewNode && repeat <= kRepeats && spareSteps && spare.size() < kMostSpare) {
        for (const Alternatives::Goal &goal : alternatives.to(decision))
          if (suggested.insert(goal.name).second)
            if (std::optional<Sample> sample = alternatives.sampleFor(goal))
              spare.emplace(distance + kStepsPerRun + (isShort(decision, goal) ? 0 : run.steps),
                            std::move(*sample));
      }
      suggested.insert(alternatives.pass(decision));
    }
  }

  std::optional<Sample> next() {
    // The latest comes first: it keeps the rare sides of its run, and adds one more.
    while (!urgent.empty()) {
      auto [side, sample] = urgent.pop_back_val();
      if (!isDone(side))
        return std::move(sample);
      spare.emplace(distance, std::move(sample));
    }
    if (spareSteps && !spare.empty()) {
      auto nearest = spare.extract(spare.begin());
      distance = nearest.key();
      return std::move(nearest.mapped());
    }
    coverage.isExhaustive &= spareSteps || (blindRuns && spare.empty());
    // The suggestions lose a coincidence of indices where a path fails before it uses the second.
    constexpr unsigned kBlindRuns = 128;
    if (spareSteps && blindRuns++ < kBlindRuns)
      return Sample{.fill = Sample::Small, .values = DenseMap<Sample::Key, uint64_t>()};
    spare.clear();
    return nextForced();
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
  /// Samples for sides that had not run when they were found.
  SmallVector<std::pair<Side, Sample>, 0> urgent;
  /// The others, by the steps of the runs that led to them, so that short runs come first.
  std::multimap<size_t, Sample> spare;
  size_t distance = 0;
  DenseSet<Side> promised;
  /// The hashes of whole paths that have run, and of all beginnings that have been sought.
  std::set<uint64_t> paths, suggested;
};

} // namespace

FailureOr<Coverage> proof::checkPaths(Operation *code, CodeFacts &facts, size_t spareSteps,
                                      function_ref<LogicalResult(Circuit &)> check) {
  return Sampler(code, facts, spareSteps).checkPaths(check);
}
