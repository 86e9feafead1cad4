//===- Carries.h - Bits as sums of integers, in which masks cancel --------===//
// Each bit equals a sum of integer multiples of *atoms*. An atom is a bit of a variable, or a
// carry: half of a sum of earlier atoms, rounded down. Two bits whose sums agree mod 2 are equal,
// so a bit is named by its atoms with odd multiples, and each name is given one sum.
//
// The bits of a sum of words then depend on its terms alone, and not on their order, nor on how
// the words were cut into fields on the way. What was added and subtracted again is gone.

#pragma once

#include "verifier/prover/Gates.h"
#include "llvm/Support/Allocator.h"

namespace maskc::proof {

class CarryForms final : public Logic {
public:
  /// `graph` may grow meanwhile.
  CarryForms(const Graph &graph, size_t maxTerms);

  /// Equal bits have equal values. Gives nothing once the forms are `isFull`.
  std::optional<Bits> bitsOf(NodeId id);
  bool isFull() const { return terms > maxTerms; }
  /// The variables that are left of `bits` once those that a random bit hides are dropped. Their
  /// distribution depends on no others.
  NodeIds variablesLeft(ArrayRef<Bit> bits);
  /// What is left itself. Its distribution depends on the same inputs as that of `bits`.
  std::optional<Tuple> tupleLeft(ArrayRef<Bit> bits);

  Bit input(NodeId variable, unsigned position) override;
  Bit both(Bit lhs, Bit rhs) override;
  Bit differ(Bit lhs, Bit rhs) override;
  Bits sum(const Bits &lhs, const Bits &rhs, size_t bits, bool subtracts) override;

private:
  /// Atoms in ascending order. Atom 0 is the constant 1, and is in no name.
  using Name = SmallVector<uint32_t, 8>;
  using Sum = SmallVector<std::pair<uint32_t, int32_t>, 4>;

  struct Atom {
    /// For a carry, the name of the sum that it is half of; otherwise 0.
    uint32_t halved;
    NodeId variable;
    unsigned position;
  };

  /// The top position of a sum of words.
  struct Adder {
    Bit lhs, rhs, sum;
    Sum carry;
  };

  Sum plus(const Sum &lhs, const Sum &rhs, int sign = 1);
  Bit named(ArrayRef<uint32_t> name);
  Bit parityOf(const Sum &sum);
  /// `sum` must be 0 or 1.
  Bit asBit(const Sum &sum);
  /// If the bit has no sum yet, its atoms get the signs that they have in `like`.
  Sum sumOf(Bit bit, const Sum &like = {});
  /// The lowest bit of `total`, and half of the rest.
  std::pair<Bit, Sum> split(const Sum &total);
  std::optional<Bit> asCarry(Bit lhs, Bit rhs);
  std::optional<Bit> asCarryOf(const Adder &adder, Bit lhs, Bit rhs);
  std::optional<uint8_t> truthTable(Bit bit, ArrayRef<std::pair<Bit, uint8_t>> known,
                                    unsigned depth) const;
  /// Marks the atoms that the carries in `rows` are computed from, and returns them.
  SmallVector<uint32_t> markCarried(ArrayRef<Name> rows);
  /// The bits that are left, and all the atoms behind them in ascending order.
  std::pair<SmallVector<Name>, SmallVector<uint32_t>> dropHidden(ArrayRef<Bit> bits);

  const Graph &graph;
  size_t maxTerms, terms = 0;
  llvm::DenseMap<NodeId, Bits> words;
  std::vector<Atom> atoms{{}};
  /// A bit is twice the number of its name, plus 1 if it is inverted.
  std::vector<ArrayRef<uint32_t>> names{{}};
  std::vector<Sum> sums{{}};
  llvm::DenseMap<ArrayRef<uint32_t>, uint32_t> numbers;
  llvm::BumpPtrAllocator storage;
  /// The latest two bits that each bit was the AND of, and the adders that gave each name.
  llvm::DenseMap<Bit, std::pair<Bit, Bit>> factors;
  llvm::DenseMap<uint32_t, SmallVector<Adder, 0>> adders;
  std::vector<size_t> marks;
  size_t mark = 0;
};

} // namespace maskc::proof
