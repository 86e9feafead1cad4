//===- Enumerate.cpp - Which inputs a distribution really depends on ------===//

#include "verifier/prover/Enumerate.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/IntEqClasses.h"

#include <set>

using namespace maskc;
using namespace maskc::proof;
using llvm::BitVector;

namespace {

constexpr size_t kMaxOutputs = 64;

/// The input bits that each output is computed from. The bits of a variable mod q go together.
struct Supports {
  SmallVector<BitVector, 0> ofOutput;
  BitVector random;

  Supports(const Graph &graph, const Gates &gates) {
    size_t inputs =
        llvm::count_if(gates.gates, [](const Gate &g) { return g.kind == Gate::Input; });
    random.resize(inputs);
    std::vector<BitVector> ofGate(gates.gates.size(), BitVector(inputs));
    unsigned next = 0;
    for (auto [gate, support] : llvm::zip(gates.gates, ofGate)) {
      if (gate.kind != Gate::Input) {
        support = ofGate[gate.lhs / 2];
        support |= ofGate[gate.rhs / 2];
        continue;
      }
      const Node &variable = graph[gate.lhs];
      if (variable.modulus)
        support.set(next - gate.rhs, next - gate.rhs + variable.bits);
      random[next] = variable.kind == Node::Random;
      support.set(next++);
    }
    for (Bit output : gates.outputs)
      ofOutput.push_back(ofGate[output / 2]);
  }

  SmallVector<SmallVector<size_t>> independentSets() const {
    llvm::IntEqClasses sets(ofOutput.size());
    llvm::DenseMap<unsigned, size_t> firstUser;
    for (auto [output, support] : llvm::enumerate(ofOutput))
      for (unsigned input : support.set_bits())
        if (random[input])
          sets.join(output, firstUser.try_emplace(input, output).first->second);
    sets.compress();
    SmallVector<SmallVector<size_t>> result(sets.getNumClasses());
    for (size_t output = 0; output < ofOutput.size(); ++output)
      result[sets[output]].push_back(output);
    return result;
  }

  /// `start`, and as many more of `candidates` as keep the bits that `count` within `limit`.
  SmallVector<size_t> grow(size_t start, ArrayRef<size_t> candidates, const BitVector &count,
                           size_t limit) const {
    SmallVector<size_t> chosen;
    BitVector used(random.size());
    for (size_t output : llvm::concat<const size_t>(ArrayRef(start), candidates)) {
      BitVector more = ofOutput[output];
      more &= count;
      more |= used;
      if (more.count() <= limit && chosen.size() < kMaxOutputs &&
          !llvm::is_contained(chosen, output)) {
        used = more;
        chosen.push_back(output);
      } else if (chosen.empty()) {
        break;
      }
    }
    llvm::sort(chosen);
    return chosen;
  }
};

} // namespace

bool Enumerator::examine(const Tuple &tuple, const Part &part, bool wholly,
                         Dependence &dependence) {
  if (part.variables.empty())
    return true;
  std::vector<uint32_t> key = part.key();
  key.push_back(wholly);
  visited += key.size();
  auto entry = known.find(key);
  if (entry == known.end()) {
    // A few assignments often show that every variable matters, and then the rest need no look.
    constexpr size_t kManyFixedBits = 12;
    std::optional<SmallVector<Contrast>> contrasts;
    if (!wholly || part.totalBits() - part.randomBits() >= kManyFixedBits)
      contrasts = part.contrastSome(budget);
    if (wholly && (!contrasts || contrasts->size() < part.variables.size()))
      contrasts = part.contrastAll(budget);
    visited += key.size() << std::min<size_t>(part.totalBits(), budget.exactBits) >> 10;
    if (!contrasts)
      return false;
    knownWords += key.size();
    if (knownWords > budget.maxWeight) {
      known.clear();
      knownWords = 0;
    }
    entry = known.emplace(std::move(key), *contrasts).first;
  }
  for (const Contrast &contrast : entry->second) {
    Evidence evidence{tuple.graph[part.variables[contrast.variable]], {}, contrast.otherValue};
    for (auto [variable, value] : llvm::zip(part.variables, contrast.first))
      evidence.values.emplace_back(tuple.graph[variable], value);
    dependence.possible.push_back(evidence.variable);
    dependence.certain.push_back(std::move(evidence));
  }
  return wholly;
}

Dependence Enumerator::dependenceOf(const Tuple &tuple) {
  Dependence dependence;
  auto suspect = [&](ArrayRef<NodeId> ids) {
    for (NodeId id : ids)
      if (tuple.graph[id].isVariable())
        dependence.possible.push_back(tuple.graph[id]);
  };
  std::optional<Gates> gates = Gates::of(tuple, budget.maxGates);
  visited += gates ? gates->gates.size() : budget.maxGates;
  auto inputBits = [&] {
    return llvm::count_if(gates->gates, [](const Gate &gate) { return gate.kind == Gate::Input; });
  };
  // Each gate gets a set of input bits.
  if (!gates || gates->gates.size() * (1 + inputBits() / 512) > budget.maxGates) {
    suspect(tuple.cone());
    return dependence;
  }

  Supports supports(tuple.graph, *gates);
  auto partOf = [&](ArrayRef<size_t> outputs) {
    return Part(tuple.graph, *gates, llvm::map_to_vector(outputs, [&](size_t output) {
                  return gates->outputs[output];
                }));
  };
  for (SmallVector<size_t> &outputs : supports.independentSets()) {
    if (budget.isSpent()) {
      suspect(tuple.cone());
      break;
    }
    Part whole = partOf(outputs);
    if (whole.variables.empty() ||
        (whole.totalBits() <= budget.exactBits && outputs.size() <= kMaxOutputs &&
         examine(tuple, whole, /*wholly=*/true, dependence)))
      continue;
    suspect(whole.variables);

    llvm::stable_sort(outputs, [&](size_t lhs, size_t rhs) {
      return supports.ofOutput[lhs].count() < supports.ofOutput[rhs].count();
    });
    std::set<SmallVector<size_t>> tried{{}};
    for (size_t start : ArrayRef(outputs).take_front(kMaxOutputs)) {
      if (budget.isSpent())
        break;
      auto all =
          supports.grow(start, outputs, BitVector(supports.random.size(), true), budget.searchBits);
      if (tried.insert(all).second)
        examine(tuple, partOf(all), /*wholly=*/true, dependence);
      auto some = supports.grow(start, outputs, supports.random, budget.searchBits - 4);
      if (tried.insert(some).second)
        examine(tuple, partOf(some), /*wholly=*/false, dependence);
    }
  }
  return dependence;
}
