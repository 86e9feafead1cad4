//===- MaskTypes.td - Sharings and words ----------------------------------===//

include "dialect/Mask/MaskBase.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinTypeInterfaces.td"

class Mask_Sharing<string name, string keyword, string size>
    : TypeDef<Mask_Dialect, name, [MemRefElementTypeInterface, Mask_SharingType]> {
  let mnemonic = keyword;
  let parameters = !con(!dag(ins, ["unsigned"], [size]),
                        (ins DefaultValuedParameter<"unsigned", "0">:$shares));
  let assemblyFormat = "`<` $" # size # " (`,` $shares^)? `>`";
  let genVerifyDecl = 1;
  code resharing = [{
    ::mlir::Type withShares(unsigned shares) const {
      return get(getContext(), }] # !if(!eq(size, "bits"), "getBits()", "getModulus()") # [{, shares);
    }
  }];
  let extraClassDeclaration = resharing;
}

def Mask_Bool : Mask_Sharing<"Bool", "bool", "bits"> {
  let summary = "Boolean sharing";
  let description = [{
    `!mask.bool<16, 3>` is three 16-bit shares whose XOR is the secret. A source may leave the
    number of shares out, here as in the other sharings, for `mask-set-order` to fill in.
  }];
}

def Mask_Mod2k : Mask_Sharing<"Mod2k", "mod2k", "bits"> {
  let summary = "arithmetic sharing mod 2^k";
  let description = "`!mask.mod2k<16, 3>` is three shares whose sum mod 2^16 is the secret.";
}

def Mask_ModQ : Mask_Sharing<"ModQ", "modq", "modulus"> {
  let summary = "arithmetic sharing mod q";
  let description = [{
    `!mask.modq<3329, 3>` is three shares, each below 3329, whose sum mod 3329 is the secret.
  }];
  let extraClassDeclaration = resharing # [{
    unsigned getBits() const { return ::llvm::Log2_32_Ceil(getModulus()); }
  }];
}

def Mask_UInt : Mask_Sharing<"UInt", "uint", "bits"> {
  let summary = "secret whose kind of sharing is not yet chosen";
  let description = [{
    `!mask.uint<16>` is a secret integer mod 2^16. It takes the Boolean and the arithmetic operations
    alike, and `mask-choose-sharings` makes it one or the other. As an argument of the entry it is
    Boolean.
  }];
}

def Mask_Word : TypeDef<Mask_Dialect, "Word", [MemRefElementTypeInterface]> {
  let mnemonic = "word";
  let summary = "word";
  let description = [{
    `!mask.word<16>` is a value below 2^16 that may depend on a secret or a mask: a share, a random
    word, or something computed from them.
  }];
  let parameters = (ins "unsigned":$bits);
  let assemblyFormat = "`<` $bits `>`";
  let genVerifyDecl = 1;
}

def Mask_Coefficient : TypeDef<Mask_Dialect, "Coefficient"> {
  let mnemonic = "coefficient";
  let summary = "coefficient of a transform";
  let description = [{
    A secret inside a `mask.transform`. It carries the twiddle mask that the last butterfly gave it.
  }];
}

def Mask_Shared : Type<CPred<"::llvm::isa<::maskc::mask::SharingType>($_self)">, "sharing",
                       "::maskc::mask::SharingType">;
def Mask_Bits : AnyTypeOf<[Mask_Bool, Mask_UInt], "Boolean sharing", "::maskc::mask::SharingType">;
def Mask_Number : AnyTypeOf<[Mask_Mod2k, Mask_ModQ, Mask_UInt], "arithmetic sharing",
                            "::maskc::mask::SharingType">;
def Mask_Operand : AnyTypeOf<[Mask_Word, I32], "word or public i32">;

class Mask_ArrayOf<list<Type> elements>
    : ConfinedType<MemRefRankOf<elements, [1]>, [HasStaticShapePred],
                   MemRefRankOf<elements, [1]>.summary # " with a static size", "::mlir::MemRefType">;

// Its length may be known only at run time.
class Mask_AnyArrayOf<list<Type> elements> : MemRefRankOf<elements, [1]>;
