//===- Automaton.h - A distribution, from the lowest bit up ---------------===//
// Sums and bitwise operations can read their words one position at a time, and remember only a few
// wires. That makes the number of masks which give an outcome the weight of a word in an automaton.
// Linear algebra decides whether two automata give all words equal weights (Tzeng, SIAM Journal on
// Computing, 1992).

#pragma once

#include "verifier/prover/Enumerate.h"

namespace maskc::proof {

/// Exactly the shares and secrets that the distribution depends on. Gives nothing if the automaton
/// has too many states.
std::optional<Dependence> dependenceByAutomaton(const Tuple &tuple, const Budget &budget);

} // namespace maskc::proof
