//===- Word.h - What the checker knows of a 32-bit value ------------------===//

#pragma once

#include "verifier/checker/Form.h"
#include "verifier/prover/Graph.h"

namespace maskc::checker {

/// Sets of origins (passes/Verify/Flow.h), each kept once. An argument's origin is its position,
/// and a leaf's is its address.
class Origins {
public:
  using Id = unsigned;

  Id of(uint32_t origin) { return intern({origin}); }

  Id both(Id lhs, Id rhs) {
    if (lhs == rhs)
      return lhs;
    auto [entry, isNew] = unions.try_emplace({lhs, rhs});
    if (isNew) {
      std::vector<uint32_t> all;
      std::ranges::set_union(sets[lhs], sets[rhs], std::back_inserter(all));
      entry->second = intern(all);
    }
    return entry->second;
  }

  bool overlap(Id lhs, Id rhs) const {
    return lhs == rhs || llvm::any_of(sets[lhs], [&](uint32_t origin) {
             return llvm::binary_search(sets[rhs], origin);
           });
  }

  ArrayRef<uint32_t> operator[](Id id) const { return sets[id]; }

private:
  Id intern(const std::vector<uint32_t> &set) {
    auto [entry, isNew] = ids.try_emplace(set, sets.size());
    if (isNew)
      sets.push_back(set);
    return entry->second;
  }

  std::vector<std::vector<uint32_t>> sets;
  std::map<std::vector<uint32_t>, Id> ids;
  llvm::DenseMap<std::pair<Id, Id>, Id> unions;
};

struct Word {
  enum Kind : uint8_t {
    Known,
    /// Public, but not known before the code runs.
    Public,
    /// Left by other code, so it may be anyone's secret.
    Foreign,
    /// A function of one share index of its origins.
    Shared,
    /// From the random source.
    Fresh,
    /// Computed in a leaf, whose graph has its node.
    Inner,
    /// Secret, and covered by no proof from here on: it may meet nothing.
    Spent,
  };

  Kind kind = Known;
  uint8_t share = 0;
  /// Whether it is a word from the random source, even if it is spent by now.
  bool isRandom = false;
  /// It is spent, and is a word of the state of a generator at the address `element`.
  bool isOfGenerator = false;
  /// For a public word: it depends on random words that hide, so it may decide no branch.
  bool isHiding = false;
  /// It stands for several values. If it is spent, each of those may still have a label.
  bool isJoined = false;
  /// For a spent word, whether it may still stand in row `share` of an output.
  bool isOutput = false;
  /// Whether it may also come from a run before `run`.
  bool hasEarlierRuns = false;
  /// For an element of an argument, as the caller gave it: which 32 bits of which element.
  bool isElement = false;
  /// Whether `element` is no index, but the number of a form that gives it.
  bool hasOpenIndex = false;
  uint8_t argument = 0, half = 0;
  /// The most that its low 16 bits can be, since a word may hold two shares mod q.
  uint16_t mostOfLow = UINT16_MAX;
  uint32_t element = 0;
  /// Its value if it is known, and otherwise the bits that it may have.
  uint32_t ones = 0;
  /// The address of the instruction that made it, or 0.
  uint32_t maker = 0;
  /// It is one of the `span` + 1 words from `least` on, which may pass 2^32.
  uint32_t least = 0, span = ~0U;
  /// The number of a form, or 0. A public word equals that form, mod 2^32. A fresh word was drawn
  /// only if that form is at least 0.
  uint32_t form = 0;
  /// For an output of a leaf that does not compose, a number for that run of the leaf. Later runs
  /// have greater ones.
  uint32_t run = 0;
  /// Equal in copies.
  uint64_t serial = 0;
  Origins::Id origins = 0;
  /// For a value of a leaf, its node. For a shared or a public word, its term or 0.
  proof::NodeId node = 0;

  static Word known(uint32_t value) { return {.ones = value}; }
  bool isSecret() const { return kind >= Shared; }
  bool isPublic() const { return kind <= Public; }
  bool isUnsettled() const { return kind == Fresh || kind == Inner; }
  bool isCopyOf(const Word &other) const { return serial == other.serial && ones == other.ones; }
  bool isShare() const { return kind == Shared || isOutput; }
  bool hasLabelOf(const Word &other) const {
    return kind == other.kind && isHiding == other.isHiding && isOutput == other.isOutput &&
           (!isShare() || (share == other.share && origins == other.origins));
  }

  /// Its values, as unsigned numbers.
  Range range() const {
    Range any{0, ones};
    return kind == Known                         ? Range{ones, ones}
           : int64_t{least} + span < kWordValues ? any.within({least, int64_t{least} + span})
                                                 : any;
  }
  /// Its values mod 2^32, with as few numbers as is known.
  Range interval() const {
    Range own = range();
    int64_t first = static_cast<int32_t>(least);
    return own.most - own.least <= span ? own : Range{first, first + span};
  }
  /// The most that its 16 bits from bit 0 on, or from bit 16 on, can be.
  uint16_t mostOfHalf(bool isUpper) const {
    return isUpper ? range().most >> 16
                   : std::min<int64_t>({mostOfLow, ones & UINT16_MAX, range().most});
  }
  /// Keeps only what `ones` says.
  void forgetRange() {
    span = ~0U;
    mostOfLow = UINT16_MAX;
  }
  /// Records that it is one of `values`, mod 2^32.
  void limit(Range values) {
    if (values.isEmpty() || values.most - values.least >= span)
      return;
    least = values.least;
    span = values.most - values.least;
    ones &= lowBits(llvm::bit_width<uint64_t>(range().most));
  }
};

/// A value in a state of the processor, and the instruction that put it there.
struct Held {
  Word word;
  uint32_t at = 0;
};

/// Two values in one state, or a single one that is where it must not be.
struct Transition {
  StringRef state;
  std::optional<Held> before;
  Held after;
};

} // namespace maskc::checker
