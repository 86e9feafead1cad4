//===- AdderPlan.cpp - Which steps of which adders become loops -----------===//

#include "passes/Bitslice/AdderLoops.h"

#include "llvm/ADT/SparseBitVector.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

using Adder = PlaneCircuit::Adder;
using Gate = PlaneCircuit::Gate;

/// A loop must save this many bytes for each cycle that it adds.
constexpr int64_t kLeastBytesForACycle = 8;
constexpr int64_t kSparePercent = 3;
constexpr unsigned kFewestSteps = 3;
/// The steps that an adder may leave straight, in order to share a loop.
constexpr unsigned kMostGivenUp = 2;

/// Bit i says whether `planes[i]` is the inverse of `wanted(i)`. Nothing if one is neither.
std::optional<uint64_t> inversions(ArrayRef<Plane> planes, function_ref<Plane(unsigned)> wanted) {
  uint64_t inverted = 0;
  for (auto [step, plane] : llvm::enumerate(planes)) {
    Plane difference = plane ^ wanted(step);
    if (difference > 1)
      return std::nullopt;
    inverted |= uint64_t{difference} << step;
  }
  return inverted;
}

std::optional<Operand> asFixed(ArrayRef<Plane> planes) {
  Operand operand{Operand::Fixed, *llvm::max_element(planes) & ~1U};
  for (auto [step, plane] : llvm::enumerate(planes))
    operand.present |= uint64_t{!isConstant(plane)} << step;
  auto inverted =
      inversions(planes, [&](unsigned i) { return isConstant(planes[i]) ? 0 : operand.source; });
  if (!inverted)
    return std::nullopt;
  operand.inverted = *inverted;
  return operand;
}

std::optional<Operand> asInput(const PlaneCircuit &circuit, ArrayRef<Plane> planes) {
  auto inputOf = [&](Plane plane) -> const Gate & {
    const Gate &gate = circuit.gateOf(plane);
    return gate.kind == Gate::Isolate ? circuit.gateOf(gate.lhs) : gate;
  };
  Operand operand{Operand::Input, inputOf(planes[0]).lhs, inputOf(planes[0]).rhs};
  for (auto [step, plane] : llvm::enumerate(planes)) {
    const Gate &gate = inputOf(plane);
    if (gate.kind != Gate::Input || gate.lhs != operand.source ||
        gate.rhs != operand.offset + step ||
        circuit.gateOf(plane).among != circuit.gateOf(planes[0]).among)
      return std::nullopt;
    operand.inverted |= uint64_t{plane % 2} << step;
  }
  return operand;
}

std::optional<Operand> asSum(const PlaneCircuit &circuit, const AdderLoop &loop,
                             ArrayRef<Plane> planes) {
  std::optional<unsigned> source = circuit.gateOf(planes.back()).adder;
  if (!source)
    return std::nullopt;
  ArrayRef<Plane> sums = circuit.getAdders()[*source].sums;
  sums = sums.drop_until([&](Plane sum) { return sum / 2 == planes[0] / 2; });
  auto inverted = sums.size() < planes.size()
                      ? std::nullopt
                      : inversions(planes, [&](unsigned step) { return sums[step]; });
  if (!inverted)
    return std::nullopt;
  return Operand{
      .kind = llvm::is_contained(loop.adders, *source) ? Operand::Forwarded : Operand::Sum,
      .source = *source,
      .offset = static_cast<unsigned>(circuit.getAdders()[*source].sums.size() - sums.size()),
      .inverted = *inverted};
}

/// What a loop changes, against straight code.
struct Estimate {
  int64_t savedBytes = 0, addedCycles = 0;
};

/// A batch of random words holds only whole iterations, and seldom fills up with what follows them.
int64_t cyclesOfFurtherFills(int64_t steps, int64_t drawsOfStep) {
  constexpr int64_t kBatch = 128, kCyclesOfFill = 150;
  int64_t words = steps * drawsOfStep;
  if (words <= kBatch)
    return kCyclesOfFill * words / kBatch / 2;
  int64_t fills = llvm::divideCeilSigned(steps, std::max<int64_t>(kBatch / drawsOfStep, 1));
  return kCyclesOfFill * std::max<int64_t>(fills - words / kBatch, 1);
}

/// Its prices were fitted to hardened code. A word is one share of a plane.
Estimate estimate(const PlaneCircuit &circuit, const AdderLoop &loop, const Strips &strips) {
  constexpr int64_t kCyclesOfLoop = 30, kCyclesOfIteration = 8, kCyclesOfPattern = 3,
                    kCyclesOfIdleWord = 10, kCyclesOfCopy = 4;
  constexpr int64_t kBytesOfPair = 72, kBytesOfWord = 24, kBytesOfCopy = 8;
  int64_t steps = loop.length(), draws = 0, carried = 0;
  Estimate total{0, kCyclesOfLoop + steps * kCyclesOfIteration};
  // An array is zeroed twice in each call, and a byte of stack counts as two of code.
  auto copyThroughArray = [&](int64_t words) {
    total.addedCycles += steps * words * kCyclesOfCopy + 2 * steps * strips.shares / strips.count;
    total.savedBytes -= steps * (words * kBytesOfCopy + int64_t{2} * 4 * strips.shares);
  };
  SmallVector<unsigned> forwarded;
  for (unsigned number : llvm::reverse(loop.adders)) {
    const Adder &adder = circuit.getAdders()[number];
    int64_t words = llvm::popcount(circuit.gateOf(adder.products[loop.first]).among);
    int64_t pairs = words * (words - 1) / 2;
    draws += pairs;
    carried += words;
    total.savedBytes += (steps - 1) * (kBytesOfPair * pairs + kBytesOfWord * words);
    if (!adder.sums.empty() && circuit.gateOf(adder.sums[loop.end - 1]).readers &&
        !llvm::is_contained(forwarded, number))
      copyThroughArray(words);
    for (const Planes *planes : {&adder.x, &adder.y}) {
      Operand operand = Operand::of(circuit, loop, *planes);
      int64_t own = llvm::popcount(operand.among);
      // Straight code does less where the operand is a constant.
      int64_t idle = llvm::count_if(ArrayRef(*planes).slice(loop.first, steps), isConstant);
      total.addedCycles += idle * own * kCyclesOfIdleWord;
      for (uint64_t pattern : {operand.present, operand.inverted})
        total.addedCycles += pattern && pattern != lowBits(steps) ? steps * kCyclesOfPattern : 0;
      if (operand.kind == Operand::Gathered)
        copyThroughArray(own);
      else if (operand.kind == Operand::Forwarded)
        forwarded.push_back(operand.source);
    }
  }
  // A lone adder would have had all the registers. Several would have spilled their carries.
  if (loop.adders.size() == 1)
    total.addedCycles += steps * draws;
  // With few shares and no sum to keep, even several would have had room.
  const Adder &last = circuit.getAdders()[loop.adders.back()];
  if (strips.shares <= kMostSharesInRegisters &&
      (last.sums.empty() || !circuit.gateOf(last.sums[loop.end - 1]).isRequired))
    total.addedCycles += steps * std::max<int64_t>(carried - strips.shares, 0) * kCyclesOfCopy;
  total.addedCycles += cyclesOfFurtherFills(steps, draws);
  return total;
}

/// Finds the longest loops that are possible, each with as many adders as it can have.
class Grouping {
public:
  /// With `mixesSteps`, an operand may be a constant in only some steps of a loop.
  Grouping(const PlaneCircuit &circuit, function_ref<unsigned(Operation *)> stageOf,
           bool mixesSteps)
      : circuit(circuit), adders(circuit.getAdders()), mixesSteps(mixesSteps) {
    findAncestors();
    for (unsigned number = 0; number < adders.size(); ++number) {
      loops.push_back(longestRun(number));
      loopOf.push_back(number);
      for (const Planes *operand : {&adders[number].x, &adders[number].y})
        if (std::optional<unsigned> feeder = feederOf(number, *operand))
          if (!adders[number].replaces && stageOf(adders[*feeder].op) == stageOf(adders[number].op))
            tryToJoin(loopOf[*feeder], number);
    }
    llvm::erase_if(loops, [](const AdderLoop &loop) { return loop.length() < kFewestSteps; });
  }

  SmallVector<AdderLoop> loops;

private:
  using Set = llvm::SparseBitVector<>;

  /// The adders that a gate depends on, and the inputs and gadgets.
  struct Ancestors {
    Set adders, sources;
  };

  void findAncestors() {
    DenseMap<std::pair<Operation *, unsigned>, unsigned> numbers;
    for (auto [number, gate] : llvm::enumerate(circuit.getGates())) {
      Ancestors own;
      for (Plane operand : circuit.operandsOf(2 * number)) {
        own.adders |= ancestors[operand / 2].adders;
        own.sources |= ancestors[operand / 2].sources;
      }
      if (gate.adder)
        own.adders.set(*gate.adder);
      if (bool isInput = gate.kind == Gate::Input; isInput || gate.kind == Gate::Gadget) {
        std::pair key(isInput ? nullptr : gate.origin, isInput ? gate.lhs : 0);
        own.sources.set(numbers.try_emplace(key, numbers.size()).first->second);
      }
      ancestors.push_back(std::move(own));
    }
  }

  /// Steps are alike if their gates have the same shares and sources. The proofs take an array for
  /// one value, so with another source they would find dependences that straight code lacks.
  AdderLoop longestRun(unsigned number) const {
    const Adder &adder = adders[number];
    const Planes &products = adder.products;
    auto isOwn = [&](unsigned step) {
      const Gate &gate = circuit.gateOf(products[step]);
      return (gate.isRequired || adder.replaces) && !gate.isShared &&
             llvm::popcount(gate.among) > 1;
    };
    auto isLike = [&](unsigned step, unsigned first) {
      bool isMixed = isConstant(adder.x[step]) != isConstant(adder.x[first]) ||
                     isConstant(adder.y[step]) != isConstant(adder.y[first]);
      return (mixesSteps || !isMixed) &&
             circuit.gateOf(products[step]).among == circuit.gateOf(products[first]).among &&
             ancestors[products[step] / 2].sources == ancestors[products[first] / 2].sources;
    };
    AdderLoop best{{number}, 0, 0};
    for (unsigned first = 0, end = 0; first < products.size();
         first = end = std::max(end, first + 1)) {
      while (end < products.size() && isOwn(end) && isLike(end, first))
        ++end;
      if (end - first > best.length())
        best = {{number}, first, end};
    }
    return best;
  }

  /// The adder whose sum is that operand, bit for bit, as far as a loop of both could reach.
  std::optional<unsigned> feederOf(unsigned number, const Planes &operand) const {
    unsigned first = loops[loopOf[number]].first;
    std::optional<unsigned> feeder =
        circuit.gateOf(operand[std::min<size_t>(first + 1, operand.size() - 1)]).adder;
    if (!feeder || adders[*feeder].sums.empty())
      return std::nullopt;
    unsigned end = std::min(loops[loopOf[number]].end, loops[loopOf[*feeder]].end);
    auto sumAt = [&](unsigned step) { return adders[*feeder].sums[step]; };
    return inversions(ArrayRef(operand).take_front(end), sumAt) ? feeder : std::nullopt;
  }

  /// Whether the loop would need one of its own results before it starts.
  bool waitsForItself(const AdderLoop &loop) const {
    Set needed, visited;
    auto need = [&](unsigned number, ArrayRef<unsigned> together) {
      for (const Planes *operand : {&adders[number].x, &adders[number].y})
        if (std::optional<unsigned> feeder = feederOf(number, *operand);
            !feeder || !llvm::is_contained(together, *feeder))
          for (Plane plane : *operand)
            needed |= ancestors[plane / 2].adders;
    };
    for (unsigned number : loop.adders)
      need(number, loop.adders);
    while (!needed.empty()) {
      unsigned next = needed.find_last();
      needed.reset(next);
      if (llvm::is_contained(loop.adders, next))
        return true;
      if (const AdderLoop &other = loops[loopOf[next]]; visited.test_and_set(loopOf[next]))
        for (unsigned number : other.adders)
          need(number, other.adders);
    }
    return false;
  }

  void tryToJoin(unsigned earlier, unsigned later) {
    const AdderLoop &one = loops[earlier], &other = loops[later];
    AdderLoop both{one.adders, std::max(one.first, other.first), std::min(one.end, other.end)};
    both.adders.append(other.adders);
    llvm::sort(both.adders);
    if (earlier == later || both.end < both.first + kFewestSteps ||
        both.length() + kMostGivenUp < std::max(one.length(), other.length()) ||
        waitsForItself(both))
      return;
    for (unsigned number : both.adders)
      loopOf[number] = later;
    loops[later] = both;
    loops[earlier] = {{}, 0, 0};
  }

  const PlaneCircuit &circuit;
  ArrayRef<Adder> adders;
  bool mixesSteps;
  std::vector<Ancestors> ancestors;
  SmallVector<unsigned> loopOf;
};

struct Plan {
  SmallVector<AdderLoop> loops;
  int64_t savedBytes = 0;
};

struct Choice {
  AdderLoop loop;
  Estimate estimate;
};

/// Fewer steps may be more alike, or fit the budget. So each stretch that pays is a choice.
std::vector<Choice> choicesWithin(const PlaneCircuit &circuit, const AdderLoop &longest,
                                  const Strips &strips) {
  std::vector<Choice> choices;
  for (AdderLoop loop = longest; loop.first < longest.end; ++loop.first)
    for (loop.end = loop.first + kFewestSteps; loop.end <= longest.end; ++loop.end)
      if (Estimate own = estimate(circuit, loop, strips);
          own.savedBytes >= kLeastBytesForACycle * own.addedCycles)
        choices.push_back({loop, own});
  return choices;
}

/// Takes the change that saves the most bytes for each cycle, until none fits the budget.
Plan choose(const PlaneCircuit &circuit, ArrayRef<AdderLoop> possible, const Strips &strips) {
  auto choices = llvm::map_to_vector(
      possible, [&](const AdderLoop &longest) { return choicesWithin(circuit, longest, strips); });
  std::vector<Choice> chosen(choices.size());
  for (int64_t spare = strips.cycles * kSparePercent / 100;;) {
    std::pair<Choice *, const Choice *> best;
    Estimate bestChange{kLeastBytesForACycle, 1};
    for (auto [now, own] : llvm::zip(chosen, choices)) {
      for (const Choice &next : own) {
        Estimate change{next.estimate.savedBytes - now.estimate.savedBytes,
                        next.estimate.addedCycles - now.estimate.addedCycles};
        if (change.savedBytes > 0 && change.addedCycles <= spare &&
            change.savedBytes * std::max<int64_t>(bestChange.addedCycles, 1) >
                bestChange.savedBytes * std::max<int64_t>(change.addedCycles, 1))
          std::tie(best, bestChange) = std::pair(std::pair(&now, &next), change);
      }
    }
    if (!best.first)
      break;
    *best.first = *best.second;
    spare -= bestChange.addedCycles;
  }
  Plan plan;
  for (const auto &[loop, own] : chosen) {
    if (own.savedBytes)
      plan.loops.push_back(loop);
    plan.savedBytes += own.savedBytes;
  }
  return plan;
}

} // namespace

Operand Operand::of(const PlaneCircuit &circuit, const AdderLoop &loop, const Planes &all) {
  ArrayRef<Plane> planes = ArrayRef(all).slice(loop.first, loop.length());
  std::optional<Operand> found = asFixed(planes);
  found = found ? found : asInput(circuit, planes);
  found = found ? found : asSum(circuit, loop, planes);
  Operand operand = found.value_or(Operand{Gathered});
  for (Plane plane : planes)
    operand.among |= circuit.gateOf(plane).among;
  return operand;
}

SmallVector<AdderLoop> mask::planAdderLoops(const PlaneCircuit &circuit, const Strips &strips,
                                            function_ref<unsigned(Operation *)> stageOf) {
  // A gate on two shares is hardly longer than the code of a loop.
  if (strips.shares < 3)
    return {};
  Plan plain = choose(circuit, Grouping(circuit, stageOf, /*mixesSteps=*/false).loops, strips);
  Plan mixed = choose(circuit, Grouping(circuit, stageOf, /*mixesSteps=*/true).loops, strips);
  return (mixed.savedBytes > plain.savedBytes ? mixed : plain).loops;
}
