//===- Digits.h - Two random values mod q as the digits of one mod q^2 ----===//

#pragma once

#include "verifier/prover/Circuit.h"

namespace maskc::checker {

struct HighDigit {
  proof::NodeId number;
  uint32_t base;
};

/// Whether `id` is mulhi(y, m) >> s for a y mod q^2, and that is floor(y / q) for every such y.
/// `modulusOf` gives 0 for a node that is no residue.
std::optional<HighDigit> highDigitAt(const proof::Graph &graph, proof::NodeId id,
                                     llvm::function_ref<uint32_t(proof::NodeId)> modulusOf);

/// Writes each random value mod q^2 whose digits are both taken as low + q high, for two random
/// values mod q. That is a bijection, so it changes no distribution.
void liftDigits(proof::Circuit &circuit, MutableArrayRef<proof::NodeId> more);

} // namespace maskc::checker
