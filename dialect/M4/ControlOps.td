//===- ControlOps.td - Functions and control flow -------------------------===//

// The interfaces of calls ask for these.
defvar signatureAttrs = (ins OptionalAttr<DictArrayAttr>:$arg_attrs, OptionalAttr<DictArrayAttr>:$res_attrs);

def M4_FuncOp : M4_Op<"func", [IsolatedFromAbove, Symbol, SingleBlock, CallableOpInterface]> {
  let summary = "A function that follows the AAPCS";
  let description = [{
    `locals` is the size of its arrays in bytes. An access based on `sp` counts from the first of
    them until `m4-lay-out-frame` has run. `spare` says that the allocator left r7 alone: it then
    holds zero, for clears and for stores that are out of reach of `sp`.
  }];
  let arguments = !con((ins SymbolNameAttr:$sym_name, UnitAttr:$entry, UnitAttr:$spare,
                            DefaultValuedAttr<I32Attr, "0">:$locals), signatureAttrs);
  let extraClassDeclaration = [{
    ::mlir::Region *getCallableRegion() { return &getBodyRegion(); }
    ::mlir::FunctionType getFunctionType() {
      return ::mlir::FunctionType::get(getContext(), getBody()->getArgumentTypes(),
                                       getBody()->back().getOperandTypes());
    }
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() { return getFunctionType().getResults(); }
  }];
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    (`entry` $entry^)? $sym_name (`locals` $locals^)? (`spare` $spare^)? $bodyRegion attr-dict
  }];
}

def M4_TableOp : M4_Op<"table", [Symbol]> {
  let summary = "Public constants, aligned to a word";
  let arguments = (ins SymbolNameAttr:$sym_name, AnyIntElementsAttr:$values);
  let assemblyFormat = "$sym_name $values attr-dict";
}

def M4_NameOp : M4_Op<"name", [Pure]> {
  let summary = "Whatever a fixed register or slot holds; not an instruction";
  let results = (outs M4_Location:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def M4_HintOp : M4_Op<"hint"> {
  let summary = "A note for whoever checks the binary; not an instruction";
  let description = [{
    `begin` and `end` enclose an outermost `mask.leaf`, whose claim is the `number` of `begin`.
    `builtin` and `recombines` are that leaf's.
    `output` says that `word` is share `number` of one of the leaf's outputs.
  }];
  let arguments = (ins M4_HintKind:$kind, DefaultValuedAttr<I32Attr, "0">:$number,
                       UnitAttr:$builtin, Optional<M4_Reg>:$word, UnitAttr:$recombines);
  let assemblyFormat = [{
    $kind (`number` $number^)? (`builtin` $builtin^)? attr-dict
    (`(` $word^ `:` qualified(type($word)) `)`)?
  }];
}

def M4_CallOp : M4_Op<"call", [CallOpInterface]> {
  let summary = "Call a function with public arguments";
  let description = [{
    With `checked`, the caller returns at once if the status is not 0. `hiding` marks a call of the
    random source for words that proofs take to be public.
  }];
  let arguments = !con((ins FlatSymbolRefAttr:$callee, Variadic<M4_Location>:$inputs,
                            UnitAttr:$checked, UnitAttr:$hiding), signatureAttrs);
  let extraClassDeclaration = [{
    ::mlir::CallInterfaceCallable getCallableForCallee() { return getCalleeAttr(); }
    void setCalleeFromCallable(::mlir::CallInterfaceCallable callee) {
      setCalleeAttr(::llvm::cast<::mlir::FlatSymbolRefAttr>(::llvm::cast<::mlir::SymbolRefAttr>(callee)));
    }
    operand_range getArgOperands() { return getInputs(); }
    ::mlir::MutableOperandRange getArgOperandsMutable() { return getInputsMutable(); }
  }];
  let results = (outs Optional<M4_Reg>:$status);
  let assemblyFormat = [{
    (`checked` $checked^)? $callee `(` $inputs `)` attr-dict `:` functional-type(operands, results)
  }];
}

def M4_ReturnOp : M4_Op<"return", [Terminator, HasParent<"FuncOp">]> {
  let summary = "Return: `pop` the saved registers, or `bx lr` if there are none";
  let arguments = (ins Optional<M4_Reg>:$status, DefaultValuedAttr<I32Attr, "0">:$saved);
  let assemblyFormat = "(`pop` $saved^)? attr-dict ($status^ `:` qualified(type($status)))?";
}

//===----------------------------------------------------------------------===//
// Structured
//===----------------------------------------------------------------------===//

def M4_LoopOp : M4_Op<"loop", [SingleBlock,
    DeclareOpInterfaceMethods<RegionBranchOpInterface, ["getEntrySuccessorOperands"]>,
    DeclareOpInterfaceMethods<LoopLikeOpInterface,
                              ["getRegionIterArgs", "getYieldedValuesMutable", "getLoopResults"]>]> {
  let summary = "A loop that runs at least once";
  let description = [{
    Each of `domains` is a new domain in each iteration. It has at most `iterations`.
  }];
  let arguments = (ins Variadic<M4_Location>:$inits, OptionalAttr<DenseI32ArrayAttr>:$domains,
                       OptionalAttr<I32Attr>:$iterations);
  let results = (outs Variadic<M4_Location>:$outputs);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    `(` $inits `)` (`domains` $domains^)? `:` functional-type(operands, results) $bodyRegion attr-dict
  }];
}

def M4_RepeatOp : M4_Op<"repeat", [Terminator, HasParent<"LoopOp">,
    DeclareOpInterfaceMethods<RegionBranchTerminatorOpInterface>]> {
  let summary = "Start the next iteration with these values if the condition holds; else they are the results";
  let arguments = (ins M4_Condition:$condition, M4_Flags:$flags, Variadic<M4_Location>:$values);
  let assemblyFormat = "$condition $flags attr-dict (`(` $values^ `:` type($values) `)`)?";
}

def M4_IfOp : M4_Op<"if", [NoRegionArguments, SingleBlock,
    DeclareOpInterfaceMethods<RegionBranchOpInterface>]> {
  let summary = "A conditional on public values";
  let arguments = (ins M4_Condition:$condition, M4_Flags:$flags);
  let results = (outs Variadic<M4_Location>:$outputs);
  let regions = (region SizedRegion<1>:$thenRegion, SizedRegion<1>:$elseRegion);
  let assemblyFormat = [{
    $condition $flags (`->` type($outputs)^)? $thenRegion `else` $elseRegion attr-dict
  }];
}

def M4_YieldOp : M4_Op<"yield", [Terminator, ReturnLike, HasParent<"IfOp">]> {
  let summary = "The results of one side of a conditional";
  let arguments = (ins Variadic<M4_Location>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

//===----------------------------------------------------------------------===//
// Flat
//===----------------------------------------------------------------------===//

def M4_LabelOp : M4_Op<"label"> {
  let summary = "A place to branch to. Label 0 is the function's epilogue";
  let arguments = (ins I32Attr:$number);
  let assemblyFormat = "$number attr-dict";
}

def M4_BranchOp : M4_Op<"b"> {
  let summary = "Branch to a label of this function";
  let arguments = (ins OptionalAttr<M4_Condition>:$condition, I32Attr:$target);
  let assemblyFormat = "(`if` $condition^)? $target attr-dict";
}

def M4_LeaveOp : M4_Op<"leave"> {
  let summary = "Return as `m4.return` does, where more code follows";
  let arguments = (ins DefaultValuedAttr<I32Attr, "0">:$saved);
  let assemblyFormat = "(`pop` $saved^)? attr-dict";
}

def M4_NopOp : M4_Op<"nop"> {
  let summary = "16 bits that read no register";
  let assemblyFormat = "attr-dict";
}

def M4_PushOp : M4_Op<"push"> {
  let summary = "Save the registers whose bits are set";
  let arguments = (ins I32Attr:$saved);
  let assemblyFormat = "$saved attr-dict";
}
