//===- Attacks.cpp - Looks for one value that gives a secret away ---------===//

#include "passes/Verify/Attacks.h"

#include "passes/Verify/Shape.h"
#include "verifier/prover/Decide.h"
#include "verifier/prover/Linear.h"

using namespace maskc;
using namespace maskc::proof;

namespace {

constexpr Budget kBudget{
    .exactBits = 14, .searchBits = 14, .maxGates = 20'000, .maxWeight = 100'000, .maxStates = 16};
/// Each operation always has its first `kFirsts` probes checked, and up to `kSmallOutlines` small
/// probes whose outline (Shape.h) is new.
constexpr unsigned kFirsts = 4, kSmallOutlines = 256;
/// The rest draw on two budgets. `kLikelyWork` is for an operation's last probe, and for large
/// probes whose outline is new. `kSpareWork` is for all others, and for sharings far from the
/// probe.
constexpr size_t kLikelyWork = 300'000, kSpareWork = 300'000;
constexpr size_t kNearestSharings = 6;
/// A value that is computed from more than `kLargestCone` nodes is checked only within its leaf.
/// Once `kWork` is spent, its cone is cut to that size there too.
constexpr size_t kLargestCone = 500, kWork = 50'000'000;

std::string subject(const Probe &probe) {
  std::string words = expressionAt(opOf(probe)->getLoc());
  if (probe.kind == Probe::Domain && probe.builtin == Property::None)
    return "this domain";
  return words.empty() ? "this value" : "'" + words + "'";
}

using SharePair = std::pair<unsigned, unsigned>;

/// Two of `shares` that `values` stand in for: with the others, they reveal a secret.
std::optional<SharePair> findAttack(const Circuit &circuit, Decider &decider, const NodeIds &values,
                                    const NodeIds &shares) {
  SmallVector<NodeId> cone = circuit.graph.cone(values);
  auto isSeen = [&](unsigned share) { return llvm::binary_search(cone, shares[share]); };
  auto seen = llvm::filter_to_vector(llvm::seq(circuit.shares), isSeen);
  if (seen.size() < 2 ||
      decider.decide(values, {Property::NI, circuit.shares, 1}).kind == Outcome::Secure)
    return std::nullopt;
  for (auto [position, second] : llvm::enumerate(seen)) {
    for (unsigned first : ArrayRef(seen).take_front(position)) {
      NodeIds attack = values;
      for (auto [index, share] : llvm::enumerate(shares))
        if (index != first && index != second)
          attack.push_back(share);
      if (decider.decide(attack, {Property::Probing, circuit.shares}).kind == Outcome::Leak)
        return SharePair(first, second);
    }
  }
  return std::nullopt;
}

/// The nodes behind a probe, or the nearest of them.
struct Cone {
  SmallVector<NodeId> nodes;
  /// The nodes whose operands were left out.
  DenseSet<NodeId> edge;

  Cone(const Graph &graph, const NodeIds &values, size_t limit) {
    size_t reached = 0;
    nodes = graph.cone(values, [&](NodeId id) {
      bool isCut = ++reached > limit && !graph[id].operands.empty();
      if (isCut)
        edge.insert(id);
      return isCut;
    });
  }
};

/// `values` in a circuit whose one input is `sharing`, so that what that was computed from does not
/// count against the budget.
Circuit around(const Circuit &circuit, const Sharing &sharing, const Cone &cone, NodeIds &values) {
  Circuit local;
  local.shares = circuit.shares;
  DenseMap<NodeId, NodeId> copies;
  Input own{{"", {}, sharing.isBoolean, sharing.modulus}, 0};
  for (auto [index, share] : llvm::enumerate(sharing.shares)) {
    own.shares.push_back(local.graph.add({.kind = Node::Share,
                                          .bits = circuit.graph[share].bits,
                                          .modulus = sharing.modulus,
                                          .share = static_cast<unsigned>(index)}));
    copies[share] = own.shares.back();
  }
  local.inputs.push_back(own);
  auto isCut = [&](NodeId id) { return copies.contains(id) || cone.edge.contains(id); };
  for (NodeId id : circuit.graph.cone(values, isCut)) {
    if (copies.contains(id))
      continue;
    Node node = circuit.graph[id];
    if (node.kind == Node::Share || cone.edge.contains(id))
      node = {.kind = node.hidden ? Node::Random : Node::Public,
              .bits = node.bits,
              .modulus = node.modulus};
    for (NodeId &operand : node.operands)
      operand = copies.lookup(operand);
    copies[id] = local.graph.add(node);
  }
  for (NodeId &value : values)
    value = copies.lookup(value);
  return local;
}

} // namespace

class AttackSearch::Checker {
public:
  Checker(AttackSearch &search, const SourceCircuit &circuit, bool isWhole)
      : search(search), isWhole(isWhole), circuit(circuit), graph(circuit.graph),
        decider(circuit, kBudget), indicesBehind(graph.size()) {
    auto enrol = [&](const Sharing &sharing) {
      for (auto [index, share] : llvm::enumerate(sharing.shares)) {
        memberships[share].push_back(&sharing);
        indicesBehind[share] |= 1U << index;
      }
    };
    llvm::for_each(circuit.inputs, enrol);
    for (const Sharing &sharing : circuit.unpacked)
      if (!isInput(sharing) && mayBeUniform(sharing))
        enrol(sharing);
    for (NodeId id = 0; id < graph.size(); ++id)
      for (NodeId operand : graph[id].operands)
        indicesBehind[id] |= indicesBehind[operand];
  }

  LogicalResult run() {
    // A PINI gadget takes any inputs.
    auto probes = llvm::make_filter_range(circuit.probes, [](const Probe &probe) {
      return opOf(probe) && probe.builtin != Property::PINI;
    });
    DenseMap<Operation *, const Probe *> lasts;
    for (const Probe &probe : probes)
      lasts[opOf(probe)] = &probe;
    for (const Probe &probe : probes) {
      ProbeShape shape = ProbeShape::of(circuit, memberships, probe);
      if (shape.exact && search.harmlessShapes.contains(*shape.exact))
        continue;
      size_t *work = accountFor(probe, shape, lasts[opOf(probe)] == &probe);
      if (!work)
        continue;
      if (failed(check(probe, *work)))
        return failure();
      if (shape.exact)
        search.harmlessShapes.insert(*shape.exact);
    }
    return success();
  }

private:
  bool isInput(const Sharing &sharing) const {
    const Node &first = graph[sharing.shares.front()];
    return first.kind == Node::Share && circuit.inputs[first.value].shares == sharing.shares;
  }

  /// It is not, with a constant or a repeated share.
  bool mayBeUniform(const Sharing &sharing) const {
    return llvm::all_of(sharing.shares, [&](NodeId share) {
      return graph[share].hidden && llvm::count(sharing.shares, share) == 1;
    });
  }

  /// What the work on `probe` counts towards, or null if there is none left for it.
  size_t *accountFor(const Probe &probe, const ProbeShape &shape, bool isLast) {
    History &history = search.histories[isWhole][opOf(probe)];
    bool isNew = history.outlines.insert(shape.outline).second;
    if (history.firsts++ < kFirsts ||
        (isNew && shape.exact && history.smallOutlines++ < kSmallOutlines))
      return &search.work;
    if (size_t &likely = search.likelyWork[isWhole]; (isNew || isLast) && likely < kLikelyWork)
      return &likely;
    return search.spareWork < kSpareWork ? &search.spareWork : nullptr;
  }

  LogicalResult check(const Probe &probe, size_t &work) {
    Cone cone(graph, probe.values, isWhole || search.work > kWork ? kLargestCone : SIZE_MAX);
    work += cone.nodes.size();
    if (isWhole && !cone.edge.empty()) {
      search.deferred = true;
      return success();
    }
    if (failed(checkShares(probe, cone, work)))
      return failure();
    return cone.edge.empty() ? checkRandoms(probe) : success();
  }

  LogicalResult checkShares(const Probe &probe, const Cone &cone, size_t &work) {
    ShareSet indices = 0;
    for (NodeId value : probe.values)
      indices |= indicesBehind[value];
    if (llvm::popcount(indices) < 2)
      return success();
    // The nearest sharings come first, since they are the ones that the user's line names.
    llvm::MapVector<const Sharing *, unsigned> seen;
    for (NodeId id : llvm::reverse(cone.nodes))
      for (const Sharing *sharing : memberships.lookup(id))
        ++seen[sharing];
    seen.remove_if([](const auto &entry) { return entry.second < 2; });
    for (auto [rank, sharing] : llvm::enumerate(llvm::make_first_range(seen))) {
      bool isNear = rank < kNearestSharings;
      if (!isNear && search.spareWork > kSpareWork)
        break;
      if (auto pair = attackOn(*sharing, probe, cone, isNear ? work : search.spareWork))
        return refuse(probe, *sharing, pair->first, pair->second);
    }
    return success();
  }

  std::optional<SharePair> attackOn(const Sharing &sharing, const Probe &probe, const Cone &cone,
                                    size_t &work) {
    auto attack = [&](const Circuit &own, Decider &decider, const NodeIds &values,
                      const NodeIds &shares) {
      size_t before = decider.work();
      std::optional<SharePair> pair = findAttack(own, decider, values, shares);
      work += 2 * cone.nodes.size() + decider.work() - before;
      return pair;
    };
    if (isInput(sharing) && cone.edge.empty())
      return attack(circuit, decider, probe.values, sharing.shares);
    NodeIds values = probe.values;
    Circuit local = around(circuit, sharing, cone, values);
    Decider ofLocal(local, kBudget);
    return attack(local, ofLocal, values, local.inputs.front().shares);
  }

  /// The terms of `probe` if it is a sum, with those that cancel.
  Form termsOf(const Probe &probe) const {
    // What the code goes on with is cut to its width, whatever the processor held before.
    const Node &node = graph[probe.values.front()];
    std::optional<Group> group = Group::of(graph, node);
    if (probe.kind != Probe::Value || probe.values.size() != 1 || !group)
      return {};
    group->bits = mask::bitsOf(opOf(probe)->getResult(0).getType());
    Forms forms(graph, *group);
    Form terms = forms.of(node.operands[0]);
    forms.add(terms, forms.of(node.operands[1]), node.is(Opcode::Sub) ? forms.negated(1) : 1);
    return node.is(Opcode::Mul) ? Form() : terms;
  }

  Operation *cancelledDraw(const Probe &probe) const {
    for (auto [term, multiple] : termsOf(probe))
      if (multiple == 0 && graph[term].kind == Node::Random)
        return circuit.draws.lookup(term);
    return nullptr;
  }

  LogicalResult checkRandoms(const Probe &probe) {
    Operation *draw = cancelledDraw(probe);
    if (!draw)
      return success();
    NodeIds left;
    for (auto [term, multiple] : termsOf(probe))
      if (multiple)
        left.push_back(term);
    SmallVector<NodeId> cone = graph.cone(left);
    auto has = [&](Node::Kind kind) {
      return llvm::any_of(cone, [&](NodeId id) { return graph[id].kind == kind; });
    };
    if (has(Node::Random) || !has(Node::Share))
      return success();
    InFlightDiagnostic error = emitError(opOf(probe)->getLoc())
                               << subject(probe)
                               << " uses a random word twice, so that it cancels: "
                               << "the share that it should mask is left bare";
    return adviseOnDraw(error, probe, draw);
  }

  static LogicalResult adviseOnDraw(InFlightDiagnostic &error, const Probe &probe,
                                    Operation *draw) {
    error.attachNote(draw->getLoc()) << "that word is drawn here";
    error.attachNote(opOf(probe)->getLoc()) << "draw another word for its second use";
    return error;
  }

  LogicalResult refuse(const Probe &probe, const Sharing &sharing, unsigned first,
                       unsigned second) {
    Location loc = opOf(probe)->getLoc();
    std::string shares = llvm::formatv("shares {0} and {1} of '{2}'", first, second, sharing.name);
    std::string why =
        circuit.shares == 2
            ? ": one probe on it reveals a secret"
            : llvm::formatv(": with the other shares, {0} probes reveal a secret at order {0}",
                            circuit.shares - 1)
                  .str();
    InFlightDiagnostic error = emitError(loc) << subject(probe);
    auto advise = [&](const Twine &what, const Twine &advice) -> LogicalResult {
      error << " " << what << why;
      error.attachNote(loc) << advice;
      return error;
    };
    const Node &node = graph[probe.values.front()];
    auto word = dyn_cast<mask::BinaryWordOp>(opOf(probe));
    if (Operation *draw = cancelledDraw(probe)) {
      error << " uses a random word twice, so that it cancels between " << shares << why;
      return adviseOnDraw(error, probe, draw);
    }
    if (probe.kind == Probe::Domain && probe.builtin == Property::None)
      return advise("lets " + shares + " meet", "give each share a domain of its own");
    if (probe.kind == Probe::Load || probe.kind == Probe::Store ||
        (word && probe.values.size() == 1 && node.kind == Node::Binary &&
         !(graph[node.operands[0]].ones & graph[node.operands[1]].ones)))
      return advise("puts " + shares + " in one word",
                    "keep each share in a word of its own, and pack different values instead");
    if (probe.builtin != Property::None ||
        (word && llvm::is_contained({Opcode::And, Opcode::Or, Opcode::Mul}, word.getOpcode())))
      return advise(
          "multiplies dependent sharings, and so " + shares,
          "refresh() one of the two first, or write secand(x, y), which takes any operands");
    std::string instead = "write declassify(" + sharing.name + ") if it may be public";
    bool isSum = word && word.getOpcode() == (sharing.isBoolean ? Opcode::Xor : Opcode::Add);
    if (isSum && circuit.shares == 2)
      return advise("unmasks '" + sharing.name +
                        "' by combining its shares without fresh randomness",
                    "mask one share with a fresh random word first, or " + instead);
    return advise("combines " + shares + " without fresh randomness",
                  "mask one of them with a fresh random word first; to unmask, " + instead);
  }

  AttackSearch &search;
  bool isWhole;
  const SourceCircuit &circuit;
  const Graph &graph;
  Decider decider;
  Memberships memberships;
  /// For each node, the indices of the shares that it is computed from.
  std::vector<ShareSet> indicesBehind;
};

LogicalResult AttackSearch::check(const SourceCircuit &circuit, bool isWhole) {
  return Checker(*this, circuit, isWhole).run();
}
