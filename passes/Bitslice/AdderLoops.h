//===- AdderLoops.h - The steps of adders on planes, as loops -------------===//
// A *step* of an adder gives one bit of its sum, and the next carry. Adders that feed each other
// bit by bit share one loop, so an iteration does what the straight code does for that bit. The
// steps before and after the loop stay straight.

#pragma once

#include "passes/Bitslice/Planes.h"

namespace maskc::mask {

/// A carry with more shares would be spilled in each gate.
constexpr unsigned kMostSharesInRegisters = 4;

/// The steps from `first` to `end` - 1 of these adders of a circuit, which are in order.
struct AdderLoop {
  SmallVector<unsigned> adders;
  unsigned first = 0, end = 0;

  unsigned length() const { return end - first; }
};

/// Where the steps of a loop find one operand of an adder.
struct Operand {
  enum Kind : uint8_t {
    /// The plane `source`, in the steps of `present`, and zero in the others.
    Fixed,
    /// The sum of the adder `source`, in the same iteration.
    Forwarded,
    /// The planes of the input `source`, from `offset` on.
    Input,
    /// The sum of the adder `source`, from `offset` on.
    Sum,
    /// Any planes, which must be copied into an array.
    Gathered
  } kind;
  unsigned source = 0, offset = 0;
  /// The shares that may be other than zero.
  ShareSet among = 0;
  /// A bit for each step.
  uint64_t present = 0, inverted = 0;

  static Operand of(const PlaneCircuit &circuit, const AdderLoop &loop, const Planes &planes);
};

/// How often a circuit runs in a call, the cycles of each strip with straight code, and the shares.
struct Strips {
  int64_t count, cycles, shares;
};

/// The loops that save the most code, and together are estimated to add at most 3% to the cycles.
/// An adder shares a loop only with those of its own stage.
SmallVector<AdderLoop> planAdderLoops(const PlaneCircuit &circuit, const Strips &strips,
                                      function_ref<unsigned(Operation *)> stageOf);

/// Builds the planes of a circuit, and each loop when its first result is needed.
class PlaneBuilder {
public:
  /// These give the array that has the planes of an input, and a new array for so many planes.
  using Arrays = std::function<Value(unsigned)>;

  PlaneBuilder(SharingBuilder &b, PlaneCircuit &circuit, ArrayRef<AdderLoop> loops, Arrays input,
               Arrays newArray);

  Value build(Plane plane);
  /// An array that starts with `planes`, if a loop can write them there. Otherwise null.
  Value arrayWith(const Planes &planes);

private:
  /// An adder that is in a loop.
  struct Folded {
    const AdderLoop *loop;
    /// The shares of its gates, and the planes of the sum that are in `sums`.
    ShareSet among;
    uint64_t stored = 0;
    /// In the loop.
    Value counter = nullptr, sum = nullptr;
    /// After it. The carry is a plane, or in an array.
    Value carry = nullptr, sums = nullptr;
  };

  Value load(Value array, Value index, ShareSet among);
  void store(Value plane, Value array, Value index, ShareSet among);
  Value plus(Value counter, unsigned offset);
  Value buildAmong(Plane plane, ShareSet among);
  Value provide(Plane plane);
  Value sumsOf(unsigned adder, unsigned first, unsigned end);
  Value prepare(Operand &operand, ArrayRef<Plane> planes);
  Value read(const Operand &operand, Value prepared, const Folded &reader);
  void buildLoop(const AdderLoop &loop);

  SharingBuilder &b;
  PlaneCircuit &circuit;
  Arrays input, newArray;
  std::map<unsigned, Folded> folded;
  /// For each tree of ANDs whose chain is in a loop: the end of that chain.
  DenseMap<Plane, Plane> replaced;
};

} // namespace maskc::mask
