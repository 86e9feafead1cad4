//===- Memories.cpp - What the arrays of a source hold --------------------===//

#include "passes/Analysis/Memories.h"

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

static MemRefType typeOf(Value array) { return cast<MemRefType>(array.getType()); }

/// The least that one store writes: an element, or a word of a wide one.
static unsigned unitBytes(Value array) { return std::min(elementBytes(typeOf(array)), 4U); }

static unsigned unitsPerElement(Value array) {
  return elementBytes(typeOf(array)) / unitBytes(array);
}

static Written::Units unitsAt(Operation *op, Value array, std::optional<Interval> index) {
  Interval range = index.value_or(Interval::below(typeOf(array).getNumElements()));
  std::optional<Access> access = Access::of(op);
  unsigned each = access ? access->bytes / unitBytes(array) : unitsPerElement(array);
  return {static_cast<unsigned>(range.lo) * each, static_cast<unsigned>(range.hi + 1) * each};
}

Memories::Memory &Memories::add(Value origin, bool startsEmpty) {
  MemRefType type = typeOf(origin);
  auto [place, isNew] = memories.try_emplace(origin.getAsOpaquePointer());
  Memory &memory = place->second;
  if (isNew)
    memory = {origin, {}, Interval::below(std::exp2(bitsOf(type.getElementType()))), startsEmpty};
  if (startsEmpty && followsWrites)
    memory.written = &records.emplace_back(type.getNumElements() * unitsPerElement(origin));
  bind(origin, {&memory});
  return memory;
}

void Memories::addArgument(BlockArgument array, bool isOutput, std::optional<Interval> elements) {
  if (!isOutput && isSecret(array.getType()))
    return;
  Memory &memory = add(array, isOutput);
  if (elements)
    memory.elements = *memory.elements.intersect(*elements);
}

void Memories::define(Operation *op) {
  Value array = op->getResult(0);
  if (isView(op)) {
    Array whole = of(op->getOperand(0));
    bind(array, {whole.memory, whole.isRow || isa<RowOp>(op)});
  } else if (auto address = dyn_cast<memref::GetGlobalOp>(op)) {
    if (Memory &memory = add(array, false); !memory.constants)
      memory.constants = contentsOf(address);
  } else if (isa<TableOp>(op) || !isSecret(array.getType())) {
    add(array, isa<TableOp>(op));
  }
}

Integer Memories::load(memref::LoadOp load, Interval index) const {
  const Memory &memory = *of(load.getMemRef()).memory;
  if (memory.constants) {
    // A search of a long table would be repeated at each load.
    constexpr double kLongestSearch = 4096;
    if (index.hi - index.lo > kLongestSearch)
      return Integer::exact(memory.elements);
    auto entries = memory.constants.getValues<APInt>();
    Interval found(entries[index.lo].getZExtValue());
    for (auto at = static_cast<size_t>(index.lo); at <= index.hi; ++at)
      found = found.hull(Interval(entries[at].getZExtValue()));
    return Integer::exact(found);
  }
  if (Operation *store = negatives.lookup(memory.origin))
    return {memory.elements, {-kInfinity, kInfinity}, bitsOf(load.getType()), true, true, store};
  return Integer::exact(memory.elements);
}

void Memories::noteStore(Operation *store, Value array, const Integer &value) {
  if (value.mayBeNegative() && !isSecret(array.getType()))
    negatives.try_emplace(of(array).memory->origin, store);
}

void Memories::write(Operation *op, Value array, std::optional<Interval> index) {
  auto [memory, isRow] = of(array);
  if (!memory || !memory->startsEmpty)
    return;
  if (!followsWrites)
    touchingEmpty.insert(op);
  else if (isRow || (index && !index->isConstant()))
    memory->written->mayWrite(unitsAt(op, array, index));
  else
    writes.write(*memory->written, unitsAt(op, array, index));
}

std::optional<Fault> Memories::read(Operation *op, Value array, std::optional<Interval> index) {
  Memory *memory = of(array).memory;
  if (!memory || !memory->startsEmpty)
    return std::nullopt;
  if (!followsWrites) {
    touchingEmpty.insert(op);
    return std::nullopt;
  }
  const Written &written = *memory->written;
  if (written.isComplete())
    return std::nullopt;
  Written::Units units = unitsAt(op, array, index);
  auto at = [&](Fault::Kind kind, std::optional<unsigned> unit) -> std::optional<Fault> {
    if (!unit)
      return std::nullopt;
    unsigned element = *unit / unitsPerElement(array);
    return Fault{kind, op, Interval(element)};
  };
  if (!memory->origin.getDefiningOp<TableOp>()) {
    bool readsAll = !index || index->isConstant();
    return readsAll || written.isUntouched(units)
               ? at(Fault::UnwrittenOutput, written.firstNeverWritten(units))
               : std::nullopt;
  }
  if (std::optional<Fault> never = at(Fault::UnwrittenEntry, written.firstNeverWritten(units)))
    return never;
  return at(Fault::DoubtfulEntry, written.firstInDoubt(units));
}

std::optional<Findings::Output> Memories::leftOf(BlockArgument output) const {
  Memory *memory = of(output).memory;
  if (!memory || !memory->written || memory->written->isComplete())
    return std::nullopt;
  std::optional<unsigned> unit = memory->written->firstNeverWritten(memory->written->all());
  return Findings::Output{output.getArgNumber(),
                          unit ? std::optional(*unit / unitsPerElement(output)) : std::nullopt};
}
