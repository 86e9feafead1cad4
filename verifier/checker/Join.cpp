//===- Join.cpp - Makes one path of two -----------------------------------===//

#include "verifier/checker/Join.h"

using namespace maskc;
using namespace maskc::checker;

namespace {

class Joiner {
public:
  Joiner(Core &one, Core &other, bool areSidesOfBranch)
      : one(one), other(other), here(one.tracker.constraints), there(other.tracker.constraints),
        symbols(one.tracker.symbols()), areSidesOfBranch(areSidesOfBranch),
        pivot(Constraints::difference(here, there)) {}

  void run() {
    std::vector<Record> records = joinRecords();
    llvm::erase_if(one.memory.pools,
                   [&](const Pool &pool) { return !other.memory.hasPool(there, pool); });
    one.zip(
        other, [&](Held &mine, const Held &theirs, Role role) { merge(mine, theirs, role); },
        [&](SmallVectorImpl<Held> &all, ArrayRef<Held> more) { unite(all, more); });
    Constraints either = Constraints::join(here, there, areSidesOfBranch ? selector : std::nullopt);
    for (const Form &constraint : common)
      either.assume(constraint);
    for (const auto &[side, constraint, least] : guarded)
      either.assumeWhere(*selector, side, constraint, least);
    one.tracker.constraints = std::move(either);
    one.memory.records = std::move(records);
    one.interrupts.join(other.interrupts);
    one.forgetDeadSymbols();
  }

private:
  /// One foreign word stands for any.
  void unite(SmallVectorImpl<Held> &all, ArrayRef<Held> more) const {
    auto rename = [&](Word &word, bool isTheirs) {
      for (auto [both, serial] : joinedSerials)
        if (word.kind == Word::Spent && word.serial == (isTheirs ? both.second : both.first))
          word.serial = serial;
    };
    for (Held &held : all)
      rename(held.word, false);
    for (Held held : more) {
      rename(held.word, true);
      auto standsForIt = [&](const Held &own) {
        return own.word.kind == held.word.kind && own.word.isHiding == held.word.isHiding &&
               (!own.word.isSecret() ||
                (own.word.serial == held.word.serial && own.word.share == held.word.share &&
                 own.word.origins == held.word.origins));
      };
      if (llvm::none_of(all, standsForIt))
        all.push_back(held);
    }
  }

  Symbol selectorOfSide() {
    if (!selector)
      selector = symbols.make({.range = {0, 1}, .isSelector = true});
    return *selector;
  }

  /// A form that is `mine` on the first path and `theirs` on the second.
  std::optional<Form> either(const Form &mine, const Form &theirs, bool mayAddTerm = false) {
    auto isZero = [](const Form &form) { return form.wrapped() == Form(); };
    if (isZero(there.simplified(mine - theirs)))
      return mine;
    if (isZero(here.simplified(mine - theirs)))
      return theirs;
    Form first = here.simplified(mine), step = (there.simplified(theirs - first)).wrapped();
    if (!step.isConstant())
      return std::nullopt;
    if (pivot && step.constant % pivot->second == 0)
      return first + pivot->first * (step.constant / pivot->second);
    // Otherwise each join would add a term.
    return first.isConstant() || (mayAddTerm && first.terms.size() < 3)
               ? std::optional(first + Form::of(selectorOfSide()) * step.constant)
               : std::nullopt;
  }

  /// Says how `value` compares with each of the two that it may be, as a minimum does.
  void relate(const Form &value, const Form &mine, const Form &theirs) {
    std::array forms{here.exact(mine), there.exact(theirs)};
    for (bool side : {false, true}) {
      for (int sign : {1, -1}) {
        Form constraint = (value - forms[side]) * sign;
        int64_t least = (side ? here : there).bounds((forms[!side] - forms[side]) * sign).least;
        if (least >= 0 || (forms[0] - forms[1]).isConstant())
          common.push_back(constraint - std::min<int64_t>(least, 0));
        else if (areSidesOfBranch)
          guarded.emplace_back(side, constraint, least);
      }
    }
    if (!guarded.empty() && !value.isConstant())
      symbols.setChosenBy(value.terms.front().first, selectorOfSide());
    else
      guarded.clear();
  }

  void merge(Held &mine, const Held &theirs, Role role) {
    constexpr unsigned kMostRelated = 4;
    Tracker &tracker = one.tracker;
    const Word own = mine.word;
    if (own.isCopyOf(theirs.word) || !own.isPublic() || !theirs.word.isPublic()) {
      mine = tracker.join(mine, theirs);
      // A spent word may follow nothing but itself, so places that agree on each path must still
      // agree.
      if (role != Role::Label && mine.word.kind == Word::Spent && !own.isCopyOf(theirs.word)) {
        auto serialOf = [](const Word &word) { return word.isPublic() ? 0 : word.serial; };
        std::pair both(serialOf(own), serialOf(theirs.word));
        mine.word.serial = joinedSerials.try_emplace(both, mine.word.serial).first->second;
      }
      return;
    }
    mine = tracker.join({tracker.narrowed(own), mine.at},
                        {other.tracker.narrowed(theirs.word), theirs.at});
    auto isNumber = [&](const Word &word) {
      return word.kind == Word::Known || tracker.isSymbolic(word);
    };
    if (role == Role::Label || mine.word.kind == Word::Known || mine.word.isHiding ||
        !isNumber(own) || !isNumber(theirs.word))
      return;
    Form first = tracker.formOf(own), second = tracker.formOf(theirs.word);
    if (std::optional<Form> form = role == Role::Word ? either(first, second) : std::nullopt)
      mine.word.form = symbols.keep(*form);
    else if (role == Role::Word && ++related <= kMostRelated)
      relate(tracker.formOf(mine.word), first, second);
  }

  /// What either has recorded, with the label that it has on both.
  std::vector<Record> joinRecords() {
    std::vector<Record> kept;
    for (Record record : one.memory.records) {
      const Word &word = record.content.held.word;
      // A mask keeps its serial when it is spent.
      auto same = llvm::find_if(other.memory.records, [&](const Record &own) {
        return own.isValue && !own.extent.isNeighbour && own.extent == record.extent &&
               own.content.held.word.isCopyOf(word) && own.content.held.word.hasLabelOf(word);
      });
      if (record.isValue && !record.isWritten && !record.extent.isNeighbour &&
          same != other.memory.records.end()) {
        record.extent.range = record.extent.range.hull(same->extent.range);
        kept.push_back(record);
      }
    }
    one.memory.compact(one.tracker);
    other.memory.compact(other.tracker);
    auto keep = [&](Extent extent, const Extent &mine, const Extent &theirs) {
      std::optional<Content> first = one.memory.recorded(one.tracker, mine),
                             second = other.memory.recorded(other.tracker, theirs);
      if (!first || !second)
        return false;
      for (auto [core, own] : {std::pair(&one, mine), {&other, theirs}}) {
        core->memory.place(core->tracker, own);
        if (!core->tracker.constraints.proves(own.start - own.end))
          extent.range = extent.range.hull(own.range);
      }
      if (llvm::none_of(kept, [&](const Record &record) { return record.extent == extent; }))
        kept.push_back({extent, Memory::join(one.tracker, *first, *second), /*isValue=*/false,
                        /*isWritten=*/true});
      return true;
    };
    for (const Record &mine : one.memory.records) {
      auto startsAlike = [&](const Record &record) {
        return record.extent.argument == mine.extent.argument &&
               record.extent.start == mine.extent.start;
      };
      auto theirs = llvm::find_if(other.memory.records, startsAlike);
      std::optional<Form> end =
          theirs == other.memory.records.end()
              ? std::nullopt
              : either(mine.extent.end, theirs->extent.end, /*mayAddTerm=*/true);
      // `either` is right only mod 2^32.
      auto isExact = [&](const Constraints &constraints, const Form &own) {
        return constraints.simplified(
                   selector ? end->substituted(*selector, &constraints == &there) - own
                            : *end - own) == Form();
      };
      if (!end || !isExact(here, mine.extent.end) || !isExact(there, theirs->extent.end) ||
          !keep({mine.extent.start, *end, mine.extent.argument, mine.extent.range}, mine.extent,
                theirs->extent))
        keep(mine.extent, mine.extent, mine.extent);
    }
    for (const Record &theirs : other.memory.records)
      if (llvm::none_of(kept, [&](const Record &record) {
            return record.isWritten && record.extent.start == theirs.extent.start;
          }))
        keep(theirs.extent, theirs.extent, theirs.extent);
    return kept;
  }

  Core &one, &other;
  const Constraints &here, &there;
  Symbols &symbols;
  bool areSidesOfBranch;
  std::optional<std::pair<Form, int64_t>> pivot;
  std::optional<Symbol> selector;
  unsigned related = 0;
  llvm::MapVector<std::pair<uint64_t, uint64_t>, uint64_t> joinedSerials;
  SmallVector<Form> common;
  SmallVector<std::tuple<bool, Form, int64_t>> guarded;
};

} // namespace

bool checker::canJoin(const Core &one, const Core &other) {
  auto agree = [](const Held &first, const Held &second) {
    return first.word.kind != Word::Fresh || second.word.kind != Word::Fresh ||
           first.word.isCopyOf(second.word);
  };
  const proof::Conversions &mine = one.tracker.conversions, &theirs = other.tracker.conversions;
  if (mine != theirs && (mine.isUnderWay() || theirs.isUnderWay()))
    return false;
  return !one.tracker.leaf && !other.tracker.leaf && one.read(kSp).isCopyOf(other.read(kSp)) &&
         one.drawsForHiding == other.drawsForHiding &&
         std::ranges::equal(one.registers, other.registers, agree);
}

void checker::join(Core &one, Core &other, bool areSidesOfBranch) {
  Joiner(one, other, areSidesOfBranch).run();
}
