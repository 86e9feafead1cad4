//===- PrintC.cpp - Write EmitC as C --------------------------------------===//
// Requires: mask-to-emitc has run.

#include "mlir/Target/Cpp/CppEmitter.h"
#include "passes/Passes.h"
#include "passes/Support/Output.h"

namespace maskc {
#define GEN_PASS_DEF_PRINTC
#include "passes/Passes.h.inc"

namespace {

struct PrintC : impl::PrintCBase<PrintC> {
  using Base::Base;

  void runOnOperation() override {
    auto write = [&](raw_ostream &os) {
      os << "/* Written by maskc. It carries no guarantee about transitions: see its header. */\n";
      return emitc::translateToCpp(getOperation(), os);
    };
    if (failed(writeFile(getOperation(), output, write)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace maskc
