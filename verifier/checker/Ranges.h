//===- Ranges.h - The values that a result can have -----------------------===//
// A leaf that computes mod q is secure only on inputs below q, and a narrow one only on inputs that
// are as narrow. These ranges show that of the shares that reach it.

#pragma once

#include "verifier/checker/Word.h"

namespace maskc::checker {

uint32_t possibleOnes(Opcode opcode, const Word &lhs, const Word &rhs);
/// The result mod 2^32, by interval arithmetic.
Range possibleValues(Opcode opcode, const Word &lhs, const Word &rhs);
/// The top half of x y + a 64-bit sum whose top half is `high`, all of them signed.
Range signedHighWord(const Word &x, const Word &y, const Word &high);

/// How the latest words were computed. Reductions and swaps of bits use one value twice, so
/// the ranges of their last operands alone say nothing of the result.
class History {
public:
  /// Also limits `result`.
  void record(Word &result, Opcode opcode, const Word &lhs, const Word &rhs);
  /// `result` is the signed x y / 2^32, rounded to the nearest.
  void recordRoundedProduct(Word &result, const Word &x, const Word &y);

private:
  struct Step {
    uint64_t serial = 0;
    Opcode opcode = Opcode::And;
    Word lhs, rhs;
    /// For `MulHi`: whether it is that product instead.
    bool isRounded = false;
  };

  const Step *stepOf(const Word &word) const;
  /// The latest step among those behind `word` that is `opcode` by a constant.
  const Step *find(const Word &word, Opcode opcode, unsigned depth) const;
  /// `word`, if the word with the serial of `given` has the values of `given`.
  Word evaluateWith(const Word &word, const Word &given, unsigned depth) const;
  void limitBySign(Word &result) const;
  /// Adds `factor` times `word` to the multiples of `x` and of `quotient`, and the constant.
  bool expand(const Word &word, uint32_t factor, const Word &x, uint64_t quotient,
              std::array<uint32_t, 3> &sum, unsigned depth) const;
  void limitByQuotient(Word &result) const;
  /// The bits of `word` that are the same bit of `other` XOR something, and the ones of that
  /// something there. `word` is first shifted left by `shift`, which may be negative.
  std::pair<uint32_t, uint32_t> overlap(const Word &word, int shift, const Word &other,
                                        unsigned depth) const;

  std::vector<Step> steps{1024};
  /// The first steps of a public reduction, which the compiler may have hoisted far from the last.
  std::vector<Step> hoisted{1024};
};

} // namespace maskc::checker
