//===- WordOps.td - Operations on single words ----------------------------===//
// Operands are extended with zeros, and the result is cut to its own width. Words of more than 32
// bits have no products, no `sar` and no modulus, and are shifted and rotated only by constants.

def Mask_ConstantOp : Mask_Op<"word.constant", [Pure, ConstantLike]> {
  let summary = "A word that is known at compile time";
  let arguments = (ins I64Attr:$value);
  let results = (outs Mask_Word:$result);
  let assemblyFormat = "$value attr-dict `:` qualified(type($result))";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Mask_RandomOp : Mask_Op<"random", [Mask_DrawsRandomness]> {
  let summary = "A fresh, uniform word";
  let description = [{
    Takes whole 32-bit words from the random source, however narrow the result. With `mod q` the
    result is below q, with a bias of at most 2^-40, which proofs take to be none.
  }];
  let arguments = (ins OptionalAttr<I32Attr>:$modulus);
  let results = (outs Mask_Word:$result);
  let assemblyFormat = "(`mod` $modulus^)? attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Mask_RevealOp : Mask_Op<"word.reveal"> {
  let summary = "The last step of mask.declassify: a word becomes public";
  let arguments = (ins Mask_Word:$input);
  let results = (outs I32:$result);
  let assemblyFormat = "$input attr-dict `:` qualified(type($input))";
  let hasVerifier = 1;
}

def Mask_WordResizeOp : Mask_Op<"word.resize", [Pure]> {
  let summary = "The low bits of a word or a public value";
  let description = [{
    `exact` assumes that the input fits, so that no instruction is needed, and `below q` assumes that
    it is below q.
  }];
  let arguments = (ins Mask_Operand:$input, UnitAttr:$exact, OptionalAttr<I32Attr>:$modulus);
  let results = (outs Mask_Word:$result);
  let assemblyFormat = [{
    (`exact` $exact^)? $input (`below` $modulus^)? attr-dict `:` type($input) `->`
    qualified(type($result))
  }];
  let hasFolder = 1;
}

def Mask_DspOp : Mask_Op<"word.dsp", [Pure]> {
  let summary = "What the Armv7E-M instruction of that name computes";
  let description = [{
    Only the compiler uses it. Operands and results have 32 bits, and come in the instruction's
    order, with the low word first and with what is accumulated last. `pkhtb` joins the top halves of
    its operands. `qadd16` and `qsub16` must not saturate, and no signed sum of 32 bits may overflow.
  }];
  let arguments = (ins Mask_Dsp:$kind, Variadic<Mask_Operand>:$inputs);
  let results = (outs Variadic<Mask_Operand>:$outputs);
  let assemblyFormat = "$kind $inputs attr-dict `:` functional-type(operands, results)";
  let builders = [OpBuilder<(ins "Dsp":$kind, "::mlir::ValueRange":$inputs)>];
  let hasVerifier = 1;
}

class Mask_WordOp<string opcode, string text, bit modular = 0>
    : Mask_Op<"word." # !tolower(opcode), [Pure, Mask_BinaryWordOp]> {
  let summary = text;
  let arguments = !con((ins Mask_Operand:$lhs, Mask_Operand:$rhs),
                       !if(modular, (ins OptionalAttr<I32Attr>:$modulus), (ins)));
  let results = (outs Mask_Word:$result);
  let assemblyFormat = "$lhs `,` $rhs " # !if(modular, "(`mod` $modulus^)?", "") #
      " attr-dict `:` custom<WordTypes>(type($lhs), type($rhs), type($result))";
  let extraClassDeclaration = "Opcode getOpcode() { return Opcode::" # opcode # "; }" #
      !if(modular, "", "std::optional<uint32_t> getModulus() { return std::nullopt; }");
  let hasFolder = 1;
  let hasVerifier = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyBinary(*this); }
    ::mlir::OpFoldResult $cppClass::fold(FoldAdaptor operands) {
      return foldBinary(*this, operands.getLhs(), operands.getRhs());
    }
  }];
}

def Mask_WordAndOp : Mask_WordOp<"And", "Bitwise AND">;
def Mask_WordOrOp : Mask_WordOp<"Or", "Bitwise OR">;
def Mask_WordXorOp : Mask_WordOp<"Xor", "Bitwise XOR">;
def Mask_WordAddOp : Mask_WordOp<"Add", "Sum; with `mod q`, of operands below q", 1>;
def Mask_WordSubOp : Mask_WordOp<"Sub", "Difference; with `mod q`, of operands below q", 1>;
def Mask_WordMulOp : Mask_WordOp<"Mul", "Product; with `mod q`, of any operands", 1>;
def Mask_WordMulHiOp : Mask_WordOp<"MulHi", "Bits 32 and up of the product">;
def Mask_WordShlOp : Mask_WordOp<"Shl", "Shift left by `rhs` mod 32; mod 64 if `lhs` or the result is wider">;
def Mask_WordShrOp : Mask_WordOp<"Shr", "Shift right by `rhs` mod 32; mod 64 if `lhs` or the result is wider">;
def Mask_WordSarOp : Mask_WordOp<"Sar", "Shift right by `rhs` mod 32, copying bit 31">;
def Mask_WordRotlOp : Mask_WordOp<"Rotl",
    "Rotate left within the word's width, which is a power of two unless `rhs` is a constant">;
