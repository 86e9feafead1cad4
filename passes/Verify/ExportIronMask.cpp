//===- ExportIronMask.cpp - The entry as input for IronMask ---------------===//
// IronMask reads more than it can decide, and then stops or reports a leak that is not there. So
// only gadgets of the shapes that its method covers are written.

#include "passes/Analysis/Effects.h"
#include "passes/Passes.h"
#include "passes/Utils/Output.h"
#include "passes/Verify/Interpreter.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/IntEqClasses.h"

namespace maskc {
#define GEN_PASS_DEF_EXPORTIRONMASK
#include "passes/Passes.h.inc"

namespace {
using namespace proof;

constexpr Budget kBudget{.maxWeight = 1 << 20};
/// Inputs and outputs are single letters, and `r` and `t` name the other values.
constexpr size_t kMaxInputs = 2, kMaxOutputs = 'r' - 'a' - kMaxInputs;
/// IronMask numbers its words in 16 bits, and multiplies two residues in an `int`.
constexpr size_t kMaxWords = 65535;
constexpr uint32_t kMaxModulus = 46340;

bool isPrime(uint32_t number) {
  return llvm::none_of(llvm::seq(2U, number), [&](uint32_t by) { return number % by == 0; });
}

class Exporter {
public:
  Exporter(const SourceCircuit &circuit, mask::Claim claim, Location loc)
      : circuit(circuit), graph(circuit.graph), claim(claim), loc(loc) {}

  LogicalResult write(raw_ostream &os) {
    if (failed(checkInterface()))
      return failure();
    NodeIds seen;
    for (const Probe &probe : circuit.probes) {
      llvm::append_range(seen, probe.values);
      if (opOf(probe))
        for (NodeId value : probe.values)
          places.try_emplace(value, opOf(probe)->getLoc());
    }
    SmallVector<NodeId> words = graph.cone(seen);
    // A function of one word has no probe, so it is reported where it is used.
    for (NodeId id : llvm::reverse(words))
      for (NodeId operand : graph[id].operands)
        places.try_emplace(operand, places.lookup_or(id, loc));
    llvm::erase_if(words, [&](NodeId id) { return graph.constantOf(id).has_value(); });
    if (words.size() + circuit.outputs.size() * circuit.shares > kMaxWords)
      return refuse(loc, "it has more than " + Twine(kMaxWords) + " words");

    SmallVector<std::string> inputs, outputs, randoms;
    while (inputs.size() < circuit.inputs.size())
      inputs.emplace_back(1, 'a' + inputs.size());
    std::string lines;
    for (NodeId id : words) {
      const Node &node = graph[id];
      if (node.kind == Node::Public)
        return refuse(loc, "it has a public input");
      if (node.bits != model.bits || node.modulus != model.modulus)
        return refuse(id, "its words differ in width or modulus");
      if (node.kind == Node::Share) {
        names[id] = inputs[node.value] + llvm::utostr(node.share);
      } else if (node.kind == Node::Random) {
        names[id] = randoms.emplace_back("r" + llvm::utostr(randoms.size()));
      } else if (std::optional<std::string> expression = expressionOf(node)) {
        names[id] = "t" + llvm::utostr(id);
        lines += names[id] + " = " + *expression + "\n";
      } else {
        auto isConstant = [&](NodeId own) { return graph.constantOf(own).has_value(); };
        bool adds = node.is(Opcode::Xor) || node.is(Opcode::And) || model.modulus;
        return refuse(id, !adds || llvm::none_of(node.operands, isConstant)
                              ? "it has an operation that is no sum or product"
                          : model.modulus ? "it adds a constant mod q"
                                          : "it has a constant that treats some bits differently");
      }
    }
    for (const Sharing &output : circuit.outputs) {
      outputs.emplace_back(1, 'a' + inputs.size() + outputs.size());
      for (auto [share, id] : llvm::enumerate(output.shares)) {
        std::optional<std::string> value = copyOf(id);
        if (!value)
          return refuse(loc, "a share of an output is a constant that it has no name for");
        lines += outputs.back() + llvm::utostr(share) + " = " + *value + "\n";
      }
    }
    if (failed(checkProducts(words)))
      return failure();
    if (randoms.empty())
      return refuse(loc, "it draws no random word");
    os << "#SHARES " << circuit.shares << "\n#IN " << llvm::join(inputs, " ") << "\n#RANDOMS "
       << llvm::join(randoms, " ") << "\n#OUT " << llvm::join(outputs, " ") << "\n";
    if (model.modulus)
      os << "#CAR " << model.modulus << "\n";
    os << "\n" << lines;
    return success();
  }

private:
  static LogicalResult refuse(Location where, const Twine &reason) {
    return emitError(where) << "IronMask cannot check this gadget: " << reason;
  }
  LogicalResult refuse(NodeId word, const Twine &reason) const {
    return refuse(places.lookup_or(word, loc), reason);
  }

  LogicalResult checkInterface() {
    if (!circuit.incomplete.empty())
      return refuse(loc, circuit.incomplete);
    if (circuit.inputs.empty() || circuit.outputs.empty() || !circuit.unmaskings.empty())
      return refuse(loc, "it needs shared inputs and outputs, and nothing declassified");
    if (circuit.inputs.size() > kMaxInputs || circuit.outputs.size() > kMaxOutputs)
      return refuse(loc, llvm::formatv("it has {0} input and {1} output sharings, and IronMask "
                                       "takes at most {2} and {3}",
                                       circuit.inputs.size(), circuit.outputs.size(), kMaxInputs,
                                       kMaxOutputs));
    model = graph[circuit.inputs.front().shares.front()];
    for (const Input &input : circuit.inputs)
      if (input.isBoolean == (model.modulus != 0))
        return refuse(loc, "'" + input.name + "' is shared neither in Boolean words nor mod q");
    if (model.modulus == 2 || model.modulus > kMaxModulus || !isPrime(model.modulus))
      return refuse(loc, "its modulus " + Twine(model.modulus) + " is not an odd prime below " +
                             Twine(kMaxModulus));
    return success();
  }

  bool isProduct(const Node &node) const {
    return (node.is(Opcode::And) || node.is(Opcode::Mul)) && graph[node.operands[0]].hidden &&
           graph[node.operands[1]].hidden;
  }

  /// The method has three linear parts, each with random words of its own: one for each input, and
  /// one for the products of those two.
  LogicalResult checkProducts(ArrayRef<NodeId> words) const {
    if (llvm::none_of(words, [&](NodeId id) { return isProduct(graph[id]); }))
      return success();
    enum Part : uint8_t { kNone, kFirst, kSecond, kProducts };
    llvm::IntEqClasses sums(graph.size());
    std::vector<Part> parts(graph.size(), kNone);
    llvm::BitVector hasRandom(graph.size()), hasConstant(graph.size());
    for (NodeId id : words) {
      const Node &node = graph[id];
      hasRandom[id] = node.kind == Node::Random;
      if (node.kind == Node::Share || isProduct(node)) {
        parts[id] = isProduct(node) ? kProducts : node.value == 0 ? kFirst : kSecond;
        continue;
      }
      for (NodeId operand : node.operands) {
        hasRandom[id] = hasRandom[id] || hasRandom[operand];
        hasConstant[id] = hasConstant[id] || hasConstant[operand] ||
                          (node.is(Opcode::Xor) && !graph[operand].hidden);
        if (!graph[operand].hidden)
          continue;
        Part own = parts[sums.findLeader(id)], other = parts[sums.findLeader(operand)];
        if (own && other && own != other)
          return refuse(id, std::max(own, other) == kProducts
                                ? "it adds a product to a share of an input, or to a random word "
                                  "that masks one"
                                : "it multiplies, and also adds its two inputs or masks them with "
                                  "one random word");
        parts[sums.join(id, operand)] = std::max(own, other);
      }
    }
    bool masksInputs = llvm::any_of(words, [&](NodeId id) {
      Part part = parts[sums.findLeader(id)];
      return hasRandom[id] && (part == kFirst || part == kSecond);
    });
    for (NodeId id : words) {
      if (!isProduct(graph[id]))
        continue;
      NodeId lhs = graph[id].operands[0], rhs = graph[id].operands[1];
      Part left = parts[sums.findLeader(lhs)], right = parts[sums.findLeader(rhs)];
      if (left == kProducts || right == kProducts)
        return refuse(id, "it multiplies a product, or a random word that masks one");
      if ((hasConstant[lhs] && hasRandom[rhs]) || (hasConstant[rhs] && hasRandom[lhs]))
        return refuse(id, "it multiplies a random word by a complement, as the PINI gate does; "
                          "IronMask misses the mask that this leaves, and reports a false leak");
      if (!left || !right || (masksInputs && left == right))
        return refuse(id, "it has a product that is not of its first input and its second");
    }
    if (masksInputs && claim == mask::Claim::PINI && !model.modulus)
      return refuse(loc, "it claims PINI and multiplies a refreshed input, for which IronMask "
                         "reports false leaks");
    return success();
  }

  /// A number before a name is a coefficient, so a Boolean constant needs one too.
  std::optional<std::string> termOf(NodeId id) const {
    std::optional<uint64_t> constant = graph.constantOf(id);
    if (!constant)
      return names.lookup(id);
    if (model.modulus || (constant != 0 && constant != lowBits(model.bits)))
      return std::nullopt;
    return constant == 0 ? "1 0" : "1 1";
  }

  /// IronMask crashes at the end of a Boolean gadget with a plain assignment.
  std::optional<std::string> copyOf(NodeId id) const {
    if (model.modulus)
      return graph.constantOf(id) == 0 ? "0 a0" : termOf(id);
    std::optional<std::string> term = termOf(id);
    return term ? std::optional(*term + " + 1 0") : std::nullopt;
  }

  std::optional<std::string> expressionOf(const Node &node) const {
    if (node.kind != Node::Binary)
      return std::nullopt;
    NodeId first = node.operands[0], second = node.operands[1];
    std::optional<std::string> lhs = termOf(first), rhs = termOf(second);
    bool isModular = model.modulus != 0;
    if (node.is(isModular ? Opcode::Mul : Opcode::And)) {
      if (isProduct(node))
        return *lhs + " * " + *rhs;
      if (graph.constantOf(first))
        std::swap(first, second);
      if (isModular)
        return llvm::utostr(graph[second].value % model.modulus) + " " + *termOf(first);
      return lhs && rhs ? copyOf(first) : std::nullopt;
    }
    if (lhs && rhs && node.is(isModular ? Opcode::Add : Opcode::Xor))
      return *lhs + " + " + *rhs;
    if (rhs && isModular && node.is(Opcode::Sub) && (lhs || graph.constantOf(first) == 0))
      return (lhs ? *lhs + " + -1 " : "-1 ") + *rhs;
    return std::nullopt;
  }

  const SourceCircuit &circuit;
  const Graph &graph;
  mask::Claim claim;
  Location loc;
  /// Every word is as wide as this one.
  Node model{};
  DenseMap<NodeId, std::string> names;
  DenseMap<NodeId, Location> places;
};

struct ExportIronMask : impl::ExportIronMaskBase<ExportIronMask> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto write = [&](raw_ostream &os) -> LogicalResult {
      func::FuncOp entry = mask::requireEntry(module);
      return !entry ? failure()
                    : Exporter(extract(entry, kBudget), mask::claimOfEntry(module), entry.getLoc())
                          .write(os);
    };
    if (failed(writeFile(module, output, write)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace maskc
