//===- Word.h - What the checker knows of a 32-bit value ------------------===//

#pragma once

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
  /// For a public word: it depends on random words that hide, so it may decide no branch.
  bool isHiding = false;
  /// For a public word, such as the status of a failure.
  bool isNonZero = false;
  /// For a spent word, whether it may still stand in row `share` of an output.
  bool isOutput = false;
  /// For an element of an argument, as the caller gave it: which 32 bits of which element.
  bool isElement = false;
  uint8_t argument = 0, half = 0;
  uint32_t element = 0;
  /// Its value if it is known, and otherwise the bits that it may have.
  uint32_t ones = 0;
  /// The address of the instruction that made it, or 0.
  uint32_t maker = 0;
  /// For a public word, 1 more than the number of its `Choice`, if it was computed from one.
  uint32_t choice = 0;
  /// For an output of a leaf that does not compose, a number for that run of the leaf.
  uint32_t run = 0;
  /// Equal in copies.
  uint64_t serial = 0;
  Origins::Id origins = 0;
  proof::NodeId node = 0;

  static Word known(uint32_t value) { return {.ones = value}; }
  bool isSecret() const { return kind >= Shared; }
  bool isPublic() const { return kind <= Public; }
  bool isUnsettled() const { return kind == Fresh || kind == Inner; }
  bool isCopyOf(const Word &other) const { return serial == other.serial && ones == other.ones; }
};

/// A public value that is `first + k * step`, for a k below `cases`. Values of one `variable` have
/// the same k; a constant has none.
struct Choice {
  uint64_t variable = 0;
  uint32_t cases = 1, first = 0, step = 0;
  /// The address of the instruction that made the variable.
  uint32_t maker = 0;
};

/// The case that a path has taken of a choice.
struct Case {
  uint32_t k, maker;

  bool operator==(const Case &) const = default;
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
