//===- MaskParts.h - What the masks add to each bit of a circuit ----------===//
// The *fixed part* of a bit is its value when every mask is zero, and its *mask part* is the bit
// XOR its fixed part. Fixed parts stay opaque. Mask parts are multiplied out, and each finished one
// gets a name, so that they stay short. The two shares of a secret then get the same name.

#pragma once

#include "verifier/prover/Budget.h"
#include "verifier/prover/Circuit.h"
#include "verifier/prover/Gates.h"
#include "llvm/ADT/StringMap.h"

namespace maskc::proof {

class MaskParts {
public:
  using Name = uint32_t;
  static constexpr Name kNoName = ~Name{0};

  /// `name`, times `other` if there is one, times the fixed part of `factor`.
  struct Term {
    Name name, other = kNoName;
    Bit factor = kOne;

    bool isLinear() const { return other == kNoName && factor == kOne; }
    auto operator<=>(const Term &) const = default;
  };
  /// Sorted, and without repetitions.
  using Polynomial = SmallVector<Term, 1>;

  /// What a name stands for. It reads only earlier names.
  struct Definition {
    /// A random bit; the sum of `reads`; or the first of `reads` plus a function of the others and
    /// of fixed parts.
    enum Kind : uint8_t { Mask, Sum, Toffoli } kind;
    SmallVector<Name, 2> reads;
  };

  enum class Masks { RandomWords, RandomWordsAndSharings };

  /// Gives nothing unless the code behind `roots` is bitwise, has two shares, and multiplies two
  /// words that both depend on random words.
  static std::optional<MaskParts> of(const Circuit &circuit, ArrayRef<NodeId> roots, Masks masks,
                                     const Budget &budget);

  static bool isName(const Polynomial &part) { return part.size() == 1 && part[0].isLinear(); }

  Gates gates;
  /// For each gate, its mask part, unless that is of too high a degree or too long.
  std::vector<std::optional<Polynomial>> parts;
  /// For each gate, bit i if it is computed from a share of index i.
  std::vector<uint8_t> sharesBehind;
  std::vector<Definition> definitions;

private:
  Polynomial define(Definition definition);
  std::optional<Polynomial> product(Bit lhs, Bit rhs) const;
  std::optional<Polynomial> sum(Bit lhs, Bit rhs);
  Polynomial named(Polynomial part);

  llvm::StringMap<Name> names;
};

/// Whether the two shares of each output have the same mask part, so that their sum depends only on
/// the secrets and the public values.
bool masksCancelInOutputs(const Circuit &circuit, const Budget &budget);

} // namespace maskc::proof
