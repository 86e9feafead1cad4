//===- Outline.h - A circuit's sums, with its products left open ----------===//
// In a product over any field, each bit of a masked sum is a sum of random bits and of functions of
// shares. The outline has those sums. In place of each such function it has a product of new
// inputs, one for each share that the function reads, with the group and the index of that share.
//
// The real sums are the outline's for some values of these inputs. If what a set of probes sees
// does not depend on one input of a product, it does not depend on that product. So it depends only
// on functions whose shares a simulator of the outline may all use.

#pragma once

#include "verifier/prover/Anf.h"
#include "verifier/prover/Circuit.h"

namespace maskc::proof {

/// A circuit on single bits that is NI, SNI or PINI only if `circuit` is. `gates` and `anf` must
/// cover every probe.
std::optional<Circuit> outlineOf(const Circuit &circuit, const Gates &gates, Anf &anf,
                                 Property property, const Budget &budget);

} // namespace maskc::proof
