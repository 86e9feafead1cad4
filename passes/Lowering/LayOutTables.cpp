//===- LayOutTables.cpp - How tables lie in memory ------------------------===//
// A narrow load puts its whole word on the bus, and neighbouring entries have the same mask.

#include "passes/Passes.h"
#include "passes/Utils/WordBuilder.h"

namespace maskc {
#define GEN_PASS_DEF_LAYOUTTABLES
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// For a lookup whose table has been widened.
void readWholeWord(LookupOp lookup, Value table) {
  WordBuilder b(lookup);
  Value word = LookupOp::create(b, b.getType<WordType>(kRegisterBits), table, lookup.getIndex());
  lookup.replaceAllUsesWith(b.resize(word, lookup.getType().getBits(), /*exact=*/true));
  lookup.erase();
}

void spreadLocal(TableOp table) {
  Type word = WordType::get(table.getContext(), kRegisterBits);
  table.getResult().setType(MemRefType::get(table.getType().getShape(), word));
  for (Operation *user : llvm::to_vector(table->getUsers())) {
    if (auto lookup = dyn_cast<LookupOp>(user))
      readWholeWord(lookup, table);
    else if (auto store = dyn_cast<memref::StoreOp>(user))
      store.getValueMutable().assign(WordBuilder(store).resize(store.getValue(), kRegisterBits));
  }
}

/// A copy, since public code may read the narrow table too.
memref::GlobalOp spreadCopy(memref::GlobalOp narrow, SymbolTable &symbols) {
  Type word = IntegerType::get(narrow.getContext(), kRegisterBits);
  memref::GlobalOp copy = narrow.clone();
  copy.setType(MemRefType::get(narrow.getType().getShape(), word));
  copy.setInitialValueAttr(
      cast<DenseIntElementsAttr>(narrow.getInitialValueAttr())
          .mapValues(word, [](const APInt &entry) { return entry.zext(kRegisterBits); }));
  symbols.insert(copy, narrow->getIterator());
  return copy;
}

void spreadConstants(ModuleOp module) {
  SymbolTable symbols(module);
  llvm::MapVector<Operation *, memref::GlobalOp> copies;
  module.walk([&](LookupOp lookup) {
    auto address = lookup.getTable().getDefiningOp<memref::GetGlobalOp>();
    if (!address || lookup.getType().getBits() == kRegisterBits)
      return;
    auto narrow = symbols.lookup<memref::GlobalOp>(address.getName());
    memref::GlobalOp &copy = copies[narrow];
    if (!copy)
      copy = spreadCopy(narrow, symbols);
    WordBuilder b(address);
    readWholeWord(lookup, memref::GetGlobalOp::create(b, copy.getType(), copy.getSymName()));
    if (address.use_empty())
      address.erase();
  });
  for (Operation *narrow : llvm::make_first_range(copies))
    if (SymbolTable::symbolKnownUseEmpty(narrow, module))
      symbols.erase(narrow);
}

struct LayOutTables : impl::LayOutTablesBase<LayOutTables> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<TableOp> tables;
    getOperation().walk([&](TableOp table) { tables.push_back(table); });
    for (TableOp table : tables) {
      if (isWide(table.getType().getElementType())) {
        table.emitOpError("has wide entries: run mask-split-words first");
        return signalPassFailure();
      }
      if (spread)
        spreadLocal(table);
      // An entry that nothing wrote must not be a stale share, nor an index out of range.
      WordBuilder b(table);
      b.setInsertionPointAfter(table);
      WipeOp::create(b, table, IntegerAttr());
    }
    if (spread)
      spreadConstants(getOperation());
  }
};

} // namespace
} // namespace maskc
