//===- Interpreter.h - Runs operations on symbols -------------------------===//
// For code that mask-prepare-proof has left.
// The circuit is exact: where the code depends on a value that is known only at run time, the
// interpreter stops and says why. SampledRun.cpp extends it to go on.

#pragma once

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Executor.h"
#include "passes/Verify/Array.h"
#include "passes/Verify/Leaves.h"
#include "verifier/prover/Budget.h"

#include <deque>
#include <set>

namespace maskc::proof {

/// `code` is a leaf, or a function whose arguments are arrays. Loops are unrolled and calls are
/// followed, as far as the budget allows. An array is one group of inputs for a leaf, as it
/// is one wire to its neighbours; for a function, each element is a group.
SourceCircuit extract(Operation *code, const Budget &budget);

/// What a recombining leaf gives: the sum that it computes, or a random word, which that sum is to
/// any one probe (Recombinations.h).
enum class Recombined { AsComputed, AsRandom };

/// A word or a public value is one node, and a sharing one for each share. An array is one
/// of its rows.
struct Binding {
  NodeIds nodes;
  Array *array = nullptr;
  unsigned row = 0;
};

class Interpreter : public mask::Executor<Binding> {
public:
  Interpreter(SourceCircuit &circuit, const Budget &budget, bool groupsArrays,
              Recombined recombined)
      : circuit(circuit), graph(circuit.graph), recorder(circuit), budget(budget),
        groupsArrays(groupsArrays), recombined(recombined) {}

  void runFunction(func::FuncOp function);
  void runLeaf(mask::LeafOp leaf);

protected:
  LogicalResult run(Operation *op) override;
  LogicalResult step(Operation *op) override;
  LogicalResult stop(Operation *op, const Twine &reason) override;
  std::optional<uint64_t> numberIn(Value value) override { return graph.constantOf(of(value)); }
  Binding bindingOf(uint32_t number) override { return {{graph.constant(number, 32)}}; }
  virtual LogicalResult bindFromOutside(Value value, mask::LeafOp leaf);

  NodeId of(Value value) { return bindings[value].nodes.front(); }
  void bind(Value value, NodeIds nodes) { bindings[value] = {std::move(nodes)}; }
  void bindArray(Value value, Array::Start start);
  void bindArguments(func::FuncOp function);
  LogicalResult bindCaptured(mask::LeafOp leaf);
  LogicalResult runBinary(Operation *op, Opcode opcode, NodeId lhs, NodeId rhs);
  /// The length of the array, in what the index counts.
  uint64_t lengthFor(const mask::Access &access);
  void runAccessAt(const mask::Access &access, uint64_t index);

  SourceCircuit &circuit;
  Graph &graph;
  Recorder recorder;
  size_t steps = 0;
  Operation *stoppedAt = nullptr;
  std::set<NodeIds> seenSharings;

private:
  void finish(size_t arguments, ArrayRef<Value> results);
  void define(Operation *op, NodeId result, ArrayRef<NodeId> held);
  LogicalResult runScope(Operation *op);
  LogicalResult skipUnmasking(mask::LeafOp leaf);
  LogicalResult runSharewise(mask::SharewiseOp op);
  LogicalResult runAccess(const mask::Access &access);
  LogicalResult runLookup(mask::LookupOp lookup);
  void bindTable(memref::GetGlobalOp op);
  NodeId evaluatePublic(Operation *op);
  void runUnpack(mask::UnpackOp unpack);
  bool runSimple(Operation *op);

  const Budget &budget;
  bool groupsArrays;
  Recombined recombined;
  std::deque<Array> arrays;
};

} // namespace maskc::proof
