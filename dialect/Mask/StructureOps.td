//===- StructureOps.td - Scopes, memory and failure -----------------------===//

class Mask_Scope<string mnemonic> : Mask_Op<mnemonic,
    [RecursiveMemoryEffects, NoRegionArguments, SingleBlockImplicitTerminator<"YieldOp">,
     DeclareOpInterfaceMethods<RegionBranchOpInterface>]> {
  let results = (outs Variadic<Mask_Operand>:$outputs);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let hasCanonicalizeMethod = 1;
  let extraClassDefinition = [{
    void $cppClass::getSuccessorRegions(::mlir::RegionBranchPoint from,
                                        ::llvm::SmallVectorImpl<::mlir::RegionSuccessor> &to) {
      to.push_back(from.isParent() ? ::mlir::RegionSuccessor(&getBodyRegion())
                                   : ::mlir::RegionSuccessor(*this, getResults()));
    }
  }];
}

def Mask_DomainOp : Mask_Scope<"domain"> {
  let summary = "Words that one probe may reveal together";
  let description = [{
    One probe on a domain reveals every word that its body reads or computes, and the gadget must be
    secure against such probes. In return, those words may overwrite each other in the processor, with no
    clear between them. Each
    execution is a domain of its own. A domain inside another adds nothing.

    Only the compiler may set `share`. The probe then also reveals that share of every sharing
    outside the leaves. In a leaf, such a domain reads that share of an input, so PINI already gives
    its simulator that index.
  }];
  let arguments = (ins OptionalAttr<I32Attr>:$share);
  let assemblyFormat = "(`->` qualified(type($outputs))^)? $bodyRegion attr-dict";
}

def Mask_LeafOp : Mask_Scope<"leaf"> {
  let summary = "A gadget that handles shares one by one";
  let description = [{
    The unit that a proof is made for, with the property that it claims. Passes do not move work on
    shares into or out of it. `builtin` marks the expansion of one of this dialect's operations, and
    `recombines` that of `mask.recombine`. Once sharings are split, `shares` gives the share index of
    each result, or -1 for one that is no share of an output.
  }];
  let arguments = (ins Mask_Claim:$claim, UnitAttr:$builtin, UnitAttr:$recombines,
                       OptionalAttr<DenseI32ArrayAttr>:$shares);
  let hasVerifier = 1;
  let assemblyFormat = "(`builtin` $builtin^)? $claim (`->` qualified(type($outputs))^)? $bodyRegion attr-dict";
}

def Mask_YieldOp : Mask_Op<"yield",
    [Pure, Terminator, ReturnLike,
     ParentOneOf<["SharewiseOp", "DomainOp", "LeafOp", "TransformOp"]>]> {
  let summary = "The results of the enclosing operation";
  let arguments = (ins Variadic<Mask_Operand>:$values);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ::mlir::ValueRange()); }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Mask_TableOp : Mask_Op<"table"> {
  let summary = "A local array of words that a word may index";
  let description = [{
    It is written by `memref.store` and read by `mask.lookup`, and each entry must be written before
    it is read. A narrow load puts its whole word on the bus, so hardened code gives each entry a word
    of its own.
  }];
  let results = (outs Res<Mask_ArrayOf<[Mask_Word]>, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Mask_LookupOp : Mask_Op<"lookup"> {
  let summary = "The entry of a table at an index that is a word";
  let description = [{
    The only address that may depend on a secret. `table` is a `mask.table` or a constant table,
    with an entry for every value of `index`.
  }];
  let arguments = (ins Arg<Mask_ArrayOf<[Mask_Word, AnySignlessInteger]>, "", [MemRead]>:$table,
                       Mask_Word:$index);
  let results = (outs Mask_Word:$result);
  let assemblyFormat = [{
    $table `[` $index `]` attr-dict `:` type($table) `,` qualified(type($index)) `->`
    qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Mask_LoadHalfOp : Mask_Op<"load_half"> {
  let summary = "The low 32 bits of a wide element, or with `high` the rest";
  let description = [{
    Made by `mask-split-words`, which leaves arrays as callers see them. A high half of 32 bits
    includes whatever lies above the element's own bits.
  }];
  let arguments = (ins UnitAttr:$high, Arg<Mask_AnyArrayOf<[Mask_Word]>, "", [MemRead]>:$array,
                       Index:$index);
  let results = (outs Mask_Word:$result);
  let assemblyFormat = [{
    (`high` $high^)? $array `[` $index `]` attr-dict `:` type($array) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Mask_StoreHalvesOp : Mask_Op<"store_halves"> {
  let summary = "Write a wide element, given its low 32 bits and the rest";
  let arguments = (ins Mask_Word:$low, Mask_Word:$high,
                       Arg<Mask_AnyArrayOf<[Mask_Word]>, "", [MemWrite]>:$array, Index:$index);
  let assemblyFormat = [{
    $low `,` $high `,` $array `[` $index `]` attr-dict `:` qualified(type($low)) `,`
    qualified(type($high)) `,` type($array)
  }];
  let hasVerifier = 1;
}

defvar Mask_WholeWord = AnyTypeOf<[Mask_Word, Mask_Bool, I32]>;
defvar Mask_PackedArray = Mask_AnyArrayOf<[Mask_Word, Mask_Bool, I32]>;

def Mask_LoadWordOp : Mask_Op<"load_word"> {
  let summary = "32 bits of an array as it lies in memory, counted in such words";
  let description = "The compiler may also load 1 or 2 `bytes`, and then counts in those.";
  let arguments = (ins Arg<Mask_AnyArrayOf<[Mask_Word, Mask_Bool, I16, I32]>, "", [MemRead]>:$array,
                       Index:$index,
                       DefaultValuedAttr<I32Attr, "4">:$bytes);
  let results = (outs Mask_WholeWord:$result);
  let assemblyFormat = [{
    $array `[` $index `]` (`bytes` $bytes^)? attr-dict `:` type($array) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mask_StoreWordOp : Mask_Op<"store_word"> {
  let summary = "Write 32 bits of an array, which must leave each element in its range";
  let description = [{
    The compiler may also store the low `bytes` in one element, and leave that out of range until
    its region ends.
  }];
  let arguments = (ins Mask_WholeWord:$value, Arg<Mask_PackedArray, "", [MemWrite]>:$array,
                       Index:$index, DefaultValuedAttr<I32Attr, "4">:$bytes);
  let assemblyFormat = [{
    $value `,` $array `[` $index `]` (`bytes` $bytes^)? attr-dict `:` type($value) `,` type($array)
  }];
  let hasVerifier = 1;
}

def Mask_WipeOp : Mask_Op<"wipe"> {
  let summary = "Zero every row of an array with its padding, or only the first `words` words";
  let description = "A wipe of 0 words says that nothing depends on what a local array held before.";
  let arguments = (ins Arg<Mask_AnyArrayOf<[AnyType]>, "", [MemWrite]>:$array,
                       OptionalAttr<I64Attr>:$words);
  let assemblyFormat = "$array (`words` $words^)? attr-dict `:` type($array)";
  let extraClassDeclaration = [{
    uint64_t getBytes() { return getWords() ? 4 * *getWords() : sizeBytes(getArray().getType()); }
  }];
  let hasVerifier = 1;
}

def Mask_FillOp : Mask_Op<"fill", [Mask_DrawsRandomness]> {
  let summary = "Put `count` random words at the start of a buffer";
  let description = [{
    Calls `maskc_rng_fill`. If that fails, the function returns at once, and so does each caller up
    to the nearest `mask.try`.

    Words in a buffer of `i32` only hide: proofs take them to be public, and no branch may depend on
    them.

    With a `generator` that `mask.seed` has started, the words are ChaCha8's next ones instead. It
    writes whole blocks of 16 words, and at least one.
  }];
  let arguments = (ins Arg<Mask_ArrayOf<[Mask_Word, I32]>, "", [MemWrite]>:$buffer, Index:$count,
                       Arg<Optional<Mask_ArrayOf<[Mask_Word]>>, "", [MemRead, MemWrite]>:$generator);
  let builders = [OpBuilder<(ins "::mlir::Value":$buffer, "::mlir::Value":$count),
                            [{ build($_builder, $_state, buffer, count, ::mlir::Value()); }]>];
  let assemblyFormat = [{
    $buffer `,` $count (`from` $generator^)? attr-dict `:` type($buffer) (`,` type($generator)^)?
  }];
  let hasVerifier = 1;
}

def Mask_SeedOp : Mask_Op<"seed"> {
  let summary = "Make a generator's state of an array that starts with 16 random words";
  let description = "Made by `mask-seed-generator`. From then on, only `mask.fill` may use the array.";
  let arguments = (ins Arg<Mask_ArrayOf<[Mask_Word]>, "", [MemRead, MemWrite]>:$generator);
  let assemblyFormat = "$generator attr-dict `:` type($generator)";
  let hasVerifier = 1;
}

def Mask_FailOp : Mask_Op<"fail", [Mask_DrawsRandomness]> {
  let summary = "End the call as a failed `mask.fill` does, with a status that is not zero";
  let arguments = (ins I32Attr:$status);
  let assemblyFormat = "$status attr-dict";
  let hasVerifier = 1;
}

def Mask_ViewOp : Mask_UnaryOp<"view", Mask_AnyArrayOf<[I8, I16, I32]>,
                              Mask_AnyArrayOf<[Mask_Shared]>> {
  let summary = "A public array as one of sharings that have one share";
  let description = [{
    Only for a function with `mask.unmasked`. Such a function has one share whatever the order. It
    calls only others of its kind, and the rest of the module may pass it only public values, so it
    is neither hardened nor proved. Each element must be below the modulus.
  }];
}

def Mask_SliceOp : Mask_Op<"slice", [Pure, AllElementTypesMatch<["array", "result"]>]> {
  let summary = "The elements of an array from `start` on, in the same memory";
  let description = [{
    It has `length` if, and only if, the result's type leaves that open. `mask-check-ranges` keeps
    it within its array, and `mask-expand-slices` removes it.
  }];
  let arguments = (ins Mask_AnyArrayOf<[AnyType]>:$array, I32:$start, Optional<I32>:$length);
  let results = (outs Mask_AnyArrayOf<[AnyType]>:$result);
  let assemblyFormat = [{
    $array `[` $start `]` (`length` $length^)? attr-dict `:` type($array) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mask_WrapsOp : Mask_Op<"wraps", [Pure]> {
  let summary = "1 if `bytes` from the start of an array reach the end of the address space, or else 0";
  let description = "Made by `mask-lower-lengths`, for the entry's checks.";
  let arguments = (ins Mask_AnyArrayOf<[AnyType]>:$array, I32:$bytes);
  let results = (outs I32:$result);
  let assemblyFormat = "$array `,` $bytes attr-dict `:` type($array)";
}

def Mask_OverlapsOp : Mask_Op<"overlaps", [Pure]> {
  let summary = "1 if two arrays of these sizes have a byte in common, or else 0";
  let description = "Made by `mask-lower-lengths`, for the entry's checks. Neither array may wrap.";
  let arguments = (ins Mask_AnyArrayOf<[AnyType]>:$first, I32:$first_bytes,
                       Mask_AnyArrayOf<[AnyType]>:$second, I32:$second_bytes);
  let results = (outs I32:$result);
  let assemblyFormat = [{
    $first `,` $first_bytes `,` $second `,` $second_bytes attr-dict `:` type($first) `,` type($second)
  }];
}

def Mask_TryOp : Mask_Op<"try", [CallOpInterface, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Call a function; 0 if it finished, or else what the random source returned";
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$inputs,
                       OptionalAttr<DictArrayAttr>:$arg_attrs, OptionalAttr<DictArrayAttr>:$res_attrs);
  let results = (outs I32:$status);
  let extraClassDeclaration = [{
    ::mlir::CallInterfaceCallable getCallableForCallee() { return getCalleeAttr(); }
    void setCalleeFromCallable(::mlir::CallInterfaceCallable callee) {
      setCalleeAttr(::llvm::cast<::mlir::FlatSymbolRefAttr>(::llvm::cast<::mlir::SymbolRefAttr>(callee)));
    }
    operand_range getArgOperands() { return getInputs(); }
    ::mlir::MutableOperandRange getArgOperandsMutable() { return getInputsMutable(); }
  }];
  let assemblyFormat = "$callee `(` $inputs `)` attr-dict `:` `(` type($inputs) `)`";
}
