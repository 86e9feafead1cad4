//===- M4Base.td - The m4 dialect, its enums and interfaces ---------------===//

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def M4_Dialect : Dialect {
  let name = "m4";
  let cppNamespace = "::maskc::m4";
  let summary = "The Thumb-2 instructions of the Cortex-M4 that maskc emits";
  let description = [{
    Each operation is one Thumb-2 instruction, unless it says otherwise. Code stays in SSA form, with
    loops and conditionals as regions, until it has been cleared: allocation only writes registers
    and stack slots into the types. `m4-flatten` then turns the regions into labels and branches,
    after which a value is just the name of its register.

    A *transition* is one value replacing another in a register, a word of memory or a hidden latch.
    It leaks their difference. A *clear* is an instruction that puts zero between the two.

    Each load says what it reads, so that a rewrite cannot forget to: `secret` for shares and random
    words, `public`, or `slot` for a spill slot, whose secrecy is that of the value that was
    stored. Loads and stores may also have these attributes:

    | Attribute | Meaning |
    |---|---|
    | `array = N` | it overlaps no access with another number |
    | `remat = N` | the load may be rematerialised; all loads with this number give the same value |
    | `same_share` | the store overwrites zero, or a share of the same index |
    | `spill` | it spills or reloads a register |
    | `public_word` | the rest of the word that a narrow store writes to is public |

    Any instruction may have the following. A rewrite passes them on to the instruction that
    replaces it. Any other attribute is an error.

    | Attribute | Meaning |
    |---|---|
    | `m4.domain = N` | its operands and results belong to the N-th `mask.domain` |
    | `m4.share = N` | it is sharewise code, and all its words are shares of index N |
    | `m4.anchor = N` | its domain is in a leaf, and may meet the shares of index N outside that |
    | `m4.leaf = N` | until `m4-combine` has run: it handles words of the N-th outermost `mask.leaf` |
    | `m4.output = N` | it gives output N of its leaf, which does not inherit the domains of its operands |
    | `m4.clear` | it is a clear |
    | `m4.generator` | it is a part of an `m4.read`, or waits for one |
    | `m4.narrow` | it takes its 16-bit encoding |

    On the hint that begins a leaf, `m4.composes` says that its outputs are shares like those of
    sharewise code, once it has ended.

    On the module, `m4.stack_bytes` is the most stack that the entry uses, apart from that of the
    random source. `m4.masked_cycles` is the most cycles for which interrupts stay masked.
  }];
  let discardableAttrs = (ins
    "::mlir::IntegerAttr":$domain, "::mlir::IntegerAttr":$leaf, "::mlir::IntegerAttr":$output,
    "::mlir::UnitAttr":$clear, "::mlir::UnitAttr":$narrow, "::mlir::IntegerAttr":$stack_bytes,
    "::mlir::IntegerAttr":$masked_cycles, "::mlir::UnitAttr":$generator,
    "::mlir::IntegerAttr":$share, "::mlir::IntegerAttr":$anchor, "::mlir::UnitAttr":$composes);
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

def M4_OnlyDeclaredAttributes : PredOpTrait<"it has only declared attributes",
    CPred<"::maskc::m4::hasOnlyDeclaredAttributes($_op)">>;

class M4_Op<string mnemonic, list<Trait> traits = []>
    : Op<M4_Dialect, mnemonic, !listconcat(traits, [M4_OnlyDeclaredAttributes])>;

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
def M4_Secrecy : M4_Enum<"Secrecy", "what a load reads", ["Secret", "Public", "Slot"]>;
def M4_SpecialRegister : M4_Enum<"SpecialRegister", "special register", ["Primask", "MSP"]>;
def M4_HintKind : M4_Enum<"HintKind", "kind of hint", ["Begin", "End", "Output"]>;

def M4_Instruction : OpInterface<"Instruction"> {
  let cppNamespace = "::maskc::m4";
  let description = "An instruction that computes or moves data.";
  let methods = [InterfaceMethod<"", "::maskc::m4::Form", "getForm">];
}
