//===- Polynomials.h - Whether a gadget's results depend on its masks -----===//

#pragma once

#include "verifier/prover/Budget.h"
#include "verifier/prover/Circuit.h"

namespace maskc::proof {

/// Whether the secret of each output is a function of the secrets of the inputs and of public
/// values. False if that cannot be shown, as for a conversion of more than a few bits.
bool outputsIgnoreMasks(const Circuit &circuit, const Budget &budget);

} // namespace maskc::proof
