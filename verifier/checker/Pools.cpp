//===- Pools.cpp - A buffer of masks that a loop works through ------------===//

#include "verifier/checker/Memory.h"

using namespace maskc;
using namespace maskc::checker;

void Memory::formPool(Tracker &tracker, const Memory &later, const Form &iteration,
                      llvm::DenseSet<uint64_t> &taken) {
  auto freshAt = [](const Memory &memory, uint32_t address) -> const Word * {
    const Cell *cell = memory.find(address);
    return cell && !cell->bytes && cell->whole.word.kind == Word::Fresh ? &cell->whole.word
                                                                        : nullptr;
  };
  std::optional<uint32_t> first;
  for (uint32_t number : unsettled)
    if (freshAt(*this, 4 * number) && !freshAt(later, 4 * number))
      first = std::min(first.value_or(4 * number), 4 * number);
  if (!first)
    return;
  // One call of the random source gave them serials in a row.
  const Word &head = *freshAt(*this, *first), *last = nullptr;
  uint32_t end = *first, step = 0;
  for (const Word *word;
       (word = freshAt(*this, end)) && word->serial == head.serial + (end - *first) / 4; end += 4) {
    step += 4 * (step == end - *first && !freshAt(later, end));
    last = word;
  }
  if (step == end - *first)
    return;
  for (uint32_t address = *first; address < end; address += 4)
    taken.insert(freshAt(*this, address)->serial);
  Form drawn = last->form ? tracker.symbols().kept(last->form) * 4 : Form();
  pools.push_back({iteration * step + int64_t{*first}, drawn + int64_t{end}, {*first, end - 1}});
}

bool Memory::hasPool(const Constraints &constraints, const Pool &wanted) const {
  return llvm::any_of(pools, [&](const Pool &pool) {
    return pool.range == wanted.range && constraints.proves(wanted.start - pool.start) &&
           constraints.proves(pool.end - wanted.end);
  });
}

std::optional<Word> Memory::takeFromPool(Tracker &tracker, const Extent &extent) {
  const Constraints &constraints = tracker.constraints;
  for (Pool &pool : pools) {
    Form offset = constraints.simplified(extent.start - pool.start);
    if (extent.argument || extent.range.within(pool.range) != extent.range ||
        !offset.isConstant() || offset.constant < 0 || !constraints.proves(pool.end - extent.end))
      continue;
    Pool before{std::exchange(pool.start, extent.end), extent.start, pool.range};
    if (offset.constant)
      pools.push_back(before);
    return tracker.make(Word::Fresh);
  }
  return std::nullopt;
}

void Memory::dissolvePools(Tracker &tracker) {
  llvm::erase_if(pools, [&](const Pool &pool) {
    Form start = tracker.constraints.simplified(pool.start),
         end = tracker.constraints.simplified(pool.end);
    if (!start.isConstant() || !end.isConstant())
      return false;
    for (int64_t address = start.constant; address < std::min(end.constant, pool.range.most);
         address += 4)
      storeCell(tracker, address, 4, {tracker.make(Word::Fresh), tracker.now});
    return true;
  });
}
