//===- M4Base.td - The m4 dialect, its enums and interfaces ---------------===//

#ifndef MASKC_M4_BASE
#define MASKC_M4_BASE

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def M4_Dialect : Dialect {
  let name = "m4";
  let cppNamespace = "::maskc::m4";
  let summary = "The Thumb-2 instructions of the Cortex-M4 that maskc emits";
  let description = [{
    Code stays in SSA form, with loops and conditionals as regions, until it has been cleared:
    allocation only writes registers and stack slots into the types. `m4-flatten` then turns the
    regions into labels and branches, after which a value is just the name of its register.

    Instructions may carry these attributes:

    | Attribute | Meaning |
    |---|---|
    | `secret` | a load that reads shares or random words |
    | `domain = N` | its operands and results belong to the N-th `mask.domain` |
    | `leaf = N` | until `m4-combine` has run: it handles words of the N-th outermost `mask.leaf` |
    | `same_share` | a store over a word that its data may meet |
    | `array = N` | until `m4-allocate` has run: it overlaps no access with another number |
    | `fetch = N` | the loads with this number all give the same value |
    | `anew = N` | it gives output N of its leaf, which is in no group merely because its operands are |
    | `hiding` | a call of the random source for words that proofs take to be public |
    | `clear` | it was inserted to overwrite a state of the processor with zero |
    | `narrow` | it takes its 16-bit encoding |
  }];
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

class M4_Op<string mnemonic, list<Trait> traits = []> : Op<M4_Dialect, mnemonic, traits>;

class M4_Enum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary, !foreach(i, !range(cases),
                  I32EnumAttrCase<cases[i], i, !tolower(cases[i])>)> {
  let cppNamespace = "::maskc::m4";
}

def M4_Register : M4_Enum<"Register", "core register", ["R0", "R1", "R2", "R3", "R4", "R5", "R6",
    "R7", "R8", "R9", "R10", "R11", "R12", "SP", "LR", "PC"]>;
def M4_Shift : M4_Enum<"Shift", "shift", ["LSL", "LSR", "ASR", "ROR"]>;
// Each condition stands next to its opposite.
def M4_Condition : M4_Enum<"Condition", "condition",
    ["EQ", "NE", "HS", "LO", "HI", "LS", "GE", "LT", "GT", "LE"]>;
def M4_Area : M4_Enum<"Area", "part of the stack", ["Spill", "Incoming", "Outgoing"]>;
def M4_HintKind : M4_Enum<"HintKind", "kind of hint", ["Begin", "End", "Output"]>;

def M4_Instruction : OpInterface<"Instruction"> {
  let cppNamespace = "::maskc::m4";
  let description = "An instruction that computes or moves data.";
  let methods = [InterfaceMethod<"", "::maskc::m4::Form", "getForm">];
}

#endif
