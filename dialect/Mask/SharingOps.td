//===- SharingOps.td - Operations on whole sharings -----------------------===//

//===----------------------------------------------------------------------===//
// Gadgets
//===----------------------------------------------------------------------===//

def Mask_SecAndOp : Mask_Op<"secand", [SameOperandsAndResultType, Mask_DrawsRandomness]> {
  let summary = "AND of two Boolean sharings";
  let description = [{
    Both variants draw n(n-1)/2 words for n shares. `isw` (Ishai, Sahai and Wagner, CRYPTO 2003) is
    SNI, and needs operands that are shared independently. `pini` (Cassiers and Standaert, IEEE
    TIFS 2020) is PINI, and takes any operands.

    A `pini` gate with `mask.plain` is the compiler's to choose. At orders 2 and 3 it draws one word
    fewer, and `mask-choose-gates` may make it `isw`.

    With `among`, a set of share indices, the other shares of both operands are zero, and so are
    those of the result. Only the compiler may set it.
  }];
  let arguments = (ins Mask_AndVariant:$variant, Mask_Bits:$lhs, Mask_Bits:$rhs,
                       OptionalAttr<I32Attr>:$among);
  let results = (outs Mask_Bits:$result);
  let assemblyFormat = "$variant $lhs `,` $rhs (`among` $among^)? attr-dict `:` type($result)";
}

def Mask_SecMulOp : Mask_Op<"secmul", [SameOperandsAndResultType, Mask_DrawsRandomness]> {
  let summary = "Product of two arithmetic sharings";
  let description = [{
    The multiplication of Ishai, Sahai and Wagner, in the ring of the shares. It draws n(n-1)/2
    values, is SNI, and needs operands that are shared independently.
  }];
  let arguments = (ins Mask_Number:$lhs, Mask_Number:$rhs);
  let results = (outs Mask_Number:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
  let hasVerifier = 1;
}

defvar adderOperands = (ins Mask_Bits:$lhs, Mask_Bits:$rhs, OptionalAttr<I32Attr>:$among);

def Mask_SecAddOp : Mask_Op<"secadd", [SameOperandsAndResultType, Mask_DrawsRandomness]> {
  let summary = "Sum, or with `subtracts` difference, of two Boolean sharings";
  let description = [{
    On words it is a parallel-prefix adder, and on bit planes it ripples, with one AND for each bit.
    Both are PINI. `among` is as for `mask.secand`.
  }];
  let arguments = !con(adderOperands, (ins UnitAttr:$subtracts));
  let results = (outs Mask_Bits:$result);
  let assemblyFormat = [{
    (`subtracts` $subtracts^)? $lhs `,` $rhs (`among` $among^)? attr-dict `:` type($result)
  }];
}

def Mask_SecLessOp : Mask_Op<"secless", [SameTypeOperands, Mask_DrawsRandomness]> {
  let summary = "One bit: whether the first secret is below the second";
  let description = "The borrow of their difference, by the circuits of `mask.secadd`.";
  let arguments = adderOperands;
  let results = (outs Mask_Bits:$result);
  let assemblyFormat = "$lhs `,` $rhs (`among` $among^)? attr-dict `:` type($lhs) `->` type($result)";
  let hasVerifier = 1;
}

def Mask_SubstituteOp : Mask_Op<"substitute", [Mask_DrawsRandomness]> {
  let summary = "An S-box: the entry of a constant table at a secret index";
  let description = [{
    It becomes a circuit of PINI gates, so no address depends on the secret. `gates` and `outputs`
    give the circuit for bit planes, and the verifier compares that with `table`.

    Wire 0 is zero, the bits of `input` follow, and then the gates. An *edge* is twice the number of
    a wire, plus 1 if it is inverted. Each gate is three numbers: 0 for XOR or 1 for AND, and two
    edges from earlier wires. `outputs` has an edge for each bit of the result.
  }];
  let arguments = (ins Mask_Bits:$input, DenseI64ArrayAttr:$table, DenseI64ArrayAttr:$gates,
                       DenseI64ArrayAttr:$outputs);
  let results = (outs Mask_Bits:$result);
  let assemblyFormat = [{
    $input `table` $table `gates` $gates `outputs` $outputs attr-dict `:` qualified(type($input))
    `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Mask_RefreshOp : Mask_Op<"refresh", [SameOperandsAndResultType, Mask_DrawsRandomness]> {
  let summary = "Re-randomise a sharing without changing its secret";
  let description = [{
    `sni` adds a random word to every pair of shares and is SNI. `linear` draws only n-1 words; it
    is NI, and not SNI from three shares on.
  }];
  let arguments = (ins Mask_RefreshVariant:$variant, Mask_Shared:$input);
  let results = (outs Mask_Shared:$result);
  let assemblyFormat = "$variant $input attr-dict `:` type($result)";
}

def Mask_RotateByShareOp : Mask_Op<"rotate_by_share",
    [AllTypesMatch<["input", "result"]>, Mask_DrawsRandomness]> {
  let summary = "Rotate a Boolean sharing left by an arithmetically shared amount";
  let description = [{
    Rotates by each share of `amount` in turn, with a linear refresh after each: n(n-1) random
    words in all. On 32 bits, up to order 3, it leaves out the last refresh. The width of `input` must divide the modulus of `amount`. It is SNI.
  }];
  let arguments = (ins Mask_Bool:$input, Mask_Mod2k:$amount);
  let results = (outs Mask_Bool:$result);
  let assemblyFormat = [{
    $input `,` $amount attr-dict `:` qualified(type($input)) `,` qualified(type($amount))
  }];
  let hasVerifier = 1;
}

def Mask_DeclassifyOp : Mask_Op<"declassify", [Mask_DrawsRandomness]> {
  let summary = "Make a secret public";
  let description = [{
    An SNI refresh, and then the sum of the shares. Given the result, each probe on it reveals at
    most one share of `input`.
  }];
  let arguments = (ins Mask_Shared:$input);
  let results = (outs I32:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Work on one share at a time
//===----------------------------------------------------------------------===//

// Not a RegionBranchOpInterface: data-flow analyses would take one share for its whole sharing.
def Mask_SharewiseOp : Mask_Op<"sharewise",
    [RecursiveMemoryEffects, SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Run the same code on each share";
  let description = [{
    The body sees the number of the share, that share of each sharing among the operands, and that
    row of each array. It yields that share of each result. It may read public values from outside
    and nothing else, so it never holds two shares of one secret. With the attribute `apart`, it is
    not fused with its neighbours.
  }];
  let arguments = (ins Variadic<AnyTypeOf<[Mask_Shared, Mask_AnyArrayOf<[Mask_Shared]>]>>:$inputs,
                       UnitAttr:$apart);
  let results = (outs Variadic<Mask_Shared>:$outputs);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$results, "::mlir::ValueRange":$inputs)>];
  let extraClassDeclaration = [{
    ::mlir::BlockArgument getShareIndex() { return getBody()->getArgument(0); }
    ::mlir::Block::BlockArgListType getShareArguments() {
      return getBody()->getArguments().drop_front();
    }
    unsigned getShares();
  }];
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Mask_SharewiseParityOp : Mask_Op<"sharewise_parity", [Pure]> {
  let summary = "Parities of chosen bits: any linear map over GF(2)";
  let description = "Bit j of the result is the parity of `input & masks[j]`.";
  let arguments = (ins Mask_Bits:$input, DenseI64ArrayAttr:$masks);
  let results = (outs Mask_Bits:$result);
  let assemblyFormat = [{
    $input `masks` $masks attr-dict `:` qualified(type($input)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

// A public operand is unsigned: mod q, -1 stands for 2^32 - 1. An operand that is a word is a
// `mask.word.constant`, which may have over 32 bits.
class Mask_Linear<string mnemonic, string opcode, string text, Type shared, list<Type> other>
    : Mask_Op<mnemonic, [Pure, Mask_LinearOp, AllTypesMatch<["lhs", "result"]>]> {
  let summary = text;
  let arguments = (ins shared:$lhs, AnyTypeOf<other>:$rhs);
  let results = (outs shared:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` custom<OperandTypes>(type($lhs), type($rhs))";
  let extraClassDeclaration = "Opcode getOpcode() { return Opcode::" # opcode # "; }";
  let hasVerifier = 1;
  let extraClassDefinition = "::llvm::LogicalResult $cppClass::verify() { return verifyLinear(*this); }";
}

def Mask_XorOp : Mask_Linear<"xor", "Xor", "XOR with a sharing or a public value",
                             Mask_Bits, [Mask_Bits, I32]>;
def Mask_AndOp : Mask_Linear<"and", "And", "AND with a public value", Mask_Bits, [Mask_Word, I32]>;
def Mask_ShlOp : Mask_Linear<"shl", "Shl", "Shift left by a public amount", Mask_Bits, [I32]>;
def Mask_ShrOp : Mask_Linear<"shr", "Shr", "Shift right by a public amount", Mask_Bits, [I32]>;
def Mask_RotlOp : Mask_Linear<"rotl", "Rotl", "Rotate left by a public amount", Mask_Bits, [I32]>;
def Mask_AddOp : Mask_Linear<"add", "Add", "Add a sharing or a public value",
                             Mask_Number, [Mask_Number, I32]>;
def Mask_SubOp : Mask_Linear<"sub", "Sub", "Subtract a sharing or a public value",
                             Mask_Number, [Mask_Number, I32]>;
def Mask_MulOp : Mask_Linear<"mul", "Mul", "Multiply by a public value", Mask_Number, [I32]>;

def Mask_ResizeOp : Mask_UnaryOp<"resize", Mask_Shared> {
  let summary = "Keep the low bits of a secret, or extend a Boolean one with zeros";
}

def Mask_EmbedOp : Mask_Op<"embed", [Pure]> {
  let summary = "A public value as a sharing: share 0 holds it, reduced, and the others are zero";
  let arguments = (ins I32:$input);
  let results = (outs Mask_Shared:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

def Mask_LiteralOp : Mask_Op<"literal", [Pure]> {
  let summary = "A constant as a sharing: one share holds it, and the others are zero";
  let arguments = (ins I64Attr:$value, DefaultValuedAttr<I32Attr, "0">:$share);
  let results = (outs Mask_Shared:$result);
  let assemblyFormat = "$value (`share` $share^)? attr-dict `:` type($result)";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Between the two levels
//===----------------------------------------------------------------------===//

def Mask_UnpackOp : Mask_Op<"unpack", [Pure]> {
  let summary = "The shares of a sharing";
  let arguments = (ins Mask_Shared:$input);
  let results = (outs Variadic<Mask_Word>:$shares);
  let builders = [OpBuilder<(ins "::mlir::Value":$input)>];
  let assemblyFormat = "$input attr-dict `:` custom<ShareTypes>(type($input), type($shares))";
  let hasVerifier = 1;
}

def Mask_PackOp : Mask_Op<"pack", [Pure]> {
  let summary = "A sharing made of the given shares";
  let arguments = (ins Variadic<Mask_Word>:$shares);
  let results = (outs Mask_Shared:$result);
  let assemblyFormat = "$shares attr-dict `:` custom<ShareTypes>(type($result), type($shares))";
  let hasVerifier = 1;
}

def Mask_RowOp : Mask_Op<"row", [Pure,
    TypesMatchWith<"result is a row of the array", "array", "result",
                   "::maskc::mask::shareTypeOf($_self)">]> {
  let summary = "One share of every element of an array";
  let description = [{
    Each row starts on a word boundary, so two shares never lie in one word. Where the length is known
    only at run time, `mask-lower-lengths` adds `start`: the elements before the row, padding included.
  }];
  let arguments = (ins Mask_AnyArrayOf<[Mask_Shared]>:$array, Index:$share, Optional<I32>:$start);
  let results = (outs Mask_AnyArrayOf<[Mask_Word]>:$result);
  let builders = [OpBuilder<(ins "::mlir::Value":$array, "::mlir::Value":$share),
                            [{ build($_builder, $_state, array, share, ::mlir::Value()); }]>];
  let assemblyFormat = "$array `[` $share `]` (`at` $start^)? attr-dict `:` type($array)";
  let hasVerifier = 1;
}
