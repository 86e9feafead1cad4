//===- Addresses.h - From array indices to registers and offsets ----------===//

#pragma once

#include "passes/Analysis/Locals.h"
#include "passes/Analysis/Scalar.h"
#include "passes/M4/MachineBuilder.h"

namespace maskc::m4 {

/// base + offset, or base + (index << shift).
struct Address {
  Value base, index;
  uint32_t offset = 0;
  unsigned shift = 0;
};

/// Every address is an affine sum, whose terms are kept in the order of their definitions. The
/// first terms of a sum then change most rarely, and are shared by the most accesses: a loop
/// carries them as one pointer.
class Addresses {
public:
  /// A prefix of a sum: the number of each value, and its multiple.
  using Terms = SmallVector<std::pair<unsigned, int64_t>, 4>;
  using Pointers = std::map<Terms, Value>;

  /// `registers` maps each value of `function` to its selected one, once there is one.
  Addresses(func::FuncOp function, MachineBuilder &b, const IRMapping &registers);

  uint32_t localBytes() const { return locals.bytes; }

  /// What a load or a store accesses, from `byte` of the element on.
  Address ofAccess(Operation *access, unsigned byte = 0);
  /// The index may be secret, so it goes to the load as it is, and into no sum.
  Address ofLookup(mask::LookupOp lookup);
  /// The start of an array, as a base and an offset. `sp` is a base only if `mayUseSp`.
  Address ofArray(Value array, bool mayUseSp);
  Value pointerTo(Value array);
  /// Equal for arrays and rows that may overlap while both are in use.
  uint32_t numberOf(Value array);

  /// The pointers that are worth carrying round `loop`; the last term of each is its counter.
  SmallVector<Terms> pointersFor(scf::ForOp loop);
  Value firstValue(const Terms &pointer, scf::ForOp loop);

  /// The sums that are in registers here. A region restores this when it ends.
  Pointers known;

private:
  mask::Affine sumOf(Value array);
  mask::Affine sumOfAccess(Operation *access);
  Terms sorted(const mask::Affine &sum);
  Value build(Terms terms);
  Address split(const mask::Affine &sum, bool mayUseSp, bool mayIndex);

  MachineBuilder &b;
  const IRMapping &registers;
  /// Number 0 is the null value, which stands for the start of the function's arrays.
  SmallVector<Value> ordered{Value()};
  DenseMap<Value, unsigned> numbers;
  mask::Locals locals;
  bool argumentsOverlap = false;
};

} // namespace maskc::m4
