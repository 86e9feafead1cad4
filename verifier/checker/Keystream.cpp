//===- Keystream.cpp - The values of ChaCha8, as terms in its seed --------===//

#include "verifier/checker/Keystream.h"

using namespace maskc;
using namespace maskc::checker;
using namespace maskc::generator;
using Term = Keystream::Term;

static Term rotated(Term term, uint64_t bits) { return term - term % 32 + (term + bits) % 32; }

Keystream::Keystream(ArrayRef<proof::NodeId> seed, uint32_t blocks) {
  std::array<Term, kBlockWords> input{};
  for (auto [word, node] : llvm::zip_equal(input, seed))
    word = terms[node] = make({});
  for (uint32_t number = 0; number <= blocks; ++number)
    counters.push_back(make({.blocks = number, .dependsOnCounter = true}));
  terms[seed[kCounter]] = counters.front();
  for (uint32_t number = 0; number < blocks; ++number) {
    input[kCounter] = counters[number];
    defineBlock(input, number);
  }
}

Term Keystream::make(Value value) {
  values.push_back(value);
  return 32 * (values.size() - 1);
}

Term Keystream::define(Opcode opcode, Term lhs, Term rhs) {
  auto [entry, isNew] = results.try_emplace({opcode, std::min(lhs, rhs), std::max(lhs, rhs)});
  if (isNew)
    entry->second =
        make({.dependsOnCounter = (*this)[lhs].dependsOnCounter || (*this)[rhs].dependsOnCounter});
  return entry->second;
}

void Keystream::defineBlock(std::array<Term, kBlockWords> input, uint32_t number) {
  constexpr unsigned kDoubleRounds = 4;
  std::array x = input;
  auto quarterRound = [&](unsigned a, unsigned b, unsigned c, unsigned d) {
    for (auto [first, second] : {std::pair(16, 12), {8, 7}}) {
      x[a] = define(Opcode::Add, x[a], x[b]);
      x[d] = rotated(define(Opcode::Xor, x[d], x[a]), first);
      x[c] = define(Opcode::Add, x[c], x[d]);
      x[b] = rotated(define(Opcode::Xor, x[b], x[c]), second);
    }
  };
  for (unsigned round = 0; round < kDoubleRounds; ++round) {
    quarterRound(0, 4, 8, 12);
    quarterRound(1, 5, 9, 13);
    quarterRound(2, 6, 10, 14);
    quarterRound(3, 7, 11, 15);
    quarterRound(0, 5, 10, 15);
    quarterRound(1, 6, 11, 12);
    quarterRound(2, 7, 8, 13);
    quarterRound(3, 4, 9, 14);
  }
  for (unsigned word = 0; word < kBlockWords; ++word) {
    Term mask = define(Opcode::Add, x[word], input[word]);
    values[mask / 32].position = kBlockWords * number + word;
  }
}

std::optional<Term> Keystream::termOf(proof::NodeId id) const {
  auto found = terms.find(id);
  return found == terms.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Term> Keystream::match(const proof::Graph &graph, const proof::Node &node) const {
  if (node.kind != proof::Node::Binary || node.bits != 32 || node.modulus)
    return std::nullopt;
  std::optional<Term> lhs = termOf(node.operands[0]), rhs = termOf(node.operands[1]);
  if (lhs && rhs) {
    auto found = results.find({node.opcode, std::min(*lhs, *rhs), std::max(*lhs, *rhs)});
    return found == results.end() ? std::nullopt : std::optional(found->second);
  }
  std::optional<uint64_t> constant = graph.constantOf(node.operands[1]);
  if (!lhs || !constant)
    return std::nullopt;
  if (node.is(Opcode::Rotl))
    return rotated(*lhs, *constant);
  std::optional<uint32_t> blocks = (*this)[*lhs].blocks;
  if (node.is(Opcode::Add) && blocks && !isRotated(*lhs) && *blocks + *constant < counters.size())
    return counters[*blocks + *constant];
  return std::nullopt;
}

std::optional<Term> Keystream::learn(const proof::Graph &graph, proof::NodeId id) {
  if (std::optional<Term> term = match(graph, graph[id]))
    terms[id] = *term;
  return termOf(id);
}
