//===- M4.td - The whole m4 dialect ---------------------------------------===//

include "dialect/M4/M4Base.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/CallInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/LoopLikeInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def M4_Reg : TypeDef<M4_Dialect, "Reg"> {
  let mnemonic = "reg";
  let summary = "register";
  let description = "`!m4.reg` before allocation, and `!m4.reg<r3>` after it.";
  let parameters = (ins OptionalParameter<"std::optional<Register>">:$assigned);
  let hasCustomAssemblyFormat = 1;
}

def M4_Slot : TypeDef<M4_Dialect, "Slot"> {
  let mnemonic = "slot";
  let summary = "stack slot";
  let description = "A word of the stack. In cleared code, `!m4.slot<spill 0>` always holds zero.";
  let parameters = (ins EnumParameter<M4_Area>:$area, "unsigned":$index);
  let assemblyFormat = "`<` $area $index `>`";
}

def M4_Flags : TypeDef<M4_Dialect, "Flags"> {
  let mnemonic = "flags";
  let summary = "condition flags";
}

def M4_Location : AnyTypeOf<[M4_Reg, M4_Slot]>;

include "dialect/M4/Instructions.td"
include "dialect/M4/ControlOps.td"
