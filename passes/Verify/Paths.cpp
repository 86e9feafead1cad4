//===- Paths.cpp - A circuit for each way through some code ---------------===//

#include "passes/Verify/Paths.h"

#include "passes/Verify/Interpreter.h"

using namespace maskc;
using namespace maskc::proof;
using namespace maskc::mask;

namespace {

constexpr uint64_t kMostPaths = 512;

bool onlyFails(scf::IfOp branch) {
  return !branch.getNumResults() && isa<FailOp>(branch.thenBlock()->front()) &&
         (!branch.elseBlock() || llvm::hasSingleElement(*branch.elseBlock()));
}

/// Makes the `choices` that are given, and then the first of each further one.
class PathRun : public Interpreter {
public:
  PathRun(SourceCircuit &circuit, const Budget &budget, Operation *code, scf::ForOp elementwise,
          SmallVectorImpl<Choice> &choices)
      : Interpreter(circuit, budget, isa<LeafOp>(code), Recombined::AsComputed),
        elementwise(elementwise), choices(choices) {}

private:
  LogicalResult run(Operation *op) override {
    if (elementwise && !elementwise->isProperAncestor(op))
      return approach(op);
    for (Value operand : op->getOperands())
      if (operand.getType().isIntOrIndex())
        if (auto own = assumed.find(of(operand)); own != assumed.end())
          bind(operand, {own->second});
    // The path ends here, with no outputs.
    if (isa<FailOp>(op))
      return failure();
    if (std::optional<Access> access = Access::of(op))
      return runAnyAccess(*access);
    if (auto comparison = dyn_cast<arith::CmpIOp>(op))
      return compare(comparison);
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      // A call that ends early shows only less.
      if (onlyFails(branch) && !numberIn(branch.getCondition())) {
        noteFalse(branch.getCondition());
        return success();
      }
      choose(branch.getCondition());
    } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
      choose(loop.getLowerBound());
      choose(loop.getUpperBound());
    }
    return Interpreter::run(op);
  }

  /// Gives `value` a constant, unless it may have too many.
  void choose(Value value, uint64_t most = UINT64_MAX) {
    NodeId node = of(value);
    most = std::min({most, graph[node].most, bounds.lookup_or(node, most)});
    if (numberIn(value) || most >= kMostPaths)
      return;
    if (made == choices.size())
      choices.push_back({0, most + 1});
    assumed[node] = graph.constant(choices[made++].value, graph[node].bits);
    bind(value, {assumed[node]});
  }

  /// Two tests of the same values agree.
  LogicalResult compare(arith::CmpIOp op) {
    std::tuple key(static_cast<unsigned>(op.getPredicate()), of(op.getLhs()), of(op.getRhs()));
    if (failed(Interpreter::run(op)))
      return failure();
    bind(op, {comparisons.try_emplace(key, of(op)).first->second});
    return success();
  }

  /// Learns the bound in `require(n <= 4)`, or in the check of an index.
  void noteFalse(Value condition, bool isTrue = false) {
    using Predicate = arith::CmpIPredicate;
    Operation *op = condition.getDefiningOp();
    if (!op || (elementwise && !elementwise->isProperAncestor(op)) || !bindings.contains(condition))
      return;
    if (isa<arith::ExtUIOp>(op))
      return noteFalse(op->getOperand(0), isTrue);
    auto comparison = dyn_cast<arith::CmpIOp>(op);
    std::optional<uint64_t> limit = comparison ? constantOf(comparison.getRhs()) : std::nullopt;
    if (!limit || !bindings.contains(comparison.getLhs()))
      return;
    Predicate holds =
        isTrue ? comparison.getPredicate() : arith::invertPredicate(comparison.getPredicate());
    if (*limit == 0 && (holds == Predicate::ne || holds == Predicate::eq))
      return noteFalse(comparison.getLhs(), holds == Predicate::ne);
    if (holds == Predicate::ule || (holds == Predicate::ult && *limit)) {
      NodeId node = of(comparison.getLhs());
      bounds[node] =
          std::min(bounds.lookup_or(node, UINT64_MAX), *limit - (holds == Predicate::ult));
    }
  }

  LogicalResult runAnyAccess(const Access &access) {
    Array *array = bindings[access.array].array;
    if (!isSecret(array->type())) {
      if (access.writes && !numberIn(access.index))
        unknownArrays.insert(array);
      if (!unknownArrays.contains(array))
        return Interpreter::run(access.op);
      if (!access.writes)
        bindUnknown(access.op->getResult(0));
      return success();
    }
    if (outerArrays.contains(array)) {
      runAccessAt(access, 0);
      return success();
    }
    choose(access.index, lengthFor(access) - 1);
    // Every index is checked or in range, so no input takes such a path this far.
    if (made && numberIn(access.index) >= lengthFor(access))
      return failure();
    return Interpreter::run(access.op);
  }

  void bindUnknown(Value value) { bind(value, recorder.newInput(value.getType(), "", 0)); }

  /// Goes straight to the elementwise loop, since nothing else reads a secret.
  LogicalResult approach(Operation *op) {
    if (op == elementwise)
      return runOneIteration();
    for (Region &region : op->getRegions())
      if (region.findAncestorOpInRegion(*elementwise))
        return approach(region.findAncestorOpInRegion(*elementwise));
    return success();
  }

  LogicalResult runOneIteration() {
    for (Value value : capturedBy(elementwise)) {
      Operation *op = value.getDefiningOp();
      if (constantOf(value) || isa_and_present<memref::GetGlobalOp>(op)) {
        (void)Interpreter::run(op);
      } else if (!isa<MemRefType>(value.getType())) {
        bindUnknown(value);
      } else {
        if (op && !isa<memref::AllocaOp>(op))
          return stop(op, "gives an array another name");
        if (op)
          bindArray(value, Array::Zeros);
        (isSecret(value.getType()) ? outerArrays : unknownArrays).insert(bindings[value].array);
      }
    }
    for (Value argument : elementwise.getBody()->getArguments())
      bindUnknown(argument);
    return runBlock(*elementwise.getBody());
  }

  scf::ForOp elementwise;
  SmallVectorImpl<Choice> &choices;
  size_t made = 0;
  DenseMap<NodeId, NodeId> assumed;
  DenseMap<NodeId, uint64_t> bounds;
  DenseMap<std::tuple<unsigned, NodeId, NodeId>, NodeId> comparisons;
  /// Public arrays that may hold anything, and those of which the iteration has one element.
  DenseSet<Array *> unknownArrays, outerArrays;
};

} // namespace

std::optional<SourceCircuit> Paths::next() {
  if (isDone)
    return std::nullopt;
  SourceCircuit circuit;
  PathRun run(circuit, budget, code, elementwise, choices);
  if (auto leaf = dyn_cast<LeafOp>(code))
    run.runLeaf(leaf);
  else
    run.runFunction(cast<func::FuncOp>(code));
  hasForked |= !choices.empty();
  while (!choices.empty() && ++choices.back().value == choices.back().count)
    choices.pop_back();
  if (!choices.empty() && (++given == kMostPaths || budget.isSpent()) && circuit.incomplete.empty())
    circuit.incomplete = "the code has too many paths that depend on public values";
  isDone = choices.empty() || !circuit.incomplete.empty();
  return circuit;
}
