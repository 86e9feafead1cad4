//===- MaskBase.td - The mask dialect, its enums and interfaces -----------===//

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Mask_Dialect : Dialect {
  let name = "mask";
  let cppNamespace = "::maskc::mask";
  let summary = "Masked computation, on whole sharings and on single shares";
  let description = [{
    Masking splits each secret into random *shares*, which together are a *sharing*. A program
    starts at the *sharing level*, where a value is a whole sharing, and is lowered to the *share
    level*, where a value is one *word*. Neither is a builtin integer, so no upstream pattern can
    regroup them. Public values, loops, calls and arrays are upstream's `arith`, `scf`, `func` and
    `memref`. In memory, an array of sharings has one *row* for each share.

    The dialect declares these attributes. Any other `mask.*` attribute is an error, and so is one
    of these in another place.

    | Attribute | On | Meaning |
    |---|---|---|
    | `mask.claim` | a function | the property that it claims: `"none"`, `"probing"`, `"ni"`, `"sni"` or `"pini"` |
    | `mask.name` | an argument or a result | the user's name for it |
    | `mask.direction` | an array argument | `"in"`, `"out"` or `"inout"` |
    | `mask.length` | an array argument whose type has a `?` | the position of the `i32` argument that is its length |
    | `mask.kept` | an `"inout"` argument | a failure does not zero it |
    | `mask.unmasked` | a function | it works on public values, as sharings with one share (`mask.view`) |
    | `mask.plain` | a function, a loop or a gadget | the compiler may bitslice its loops, choose its AND gates, and refresh the operands of its gadgets |
    | `mask.sliced` | a function, a loop or `mask.substitute` | `true` to bitslice it whatever that costs, and `false` never to |
    | `mask.negative` | `arith.constant` | in the Python source, the value is 2^32 less than these unsigned bits |
    | `mask.amount` | `arith.andi` | it cuts the amount of a shift to 5 bits, but a larger amount must give zero |
    | `mask.compared` | `mask.embed` | the value is compared, so it must not be cut to its low bits |
    | `mask.entry` | a function | firmware calls it |
    | `mask.interface` | the module, or an entry of a library | the entry's name and arguments, as in `manifest.json` |
    | `mask.same_share` | a store | it overwrites zero, or a share of the same index; a source may not say so |
    | `mask.composes` | a leaf or a sharewise region | its shares may meet any others of the same index; a source may not say so |
  }];
  let discardableAttrs = (ins
    "::mlir::StringAttr":$claim, "::mlir::StringAttr":$direction, "::mlir::UnitAttr":$kept,
    "::mlir::UnitAttr":$unmasked, "::mlir::UnitAttr":$plain, "::mlir::BoolAttr":$sliced,
    "::mlir::UnitAttr":$negative, "::mlir::UnitAttr":$amount, "::mlir::UnitAttr":$compared,
    "::mlir::UnitAttr":$entry, "::mlir::DictionaryAttr":$interface, "::mlir::UnitAttr":$same_share,
    "::mlir::StringAttr":$name, "::mlir::IntegerAttr":$length, "::mlir::UnitAttr":$composes);
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
}

class Mask_Op<string mnemonic, list<Trait> traits = []> : Op<Mask_Dialect, mnemonic, traits>;

class Mask_UnaryOp<string mnemonic, Type from, Type to = from> : Mask_Op<mnemonic, [Pure]> {
  let arguments = (ins from:$input);
  let results = (outs to:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
  let hasVerifier = 1;
}

// Writing this resource keeps two draws from being merged, hoisted or dropped.
def Mask_Rng : Resource<"::maskc::mask::RngResource">;
defvar Mask_DrawsRandomness = MemoryEffects<[MemWrite<Mask_Rng>]>;

class Mask_Enum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary, !foreach(i, !range(cases),
                  I32EnumAttrCase<cases[i], i, !tolower(cases[i])>)> {
  let cppNamespace = "::maskc::mask";
}

def Mask_Claim : Mask_Enum<"Claim", "security property", ["None", "Probing", "NI", "SNI", "PINI"]>;
def Mask_Direction : Mask_Enum<"Direction", "use of an argument", ["In", "Out", "InOut"]>;
def Mask_AndVariant : Mask_Enum<"AndVariant", "multiplication gadget", ["ISW", "PINI"]>;
def Mask_RefreshVariant : Mask_Enum<"RefreshVariant", "refresh gadget", ["SNI", "Linear"]>;

def Mask_Dsp : Mask_Enum<"Dsp", "instruction for products",
    // By their operands: two, three, and then with two results two and four.
    ["SMULWB", "SMULWT", "SMULBB", "SMULBT", "SMULTT", "SMUAD", "SMUADX", "SMMULR", "PKHTB",
     "QADD16", "QSUB16",
     "SMLAWB", "SMLAWT", "SMLABB", "SMLABT", "SMLATT", "SMLAD", "SMLADX",
     "SMULL", "UMULL",
     "SMLAL", "UMLAL", "SMLALD", "SMLALDX"]>;
def Mask_Butterfly : I32EnumAttr<"Butterfly", "kind of butterfly", [
    I32EnumAttrCase<"CooleyTukey", 0, "cooley_tukey">,
    I32EnumAttrCase<"GentlemanSande", 1, "gentleman_sande">]> {
  let cppNamespace = "::maskc::mask";
}
def Mask_Shuffle : I32EnumAttr<"Shuffle", "what is done in a random order", [
    I32EnumAttrCase<"None", 0, "none">, I32EnumAttrCase<"Full", 1, "full">,
    I32EnumAttrCase<"Group", 2, "group">, I32EnumAttrCase<"Fine", 3, "fine">,
    I32EnumAttrCase<"FineBitwise", 4, "fine_bitwise">]> {
  let cppNamespace = "::maskc::mask";
}

def Mask_SharingType : TypeInterface<"SharingType"> {
  let cppNamespace = "::maskc::mask";
  let description = "All the shares of one secret.";
  let methods = [
    InterfaceMethod<"The width of one share.", "unsigned", "getBits">,
    InterfaceMethod<"The number of shares; 0 while the order is open.", "unsigned", "getShares">,
    InterfaceMethod<"The same sharing with another number of shares.", "::mlir::Type", "withShares",
                    (ins "unsigned":$shares)>,
  ];
}

def Mask_BinaryWordOp : OpInterface<"BinaryWordOp"> {
  let cppNamespace = "::maskc::mask";
  let description = "An operation on two words.";
  let methods = [
    InterfaceMethod<"", "::maskc::Opcode", "getOpcode">,
    InterfaceMethod<"The modulus, unless it is 2^bits.", "std::optional<uint32_t>", "getModulus">,
  ];
}

def Mask_LinearOp : OpInterface<"LinearOp"> {
  let cppNamespace = "::maskc::mask";
  let description = "An operation on sharings that is one word operation on each share.";
  let methods = [InterfaceMethod<"", "::maskc::Opcode", "getOpcode">];
}
