//===- Mask.td - The whole mask dialect -----------------------------------===//

include "dialect/Mask/MaskTypes.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/CallInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

include "dialect/Mask/SharingOps.td"
include "dialect/Mask/ConversionOps.td"
include "dialect/Mask/TransformOps.td"
include "dialect/Mask/WordOps.td"
include "dialect/Mask/StructureOps.td"
