//===- UniformState.h - First-order proofs for reversible code ------------===//
// Toffoli gates and invertible linear maps only permute the masks of a state, so those stay uniform
// for any number of rounds. docs/security.md has the argument.

#pragma once

#include "verifier/prover/Budget.h"
#include "verifier/prover/Circuit.h"

namespace maskc::proof {

/// Removes each probe that this argument shows to keep to `property`. At order 1 a set is a single
/// probe, so what is left has the property if, and only if, the whole had.
void dropProbesOnUniformState(Circuit &circuit, Property property, const Budget &budget);

} // namespace maskc::proof
