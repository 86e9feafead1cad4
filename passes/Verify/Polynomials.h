//===- Polynomials.h - Whether a gadget's results depend on its masks -----===//

#pragma once

#include "verifier/prover/Budget.h"
#include "verifier/prover/Circuit.h"

namespace maskc::proof {

/// Whether the secret of each output is a polynomial in the secrets of the inputs and in public
/// values. False if that cannot be shown, as for a conversion between two kinds of sharing.
bool outputsIgnoreMasks(const Circuit &circuit, const Budget &budget);

} // namespace maskc::proof
