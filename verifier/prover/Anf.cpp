//===- Anf.cpp - Gates as polynomials over GF(2) in their input bits ------===//

#include "verifier/prover/Anf.h"

#include <queue>
#include <random>

using namespace maskc;
using namespace maskc::proof;

Anf::Anf(const Graph &graph, const Gates &gates, const Budget &budget)
    : gates(gates.gates), budget(budget), isRandom(gates.gates.size()), runs(gates.gates.size()) {
  // Seeded, so that a verdict can be repeated. NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937_64 chance(1);
  for (auto [number, gate] : llvm::drop_begin(llvm::enumerate(gates.gates))) {
    if (gate.kind == Gate::Input) {
      uint64_t first = chance(), second = chance();
      isRandom[number] = graph[gate.lhs].kind == Node::Random;
      runs[number] = isRandom[number] ? std::array{first, second, first, second}
                                      : std::array{first, first, second, second};
      continue;
    }
    isRandom[number] = isRandom[gate.lhs / 2] || isRandom[gate.rhs / 2];
    for (auto [own, lhs, rhs] : llvm::zip(runs[number], runs[gate.lhs / 2], runs[gate.rhs / 2])) {
      uint64_t left = lhs ^ -uint64_t{gate.lhs % 2}, right = rhs ^ -uint64_t{gate.rhs % 2};
      own = gate.kind == Gate::And ? left & right : left ^ right;
    }
  }
}

bool Anf::seemsSeparable(uint32_t gate) const {
  const std::array<uint64_t, 4> &own = runs[gate];
  return (own[0] ^ own[1]) == (own[2] ^ own[3]);
}

bool Anf::isConstant(uint32_t gate) {
  if (!llvm::all_equal(runs[gate]) || (runs[gate][0] && ~runs[gate][0]))
    return false;
  std::optional<Polynomial> polynomial = polynomialOf(2 * gate, 0);
  return polynomial && (polynomial->empty() || polynomial->back() == Monomial{});
}

SmallVector<uint32_t> Anf::summandsOf(uint32_t gate,
                                      llvm::function_ref<bool(uint32_t)> isLeaf) const {
  // Users come after their operands, so the last gate is there as often as it will ever be.
  std::priority_queue<uint32_t> open;
  SmallVector<uint32_t> summands;
  for (open.push(gate); !open.empty() && open.top() != 0;) {
    uint32_t last = open.top();
    bool isOdd = false;
    for (; !open.empty() && open.top() == last; open.pop())
      isOdd = !isOdd;
    if (!isOdd)
      continue;
    if (gates[last].kind != Gate::Xor || isLeaf(last)) {
      summands.push_back(last);
    } else {
      // The operands of an XOR are never inverted.
      open.push(gates[last].lhs / 2);
      open.push(gates[last].rhs / 2);
    }
  }
  return summands;
}

static std::optional<Anf::Monomial> times(const Anf::Monomial &lhs, const Anf::Monomial &rhs) {
  std::array<uint32_t, 6> all{};
  std::ranges::set_union(lhs, rhs, all.begin(), std::greater());
  return all[3] ? std::nullopt : std::optional<Anf::Monomial>({all[0], all[1], all[2]});
}

std::optional<Anf::Polynomial> Anf::sumOf(ArrayRef<uint32_t> summands, unsigned depth) {
  constexpr unsigned kMostDepth = 200;
  if (depth > kMostDepth || budget.isSpent())
    return std::nullopt;
  Polynomial terms;
  for (uint32_t summand : summands) {
    const Gate &gate = gates[summand];
    if (gate.kind == Gate::Input) {
      terms.push_back({summand});
      continue;
    }
    bool isSum = gate.kind == Gate::Xor;
    std::optional<Polynomial> lhs = polynomialOf(isSum ? 2 * summand : gate.lhs, depth + 1);
    std::optional<Polynomial> rhs = !lhs    ? std::nullopt
                                    : isSum ? std::optional(Polynomial(1))
                                            : polynomialOf(gate.rhs, depth + 1);
    if (!lhs || !rhs || terms.size() + lhs->size() * rhs->size() > budget.maxGates)
      return std::nullopt;
    for (const Monomial &left : *lhs) {
      for (const Monomial &right : *rhs) {
        std::optional<Monomial> product = times(left, right);
        if (!product)
          return std::nullopt;
        terms.push_back(*product);
      }
    }
  }
  llvm::sort(terms);
  Polynomial sum;
  for (const Monomial &term : terms)
    if (!sum.empty() && sum.back() == term)
      sum.pop_back();
    else
      sum.push_back(term);
  return sum;
}

std::optional<Anf::Polynomial> Anf::polynomialOf(Bit bit, unsigned depth) {
  if (!known.contains(bit / 2)) {
    std::optional<Polynomial> sum =
        sumOf(summandsOf(bit / 2, [&](uint32_t gate) { return known.contains(gate); }), depth);
    constexpr size_t kTermsPerNode = 16;
    knownTerms += sum ? sum->size() : 0;
    known[bit / 2] = knownTerms > kTermsPerNode * budget.maxWeight ? std::nullopt : std::move(sum);
  }
  std::optional<Polynomial> polynomial = known[bit / 2];
  if (polynomial && bit % 2) {
    if (!polynomial->empty() && polynomial->front() == Monomial{})
      polynomial->erase(polynomial->begin());
    else
      polynomial->insert(polynomial->begin(), Monomial{});
  }
  return polynomial;
}
