//===- Distribution.cpp - Counts every outcome of a small circuit ---------===//
// A *point* is one value of all the inputs, with the random bits lowest. Gates are evaluated on 64
// points at once.

#include "verifier/prover/Distribution.h"

#include "llvm/ADT/BitVector.h"

#include <random>

using namespace maskc;
using namespace maskc::proof;

/// The number of the distribution of an assignment that is out of range.
constexpr uint32_t kImpossible = 0;

/// Bit `position` of the points from `start` on.
static uint64_t planeOf(size_t position, uint64_t start) {
  constexpr std::array<uint64_t, 6> kLow{0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc,
                                         0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00,
                                         0xffff0000ffff0000, 0xffffffff00000000};
  return position < kLow.size() ? kLow[position] : -(start >> position & 1);
}

Part::Part(const Graph &graph, const Gates &whole, ArrayRef<Bit> wanted) {
  llvm::SetVector<uint32_t> reached;
  llvm::SetVector<Bit> ranges;
  reached.insert(0);
  for (Bit bit : wanted)
    reached.insert(bit / 2);
  for (size_t next = 1; next < reached.size(); ++next) {
    const Gate &gate = whole.gates[reached[next]];
    if (gate.kind != Gate::Input) {
      reached.insert(gate.lhs / 2);
      reached.insert(gate.rhs / 2);
    } else if (auto range = whole.inRange.find(gate.lhs); range != whole.inRange.end()) {
      ranges.insert(range->second);
      reached.insert(range->second / 2);
    }
  }
  auto ordered = reached.takeVector();
  llvm::sort(ordered);
  auto renumbered = [&](Bit bit) -> Bit {
    return 2 * (llvm::lower_bound(ordered, bit / 2) - ordered.begin()) + bit % 2;
  };
  for (uint32_t old : ordered) {
    Gate gate = whole.gates[old];
    auto number = static_cast<uint32_t>(gates.size());
    if (gate.kind != Gate::Input) {
      gates.push_back({gate.kind, renumbered(gate.lhs), renumbered(gate.rhs)});
      continue;
    }
    gates.push_back({Gate::Input, 0, 0});
    if (graph[gate.lhs].kind == Node::Random) {
      randoms.push_back(number);
      continue;
    }
    if (!llvm::is_contained(variables, gate.lhs)) {
      variables.push_back(gate.lhs);
      greatest.push_back(graph[gate.lhs].most);
    }
    fixed.push_back({number, static_cast<uint32_t>(variables.size() - 1), gate.rhs});
  }
  outputs = llvm::map_to_vector<32>(wanted, renumbered);
  conditions = llvm::map_to_vector<32>(ranges, renumbered);
  isAffine = findIsAffine();
}

/// No product has a random bit behind both its operands. With few such bits, counting is as fast.
bool Part::findIsAffine() const {
  if (randoms.size() < kAffineBits || randoms.size() + fixed.size() >= 60 || !conditions.empty())
    return false;
  llvm::BitVector isRandom(gates.size());
  for (uint32_t gate : randoms)
    isRandom.set(gate);
  for (size_t number = 1; number < gates.size(); ++number) {
    const Gate &gate = gates[number];
    if (gate.kind == Gate::And && isRandom[gate.lhs / 2] && isRandom[gate.rhs / 2])
      return false;
    if (gate.kind != Gate::Input)
      isRandom[number] = isRandom[gate.lhs / 2] || isRandom[gate.rhs / 2];
  }
  return true;
}

static uint64_t read(ArrayRef<uint64_t> planes, Bit bit) {
  return planes[bit / 2] ^ -uint64_t{bit % 2};
}

std::array<uint64_t, 64> Part::evaluate(MutableArrayRef<uint64_t> planes, unsigned lanes) const {
  for (size_t number = 1; number < gates.size(); ++number)
    if (const Gate &gate = gates[number]; gate.kind != Gate::Input)
      planes[number] = gate.kind == Gate::And ? read(planes, gate.lhs) & read(planes, gate.rhs)
                                              : read(planes, gate.lhs) ^ read(planes, gate.rhs);
  std::array<uint64_t, 64> values{};
  for (Bit output : outputs)
    for (uint64_t bits = read(planes, output), lane = 0; lane < lanes; ++lane)
      values[lane] = values[lane] << 1 | (bits >> lane & 1);
  return values;
}

std::optional<std::vector<uint32_t>>
Part::classifySpaces(uint64_t count, unsigned shift, const Budget &budget,
                     llvm::function_ref<uint64_t(size_t, uint64_t)> plane) const {
  // Point 0 has no random bit set, and each other point has one.
  std::vector<uint64_t> planes(gates.size()), space;
  for (auto [position, gate] : llvm::enumerate(randoms))
    planes[gate] = uint64_t{2} << position;
  std::map<std::vector<uint64_t>, uint32_t> numbers{{{}, kImpossible}};
  std::vector<uint32_t> classes;
  for (uint64_t assignment = 0; assignment < count; ++assignment) {
    if (assignment % 4096 == 0 && assignment && budget.isSpent())
      return std::nullopt;
    for (auto [index, bit] : llvm::enumerate(fixed))
      planes[bit.gate] = plane(index, assignment << shift);
    std::array<uint64_t, 64> values = evaluate(planes, randoms.size() + 1);
    // The reduced basis and the least point are the same for equal spaces.
    auto least = [&](uint64_t value) {
      for (uint64_t direction : space)
        value = std::min(value, value ^ direction);
      return value;
    };
    space.clear();
    for (uint64_t value : ArrayRef(values).slice(1, randoms.size())) {
      if (uint64_t direction = least(value ^ values[0])) {
        for (uint64_t &earlier : space)
          earlier = std::min(earlier, earlier ^ direction);
        space.push_back(direction);
      }
    }
    llvm::sort(space);
    space.push_back(least(values[0]));
    classes.push_back(numbers.try_emplace(space, numbers.size()).first->second);
  }
  return classes;
}

std::vector<uint32_t> Part::key() const {
  std::vector<uint32_t> words;
  for (size_t size : {gates.size(), fixed.size(), outputs.size()})
    words.push_back(size);
  for (const Gate &gate : gates)
    words.insert(words.end(), {gate.kind, gate.lhs, gate.rhs});
  for (const FixedBit &bit : fixed)
    words.insert(words.end(), {bit.gate, bit.variable, bit.position});
  llvm::append_range(words, outputs);
  llvm::append_range(words, conditions);
  return words;
}

std::optional<std::vector<uint32_t>>
Part::classify(uint64_t count, unsigned shift, const Budget &budget,
               llvm::function_ref<uint64_t(size_t, uint64_t)> plane) const {
  if (isAffine)
    return classifySpaces(count, shift, budget, plane);
  std::vector<uint64_t> planes(gates.size()), outcomes;
  std::map<std::vector<uint64_t>, uint32_t> numbers{{{}, kImpossible}};
  std::vector<uint32_t> classes;
  for (uint64_t start = 0, points = count << shift; start < points; start += 64) {
    if (start % 4096 == 0 && start && budget.isSpent())
      return std::nullopt;
    for (auto [position, gate] : llvm::enumerate(randoms))
      planes[gate] = planeOf(position, start);
    for (auto [index, bit] : llvm::enumerate(fixed))
      planes[bit.gate] = plane(index, start);
    std::array<uint64_t, 64> values = evaluate(planes, 64);
    uint64_t possible = ~uint64_t{0};
    for (Bit condition : conditions)
      possible &= read(planes, condition);
    for (uint64_t lane = 0; lane < 64 && start + lane < points; ++lane) {
      if (possible >> lane & 1)
        outcomes.push_back(values[lane]);
      if ((start + lane + 1) & lowBits(shift))
        continue;
      llvm::sort(outcomes);
      classes.push_back(numbers.try_emplace(outcomes, numbers.size()).first->second);
      outcomes.clear();
    }
  }
  return classes;
}

Assignment Part::assignmentOf(uint64_t fixedBits) const {
  Assignment values(variables.size());
  for (auto [index, bit] : llvm::enumerate(fixed))
    values[bit.variable] |= (fixedBits >> index & 1) << bit.position;
  return values;
}

std::optional<SmallVector<Contrast>> Part::contrastAll(const Budget &budget) const {
  auto classes =
      classify(uint64_t{1} << fixed.size(), randoms.size(), budget,
               [&](size_t bit, uint64_t start) { return planeOf(randoms.size() + bit, start); });
  if (!classes)
    return std::nullopt;
  SmallVector<Contrast> contrasts;
  for (unsigned variable = 0; variable < variables.size(); ++variable) {
    uint64_t own = 0;
    for (auto [index, bit] : llvm::enumerate(fixed))
      own |= uint64_t{bit.variable == variable} << index;
    // Zero is in every range, so it is what each other value is compared with.
    for (auto [bits, number] : llvm::enumerate(*classes)) {
      if (number != kImpossible && number != (*classes)[bits & ~own]) {
        contrasts.push_back({variable, assignmentOf(bits & ~own), assignmentOf(bits)[variable]});
        break;
      }
    }
  }
  return contrasts;
}

SmallVector<Contrast> Part::contrastSome(const Budget &budget) const {
  constexpr size_t kRounds = 4;
  // Seeded, so that a verdict can be repeated. NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937_64 chance(1);
  auto draw = [&](size_t variable) {
    return std::uniform_int_distribution<uint64_t>(0, greatest[variable])(chance);
  };
  SmallVector<Assignment> assignments;
  for (size_t round = 0; round < kRounds; ++round) {
    Assignment base(variables.size());
    for (size_t variable = 0; round && variable < variables.size(); ++variable)
      base[variable] = draw(variable);
    assignments.push_back(base);
    for (size_t variable = 0; variable < variables.size(); ++variable)
      assignments.emplace_back(base)[variable] = round ? draw(variable) : greatest[variable];
  }
  unsigned shift = std::max<size_t>(randoms.size(), 6);
  auto classes = classify(assignments.size(), shift, budget, [&](size_t bit, uint64_t start) {
    return -(assignments[start >> shift][fixed[bit].variable] >> fixed[bit].position & 1);
  });
  SmallVector<Contrast> contrasts;
  for (unsigned variable = 0; classes && variable < variables.size(); ++variable) {
    for (size_t base = 0; base < assignments.size(); base += variables.size() + 1) {
      if (size_t other = base + 1 + variable; (*classes)[other] != (*classes)[base]) {
        contrasts.push_back({variable, assignments[base], assignments[other][variable]});
        break;
      }
    }
  }
  return contrasts;
}
