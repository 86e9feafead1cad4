//===- Extract.cpp - Runs code on symbols, to get its circuit -------------===//

#include "passes/Proof/Extract.h"

#include "passes/Proof/Interpreter.h"

using namespace maskc;
using namespace maskc::proof;

Circuit proof::extract(Operation *code, const Budget &budget, Recombined recombined) {
  Circuit circuit;
  Interpreter interpreter(circuit, budget, isa<mask::LeafOp>(code), recombined);
  if (auto leaf = dyn_cast<mask::LeafOp>(code))
    interpreter.runLeaf(leaf);
  else
    interpreter.runFunction(cast<func::FuncOp>(code));
  return circuit;
}
