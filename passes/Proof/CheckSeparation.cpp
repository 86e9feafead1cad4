//===- CheckSeparation.cpp - Refuse code that lets shares meet ------------===//
// Requires: the mask-prepare-proof pipeline has run.
// Ensures:  no value is known to stand in for two shares of one secret, no random word cancels out
//           of a share, and no gadget that needs independent inputs may get dependent ones.
//
// This runs in every build, so it looks at one value at a time, with a small, fixed budget. It
// refuses a value only with an attack: that value and all but two shares of a sharing reveal a
// secret. Passing it proves nothing; mask-prove does.

#include "passes/Passes.h"
#include "passes/Proof/Flow.h"
#include "passes/Proof/Judge.h"
#include "passes/Proof/Linear.h"
#include "passes/Support/Effects.h"

#include <set>

namespace maskc {
#define GEN_PASS_DEF_CHECKSEPARATION
#include "passes/Passes.h.inc"

namespace {
using namespace proof;
using mask::LeafOp;

constexpr Budget kBudget{
    .exactBits = 14, .searchBits = 14, .maxGates = 20'000, .maxWeight = 100'000};
/// A loop's later turns mostly repeat its first ones.
constexpr unsigned kRunsOfOneOperation = 4;
constexpr size_t kNearestSharings = 6;
/// A value with more behind it is looked at only within its leaf.
constexpr size_t kLargestCone = 500;

std::string subject(const Probe &probe) {
  std::string words = wordsFor(probe.op->getLoc());
  if (probe.kind == Probe::Domain && probe.builtin == Claim::None)
    return "this domain";
  return words.empty() ? "this value" : "'" + words + "'";
}

using SharePair = std::pair<unsigned, unsigned>;

/// Two of `shares` that `values` stand in for: with the others, they reveal a secret.
std::optional<SharePair> findAttack(const Circuit &circuit, Judge &judge, const NodeIds &values,
                                    const NodeIds &shares) {
  SmallVector<NodeId> cone = circuit.graph.cone(values);
  auto isSeen = [&](unsigned share) { return llvm::binary_search(cone, shares[share]); };
  auto seen = llvm::filter_to_vector(llvm::seq(circuit.shares), isSeen);
  if (seen.size() < 2 ||
      judge.judge(values, {Claim::NI, circuit.shares, 1}).kind == Judgement::Secure)
    return std::nullopt;
  for (auto [position, second] : llvm::enumerate(seen)) {
    for (unsigned first : ArrayRef(seen).take_front(position)) {
      NodeIds attack = values;
      for (auto [index, share] : llvm::enumerate(shares))
        if (index != first && index != second)
          attack.push_back(share);
      if (judge.judge(attack, {Claim::Probing, circuit.shares}).kind == Judgement::Leak)
        return SharePair(first, second);
    }
  }
  return std::nullopt;
}

/// The same for a sharing that the code computed. It is taken as one more input, so that what it
/// was computed from does not count against the budget.
std::optional<SharePair> findAttack(const Circuit &circuit, const NodeIds &values,
                                    const Sharing &sharing) {
  Circuit local;
  local.shares = circuit.shares;
  DenseMap<NodeId, NodeId> copies;
  Input own{{"", {}, sharing.isBoolean, sharing.modulus}, 0};
  for (auto [index, share] : llvm::enumerate(sharing.shares)) {
    own.shares.push_back(local.graph.add({.kind = Node::Share,
                                          .bits = circuit.graph[share].bits,
                                          .modulus = sharing.modulus,
                                          .share = static_cast<unsigned>(index)}));
    // With a constant or a repeated share, it is no uniform sharing.
    if (!circuit.graph[share].hidden || !copies.try_emplace(share, own.shares.back()).second)
      return std::nullopt;
  }
  local.inputs.push_back(own);
  for (NodeId id : circuit.graph.cone(values, [&](NodeId id) { return copies.contains(id); })) {
    if (copies.contains(id))
      continue;
    Node node = circuit.graph[id];
    if (node.kind == Node::Share)
      node = {.kind = Node::Random, .bits = node.bits, .modulus = node.modulus};
    for (NodeId &operand : node.operands)
      operand = copies.lookup(operand);
    copies[id] = local.graph.add(node);
  }
  Judge judge(local, kBudget);
  return findAttack(local, judge,
                    llvm::map_to_vector<4>(values, [&](NodeId id) { return copies.lookup(id); }),
                    own.shares);
}

class Checker {
public:
  bool hasSkipped = false;

  Checker(const Circuit &circuit, bool isWhole)
      : isWhole(isWhole), circuit(circuit), graph(circuit.graph), judge(circuit, kBudget) {
    auto enrol = [&](const Sharing &sharing) {
      for (NodeId share : sharing.shares)
        memberships[share].push_back(&sharing);
    };
    llvm::for_each(circuit.inputs, enrol);
    for (const Sharing &sharing : circuit.unpacked)
      if (!isInput(sharing))
        enrol(sharing);
  }

  LogicalResult run() {
    DenseMap<Operation *, unsigned> runs;
    // A PINI gadget takes any inputs.
    for (const Probe &probe : circuit.probes)
      if (probe.op && probe.builtin != Claim::PINI && ++runs[probe.op] <= kRunsOfOneOperation)
        if (failed(checkShares(probe)) || failed(checkRandoms(probe)))
          return failure();
    return success();
  }

private:
  bool isInput(const Sharing &sharing) const {
    const Node &first = graph[sharing.shares.front()];
    return first.kind == Node::Share && circuit.inputs[first.value].shares == sharing.shares;
  }

  LogicalResult checkShares(const Probe &probe) {
    // The nearest sharings come first, since they are the ones that the user's line names.
    llvm::MapVector<const Sharing *, unsigned> seen;
    SmallVector<NodeId> cone = graph.cone(probe.values);
    if (isWhole && cone.size() > kLargestCone) {
      hasSkipped = true;
      return success();
    }
    for (NodeId id : llvm::reverse(cone))
      for (const Sharing *sharing : memberships.lookup(id))
        ++seen[sharing];
    seen.remove_if([](const auto &entry) { return entry.second < 2; });
    for (const Sharing *sharing :
         llvm::make_first_range(seen.getArrayRef().take_front(kNearestSharings)))
      if (auto pair = isInput(*sharing) ? findAttack(circuit, judge, probe.values, sharing->shares)
                                        : findAttack(circuit, probe.values, *sharing))
        return refuse(probe, *sharing, pair->first, pair->second);
    return success();
  }

  /// The terms of `probe` if it is a sum, with those that cancel.
  Form termsOf(const Probe &probe) const {
    // What the code goes on with is cut to its width, whatever the processor held before.
    const Node &node = graph[probe.values.front()];
    std::optional<Group> group = Group::of(graph, node);
    if (probe.kind != Probe::Value || probe.values.size() != 1 || !group)
      return {};
    group->bits = mask::bitsOf(probe.op->getResult(0).getType());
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
    InFlightDiagnostic error = emitError(probe.op->getLoc())
                               << subject(probe)
                               << " uses a random word twice, so that it cancels: "
                               << "the share that it should mask is left bare";
    return adviseOnDraw(error, probe, draw);
  }

  static LogicalResult adviseOnDraw(InFlightDiagnostic &error, const Probe &probe,
                                    Operation *draw) {
    error.attachNote(draw->getLoc()) << "that word is drawn here";
    error.attachNote(probe.op->getLoc()) << "draw another word for its second use";
    return error;
  }

  LogicalResult refuse(const Probe &probe, const Sharing &sharing, unsigned first,
                       unsigned second) {
    Location loc = probe.op->getLoc();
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
    auto word = dyn_cast<mask::BinaryWordOp>(probe.op);
    if (Operation *draw = cancelledDraw(probe)) {
      error << " uses a random word twice, so that it cancels between " << shares << why;
      return adviseOnDraw(error, probe, draw);
    }
    if (probe.kind == Probe::Domain && probe.builtin == Claim::None)
      return advise("lets " + shares + " meet", "give each share a domain of its own");
    if (probe.kind == Probe::Load ||
        (word && probe.values.size() == 1 && node.kind == Node::Binary &&
         !(graph[node.operands[0]].ones & graph[node.operands[1]].ones)))
      return advise("puts " + shares + " in one word",
                    "keep each share in a word of its own, and pack different values instead");
    if (probe.builtin != Claim::None ||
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

  bool isWhole;
  const Circuit &circuit;
  const Graph &graph;
  Judge judge;
  DenseMap<NodeId, SmallVector<const Sharing *, 1>> memberships;
};

/// The sharings that a leaf takes, once for each operand of a built-in gadget.
SmallVector<Value> operandsOf(LeafOp leaf) {
  llvm::SetVector<Value> captured;
  getUsedValuesDefinedAbove(leaf.getBodyRegion(), captured);
  llvm::SetVector<Operation *> unpacks;
  for (Value word : captured)
    if (auto unpack = word.getDefiningOp<mask::UnpackOp>())
      unpacks.insert(unpack);
  if (leaf.getBuiltin())
    return llvm::map_to_vector(unpacks, [](Operation *unpack) { return unpack->getOperand(0); });
  return llvm::filter_to_vector(Boundary::of(leaf).inputs,
                                [](Value input) { return !isa<MemRefType>(input.getType()); });
}

LogicalResult checkIndependence(ModuleOp module, ArrayRef<LeafOp> leaves) {
  auto isSni = [](LeafOp leaf) { return leaf.getClaim() == Claim::SNI; };
  auto needsIt = [&](LeafOp leaf) { return isSni(leaf) && operandsOf(leaf).size() > 1; };
  if (llvm::none_of(leaves, needsIt))
    return success();
  // With two shares, a linear refresh is the SNI one.
  Flow flow(module, [&](LeafOp leaf) {
    SmallVector<Value> operands = operandsOf(leaf);
    return isSni(leaf) || (leaf.getBuiltin() && operands.size() == 1 &&
                           mask::sharingIn(operands.front().getType()).getShares() == 2);
  });
  for (LeafOp leaf : llvm::make_filter_range(leaves, needsIt)) {
    std::optional<Flow::Overlap> overlap = flow.overlapAmong(operandsOf(leaf));
    if (!overlap)
      continue;
    std::string source = nameOf(overlap->source), second = nameOf(overlap->second);
    InFlightDiagnostic error = emitError(leaf.getLoc())
                               << "this multiplies dependent sharings: '" << nameOf(overlap->first)
                               << "' and '" << second << "' may both depend on the shares of '"
                               << source << "', so one probe on a product can reveal two of them";
    error.attachNote(overlap->source.getLoc()) << "'" << source << "' comes from here";
    error.attachNote(leaf.getLoc())
        << "write refresh(" << second << ") for that operand, or use a gadget that is PINI";
    return error;
  }
  return success();
}

LogicalResult checkValues(ModuleOp module, ArrayRef<LeafOp> leaves) {
  auto isHandWritten = [](LeafOp leaf) { return !leaf.getBuiltin(); };
  if (llvm::none_of(leaves, isHandWritten))
    return success();
  // Only the whole shows what a gadget is called with, but it may be too long to follow.
  Circuit whole = extract(mask::entryOf(module), kBudget, Recombined::AsRandom);
  Checker ofWhole(whole, /*isWhole=*/true);
  if (whole.shares > 1 && failed(ofWhole.run()))
    return failure();
  std::set<std::string> checked;
  for (LeafOp leaf : llvm::make_filter_range(leaves, isHandWritten)) {
    if (whole.incomplete.empty() && !ofWhole.hasSkipped)
      break;
    Circuit circuit = extract(leaf, kBudget, Recombined::AsRandom);
    if (circuit.shares > 1 && checked.insert(circuit.digest()).second &&
        failed(Checker(circuit, /*isWhole=*/false).run()))
      return failure();
  }
  return success();
}

struct CheckSeparation : impl::CheckSeparationBase<CheckSeparation> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    func::FuncOp entry = mask::entryOf(module);
    if (!entry) {
      emitError(module.getLoc(), "there is no entry: run mask-wrap-entry first");
      return signalPassFailure();
    }
    bool isMasked = llvm::any_of(entry.getArgumentTypes(), [](Type type) {
      return mask::sharingIn(type) && mask::sharingIn(type).getShares() > 1;
    });
    SmallVector<LeafOp> leaves = outermostLeaves(module);
    if (isMasked &&
        (failed(checkIndependence(module, leaves)) || failed(checkValues(module, leaves))))
      return signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace maskc
