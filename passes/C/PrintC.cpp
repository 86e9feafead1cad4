//===- PrintC.cpp - Write EmitC as C --------------------------------------===//

#include "mlir/Target/Cpp/CppEmitter.h"
#include "passes/Passes.h"
#include "passes/Utils/Output.h"

namespace maskc {
#define GEN_PASS_DEF_PRINTC
#include "passes/Passes.h.inc"

namespace {

constexpr llvm::StringLiteral kWarning = R"(/*
 * Written by maskc. This is portable C, and it carries NO GUARANTEE
 * - about transitions: the C compiler chooses the registers and the spills, so two shares may
 *   overwrite each other, or stay behind on the stack;
 * - about the binary: no proof covers it, nor the steps of the helpers below;
 * - about time: nothing here branches on a secret or divides, but a compiler may add a branch, a
 *   multiplier may finish early, and a cache may reveal the index of a table;
 * - about the stack, of which only the C compiler knows the size.
 */
)";

struct PrintC : impl::PrintCBase<PrintC> {
  using Base::Base;

  void runOnOperation() override {
    auto write = [&](raw_ostream &os) {
      os << kWarning;
      return emitc::translateToCpp(getOperation(), os);
    };
    if (failed(writeFile(getOperation(), output, write)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace maskc
