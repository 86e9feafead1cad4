//===- Planes.h - A circuit on bit planes ---------------------------------===//
// A *plane* is a Boolean sharing of 32 bits: the same bit of a value in each of 32 lanes. Gates are
// folded and merged as they are asked for, and only those that an output needs are built.

#pragma once

#include "passes/Bitslice/SharingBuilder.h"

namespace maskc::mask {

/// Twice the number of a gate, plus 1 if it is inverted. Gate 0 is the constant 0.
using Plane = unsigned;
/// The planes of a value, lowest first.
using Planes = SmallVector<Plane, 32>;

inline bool isConstant(Plane plane) { return plane <= 1; }

class PlaneCircuit {
public:
  struct Gate {
    enum Kind : uint8_t { Zero, Input, Xor, And, Isolate, Gadget } kind;
    /// Planes; for an input, its source and its bit.
    unsigned lhs = 0, rhs = 0;
    /// The shares that may be other than zero.
    ShareSet among = 0;
    /// What it is a part of, and whether another operation has asked for it too.
    Operation *origin = nullptr;
    bool isShared = false;
    /// The number of the adder that it was made for.
    std::optional<unsigned> adder = std::nullopt;
    bool isRequired = false, isOutput = false;
    /// How many operands of required gates it is.
    unsigned readers = 0;
    /// The shares of it that something reads.
    ShareSet read = 0;
  };

  /// Carry i + 1 is the majority of carry i and of bit i of x and y. Bit i of the sum is their XOR.
  /// A subtraction has x and that XOR inverted, and a comparison has no sum.
  struct Adder {
    Operation *op;
    bool borrows;
    Planes x, y, carries = {}, sums = {};
    /// The AND of each majority, or 0 if it takes no new one.
    Planes products = {};
    /// For a chain of ANDs: the root of the tree that has the same value as its last carry.
    Plane replaces = 0;
  };

  /// Whether `op` can be done on planes.
  static bool supports(Operation *op);

  /// Plane `bit` of input number `source`, which has the shares `among`.
  Plane input(unsigned source, unsigned bit, ShareSet among);
  /// The result of `op`, given the planes of those of its operands that are sharings.
  Planes apply(Operation *op, ArrayRef<Planes> operands);

  /// Marks all that `planes` are computed from.
  void require(ArrayRef<Plane> planes);
  /// Offers an adder for each tree of required ANDs: y is zero, so its carries are a chain of ANDs.
  void chainTrees();
  /// The bits of an input that are required.
  uint64_t requiredOf(unsigned source) const;
  /// The shares of an input that the required gates read.
  ShareSet sharesReadOf(unsigned source) const;
  /// The shares that may be other than zero in any of `planes`.
  ShareSet sharesOf(ArrayRef<Plane> planes) const;
  /// What the required gates cost, as Costs.h counts.
  uint64_t cost() const;

  ArrayRef<Gate> getGates() const { return gates; }
  const Gate &gateOf(Plane plane) const { return gates[plane / 2]; }
  SmallVector<Plane, 2> operandsOf(Plane plane) const;
  ArrayRef<Adder> getAdders() const { return adders; }

  /// Gives a gate that is not to be built from its operands, as each input is. Otherwise null.
  using Provide = function_ref<Value(Plane)>;
  /// Builds `plane`, and before it whatever it needs that has not been built.
  Value build(SharingBuilder &b, Plane plane, Provide provide);

private:
  Plane add(Gate gate);
  ShareSet among(Plane plane) const { return gates[plane / 2].among; }
  Plane differ(Plane lhs, Plane rhs);
  Plane both(Plane lhs, Plane rhs);
  Plane majority(Plane first, Plane second, Plane third);
  Adder &ripple(const Planes &x, const Planes &y, bool borrows);
  void addChain(Plane root, const Planes &leaves);
  Planes substitute(SubstituteOp box, const Planes &index);
  Plane gadget(Plane lhs, Plane rhs);
  Plane bitOf(unsigned bit, ArrayRef<Planes> operands);
  Value buildOne(SharingBuilder &b, Plane plane);

  std::vector<Gate> gates{{Gate::Zero}};
  DenseMap<std::tuple<uint8_t, unsigned, unsigned, ShareSet>, Plane> known;
  std::vector<Adder> adders;
  std::optional<unsigned> currentAdder;
  DenseMap<Plane, Value> built;
  Operation *current = nullptr;
};

} // namespace maskc::mask
