//===- maskc-opt.cpp - Runs maskc's passes on an .mlir file ---------------===//

#include "compiler/Diagnostics.h"
#include "compiler/Limits.h"
#include "dialect/M4/M4.h"
#include "dialect/Mask/Mask.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "passes/Passes.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ToolOutputFile.h"

#include <sysexits.h>

using namespace maskc;

/// MlirOptMain makes its own context, whose diagnostics no other handler gets to see.
static LogicalResult runWithJSON(std::unique_ptr<llvm::MemoryBuffer> input,
                                 DialectRegistry &dialects, const MlirOptMainConfig &config) {
  MLIRContext context(dialects, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([](Diagnostic &diagnostic) { printAsJSON(diagnostic); });
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(input), {});
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  auto passes = PassManager::on<ModuleOp>(&context, PassManager::Nesting::Implicit);
  return success(module && succeeded(config.setupPassPipeline(passes)) &&
                 succeeded(passes.run(*module)));
}

static LogicalResult run(StringRef inputPath, StringRef outputPath, DialectRegistry &dialects) {
  const MlirOptMainConfig asked = MlirOptMainConfig::createFromCLOptions();
  MlirOptMainConfig config = asked;
  config.setPassPipelineSetupFn([&](PassManager &passes) {
    leaveMemoryToProofs(passes);
    return asked.setupPassPipeline(passes);
  });
  std::string error;
  bool onlyLists = config.shouldShowDialects() || config.shouldListPasses();
  auto input = onlyLists ? llvm::MemoryBuffer::getMemBuffer("") : openInputFile(inputPath, &error);
  auto output = input ? openOutputFile(outputPath, &error) : nullptr;
  if (!output) {
    llvm::errs() << formatError({error});
    return failure();
  }
  if (failed(checkText(*input)) ||
      failed(wantsJSON() ? runWithJSON(std::move(input), dialects, config)
                         : MlirOptMain(output->os(), std::move(input), dialects, config)))
    return failure();
  output->keep();
  return success();
}

/// LLVM's streams treat a failed write as fatal. It is no fault of the source, nor of maskc.
static void reportFatal(void *, const char *text, bool) {
  StringRef reason = text;
  bool isWrite = reason.consume_front("IO failure on output stream: ");
  llvm::errs() << formatError({reason.str()});
  std::_Exit(isWrite ? EX_IOERR : EX_SOFTWARE);
}

int main(int argc, char **argv) {
  llvm::InitLLVM started(argc, argv);
  DialectRegistry dialects;
  dialects.insert<mask::MaskDialect, m4::M4Dialect, arith::ArithDialect, emitc::EmitCDialect,
                  func::FuncDialect, memref::MemRefDialect, scf::SCFDialect>();
  registerPassesAndPipelines();
  registerCanonicalizerPass();
  registerCSEPass();
  auto [input, output] = registerAndParseCLIOptions(argc, argv, "The passes of maskc\n", dialects);
  if (wantsJSON())
    llvm::install_fatal_error_handler(reportFatal);
  LogicalResult result = failure();
  runWithinMemoryLimit([&] { result = run(input, output, dialects); });
  return asMainReturnCode(result);
}
