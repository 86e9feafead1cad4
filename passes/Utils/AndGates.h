//===- AndGates.h - AND gates that are PINI -------------------------------===//

#pragma once

#include "passes/Utils/WordBuilder.h"

namespace maskc::mask {

/// With more shares, a gadget needs a certificate: a search of its probes could take too long.
constexpr unsigned kMostSearchedShares = 4;

/// Whether a gate does with one random word fewer than it has pairs of shares. No certificate shows
/// that.
inline bool canSaveAWord(SecAndOp gate) {
  return gate.getVariant() == AndVariant::PINI && kPlainAttr.isOn(gate) &&
         llvm::popcount(sharesAmong(gate)) >= 3 &&
         sharingIn(gate.getType()).getShares() <= kMostSearchedShares;
}

/// The shares of x & y that have the `indices`.
Values buildPiniAnd(WordBuilder &b, const Values &x, const Values &y, ArrayRef<size_t> indices,
                    bool savesAWord);

} // namespace maskc::mask
