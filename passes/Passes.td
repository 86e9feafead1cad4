//===- Passes.td - Every pass, in the order of the pipelines --------------===//

include "mlir/Pass/PassBase.td"

class ModulePass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::maskc::mask::MaskDialect", "::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"];
}
class MachinePass<string name> : Pass<name, "::maskc::m4::FuncOp">;
def OutputOption : Option<"output", "output", "std::string", "\"-\"", "The file to write">;

//===----------------------------------------------------------------------===//
// Source/
//===----------------------------------------------------------------------===//

def SetOrder : ModulePass<"mask-set-order"> {
  let summary = "Give every sharing order + 1 shares";
  let options = [Option<"order", "order", "unsigned", "1", "The masking order">];
}

def CheckSource : ModulePass<"mask-check-source"> {
  let summary = "Refuse what the back ends cannot compile";
}

def WrapEntry : ModulePass<"mask-wrap-entry"> {
  let summary = "Add the function that firmware calls: pointers to rows, outputs first";
  let options = [
    Option<"function", "function", "std::string", "\"\"",
           "The gadget; by default the only public function">,
    Option<"name", "name", "std::string", "\"\"", "The entry's name; by default the gadget's">,
    Option<"count", "count", "unsigned", "1", "How many values a gadget on scalars handles">,
    Option<"once", "once", "bool", "false",
           "Handle one value instead, unless the count can change the code for one">,
  ];
}

def CheckRanges : ModulePass<"mask-check-ranges"> {
  let summary = "Keep indices in their arrays, have outputs written, and give public values Python's meaning";
  let options = [
    Option<"python", "python", "bool", "false",
           "Refuse a public value whose 32 bits would not do for Python's integer">,
    ListOption<"below", "below", "uint64_t",
               "For each of the gadget's arguments, a bound that it is assumed to be below, or 0">,
  ];
}

def PrintInterface : ModulePass<"mask-print-interface"> {
  let summary = "Write the entry's name, arguments, claim and stack bound as JSON";
  let options = [OutputOption];
}

//===----------------------------------------------------------------------===//
// NTT/
//===----------------------------------------------------------------------===//

def ExpandTransforms : ModulePass<"mask-expand-transforms"> {
  let summary = "Write each transform as sharewise loops, with its twiddle masks and its shuffling";
}

//===----------------------------------------------------------------------===//
// Bitslice/
//===----------------------------------------------------------------------===//

def ExplainOption : Option<"explain", "explain", "bool", "false", "Say in remarks what is done, and why">;

class PlainPass<string name> : ModulePass<name> {
  let options = [ExplainOption];
}

def ChooseSharings : PlainPass<"mask-choose-sharings"> {
  let summary = "Make each open secret Boolean or arithmetic, and convert where that changes";
}

def ExpandConversions : ModulePass<"mask-expand-conversions"> {
  let summary = "Write each conversion with adders on Boolean sharings";
}

def NarrowGates : ModulePass<"mask-narrow-gates"> {
  let summary = "Run each PINI gate among only those shares that can be other than zero";
}

def Bitslice : PlainPass<"mask-bitslice"> {
  let summary = "Run 32 turns of a loop at once, with one bit of each in every word";
}

def ExpandAdders : ModulePass<"mask-expand-adders"> {
  let summary = "Write the sums and comparisons that were not sliced as Kogge-Stone circuits";
}

def Batch : PlainPass<"mask-batch"> {
  let summary = "Bring independent gates together, so that one clear serves several words";
  let options = [ExplainOption,
                 Option<"registers", "registers", "unsigned", "13", "How many registers there are">];
}

def RefreshOutputs : PlainPass<"mask-refresh-outputs"> {
  let summary = "Refresh the outputs that keep a plain gadget from being SNI, if it claims that";
}

def RefreshOperands : PlainPass<"mask-refresh-operands"> {
  let summary = "Refresh the operands of SNI gadgets in plain code, where they may be dependent";
}

//===----------------------------------------------------------------------===//
// Sharing/
//===----------------------------------------------------------------------===//

def Inline : ModulePass<"mask-inline"> {
  let summary = "Inline the functions that take or return values in registers, or are called once";
}

def FormSharewise : ModulePass<"mask-form-sharewise"> {
  let summary = "Turn linear operations, parities, loads and stores into mask.sharewise";
}

def FuseSharewise : ModulePass<"mask-fuse-sharewise"> {
  let summary = "Merge neighbouring sharewise work, and move loops of it inside";
}

def MarkOverwrites : ModulePass<"mask-mark-overwrites"> {
  let summary = "Find the stores that overwrite a share of their own index, and so need no clear";
}

def ExpandGadgets : ModulePass<"mask-expand-gadgets"> {
  let summary = "Expand the built-in gadgets and sharewise regions to single shares";
  let options = [Option<"keepSharewise", "keep-sharewise", "bool", "false",
                        "Leave mask.sharewise as it is, for the proof passes">];
}

def SplitSharings : ModulePass<"mask-split-sharings"> {
  let summary = "Replace each remaining sharing by its shares";
}

//===----------------------------------------------------------------------===//
// Lowering/
//===----------------------------------------------------------------------===//

def ExpandModular : ModulePass<"mask-expand-modular"> {
  let summary = "Compute mod q without a division or a branch, and reduce only where that is needed";
}

def SplitWords : ModulePass<"mask-split-words"> {
  let summary = "Replace each word of more than 32 bits by two halves";
}

def CutInputs : ModulePass<"mask-cut-inputs"> {
  let summary = "Drop the bits above a share wherever it is loaded from the caller's memory";
}

def LayOutTables : ModulePass<"mask-lay-out-tables"> {
  let summary = "Choose how wide the entries of tables are in memory, and zero new tables";
  let options = [Option<"spread", "spread", "bool", "false", "Give each entry a word of its own">];
}

def PlanRandomness : ModulePass<"mask-plan-randomness"> {
  let summary = "Take random words from a bounded buffer, filled between leaves";
  let options = [
    Option<"capacity", "capacity", "unsigned", "128",
           "The most words in the buffer, unless one leaf needs more">,
    Option<"wipe", "wipe", "bool", "false", "Zero the buffer before each fill">,
  ];
}

def Unroll : ModulePass<"mask-unroll"> {
  let summary = "Unroll the short inner loops whose turns are known";
  let options = [
    Option<"longest", "longest", "unsigned", "48", "The most operations in an unrolled turn">,
  ];
}

def GuardMemory : ModulePass<"mask-guard-memory"> {
  let summary = "Zero new arrays, and make the entry wipe its outputs when randomness fails";
}

def Simplify : ModulePass<"mask-simplify"> {
  let summary = "Fold constants, merge equal operations and hoist public ones";
}

//===----------------------------------------------------------------------===//
// Verify/
//===----------------------------------------------------------------------===//

def CheckSeparation : ModulePass<"mask-check-separation"> {
  let summary = "Refuse code in which shares of one secret meet";
}

def Prove : ModulePass<"mask-prove"> {
  let summary = "Decide whether the entry is probing secure, NI, SNI or PINI, and say so in JSON";
  let options = [
    Option<"property", "property", "std::string", "\"probing\"", "probing, ni, sni or pini">,
    Option<"seconds", "seconds", "double", "60", "The time limit">,
    Option<"mebibytes", "mebibytes", "uint64_t", "2048", "The memory limit">,
    Option<"patience", "patience", "double", "60",
           "The seconds spent seeking a leak once a set of probes has proved too hard">,
    Option<"cache", "cache", "std::string", "\"\"", "A folder that keeps proofs by their content">,
    OutputOption,
  ];
}

def ExportIronMask : ModulePass<"mask-export-ironmask"> {
  let summary = "Write the entry in the input format of the verifier IronMask";
  let options = [OutputOption];
}

//===----------------------------------------------------------------------===//
// C/
//===----------------------------------------------------------------------===//

def LowerToEmitC : Pass<"mask-to-emitc", "::mlir::ModuleOp"> {
  let summary = "Lower share-level code to unsigned C, with a value barrier on every word";
  let dependentDialects = ["::mlir::emitc::EmitCDialect"];
}

def PrintC : Pass<"mask-print-c", "::mlir::ModuleOp"> {
  let summary = "Write EmitC as C99";
  let options = [OutputOption];
}

//===----------------------------------------------------------------------===//
// M4/
//===----------------------------------------------------------------------===//

def Select : Pass<"m4-select", "::mlir::ModuleOp"> {
  let summary = "Choose Thumb-2 instructions, and walk arrays with pointers";
  let dependentDialects = ["::maskc::m4::M4Dialect"];
  let options = [Option<"domains", "domains", "bool", "true",
                        "Mark each instruction with its domain, for clearing">];
}

def Combine : MachinePass<"m4-combine"> {
  let summary = "Merge instructions within a domain, and hoist public ones out of loops";
}

def Schedule : MachinePass<"m4-schedule"> {
  let summary = "Move the instruction that gives an address away from its access";
}

def Allocate : MachinePass<"m4-allocate"> {
  let summary = "Give every value a register or a stack slot, and put loads next to each other";
  let options = [
    Option<"harden", "harden", "bool", "false",
           "Keep r7 for clears, and never overwrite an operand that needs one">,
    Option<"model", "model", "std::string", "\"\"",
           "The model's TOML file, which says whether neighbouring registers leak">,
  ];
}

def Clear : Pass<"m4-clear", "::mlir::ModuleOp"> {
  let summary = "Zero each state of the leakage model between values that may not meet";
  let description = [{
    With or without a model, it zeroes each register that holds a share before a call or a return.
  }];
  let options = [Option<"model", "model", "std::string", "\"\"", "The model's TOML file">];
}

def LayOutFrame : Pass<"m4-lay-out-frame", "::mlir::ModuleOp"> {
  let summary = "Give slots their offsets, add prologues and epilogues, and bound the stack";
}

def Flatten : MachinePass<"m4-flatten"> {
  let summary = "Turn loops, choices and checked calls into labels and branches";
}

def CheckArguments : Pass<"m4-check-arguments", "::mlir::ModuleOp"> {
  let summary = "Make the entry return -5 at once if its arguments are misaligned or overlap";
}

def Relax : MachinePass<"m4-relax"> {
  let summary = "Choose the width of each instruction, so that branches reach and loops are aligned";
}

def PrintAssembly : Pass<"m4-print", "::mlir::ModuleOp"> {
  let summary = "Write assembly that GNU as and LLVM turn into the same bytes";
  let options = [
    Option<"stdinName", "stdin-name", "std::string", "\"\"",
           "What the line table calls the standard input, in hexadecimal so that any name passes">,
    OutputOption,
  ];
}
