//===- Invariant.cpp - What holds at the head of a loop, in every iteration ===//

#include "verifier/checker/Invariant.h"

using namespace maskc;
using namespace maskc::checker;

/// Whether each value that `other` may have, `one` may have.
static bool hasValuesOf(const Word &one, const Word &other) {
  Range own = other.interval();
  return !(other.ones & ~one.ones) && other.mostOfHalf(false) <= one.mostOfLow &&
         (one.span == ~0U ||
          static_cast<uint32_t>(own.least - one.least) + own.most - own.least <= one.span);
}

Invariant::Invariant(MutableArrayRef<Core> heads, ArrayRef<Slack> slacks)
    : core(heads[0]), entry(heads[0].memory),
      k(core.tracker.symbols().make({{0, int64_t{1} << 39}})) {
  Tracker &tracker = core.tracker;
  core.forgetFlags();
  // Each iteration would use the same fresh shares.
  tracker.joinConversions({});
  if (!tracker.leaf) {
    EndedLeaf pooled;
    core.memory.compact(tracker);
    core.memory.formPool(tracker, heads[1].memory, Form::of(k), pooled.usedRandoms);
    core.settle(pooled);
  }
  for (Record &record : core.memory.records)
    record.isValue = false;
  std::erase_if(core.memory.records, [](const Record &record) { return !record.isWritten; });
  for (const auto &[first, step] : slacks)
    if (Form earlier = first + (Form::of(k) - 1) * step;
        tracker.constraints.proves(earlier.substituted(k, 0)))
      constraints.push_back(earlier);

  const Constraints &later = heads[1].tracker.constraints;
  auto guess = [&](Held &mine, const Held &theirs, Role role) {
    if (role != Role::Word || !mine.word.isPublic() || !theirs.word.isPublic() ||
        mine.word.isHiding || theirs.word.isHiding || mine.word.isCopyOf(theirs.word))
      return;
    Form first = tracker.formOf(mine.word),
         step = later.simplified(tracker.formOf(theirs.word) - first).wrapped();
    if (step.isConstant())
      mine.word = tracker.wordOf(first + Form::of(k) * step.constant);
  };
  core.zip(heads[1], guess, [](SmallVectorImpl<Held> &, ArrayRef<Held>) {});
  for (int64_t iteration : {1, 2})
    absorb(heads[iteration], iteration);
}

Core Invariant::head() const {
  Core head = core;
  Tracker &tracker = head.tracker;
  for (const Form &constraint : constraints)
    tracker.constraints.assume(constraint);
  for (const auto &[serial, word] : growing)
    if (const std::optional<Form> &most = variables.find(serial)->second.most)
      tracker.constraints.assume(*most - tracker.formOf(word));
  for (Record &record : head.memory.records)
    head.memory.place(tracker, record.extent);
  tracker.constraints.keepSymbols();
  return head;
}

void Invariant::merge(Held &mine, const Held &given, Role role, Core &next, const Form &iteration) {
  constexpr size_t kMostGrowing = 8;
  constexpr int64_t kSteepestRise = 1 << 20;
  Tracker &tracker = core.tracker;
  const Constraints &there = next.tracker.constraints;
  const Word own = mine.word;
  auto variable = variables.find(own.serial);
  bool isVariable = variable != variables.end() || role == Role::Label;
  Form form = own.kind == Word::Public && own.form ? tracker.formOf(own) : Form();
  if (!isVariable && !form.coefficientOf(k) && own.isCopyOf(given.word) &&
      own.hasLabelOf(given.word))
    return;
  if (!isVariable && own.isPublic() && given.word.isPublic() &&
      own.isHiding == given.word.isHiding &&
      there.simplified(tracker.formOf(own).substituted(k, iteration) - tracker.formOf(given.word))
              .wrapped() == Form())
    return;

  Word theirs = next.tracker.narrowed(given.word);
  Variable changed = variable == variables.end() ? Variable() : variable->second;
  if (changed.most &&
      !(theirs.isPublic() && there.proves(changed.most->substituted(k, iteration) -
                                          there.exact(tracker.formOf(given.word))))) {
    variable->second.most = changed.most = std::nullopt;
    holds = false;
  }
  // What it was in iteration 0, which is all that a wrong guess has to cover.
  Word first = own;
  if (!isVariable && own.kind == Word::Public)
    first = tracker.narrowed(form.coefficientOf(k) ? tracker.wordOf(form.substituted(k, 0)) : own);
  Held either = tracker.join({tracker.another(first), mine.at}, {theirs, given.at});
  if (isVariable && own.hasLabelOf(either.word) && hasValuesOf(own, theirs) &&
      (own.kind != Word::Known || own.isCopyOf(theirs)))
    return;

  holds = false;
  Word &word = (mine = either).word;
  word = word.kind == Word::Known && role != Role::Label ? tracker.make(Word::Public, word.ones)
                                                         : tracker.another(word);
  word.run = 0;
  if (!iteration.isConstant() && !hasValuesOf(own, theirs) &&
      (changed.widenings++ || role == Role::Label)) {
    Range before = own.range(), range = word.range();
    word.ones = word.ones == own.ones ? word.ones : tracker.widenedOnes(word);
    word.forgetRange();
    word.limit({range.least < before.least ? 0 : range.least,
                range.most > before.most ? kAnyWord.most : range.most});
  }
  if (role == Role::Label)
    return;
  if (!isVariable && role == Role::Word && word.kind == Word::Public && iteration.isConstant()) {
    int64_t start = first.range().most, rise = theirs.range().most - start;
    if (rise > 0 && rise < kSteepestRise && theirs.range().most < INT32_MAX)
      changed.most = Form::of(k) * llvm::divideCeilSigned(rise, iteration.constant) + start;
  }
  growing.erase(own.serial);
  if (changed.most && word.kind == Word::Public && growing.size() < kMostGrowing)
    growing[word.serial] = word;
  else
    changed.most.reset();
  variables[word.serial] = changed;
}

/// An entry that is the same word in every iteration stays. Any other gets an entry that stands for
/// all of its kind, and equals no word.
void Invariant::mergeLists(SmallVectorImpl<Held> &mine, ArrayRef<Held> theirs, Core &next,
                           const Form &iteration) {
  for (const Held &held : theirs) {
    const Word &word = held.word;
    auto isSame = [&](const Held &own) {
      return own.word.isCopyOf(word) && own.word.hasLabelOf(word);
    };
    auto isOfItsKind = [&](const Held &own) {
      return variables.contains(own.word.serial) &&
             own.word.kind == core.tracker.another(word).kind &&
             own.word.share == (word.kind == Word::Shared ? word.share : own.word.share);
    };
    if (llvm::any_of(mine, isSame))
      continue;
    if (Held *own = llvm::find_if(mine, isOfItsKind); own != mine.end()) {
      merge(*own, held, Role::Piece, next, iteration);
      continue;
    }
    Held &own = mine.emplace_back(Held{core.tracker.another(word), held.at});
    own.word.ones = ~0U;
    own.word.forgetRange();
    variables[own.word.serial] = {};
    holds = false;
  }
}

bool Invariant::absorb(Core &next, const Form &iteration) {
  const Constraints &there = next.tracker.constraints;
  holds = true;
  // A word that depends on k must be looked at even if the body has not written it.
  core.memory.renew(entry);
  bool hasLost = core.zip(
      next,
      [&](Held &mine, const Held &theirs, Role role) {
        merge(mine, theirs, role, next, iteration);
      },
      [&](SmallVectorImpl<Held> &mine, ArrayRef<Held> theirs) {
        mergeLists(mine, theirs, next, iteration);
      });
  holds &= !hasLost;
  holds &= core.interrupts.absorb(next.interrupts, k, iteration, there);
  size_t before = constraints.size() + core.memory.records.size();
  llvm::erase_if(constraints, [&](const Form &constraint) {
    return !there.proves(constraint.substituted(k, iteration));
  });
  std::erase_if(core.memory.records, [&](Record &record) {
    Extent extent{record.extent.start.substituted(k, iteration),
                  record.extent.end.substituted(k, iteration), record.extent.argument};
    std::optional<Content> content = next.memory.recorded(next.tracker, extent);
    if (!content)
      return true;
    Content wider = Memory::join(core.tracker, record.content, *content);
    holds &= wider.width == record.content.width;
    if (wider.width != record.content.width)
      record.content = wider;
    merge(record.content.held, wider.held, Role::Label, next, iteration);
    return false;
  });
  holds &= before == constraints.size() + core.memory.records.size();
  // The first iterations ran without the pools and the runs.
  if (iteration.isConstant())
    return holds;
  llvm::erase_if(core.memory.pools, [&](const Pool &pool) {
    bool isLost =
        !next.memory.hasPool(there, {pool.start.substituted(k, iteration), pool.end, pool.range});
    holds &= !isLost;
    return isLost;
  });
  findRuns(next);
  return holds;
}

/// If the stores of an iteration fill the stretch by which they move on, then those of all earlier
/// iterations have filled a run.
void Invariant::findRuns(Core &back) {
  Tracker &tracker = back.tracker;
  std::vector<Record> stores;
  for (Record record : back.memory.records) {
    record.extent.start = tracker.constraints.simplified(record.extent.start);
    if (record.isWritten && !record.extent.start.isConstant() &&
        record.extent.start.terms.back().first >= k)
      stores.push_back(record);
  }
  std::ranges::sort(stores, std::less<>(),
                    [](const Record &record) { return record.extent.start; });
  for (const auto &[extent, content, isValue, isWritten, isPending] : stores) {
    int64_t step = extent.start.coefficientOf(k);
    auto isInRun = [&](const Record &run) {
      Form offset =
          step > 0 ? extent.start - run.extent.end : extent.start - step - run.extent.start;
      return run.extent.argument == extent.argument && offset.isConstant() &&
             offset.constant >= 0 && offset.constant < std::abs(step);
    };
    if (llvm::any_of(core.memory.records, isInRun) || (step < 0 && !isValue))
      continue;
    std::optional<Content> filled;
    if (!hasSoughtRuns && extent.start.terms.back().first == k)
      filled = back.memory.recorded(tracker,
                                    {extent.start, extent.start + std::abs(step), extent.argument});
    Word kept =
        filled ? filled->held.word : back.memory.summary(tracker, extent, content.width).held.word;
    isLossy |= kept.kind > std::max(content.held.word.kind, Word::Public) && !kept.isOutput;
    if (!filled)
      continue;
    Form first = extent.start.substituted(k, 0);
    Extent run = step > 0 ? Extent{first, extent.start, extent.argument}
                          : Extent{extent.start - step, first - step, extent.argument};
    core.memory.records.push_back({run, *filled, /*isValue=*/false, /*isWritten=*/true});
    holds = false;
  }
  hasSoughtRuns = true;
}
