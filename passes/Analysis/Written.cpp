//===- Written.cpp - Which parts of an array hold something ---------------===//

#include "passes/Analysis/Written.h"

#include "llvm/ADT/DenseSet.h"

using namespace maskc::mask;

void Writes::write(Written &array, Written::Units units) {
  array.mayWrite(units);
  for (unsigned unit = units.begin; unit < units.end; ++unit) {
    if (array.surely[unit])
      continue;
    array.surely.set(unit);
    --array.missing;
    log.emplace_back(&array, unit);
  }
}

void Writes::writeCommon(const List &first, const List &second) {
  llvm::DenseSet<List::value_type> others(second.begin(), second.end());
  for (auto [array, unit] : first)
    if (others.contains({array, unit}))
      write(*array, {unit, unit + 1});
}

Writes::List Writes::takeBackSince(size_t mark) {
  List taken(log.begin() + mark, log.end());
  log.truncate(mark);
  for (auto [array, unit] : taken) {
    array->surely.reset(unit);
    ++array->missing;
  }
  return taken;
}
