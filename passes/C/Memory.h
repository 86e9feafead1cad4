//===- Memory.h - The RAM that the C needs, as far as it is known ---------===//

#pragma once

#include "passes/Analysis/Locals.h"

namespace maskc {

/// A function's arrays, in one pool for each size of element: C lets no two types share an object.
using Pools = llvm::MapVector<unsigned, mask::Locals>;
Pools poolsOf(func::FuncOp function);

class MemoryNeeds {
public:
  explicit MemoryNeeds(ModuleOp module);

  /// Those of the deepest chain of calls. Only the C compiler knows the rest of the stack.
  uint64_t arrayBytes() const { return deepest; }
  /// Lines that stop the preprocessor on a target with too little RAM.
  std::string check() const;
  /// The statement with which `function` starts, to have its real frame checked where that can be.
  std::string frameCheck(func::FuncOp function) const;

private:
  struct Frame {
    /// The arrays of the function, of its deepest callers and of its deepest callees.
    uint64_t own = 0, above = 0, below = 0;
  };

  std::string withStaticData(uint64_t stack) const;

  DenseMap<Operation *, Frame> frames;
  uint64_t arguments = 0, tables = 0, deepest = 0;
};

} // namespace maskc
