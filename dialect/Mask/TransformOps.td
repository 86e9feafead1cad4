//===- TransformOps.td - Number-theoretic transforms ----------------------===//
// Twiddle masks and shuffling are those of Ravi, Poussier, Bhasin and Chattopadhyay, SPACE 2020.
// They hide, and are no part of any proof. Each share has its own.

def Mask_TransformOp : Mask_Op<"transform", [AllTypesMatch<["output", "input"]>, NoRegionArguments,
    SingleBlockImplicitTerminator<"YieldOp">, Mask_DrawsRandomness]> {
  let summary = "Layers of butterflies on an array mod q";
  let description = [{
    The coefficients start as `input`, and end, times `scale`, in `output`, which may be the same
    array. The body says what becomes of them. It is run at compile time, and must take every
    coefficient through the same layers, in each of which all butterflies are alike but for their
    twiddle factors. Those are powers of `root`, whose order is a power of two.

    `shuffle` orders each layer at random: all its butterflies (`full`), those of each group
    (`group`), or the two loads and the two stores of each butterfly (`fine`, `fine_bitwise`).
  }];
  let arguments = (ins Arg<Mask_ArrayOf<[Mask_ModQ]>, "", [MemWrite]>:$output,
                       Arg<Mask_ArrayOf<[Mask_ModQ]>, "", [MemRead]>:$input, I32Attr:$root,
                       DefaultValuedAttr<I32Attr, "1">:$scale,
                       DefaultValuedAttr<Mask_Shuffle, "Shuffle::None">:$shuffle);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    $output `,` $input `root` $root (`scale` $scale^)? (`shuffle` $shuffle^)? `:` type($output)
    $bodyRegion attr-dict
  }];
  let extraClassDeclaration = [{
    uint32_t getModulus() { return *modulusOf(getInput().getType().getElementType()); }
    uint32_t getLength() { return getInput().getType().getNumElements(); }
    /// The order of the root, or 0 unless that is a power of two within the limit.
    uint32_t getRootOrder();
  }];
  let hasVerifier = 1;
}

def Mask_GetCoefficientOp : Mask_Op<"get_coefficient"> {
  let summary = "A coefficient of the enclosing transform";
  let arguments = (ins AnyTypeOf<[I32, Index]>:$position);
  let results = (outs Mask_Coefficient:$result);
  let assemblyFormat = "$position attr-dict `:` type($position)";
}

def Mask_SetCoefficientOp : Mask_Op<"set_coefficient"> {
  let summary = "Put the result of a butterfly where its operand came from";
  let arguments = (ins Mask_Coefficient:$value, AnyTypeOf<[I32, Index]>:$position);
  let assemblyFormat = "$value `,` $position attr-dict `:` type($position)";
}

def Mask_ButterflyOp : Mask_Op<"butterfly", [Pure]> {
  let summary = "Two coefficients from two";
  let description = [{
    With w = root^`exponent`, `cooley_tukey` gives a + bw and a - bw, and `gentleman_sande` gives
    a + b and (a - b)w.

    The masks that the operands carry are removed. With `masks u`, each result is multiplied by one
    of u random powers of the root, which its layer draws: position j of n takes mask ju/n. With
    `random`, u is a random power of two up to n, the same for the whole transform. The compiler
    picks the form of each butterfly from whether its operands, and its results, carry one mask.
  }];
  let arguments = (ins Mask_Butterfly:$kind, Mask_Coefficient:$a, Mask_Coefficient:$b,
                       I32:$exponent, OptionalAttr<I32Attr>:$masks, UnitAttr:$random);
  let results = (outs Mask_Coefficient:$sum, Mask_Coefficient:$difference);
  let assemblyFormat = [{
    $kind $a `,` $b `,` $exponent (`masks` $masks^)? (`random` $random^)? attr-dict
  }];
  let extraClassDeclaration = "bool isMasked() { return getMasks() || getRandom(); }";
  let hasVerifier = 1;
}
