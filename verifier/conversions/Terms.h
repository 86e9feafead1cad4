//===- Terms.h - How the latest words were computed -----------------------===//
// A log of operations, in the order of execution. A term that is not followed exactly still names
// all that it may depend on.

#pragma once

#include "support/Operations.h"

namespace maskc::proof {

/// Later terms have greater ones, and 0 is none.
using TermId = uint32_t;

struct Term {
  enum Kind : uint8_t {
    Constant,
    /// Some function of its operands, and of values that depend on no fresh share still in use.
    Opaque,
    /// The same, but those with one `name` are equal.
    Variable,
    FreshShare,
    Binary,
    /// Equal to its operand, which a leaf has unmasked.
    Recombined,
  };

  Kind kind = Opaque;
  Opcode opcode = Opcode::And;
  /// A binary term is cut to so many.
  uint8_t bits = 0;
  /// Whether it consists of bits of recombined words.
  bool isRecombined = false;
  TermId lhs = 0, rhs = 0;
  /// The last fresh share that it depends on.
  TermId latest = 0;
  /// A constant's value, and otherwise the bits that it may have.
  uint64_t ones = ~uint64_t{0};
  uint64_t name = 0;
};

class Terms {
public:
  /// One that is forgotten is opaque, and may depend on any earlier share.
  Term operator[](TermId id) const { return has(id) ? log[id % kKept] : Term{.latest = id}; }
  bool has(TermId id) const { return id && next - id <= kKept; }
  TermId end() const { return next; }
  /// After that, the numbers would start again.
  bool isFull() const { return next > UINT32_MAX - kKept; }

  TermId add(Term term);
  TermId constant(uint64_t value) { return add({.kind = Term::Constant, .ones = value}); }
  TermId opaque(uint64_t ones, TermId lhs = 0, TermId rhs = 0) {
    return add({.lhs = lhs, .rhs = rhs, .ones = ones});
  }
  /// As `evaluate` defines it. The result may be known to lack the bits outside `ones`.
  TermId binary(Opcode opcode, TermId lhs, TermId rhs, unsigned bits, unsigned lhsBits = 32,
                uint64_t ones = ~uint64_t{0});
  /// A term that depends on all that either does. Each may be 0.
  TermId both(TermId lhs, TermId rhs);
  std::optional<uint64_t> constantOf(TermId id) const;

  /// Those of the `roots`, and of all that they are computed from, that depend on the fresh share
  /// `first` or on a later one. They are in order.
  std::vector<TermId> cone(ArrayRef<TermId> roots, TermId first) const;

private:
  static constexpr TermId kKept = 1 << 21;
  std::vector<Term> log{Term()};
  TermId next = 1;
};

} // namespace maskc::proof
