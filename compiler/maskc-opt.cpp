//===- maskc-opt.cpp - Runs maskc's passes on an .mlir file ---------------===//

#include "compiler/CheckText.h"
#include "compiler/MemoryLimit.h"
#include "dialect/M4/M4.h"
#include "dialect/Mask/Mask.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "passes/Passes.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace maskc;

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
    llvm::errs() << "error: " << error << '\n';
    return failure();
  }
  if (failed(checkText(*input, dialects)) ||
      failed(MlirOptMain(output->os(), std::move(input), dialects, config)))
    return failure();
  output->keep();
  return success();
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
  LogicalResult result = failure();
  runWithinMemoryLimit([&] { result = run(input, output, dialects); });
  return asMainReturnCode(result);
}
