//===- Spelling.h - What a user may have meant ----------------------------===//

#pragma once

#include "support/LLVM.h"

namespace maskc {

/// The end of an error about `name`: the nearest of the `known` names, or all of them.
template <typename Names>
std::string adviceOn(StringRef name, const Names &known) {
  unsigned least = 2 + name.size() / 4;
  std::string advice = "; choose from " + llvm::join(known, ", ");
  for (StringRef other : known) {
    unsigned distance = name.edit_distance_insensitive(other, /*AllowReplacements=*/true, least);
    if (distance < least) {
      least = distance;
      advice = ("; did you mean '" + other + "'?").str();
    }
  }
  return advice;
}

} // namespace maskc
