//===- ExportIronMask.cpp - The entry as input for IronMask ---------------===//

#include "passes/Analysis/Effects.h"
#include "passes/Passes.h"
#include "passes/Utils/Output.h"
#include "passes/Verify/Interpreter.h"

namespace maskc {
#define GEN_PASS_DEF_EXPORTIRONMASK
#include "passes/Passes.h.inc"

namespace {
using namespace proof;

constexpr Budget kBudget{.maxWeight = 1 << 20};
/// Inputs and outputs are single letters, and `r` and `t` name the other values.
constexpr size_t kMaxSharings = 'r' - 'a';

class Exporter {
public:
  Exporter(const SourceCircuit &circuit, Location loc)
      : circuit(circuit), graph(circuit.graph), loc(loc) {}

  LogicalResult write(raw_ostream &os) {
    if (!circuit.incomplete.empty())
      return refuse(loc, circuit.incomplete);
    if (circuit.inputs.empty() || circuit.outputs.empty() || !circuit.unmaskings.empty() ||
        circuit.inputs.size() + circuit.outputs.size() > kMaxSharings)
      return refuse(loc, "it needs shared inputs and outputs, " + Twine(kMaxSharings) +
                             " at most, and nothing declassified");
    model = graph[circuit.inputs.front().shares.front()];
    SmallVector<std::string> inputs, outputs, randoms;
    for (const Input &input : circuit.inputs) {
      if (input.isBoolean == (model.modulus != 0))
        return refuse(loc, "'" + input.name + "' is shared neither in Boolean words nor mod q");
      inputs.emplace_back(1, 'a' + inputs.size());
    }
    NodeIds seen;
    for (const Probe &probe : circuit.probes) {
      llvm::append_range(seen, probe.values);
      if (opOf(probe))
        for (NodeId value : probe.values)
          places.try_emplace(value, opOf(probe)->getLoc());
    }

    std::string lines;
    for (NodeId id : graph.cone(seen)) {
      const Node &node = graph[id];
      if (node.kind == Node::Constant)
        continue;
      if (node.bits != model.bits || node.modulus != model.modulus)
        return refuse(places.lookup_or(id, loc), "its words differ in width or modulus");
      if (node.kind == Node::Share) {
        names[id] = inputs[node.value] + llvm::utostr(node.share);
      } else if (node.kind == Node::Random) {
        names[id] = randoms.emplace_back("r" + llvm::utostr(randoms.size()));
      } else if (std::optional<std::string> expression = expressionOf(node)) {
        names[id] = "t" + llvm::utostr(id);
        lines += names[id] + " = " + *expression + "\n";
      } else {
        return refuse(places.lookup_or(id, loc), "it has an operation that is no sum or product");
      }
    }
    for (const Sharing &output : circuit.outputs) {
      outputs.emplace_back(1, 'a' + inputs.size() + outputs.size());
      for (auto [share, id] : llvm::enumerate(output.shares)) {
        std::optional<std::string> value = termOf(id);
        if (!value)
          return refuse(loc, "an output is a constant other than zero or one");
        lines += outputs.back() + llvm::utostr(share) + " = " + *value + "\n";
      }
    }
    os << "#SHARES " << circuit.shares << "\n#IN " << llvm::join(inputs, " ") << "\n#RANDOMS "
       << llvm::join(randoms, " ") << "\n#OUT " << llvm::join(outputs, " ") << "\n";
    if (model.modulus)
      os << "#CAR " << model.modulus << "\n";
    os << "\n" << lines;
    return success();
  }

private:
  static LogicalResult refuse(Location where, const Twine &reason) {
    return emitError(where) << "IronMask cannot read this gadget: " << reason;
  }

  std::optional<std::string> termOf(NodeId id) const {
    std::optional<uint64_t> constant = graph.constantOf(id);
    if (!constant)
      return names.lookup(id);
    uint64_t one = model.modulus ? 1 : lowBits(model.bits);
    return constant == 0 ? "0" : constant == one ? std::optional<std::string>("1") : std::nullopt;
  }

  std::optional<std::string> expressionOf(const Node &node) const {
    if (node.kind != Node::Binary)
      return std::nullopt;
    std::optional<std::string> lhs = termOf(node.operands[0]), rhs = termOf(node.operands[1]);
    bool isField = model.modulus != 0;
    if (lhs && rhs && node.is(isField ? Opcode::Add : Opcode::Xor))
      return *lhs + " + " + *rhs;
    if (lhs && rhs && node.is(isField ? Opcode::Mul : Opcode::And))
      return *lhs + " * " + *rhs;
    if (lhs && rhs && isField && node.is(Opcode::Sub))
      return *lhs + " + -1 " + *rhs;
    return std::nullopt;
  }

  const SourceCircuit &circuit;
  const Graph &graph;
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
      return !entry ? failure() : Exporter(extract(entry, kBudget), entry.getLoc()).write(os);
    };
    if (failed(writeFile(module, output, write)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace maskc
