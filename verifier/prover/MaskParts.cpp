//===- MaskParts.cpp - What the masks add to each bit of a circuit --------===//

#include "verifier/prover/MaskParts.h"

#include "llvm/ADT/BitVector.h"

using namespace maskc;
using namespace maskc::proof;

static bool isBitwise(const Graph &graph, const Node &node) {
  if (node.modulus || node.kind == Node::Secret || node.kind == Node::Lookup)
    return false;
  return node.kind != Node::Binary || node.opcode <= Opcode::Xor || !node.hidden ||
         (node.opcode >= Opcode::Shl && graph.constantOf(node.operands[1]));
}

static bool multipliesMaskedWords(const Graph &graph, ArrayRef<NodeId> cone) {
  llvm::BitVector isMasked(graph.size());
  auto masked = [&](NodeId id) { return isMasked.test(id); };
  return llvm::any_of(cone, [&](NodeId id) {
    const Node &node = graph[id];
    isMasked[id] = node.kind == Node::Random || llvm::any_of(node.operands, masked);
    return (node.is(Opcode::And) || node.is(Opcode::Or)) && llvm::all_of(node.operands, masked);
  });
}

std::optional<MaskParts> MaskParts::of(const Circuit &circuit, ArrayRef<NodeId> roots, Masks masks,
                                       const Budget &budget) {
  // The budget's figure is for gates that are enumerated, which take more memory.
  const size_t maxGates = 4 * budget.maxGates;
  if (circuit.shares != 2 || !circuit.openings.empty())
    return std::nullopt;
  const Graph &graph = circuit.graph;
  SmallVector<NodeId> cone = graph.cone(roots);
  if (!llvm::all_of(cone, [&](NodeId id) { return isBitwise(graph, graph[id]); }) ||
      !multipliesMaskedWords(graph, cone))
    return std::nullopt;
  std::optional<Gates> gates = Gates::of({graph, NodeIds(roots)}, maxGates);
  if (!gates)
    return std::nullopt;

  MaskParts all;
  all.gates = std::move(*gates);
  all.parts.reserve(all.gates.gates.size());
  all.parts.emplace_back(Polynomial());
  all.sharesBehind.push_back(0);
  // By an input and a position: share 1 is that mask, and share 0 is the secret XOR that mask.
  llvm::DenseMap<std::pair<uint64_t, unsigned>, Polynomial> masksOfInputs;
  for (const Gate &gate : llvm::drop_begin(all.gates.gates)) {
    if (gate.kind != Gate::Input) {
      all.parts.push_back(gate.kind == Gate::And ? all.product(gate.lhs, gate.rhs)
                                                 : all.sum(gate.lhs, gate.rhs));
      all.sharesBehind.push_back(all.sharesBehind[gate.lhs / 2] | all.sharesBehind[gate.rhs / 2]);
      continue;
    }
    const Node &variable = graph[gate.lhs];
    Polynomial part;
    if (variable.kind == Node::Random) {
      part = all.define({Definition::Mask});
    } else if (variable.kind == Node::Share && masks == Masks::RandomWordsAndSharings) {
      if (!circuit.inputs[variable.value].isBoolean)
        return std::nullopt;
      Polynomial &mask = masksOfInputs[{variable.value, gate.rhs}];
      part = mask = mask.empty() ? all.define({Definition::Mask}) : mask;
    }
    all.parts.emplace_back(std::move(part));
    all.sharesBehind.push_back(variable.kind == Node::Share ? 1U << variable.share : 0);
  }
  return all;
}

MaskParts::Polynomial MaskParts::define(Definition definition) {
  definitions.push_back(std::move(definition));
  return {{static_cast<Name>(definitions.size() - 1)}};
}

/// (m + f) (n + g) = m n + m g + n f + f g, and f g is the fixed part.
std::optional<MaskParts::Polynomial> MaskParts::product(Bit lhs, Bit rhs) const {
  const std::optional<Polynomial> &left = parts[lhs / 2], &right = parts[rhs / 2];
  if (!left || !right || (!left->empty() && !isName(*left)) || (!right->empty() && !isName(*right)))
    return std::nullopt;
  Polynomial terms;
  if (!left->empty())
    terms.push_back({.name = left->front().name, .factor = rhs});
  if (!right->empty())
    terms.push_back({.name = right->front().name, .factor = lhs});
  if (terms.size() == 2)
    terms.push_back(
        {std::min(terms[0].name, terms[1].name), std::max(terms[0].name, terms[1].name)});
  llvm::sort(terms);
  return terms;
}

std::optional<MaskParts::Polynomial> MaskParts::sum(Bit lhs, Bit rhs) {
  constexpr size_t kMostTerms = 32;
  const std::optional<Polynomial> &left = parts[lhs / 2], &right = parts[rhs / 2];
  if (!left || !right)
    return std::nullopt;
  Polynomial terms;
  std::ranges::set_symmetric_difference(*left, *right, std::back_inserter(terms));
  return terms.size() > kMostTerms ? std::nullopt : std::optional(named(std::move(terms)));
}

/// A product of two names is left only while a gate is half done.
MaskParts::Polynomial MaskParts::named(Polynomial part) {
  auto multipliesNames = [](const Term &term) { return term.other != kNoName; };
  if (part.size() < 2 || llvm::any_of(part, multipliesNames) ||
      llvm::none_of(part, std::mem_fn(&Term::isLinear)))
    return part;
  StringRef key(reinterpret_cast<const char *>(part.data()), part.size() * sizeof(Term));
  if (auto known = names.find(key); known != names.end())
    return {{known->second}};

  Polynomial linear = llvm::filter_to_vector<1>(part, std::mem_fn(&Term::isLinear));
  bool isSum = linear.size() == part.size();
  Definition definition{isSum ? Definition::Sum : Definition::Toffoli};
  if (!isSum)
    definition.reads.push_back(named(std::move(linear)).front().name);
  for (const Term &term : part)
    if (isSum || !term.isLinear())
      definition.reads.push_back(term.name);
  Polynomial name = define(std::move(definition));
  names[key] = name.front().name;
  return name;
}

bool proof::masksCancelInOutputs(const Circuit &circuit, const Budget &budget) {
  NodeIds shares;
  for (const Sharing &output : circuit.outputs)
    shares.append(output.shares);
  std::optional<MaskParts> masks =
      MaskParts::of(circuit, shares, MaskParts::Masks::RandomWordsAndSharings, budget);
  auto areEqual = [&](Bit lhs, Bit rhs) {
    return masks->parts[lhs / 2] && masks->parts[lhs / 2] == masks->parts[rhs / 2];
  };
  return masks && llvm::all_of(circuit.outputs, [&](const Sharing &output) {
           return output.isBoolean &&
                  std::ranges::equal(masks->gates.words.at(output.shares[0]),
                                     masks->gates.words.at(output.shares[1]), areEqual);
         });
}
