//===- Interpreter.h - Runs operations on symbols -------------------------===//
// The circuit is exact: where the code depends on a value that is known only at run time, the
// interpreter stops and says why. SampledRun.cpp extends it to go on.

#pragma once

#include "passes/Analysis/Access.h"
#include "passes/Verify/Array.h"
#include "passes/Verify/Extract.h"

#include <deque>
#include <set>

namespace maskc::proof {

class Interpreter {
public:
  Interpreter(SourceCircuit &circuit, const Budget &budget, bool groupsArrays,
              Recombined recombined)
      : circuit(circuit), graph(circuit.graph), recorder(circuit), budget(budget),
        groupsArrays(groupsArrays), recombined(recombined) {}
  virtual ~Interpreter() = default;

  void runFunction(func::FuncOp function);
  void runLeaf(mask::LeafOp leaf);

protected:
  /// A word or a public value is one node, and a sharing one for each share. An array is one
  /// of its rows.
  struct Binding {
    NodeIds nodes;
    Array *array = nullptr;
    unsigned row = 0;
  };

  virtual LogicalResult run(Operation *op);
  virtual LogicalResult bindFromOutside(Value value, mask::LeafOp leaf);

  LogicalResult stop(Operation *op, const Twine &reason);
  NodeId of(Value value) { return bindings[value].nodes.front(); }
  void bind(Value value, NodeIds nodes) { bindings[value] = {std::move(nodes)}; }
  void bindAll(ValueRange targets, ValueRange sources);
  void bindArray(Value value, Array::Start start);
  void bindArguments(func::FuncOp function);
  LogicalResult bindCaptured(mask::LeafOp leaf);
  LogicalResult runBlock(Block &block);
  LogicalResult runIteration(scf::ForOp loop, NodeId counter);
  LogicalResult runSide(scf::IfOp choice, bool condition);
  LogicalResult runBinary(Operation *op, Opcode opcode, NodeId lhs, NodeId rhs);
  /// The length of the array, in what the index counts.
  uint64_t lengthFor(const mask::Access &access);
  void runAccessAt(const mask::Access &access, uint64_t index);

  SourceCircuit &circuit;
  Graph &graph;
  Recorder recorder;
  size_t steps = 0;
  Operation *stoppedAt = nullptr;
  DenseMap<Value, Binding> bindings;
  std::set<NodeIds> seenSharings;

private:
  void finish(size_t arguments, ArrayRef<Value> results);
  void define(Operation *op, NodeId result, ArrayRef<NodeId> held);
  LogicalResult inDomain(Operation *op, Block &body);
  LogicalResult runScope(Operation *op);
  LogicalResult skipUnmasking(mask::LeafOp leaf);
  LogicalResult runSharewise(mask::SharewiseOp op);
  LogicalResult runLoop(scf::ForOp loop);
  LogicalResult runChoice(scf::IfOp choice);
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
