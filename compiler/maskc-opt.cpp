//===- maskc-opt.cpp - Runs maskc's passes on an .mlir file ---------------===//

#include "dialect/M4/M4.h"
#include "dialect/Mask/Mask.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "passes/Passes.h"

int main(int argc, char **argv) {
  using namespace maskc;
  DialectRegistry dialects;
  dialects.insert<mask::MaskDialect, m4::M4Dialect, arith::ArithDialect, emitc::EmitCDialect,
                  func::FuncDialect, memref::MemRefDialect, scf::SCFDialect>();
  registerPassesAndPipelines();
  registerCanonicalizerPass();
  registerCSEPass();
  return asMainReturnCode(MlirOptMain(argc, argv, "The passes of maskc\n", dialects));
}
