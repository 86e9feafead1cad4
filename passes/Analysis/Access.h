//===- Access.h - One view of every load and store at a public index ------===//

#pragma once

#include "passes/Analysis/Scalar.h"

namespace maskc::mask {

struct Access {
  Operation *op;
  /// An array or a row.
  Value array;
  Value index;
  /// What the index counts in, and how much is moved at most.
  unsigned bytes;
  bool writes;

  static std::optional<Access> of(Operation *op);

  /// Whether both may touch one byte, if the values in their indices are the same for both.
  bool mayOverlap(const Access &other, const SymbolUserMap *calls = nullptr) const;
};

/// The allocations, tables and arguments of the entry that an array or a row may be, or be a part
/// of, through any calls. Without `calls`, each function's are searched for in the whole module.
SmallVector<Value, 2> originsOf(Value array, const SymbolUserMap *calls = nullptr);

bool mayAlias(Value array, Value other, const SymbolUserMap *calls = nullptr);

} // namespace maskc::mask
