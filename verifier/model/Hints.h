//===- Hints.h - The records of the section .maskc.hints ------------------===//
// Built binaries hold these numbers, so they never change. docs/leakage-model.md has the format.

#pragma once

#include "support/LLVM.h"

namespace maskc::leakage {

enum class Hint {
  None,
  LeafBegins,
  LeafEnds,
  Output,
  Domain,
  Declassified,
  Clear,
  Hiding,
  Spill,
  Generator
};
/// What Python calls them.
constexpr std::array<StringRef, 10> kHintNames{"none",   "leaf_begins",  "leaf_ends", "output",
                                               "domain", "declassified", "clear",     "hiding",
                                               "spill",  "generator"};

/// Where a leaf begins, the record has these bits in place of a register.
constexpr unsigned kBuiltinLeaf = 1, kRecombiningLeaf = 2;
/// Its number is the position of the leaf's claim here.
constexpr std::array<StringRef, 5> kLeafClaims{"none", "probing", "ni", "sni", "pini"};

} // namespace maskc::leakage
