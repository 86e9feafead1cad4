//===- Link.cpp - Several programs as one, with their equal parts shared --===//
// Requires: a module of modules, each compiled alone, and all to the same stage.
// Ensures:  one module, in which no two private functions or tables are equal.

#include "dialect/M4/M4.h"
#include "dialect/Mask/Mask.h"
#include "passes/Passes.h"
#include "passes/Utils/Output.h"
#include "llvm/ADT/StringSet.h"

namespace maskc {
#define GEN_PASS_DEF_LINK
#define GEN_PASS_DEF_SAVE
#include "passes/Passes.h.inc"

namespace {

bool isEntry(Operation *op) {
  auto machine = dyn_cast<m4::FuncOp>(op);
  return machine ? machine.getEntry() : mask::kEntryAttr.isOn(op);
}

/// Whether they differ only in their names and locations.
bool areEqual(Operation *symbol, Operation *other) {
  StringAttr name = SymbolTable::getSymbolName(symbol);
  SymbolTable::setSymbolName(symbol, SymbolTable::getSymbolName(other));
  bool equal =
      OperationEquivalence::isEquivalentTo(symbol, other, OperationEquivalence::IgnoreLocations);
  SymbolTable::setSymbolName(symbol, name);
  return equal;
}

class Linker {
public:
  explicit Linker(ModuleOp library) : library(library) {}

  /// Entries keep their names, so no other symbol may take one.
  LogicalResult reserve(Operation *entry) {
    StringRef name = SymbolTable::getSymbolName(entry);
    return names.insert(name).second ? success()
                                     : entry->emitError() << "two entries are named " << name;
  }

  void add(ModuleOp program) {
    unplaced.clear();
    renamed.clear();
    DictionaryAttr interface = mask::kInterfaceAttr.of(program);
    SmallVector<StringAttr> order;
    for (Operation &symbol : *program.getBody()) {
      order.push_back(SymbolTable::getSymbolName(&symbol));
      unplaced[order.back()] = &symbol;
      if (interface && mask::kEntryAttr.isOn(&symbol))
        mask::kInterfaceAttr.set(&symbol, interface);
    }
    for (StringAttr name : order)
      place(name);
    program.erase();
  }

private:
  /// Returns its name in the library. Callees come first, so that equal callers look equal.
  StringAttr place(StringAttr name) {
    Operation *symbol = unplaced.lookup(name);
    if (!symbol)
      return renamed.lookup_or(name, name);
    unplaced.erase(name);
    AttrTypeReplacer replacer;
    replacer.addReplacement(
        [&](FlatSymbolRefAttr use) { return FlatSymbolRefAttr::get(place(use.getAttr())); });
    replacer.recursivelyReplaceElementsIn(symbol);
    if (!isEntry(symbol)) {
      auto *equal = llvm::find_if(shared, [&](Operation *own) { return areEqual(symbol, own); });
      if (equal != shared.end())
        return renamed[name] = SymbolTable::getSymbolName(*equal);
      shared.push_back(symbol);
      SymbolTable::setSymbolName(symbol, freeName(name));
    }
    symbol->moveBefore(library.getBody(), library.getBody()->end());
    return renamed[name] = SymbolTable::getSymbolName(symbol);
  }

  std::string freeName(StringRef wanted) {
    std::string name = wanted.str();
    while (!names.insert(name).second)
      name += '_';
    return name;
  }

  ModuleOp library;
  llvm::StringSet<> names;
  SmallVector<Operation *> shared;
  /// The symbols of the current program, by the names that they had there.
  DenseMap<StringAttr, Operation *> unplaced;
  DenseMap<StringAttr, StringAttr> renamed;
};

struct Link : impl::LinkBase<Link> {
  void runOnOperation() override {
    if (failed(link(getOperation())))
      signalPassFailure();
  }

  static LogicalResult link(ModuleOp library) {
    Linker linker(library);
    SmallVector<ModuleOp> programs;
    for (Operation &op : *library.getBody()) {
      auto program = dyn_cast<ModuleOp>(op);
      if (!program)
        return op.emitOpError("is no module, and only modules can be linked");
      programs.push_back(program);
      for (Operation &symbol : *program.getBody()) {
        if (!isa<m4::FuncOp, m4::TableOp, func::FuncOp, memref::GlobalOp>(symbol))
          return symbol.emitOpError("is neither a function nor a table, so it cannot be linked");
        if (isEntry(&symbol) && failed(linker.reserve(&symbol)))
          return failure();
      }
    }
    for (ModuleOp program : programs)
      linker.add(program);
    return success();
  }
};

struct Save : impl::SaveBase<Save> {
  using Base::Base;

  void runOnOperation() override {
    auto write = [&](raw_ostream &os) {
      // Without aliases, whose names would clash with those of another file.
      getOperation()->print(
          os, OpPrintingFlags().enableDebugInfo().printGenericOpForm().useLocalScope());
      os << '\n';
      return success();
    };
    if (failed(writeFile(getOperation(), output, write)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace maskc
