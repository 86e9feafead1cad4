//===- Automaton.cpp - A distribution, from the lowest bit up -------------===//

#include "verifier/prover/Automaton.h"

#include "llvm/ADT/DynamicAPInt.h"
#include "llvm/ADT/StringMap.h"

using namespace maskc;
using namespace maskc::proof;
using llvm::DynamicAPInt;

namespace {

constexpr size_t kMostVectors = 64, kMostSymbols = 256;

/// Reads one bit of one variable, and writes the outputs that are known from then on.
struct Step {
  struct Edge {
    uint32_t to, symbol;
  };

  NodeId variable;
  unsigned position;
  /// For each state before it, and each value of the bit.
  std::vector<std::array<Edge, 2>> edges;
  size_t symbols = 0;
};

/// The position of bit 0 of each mask. One that covers a field, or the high half of a wide word, is
/// put beside the bits that it first meets. This only affects the number of states.
llvm::DenseMap<NodeId, int> offsetsOf(const Graph &graph, ArrayRef<Gate> gates,
                                      const std::vector<bool> &isUsed) {
  llvm::DenseMap<NodeId, int> offsets;
  std::vector<std::optional<int>> positions(gates.size());
  auto positionOf = [&](Bit bit) -> std::optional<int> {
    const Gate &gate = gates[bit / 2];
    if (gate.kind == Gate::Input &&
        (graph[gate.lhs].kind != Node::Random || offsets.contains(gate.lhs)))
      return offsets.lookup(gate.lhs) + static_cast<int>(gate.rhs);
    return positions[bit / 2];
  };
  for (auto [number, gate] : llvm::enumerate(gates)) {
    if (!isUsed[number] || gate.kind == Gate::Input)
      continue;
    std::optional<int> position = positions[number] =
        std::max(positionOf(gate.lhs), positionOf(gate.rhs));
    for (SmallVector<Bit> pending{gate.lhs, gate.rhs}; position && !pending.empty();) {
      Bit bit = pending.pop_back_val();
      if (positionOf(bit))
        continue;
      positions[bit / 2] = position;
      if (const Gate &below = gates[bit / 2]; below.kind == Gate::Input)
        offsets[below.lhs] = *position - static_cast<int>(below.rhs);
      else
        pending.append({below.lhs, below.rhs});
    }
  }
  return offsets;
}

/// A state holds the wires that have been computed and are still to be read.
std::optional<std::vector<Step>> automatonOf(const Graph &graph, const Gates &circuit,
                                             const Budget &budget) {
  const std::vector<Gate> &gates = circuit.gates;
  std::vector<bool> isUsed(gates.size());
  for (Bit output : circuit.outputs)
    isUsed[output / 2] = true;
  SmallVector<uint32_t> inputs;
  for (size_t number = gates.size(); number-- > 1;) {
    if (isUsed[number] && gates[number].kind == Gate::Input)
      inputs.push_back(number);
    else if (isUsed[number])
      isUsed[gates[number].lhs / 2] = isUsed[gates[number].rhs / 2] = true;
  }
  llvm::DenseMap<NodeId, int> offsets = offsetsOf(graph, gates, isUsed);
  std::ranges::sort(inputs, {}, [&](uint32_t input) {
    return std::pair(offsets.lookup(gates[input].lhs) + static_cast<int>(gates[input].rhs), input);
  });

  std::vector<uint32_t> computedAt(gates.size()), lastRead(gates.size());
  std::vector<SmallVector<uint32_t>> computed(inputs.size()), written(inputs.size());
  for (auto [time, input] : llvm::enumerate(inputs))
    computedAt[input] = time;
  for (auto [number, gate] : llvm::enumerate(gates)) {
    if (!number || !isUsed[number] || gate.kind == Gate::Input)
      continue;
    uint32_t time = computedAt[number] =
        std::max(computedAt[gate.lhs / 2], computedAt[gate.rhs / 2]);
    computed[time].push_back(number);
    for (Bit operand : {gate.lhs, gate.rhs})
      lastRead[operand / 2] = std::max(lastRead[operand / 2], time);
  }
  for (Bit output : circuit.outputs)
    written[computedAt[output / 2]].push_back(output / 2);

  std::vector<Step> steps;
  SmallVector<uint32_t> held;
  std::vector<std::string> states{""};
  std::vector<uint8_t> wires(gates.size());
  auto read = [&](Bit bit) { return wires[bit / 2] ^ bit % 2; };
  auto valuesOf = [&](ArrayRef<uint32_t> some) {
    std::string values(some.size(), 0);
    for (size_t index = 0; index < some.size(); ++index)
      values[index] = static_cast<char>(wires[some[index]]);
    return values;
  };
  for (auto [time, input] : llvm::enumerate(inputs)) {
    SmallVector<uint32_t> kept = held;
    kept.push_back(input);
    kept.append(computed[time]);
    llvm::erase_if(kept, [&](uint32_t wire) { return lastRead[wire] <= time; });
    Step &step = steps.emplace_back(Step{gates[input].lhs, gates[input].rhs, {}});
    llvm::StringMap<uint32_t> numbers, symbols;
    std::vector<std::string> reached;
    for (const std::string &state : states) {
      for (size_t index = 0; index < held.size(); ++index)
        wires[held[index]] = state[index];
      std::array<Step::Edge, 2> &edges = step.edges.emplace_back();
      for (uint8_t bit : {0, 1}) {
        wires[input] = bit;
        for (uint32_t number : computed[time]) {
          const Gate &gate = gates[number];
          wires[number] = gate.kind == Gate::And ? read(gate.lhs) & read(gate.rhs)
                                                 : read(gate.lhs) ^ read(gate.rhs);
        }
        auto [next, isNew] = numbers.try_emplace(valuesOf(kept), numbers.size());
        if (isNew)
          reached.push_back(next->first().str());
        edges[bit] = {next->second,
                      symbols.try_emplace(valuesOf(written[time]), symbols.size()).first->second};
      }
    }
    step.symbols = symbols.size();
    if (reached.size() > budget.maxStates || step.symbols > kMostSymbols || budget.isSpent())
      return std::nullopt;
    states = std::move(reached);
    held = std::move(kept);
  }
  return steps;
}

using Vector = std::vector<DynamicAPInt>;

void dropCommonFactor(Vector &vector) {
  DynamicAPInt factor(0);
  for (const DynamicAPInt &entry : vector)
    if (entry != 0 && factor != 1)
      factor = gcd(factor, abs(entry));
  if (factor > 1)
    for (DynamicAPInt &entry : vector)
      entry /= factor;
}

/// Rows in echelon form, over the rationals.
class Span {
public:
  /// Returns whether the span has grown.
  bool add(Vector vector) {
    for (const auto &[pivot, row] : rows) {
      if (vector[pivot] == 0)
        continue;
      DynamicAPInt multiple = vector[pivot];
      for (auto [own, other] : llvm::zip(vector, row))
        own = own * row[pivot] - other * multiple;
      dropCommonFactor(vector);
    }
    auto first = llvm::find_if(vector, [](const DynamicAPInt &entry) { return entry != 0; });
    if (first == vector.end())
      return false;
    size_t pivot = first - vector.begin();
    rows.emplace_back(pivot, std::move(vector));
    return true;
  }

private:
  std::vector<std::pair<size_t, Vector>> rows;
};

/// Values for the bits that are still to be read, and for the outputs that are still to be written.
struct Suffix {
  /// From each state, how many masks give those outputs, up to a common factor. Entry 2s is for
  /// state s and these inputs, and entry 2s + 1 for the same with one variable set to 0.
  Vector weights;
  std::map<NodeId, uint64_t> inputs;
};

Suffix extended(const Suffix &later, const Step &step, std::optional<unsigned> fixedBit,
                bool isZeroed, uint32_t symbol) {
  Suffix suffix{Vector(2 * step.edges.size(), DynamicAPInt(0)), later.inputs};
  if (fixedBit)
    suffix.inputs[step.variable] |= uint64_t{*fixedBit} << step.position;
  for (auto [state, edges] : llvm::enumerate(step.edges))
    for (unsigned side = 0; side < 2; ++side)
      for (unsigned bit = 0; bit < 2; ++bit)
        if (edges[bit].symbol == symbol && (!fixedBit || bit == (side && isZeroed ? 0 : *fixedBit)))
          suffix.weights[2 * state + side] += later.weights[2 * edges[bit].to + side];
  dropCommonFactor(suffix.weights);
  return suffix;
}

/// Suffixes from the first step on, whose weights span those of all others.
std::optional<std::vector<Suffix>> spanningSuffixes(const Graph &graph, ArrayRef<Step> steps,
                                                    NodeId zeroed, const Budget &budget) {
  // No wire is read after the last step, so it ends in one state.
  std::vector<Suffix> basis{{Vector(2, DynamicAPInt(1)), {}}};
  for (const Step &step : llvm::reverse(steps)) {
    SmallVector<std::optional<unsigned>, 2> choices{0, 1};
    if (graph[step.variable].kind == Node::Random)
      choices = {std::nullopt};
    Span span;
    for (const Suffix &later : std::exchange(basis, {})) {
      for (std::optional<unsigned> bit : choices) {
        for (uint32_t symbol = 0; symbol < step.symbols; ++symbol) {
          Suffix suffix = extended(later, step, bit, step.variable == zeroed, symbol);
          if (span.add(suffix.weights))
            basis.push_back(std::move(suffix));
        }
        if (basis.size() > kMostVectors || budget.isSpent())
          return std::nullopt;
      }
    }
  }
  return basis;
}

} // namespace

std::optional<Dependence> proof::dependenceByAutomaton(const Tuple &tuple, const Budget &budget) {
  const Graph &graph = tuple.graph;
  SmallVector<NodeId> cone = tuple.cone();
  if (llvm::any_of(cone, [&](NodeId id) { return graph[id].modulus; }))
    return std::nullopt;
  std::optional<Gates> gates = Gates::of(tuple, budget.maxGates);
  std::optional<std::vector<Step>> steps =
      gates ? automatonOf(graph, *gates, budget) : std::nullopt;
  if (!steps)
    return std::nullopt;
  Dependence dependence;
  for (NodeId variable : cone) {
    if (graph[variable].kind != Node::Share && graph[variable].kind != Node::Secret)
      continue;
    std::optional<std::vector<Suffix>> basis = spanningSuffixes(graph, *steps, variable, budget);
    if (!basis)
      return std::nullopt;
    auto contrast =
        llvm::find_if(*basis, [](const Suffix &own) { return own.weights[0] != own.weights[1]; });
    if (contrast == basis->end())
      continue;
    Evidence evidence{graph[variable], {}, std::exchange(contrast->inputs[variable], 0)};
    for (auto [id, value] : contrast->inputs)
      evidence.values.emplace_back(graph[id], value);
    dependence.possible.push_back(evidence.variable);
    dependence.certain.push_back(std::move(evidence));
  }
  return dependence;
}
