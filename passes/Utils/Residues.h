//===- Residues.h - Arithmetic mod q on 32-bit words ----------------------===//

#pragma once

#include "passes/Utils/WordBuilder.h"

namespace maskc::mask {

/// A random residue differs from a uniform one by at most 2^-kBiasBits.
constexpr unsigned kBiasBits = 40;

/// A word that is right mod q, and the most that it can be.
struct Bounded {
  Value word;
  uint64_t most;
};

/// No step can overflow: an operand is reduced first where one could.
class Residues {
public:
  Residues(WordBuilder &b, uint32_t q) : b(b), q(q) {}

  Bounded add(Bounded x, Bounded y);
  Bounded subtract(Bounded x, Bounded y);
  Bounded multiply(Bounded x, Bounded y);
  /// Below q.
  Bounded reduce(Bounded x);
  /// The same, by an exact quotient where one fits. The proof of a leaf does not know this form.
  Bounded reduceByQuotient(Bounded x);
  /// The same as `reduce(subtract(x, y))`, with one step fewer if both are below q.
  Bounded subtractAndReduce(Bounded x, Bounded y);

  /// A random number of at least `kBiasBits` bits more than q has, reduced.
  Bounded draw();

private:
  Value wide(Opcode opcode, Value x, Value y) { return b.apply(opcode, x, y, kRegisterBits); }
  /// x - y mod q, for x - y from -q to q - 1.
  Bounded correct(Value x, Value y);
  /// Below 2q, for any x.
  Bounded scale(Value x, uint64_t factor);

  WordBuilder &b;
  uint32_t q;
};

} // namespace maskc::mask
