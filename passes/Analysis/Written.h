//===- Written.h - Which parts of an array hold something -----------------===//

#pragma once

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace maskc::mask {

/// For each unit of an output or a table: whether some path has written it, and whether all have.
class Written {
public:
  /// From `begin` up to, but without, `end`.
  struct Units {
    unsigned begin, end;
  };

  explicit Written(unsigned units) : maybe(units), surely(units), missing(units) {}

  Units all() const { return {0, maybe.size()}; }
  bool isComplete() const { return missing == 0; }
  bool isUntouched(Units units) const { return maybe.find_first_in(units.begin, units.end) < 0; }
  std::optional<unsigned> firstNeverWritten(Units units) const { return firstUnset(maybe, units); }
  std::optional<unsigned> firstInDoubt(Units units) const { return firstUnset(surely, units); }

  /// Some of the units, or none.
  void mayWrite(Units units) { maybe.set(units.begin, units.end); }

private:
  friend class Writes;

  static std::optional<unsigned> firstUnset(const llvm::BitVector &bits, Units units) {
    int first = bits.find_first_unset_in(units.begin, units.end);
    return first < 0 ? std::nullopt : std::optional<unsigned>(first);
  }

  llvm::BitVector maybe, surely;
  unsigned missing;
};

/// The writes that are sure on the current path, so that those of a branch can be taken back.
class Writes {
public:
  using List = llvm::SmallVector<std::pair<Written *, unsigned>, 0>;

  void write(Written &array, Written::Units units) {
    array.mayWrite(units);
    for (unsigned unit = units.begin; unit < units.end; ++unit) {
      if (array.surely[unit])
        continue;
      array.surely.set(unit);
      --array.missing;
      log.emplace_back(&array, unit);
    }
  }

  /// Those of `first` that are in `second` too.
  void writeCommon(const List &first, const List &second) {
    llvm::DenseSet<List::value_type> others(second.begin(), second.end());
    for (auto [array, unit] : first)
      if (others.contains({array, unit}))
        write(*array, {unit, unit + 1});
  }

  size_t mark() const { return log.size(); }
  List takeBackSince(size_t mark) {
    List taken(log.begin() + mark, log.end());
    log.truncate(mark);
    for (auto [array, unit] : taken) {
      array->surely.reset(unit);
      ++array->missing;
    }
    return taken;
  }

private:
  List log;
};

} // namespace maskc::mask
