//===- Executor.h - Runs loops, conditionals and calls at compile time ----===//
// It follows one path, on public values that are known. Ranges.h follows all paths at once.

#pragma once

#include "passes/Analysis/Effects.h"

namespace maskc::mask {

/// A `Binding` is what the subclass knows of a value.
template <typename Binding>
class Executor {
public:
  virtual ~Executor() = default;

protected:
  /// Runs any operation. For control flow it calls the functions below.
  virtual LogicalResult run(Operation *op) = 0;
  /// Comes before each operation and each terminator, and fails once the budget is spent.
  virtual LogicalResult step(Operation *op) = 0;
  /// Gives up at `op`. `reason` continues a sentence whose subject is `op`.
  virtual LogicalResult stop(Operation *op, const Twine &reason) = 0;
  /// The value of a public integer, if it is known.
  virtual std::optional<uint64_t> numberIn(Value value) = 0;
  virtual Binding bindingOf(uint32_t number) = 0;

  void bindAll(ValueRange targets, ValueRange sources) {
    auto values = llvm::map_to_vector(sources, [&](Value source) { return bindings[source]; });
    for (auto [target, value] : llvm::zip(targets, values))
      bindings[target] = value;
  }

  /// Binds `results` to what the block yields.
  LogicalResult runBlock(Block &block, ValueRange results = {}) {
    for (Operation &op : block)
      if (failed(step(&op)) || (&op != &block.back() && failed(run(&op))))
        return failure();
    bindAll(results, block.back().getOperands());
    return success();
  }

  LogicalResult runIteration(scf::ForOp loop, Binding counter) {
    bindings[loop.getInductionVar()] = std::move(counter);
    return runBlock(*loop.getBody(), loop.getRegionIterArgs());
  }

  LogicalResult runLoop(scf::ForOp loop) {
    std::optional<int32_t> start = numberIn(loop.getLowerBound()),
                           end = numberIn(loop.getUpperBound()), stride = numberIn(loop.getStep());
    if (!start || !end || !stride)
      return stop(loop, "loops a number of times that is known only at run time");
    bindAll(loop.getRegionIterArgs(), loop.getInitArgs());
    for (int64_t counter = *start; counter < *end; counter += *stride)
      if (failed(runIteration(loop, bindingOf(counter))))
        return failure();
    bindAll(loop.getResults(), loop.getRegionIterArgs());
    return success();
  }

  LogicalResult runSide(scf::IfOp ifOp, bool condition) {
    Block *side = condition ? ifOp.thenBlock() : ifOp.elseBlock();
    return side ? runBlock(*side, ifOp.getResults()) : success();
  }

  LogicalResult runIf(scf::IfOp ifOp) {
    if (std::optional<uint64_t> condition = numberIn(ifOp.getCondition()))
      return runSide(ifOp, *condition);
    return stop(ifOp, "branches on a value that is known only at run time");
  }

  LogicalResult runCall(func::CallOp call) {
    func::FuncOp callee = calleeOf(call);
    bindAll(callee.getArguments(), call.getOperands());
    return runBlock(callee.front(), call.getResults());
  }

  DenseMap<Value, Binding> bindings;
};

} // namespace maskc::mask
