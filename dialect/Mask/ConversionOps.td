//===- ConversionOps.td - From one kind of sharing to another -------------===//

def Mask_ConvertOp : Mask_Op<"convert", [Mask_DrawsRandomness]> {
  let summary = "The same secret in another kind of sharing";
  let description = [{
    Both types have one width, except that any width converts to a sharing mod q, which reduces the
    secret. `reduced` assumes that it is below q already, and a verdict lists that assumption. With
    `serial`, the random shares mod q are added one after the other, and not in a tree. Every conversion
    is PINI.
  }];
  let arguments = (ins Mask_Shared:$input, UnitAttr:$reduced, UnitAttr:$serial);
  let results = (outs Mask_Shared:$result);
  let assemblyFormat = [{
    (`reduced` $reduced^)? (`serial` $serial^)? $input attr-dict `:` type($input) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mask_PinOp : Mask_UnaryOp<"pin", Mask_AnyArrayOf<[Mask_Shared]>> {
  let summary = "The same array, with `!mask.uint` elements or with Boolean or mod 2^k shares";
  let description = "Nothing is converted: this chooses the kind of sharing for the `!mask.uint` array.";
}

def Mask_IsolateOp : Mask_Op<"isolate", [Pure, SameOperandsAndResultType]> {
  let summary = "A sharing of one share: it keeps its index, and the others are zero";
  let arguments = (ins Mask_Bool:$input, I32Attr:$share);
  let results = (outs Mask_Bool:$result);
  let assemblyFormat = "$input `share` $share attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Steps that a source cannot use
//===----------------------------------------------------------------------===//

def Mask_CastOp : Mask_UnaryOp<"cast", Mask_Shared> {
  let summary = "The same words as the shares of another sharing";
  let description = "Each word must fit the new type; mod q, it must be below q.";
}

def Mask_FreshOp : Mask_Op<"fresh", [Mask_DrawsRandomness]> {
  let summary = "A sharing whose share 0 is zero, and whose other shares are random";
  let results = (outs AnyTypeOf<[Mask_Bool, Mask_Mod2k, Mask_ModQ], "", "::maskc::mask::SharingType">:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Mask_RecombineOp : Mask_Op<"recombine", [SameOperandsAndResultType, Mask_DrawsRandomness]> {
  let summary = "Make a secret share 0 of a sharing whose other shares are zero";
  let description = [{
    An SNI refresh, and then the XOR of the shares: the papers' FullXOR. Unlike that of
    `mask.declassify`, the result is not public. It is safe only if the secret is masked by every
    random share of a `mask.fresh`.
  }];
  let arguments = (ins Mask_Bool:$input);
  let results = (outs Mask_Bool:$result);
  let assemblyFormat = "$input attr-dict `:` qualified(type($result))";
}
