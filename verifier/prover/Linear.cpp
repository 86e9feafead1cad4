//===- Linear.cpp - Sums as linear forms, and Gaussian elimination --------===//

#include "verifier/prover/Linear.h"

using namespace maskc;
using namespace maskc::proof;

std::optional<Group> Group::of(const Graph &graph, const Node &node) {
  bool scales = node.is(Opcode::Mul) && graph.constantOf(node.operands[1]);
  if (node.is(Opcode::Xor) || node.is(Opcode::Add) || node.is(Opcode::Sub) || scales)
    return Group{node.is(Opcode::Xor), node.bits, node.modulus};
  return std::nullopt;
}

uint64_t Forms::reduced(unsigned __int128 multiple) const {
  return group.modulus ? multiple % group.modulus
                       : multiple & lowBits(group.isXor ? 1 : group.bits);
}

uint64_t Forms::negated(uint64_t multiple) const {
  return reduced(uint64_t{group.modulus} - multiple);
}

void Forms::add(Form &sum, const Form &other, uint64_t factor) const {
  for (auto [term, multiple] : other)
    sum[term] = reduced(sum[term] + static_cast<unsigned __int128>(multiple) * factor);
}

Form Forms::of(NodeId id) const {
  // Users come after their operands, so the last node has its whole multiple.
  Form open{{id, 1}}, terms;
  while (!open.empty()) {
    auto [last, multiple] = *open.rbegin();
    open.erase(last);
    const Node &node = graph[last];
    if (node.kind == Node::Constant)
      continue;
    if (Group::of(graph, node) != group) {
      terms[last] = multiple;
    } else if (node.is(Opcode::Mul)) {
      add(open, {{node.operands[0], multiple}}, *graph.constantOf(node.operands[1]));
    } else {
      add(open, {{node.operands[0], multiple}}, 1);
      add(open, {{node.operands[1], multiple}}, node.is(Opcode::Sub) ? negated(1) : 1);
    }
  }
  return terms;
}

static NodeId build(Graph &graph, Group group, const Form &form) {
  NodeId sum = graph.constant(0, group.bits);
  for (auto [term, multiple] : form) {
    NodeId scaled = multiple == 1 && (!group.modulus || graph[term].most < group.modulus)
                        ? term
                        : graph.binary(Opcode::Mul, term, graph.constant(multiple, 64), group.bits,
                                       group.modulus);
    sum = graph.binary(group.isXor ? Opcode::Xor : Opcode::Add, sum, scaled, group.bits,
                       group.modulus);
  }
  return sum;
}

/// Changes nothing if the budget does not suffice.
static void reduceIn(Tuple &tuple, Group group, const Budget &budget) {
  // Reading the clock takes longer than a small set of probes does.
  constexpr size_t kTermsPerLook = 1 << 12, kTermsPerNode = 16;
  size_t terms = 0, work = 0;
  auto isTooMuch = [&](size_t steps) {
    work += steps;
    return terms > kTermsPerNode * budget.maxWeight ||
           (work > kTermsPerLook && std::exchange(work, 0) && budget.isSpent());
  };
  Graph &graph = tuple.graph;
  Forms forms(graph, group);
  SmallVector<Form> rows;
  NodeIds others;
  for (NodeId root : tuple.roots) {
    const Node &node = graph[root];
    std::optional<Group> own = Group::of(graph, node);
    if (own ? own == group : node.bits == group.bits && node.modulus == group.modulus)
      terms += rows.emplace_back(forms.of(root)).size();
    else
      others.push_back(root);
    if (isTooMuch(rows.empty() ? 0 : rows.back().size()))
      return;
  }
  // A random word that is also seen in some other way cannot hide a sum.
  NodeIds elsewhere = others;
  for (const Form &row : rows)
    for (auto [term, multiple] : row)
      if (multiple && !graph[term].isVariable())
        elsewhere.push_back(term);
  SmallVector<NodeId> seen = graph.cone(elsewhere);
  auto isPivot = [&](std::pair<NodeId, uint64_t> term) {
    const Node &node = graph[term.first];
    return node.kind == Node::Random && node.modulus == group.modulus && node.bits >= group.bits &&
           (term.second == 1 || term.second == forms.negated(1)) &&
           !llvm::binary_search(seen, term.first);
  };

  for (Form &row : rows) {
    auto pivot = llvm::find_if(row, isPivot);
    if (pivot == row.end())
      continue;
    auto [random, sign] = *pivot;
    Form hidden = std::exchange(row, {});
    for (Form &other : rows) {
      auto shared = other.find(random);
      if (isTooMuch(shared == other.end() ? 1 : hidden.size()))
        return;
      if (shared == other.end())
        continue;
      terms -= other.size();
      forms.add(other, hidden, sign == 1 ? forms.negated(shared->second) : shared->second);
      terms += other.size();
    }
  }
  tuple.roots = others;
  for (Form &row : rows) {
    std::erase_if(row, [](auto term) { return term.second == 0; });
    tuple.roots.push_back(build(graph, group, row));
  }
}

bool proof::reduceSums(Tuple &tuple, const Budget &budget) {
  auto complexity = [&] {
    return llvm::count_if(tuple.cone(), [&](NodeId id) { return tuple.graph[id].isVariable(); });
  };
  size_t before = complexity();
  SmallVector<Group, 2> groups;
  for (NodeId root : tuple.roots)
    if (std::optional<Group> group = Group::of(tuple.graph, tuple.graph[root]))
      if (!llvm::is_contained(groups, *group))
        groups.push_back(*group);
  for (Group group : groups)
    reduceIn(tuple, group, budget);
  return static_cast<size_t>(complexity()) < before;
}
