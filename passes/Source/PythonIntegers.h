//===- PythonIntegers.h - Where 32 bits will not do for Python's integer --===//

#pragma once

#include "passes/Analysis/Ranges.h"

namespace maskc::mask {

/// A use of a public value that would make the program differ from its Python source.
struct Misreading {
  OpOperand *operand;
  Integer value;
  /// Who would read it, as the subject of a sentence.
  std::string reader;
  StringRef advice;

  static std::optional<Misreading> at(Operation *op, const Findings &findings);
  void report() const;
};

/// A shift by a word cannot be made to give zero from 32 on: a test of the word would be a gate.
LogicalResult checkShiftsByWords(ModuleOp module);

} // namespace maskc::mask
