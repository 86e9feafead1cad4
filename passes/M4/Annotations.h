//===- Annotations.h - Hints and source lines in the assembly -------------===//
// They add no byte of code. docs/leakage-model.md gives the format of the hints.

#pragma once

#include "dialect/M4/M4.h"
#include "verifier/model/Hints.h"

namespace maskc::m4 {

using leakage::Hint;

class Annotator {
public:
  /// `stdinName` is the name of the source that was read from the standard input, if it has one.
  Annotator(raw_ostream &os, std::string stdinName) : os(os), stdinName(std::move(stdinName)) {}

  /// Comes before any function.
  void defineMacro();
  void beginFunction(FuncOp function);
  /// Writes what must stand before the text of `op`.
  void annotate(Operation *op);
  void endFunction();
  bool hasLines() const { return !files.empty(); }

private:
  void hint(Hint kind, unsigned reg, unsigned number, const Twine &comment);
  void annotateHint(HintOp op);
  void enterDomain(std::optional<unsigned> next);
  void locate(Location location);

  raw_ostream &os;
  std::string stdinName;
  llvm::StringMap<unsigned> files;
  /// The file, line and column of the last `.loc`.
  std::array<unsigned, 3> place{};
  std::optional<unsigned> domain;
};

} // namespace maskc::m4
