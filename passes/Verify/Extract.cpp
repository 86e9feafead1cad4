//===- Extract.cpp - Runs code on symbols, to get its circuit -------------===//

#include "passes/Verify/Extract.h"

#include "passes/Verify/Interpreter.h"

using namespace maskc;
using namespace maskc::proof;

SourceCircuit proof::extract(Operation *code, const Budget &budget, Recombined recombined) {
  SourceCircuit circuit;
  Interpreter interpreter(circuit, budget, isa<mask::LeafOp>(code), recombined);
  if (auto leaf = dyn_cast<mask::LeafOp>(code))
    interpreter.runLeaf(leaf);
  else
    interpreter.runFunction(cast<func::FuncOp>(code));
  return circuit;
}
