//===- Samples.cpp - Runs code on samples until all of it has run ---------===//

#include "passes/Proof/Samples.h"

#include "passes/Support/Scalar.h"
#include "llvm/Support/xxhash.h"

#include <deque>
#include <set>

using namespace maskc;
using namespace maskc::proof;

namespace {

using Predicate = PublicValues::Predicate;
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

uint64_t hashOf(std::array<uint64_t, 3> words) {
  return llvm::xxh3_64bits(ArrayRef(reinterpret_cast<const uint8_t *>(words.data()), sizeof words));
}

/// Names a path by all that was decided on it.
uint64_t extended(uint64_t path, const Decision &decision, uint64_t value) {
  return hashOf({path, decision.kind, value});
}

/// The values that are worth trying in place of the one that `decision` took.
SmallVector<uint64_t> alternativesTo(const Decision &decision, SampledRun &run) {
  uint64_t value = decision.value, ones = run.circuit.graph[decision.node].ones;
  switch (decision.kind) {
  case Decision::Guard:
    return {};
  case Decision::Branch:
    return {!value};
  case Decision::Operand:
    return {0, 1, ones};
  case Decision::Span: {
    constexpr uint64_t kShort = 8, kLong = 1 << 12;
    uint64_t step = *mask::constantOf(cast<scf::ForOp>(decision.op).getStep());
    SmallVector<uint64_t> spans{step, 1, ones & mask::lowBits(31)};
    if (value < kShort * step)
      spans.append({value + step, value + 1});
    if (value < kLong * step)
      spans.push_back(2 * value + step % 2);
    return spans;
  }
  case Decision::Index:
    break;
  }
  // Shares meet where an index equals one that is used shortly before or after it.
  constexpr size_t kNeighbours = 8;
  llvm::SmallSetVector<uint64_t, 16> indices;
  ArrayRef<NodeId> all = run.indices;
  size_t first = decision.position - std::min(decision.position, kNeighbours);
  for (ArrayRef<NodeId> some : {all.drop_front(first).take_front(2 * kNeighbours + 1),
                                all.take_front(kNeighbours), all.take_back(kNeighbours)})
    for (NodeId index : some)
      indices.insert(run.values.of(index));
  indices.insert_range(std::array<uint64_t, 4>{value + 1, value - 1, 0, decision.limit - 1});
  return llvm::filter_to_vector(indices, [&](uint64_t index) { return index < decision.limit; });
}

class Sampler {
public:
  Sampler(Operation *code, CodeFacts &facts, size_t spareSteps)
      : code(code), facts(facts), limits(isa<mask::LeafOp>(code) ? kOfLeaf : kOfEntry),
        spareSteps(spareSteps) {}

  FailureOr<Coverage> checkPaths(function_ref<LogicalResult(Circuit &)> check) {
    for (std::optional<Sample> sample = Sample(); sample; sample = next()) {
      bool isFirst = !steps;
      SampledRun run(code, std::move(*sample), facts, isFirst ? kFirstSteps : kLaterSteps,
                     limits.weight);
      if (isNewPath(run) && failed(check(run.circuit)))
        return failure();
      if (run.stoppedAt)
        return Coverage{run.stoppedAt, run.circuit.incomplete, false};
      coverage.isExhaustive &= !run.isAbridged;
      if (isFirst && !run.isAbridged && run.decisions.empty())
        break;
      if (isFirst)
        for (Sample::Fill fill : {Sample::Zeros, Sample::Small, Sample::Ones, Sample::Random})
          spare.emplace_back().fill = fill;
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
      suggested.insert(path = extended(path, decision, decision.value));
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
    constexpr unsigned kRepeats = 4, kRepeatsForNewCode = 64;
    constexpr size_t kConditions = 48, kMostSpare = 1024, kMostWork = 400'000;
    DenseMap<std::pair<Operation *, unsigned>, unsigned> repeats;
    DenseSet<std::pair<NodeId, unsigned>> decided;
    DenseSet<Side> solved;
    SmallVector<Constraint> conditions;
    uint64_t path = 0;
    size_t lastWork = run.values.work() + kMostWork;
    for (const Decision &decision : run.decisions) {
      if (run.values.work() > lastWork) {
        coverage.isExhaustive = false;
        break;
      }
      Side other{decision.op, !decision.value};
      bool isNewNode = decided.insert({decision.node, decision.kind}).second;
      unsigned repeat = repeats[{decision.op, decision.kind}]++;
      auto sampleWhere = [&](uint64_t value) {
        return run.values.sampleWhere({decision.node, value},
                                      ArrayRef(conditions).take_back(kConditions));
      };
      if (decision.kind == Decision::Branch && !isDone(other) && !solved.contains(other) &&
          repeat < kRepeatsForNewCode && (spareSteps || !promised.contains(other))) {
        if (std::optional<Sample> sample = sampleWhere(other.second)) {
          solved.insert(other);
          promised.insert(other);
          suggested.insert(extended(path, decision, other.second));
          urgent.emplace_back(other, std::move(*sample));
        }
      } else if (isNewNode && repeat < kRepeats && spareSteps && spare.size() < kMostSpare) {
        for (uint64_t value : alternativesTo(decision, run))
          if (suggested.insert(extended(path, decision, value)).second)
            if (std::optional<Sample> sample = sampleWhere(value))
              spare.push_back(std::move(*sample));
      }
      if (isNewNode && decision.kind <= Decision::Guard)
        conditions.push_back({decision.node, decision.value});
      path = extended(path, decision, decision.value);
    }
  }

  std::optional<Sample> next() {
    // The latest comes first: it keeps the rare sides of its run, and adds one more.
    while (!urgent.empty()) {
      auto [side, sample] = urgent.pop_back_val();
      if (!isDone(side))
        return std::move(sample);
      spare.push_back(std::move(sample));
    }
    if (spareSteps && !spare.empty()) {
      Sample sample = std::move(spare.front());
      spare.pop_front();
      return sample;
    }
    coverage.isExhaustive &= spareSteps != 0;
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
  size_t firstOpen = 0, forcedRuns = 0;
  /// Samples for sides that had not run when they were found, and the others.
  SmallVector<std::pair<Side, Sample>, 0> urgent;
  std::deque<Sample> spare;
  DenseSet<Side> promised;
  /// The hashes of whole paths that have run, and of all beginnings that have been sought.
  std::set<uint64_t> paths, suggested;
};

} // namespace

FailureOr<Coverage> proof::checkPaths(Operation *code, CodeFacts &facts, size_t spareSteps,
                                      function_ref<LogicalResult(Circuit &)> check) {
  return Sampler(code, facts, spareSteps).checkPaths(check);
}
