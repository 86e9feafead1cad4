//===- Idioms.h - Finds narrow and modular values in 32-bit code ----------===//
// The list is closed. Sums are compared as linear forms, so the order of instructions is free.
//
//   conditional add   d + ((d sar 31) & q)  is d mod q, if -q <= d < q.
//   Shoup's product   f x - q mulhi(x, m)   is f x mod q, or that plus q, if m = floor(2^32 f / q).
//   wide draw         the sum of 2^(32 i) r_i mod q is uniform within 2^-40, if the random words
//                     r_i have 40 bits more than q and serve nothing else.
//   digits            h = mulhi(y, m) >> s and y - q h are y's digits in base q, if y is a residue
//                     mod q^2 and m and s give the exact quotient (Digits.h).
//   narrow draw       the low bits of a random word are uniform, if it serves nothing else.

#pragma once

#include "verifier/prover/Circuit.h"

namespace maskc::checker {

/// Replaces each reduction by an operation mod q with the same value, in `circuit` and in `more`.
/// Returns the inputs that must be below a q for that to be so, by their nodes before the change.
llvm::DenseMap<proof::NodeId, uint32_t> liftReductions(proof::Circuit &circuit,
                                                       MutableArrayRef<proof::NodeId> more);

/// A probe on a draw's words or partial sums sees either all of what is drawn, which can only prove
/// code secure, or nothing, which can only show a leak.
enum class RawWords { SeeTheDraw, SeeNothing };

/// Replaces each draw by one random value. Returns whether a probe depends on the choice of `raw`.
bool liftDraws(proof::Circuit &circuit, MutableArrayRef<proof::NodeId> more, RawWords raw);

/// Where only the low bits of a share are computed with, makes the others an input of their own.
void splitInputs(proof::Circuit &circuit, MutableArrayRef<proof::NodeId> more);

/// In a built-in gadget, the inputs of a gate are as wide as its draws. Where that is one of the
/// `widths` that the source has, narrows them to it. Returns the new width of each, by its number.
std::map<unsigned, unsigned> narrowInputs(proof::Circuit &circuit,
                                          MutableArrayRef<proof::NodeId> more,
                                          ArrayRef<unsigned> widths);

/// Adds a node with the value that `original` has in `old`, given copies of its operands that may
/// be narrower than they were.
proof::NodeId addNarrowly(proof::Graph &graph, proof::Node node, const proof::Graph &old,
                          proof::NodeId original);

} // namespace maskc::checker
