//===- Instructions.td - One record for each Thumb-2 instruction ----------===//
// Names and operands follow the Armv7-M Architecture Reference Manual, A7.7. Only `cmp`, `tst`,
// `subs` and `ands` set flags. `form` says which operand goes where, for the printer and the model.
// `smlaw`, `smlaXY`, `smuad` and `smlad` set the sticky flag Q if their sum overflows, so they are
// used only where it cannot. No instruction here reads Q, or reads or writes GE.

class M4_Inst<string mnemonic, string text, string kind, string form, list<Trait> traits = [Pure]>
    : M4_Op<mnemonic, !listconcat([M4_Instruction], traits)> {
  let summary = text;
  let results = (outs M4_Reg:$result);
  let extraClassDeclaration = "Form getForm() { return {.kind = Kind::" # kind # form # "}; }";
  string types = " attr-dict `:` functional-type(operands, results)";
  let assemblyFormat = "operands" # types;
  let hasVerifier = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyEncodable(*this); }
  }];
}

// The flexible second operand: an immediate, a register, or a shifted register.
defvar operand2 = (ins Optional<M4_Reg>:$rhs, OptionalAttr<I32Attr>:$imm,
                       OptionalAttr<M4_Shift>:$shift, DefaultValuedAttr<I32Attr, "0">:$amount);
defvar operand2Syntax = "(`imm` $imm^)? ($rhs^)? ($shift^ $amount)?";
defvar operand2Form = ", .first = getLhs(), .second = getRhs(), .imm = getImm(), "
                      ".shift = getShift(), .amount = getAmount()";

class M4_Data<string mnemonic, string text>
    : M4_Inst<mnemonic, text, "ALU", operand2Form> {
  let arguments = !con((ins M4_Reg:$lhs), operand2);
  let assemblyFormat = !strconcat("$lhs `,` ", operand2Syntax, types);
}

def M4_AndOp : M4_Data<"and", "lhs & operand">;
def M4_BicOp : M4_Data<"bic", "lhs & ~operand">;
def M4_OrrOp : M4_Data<"orr", "lhs | operand">;
def M4_OrnOp : M4_Data<"orn", "lhs | ~operand">;
def M4_EorOp : M4_Data<"eor", "lhs ^ operand">;
def M4_AddOp : M4_Data<"add", "lhs + operand; also takes any 12-bit immediate">;
def M4_SubOp : M4_Data<"sub", "lhs - operand; also takes any 12-bit immediate">;
def M4_RsbOp : M4_Data<"rsb", "operand - lhs">;

class M4_Move<string mnemonic, string text>
    : M4_Inst<mnemonic, text, "Move", ", .second = getRhs(), .shift = getShift(), .amount = getAmount()"> {
  let arguments = (ins M4_Reg:$rhs, OptionalAttr<M4_Shift>:$shift,
                       DefaultValuedAttr<I32Attr, "0">:$amount);
  let assemblyFormat = "$rhs ($shift^ $amount)?" # types;
}

def M4_MovOp : M4_Move<"mov", "A copy, or a shift by a constant">;
def M4_MvnOp : M4_Move<"mvn", "~operand">;

def M4_RevealOp : M4_Inst<"reveal", "A `mov` whose result is public, whatever its operand is",
    "Move", ", .second = getInput()", []> {
  let arguments = (ins M4_Reg:$input);
}

class M4_Binary<string mnemonic, string text, string kind, string form = "", dag more = (ins)>
    : M4_Inst<mnemonic, text, kind, ", .first = getLhs(), .second = getRhs()" # form> {
  let arguments = !con((ins M4_Reg:$lhs, M4_Reg:$rhs), more);
}

class M4_ShiftBy<string mnemonic>
    : M4_Binary<mnemonic, "Shift or rotate by the low byte of a register", "Shift"> {
  let assemblyFormat = "$lhs `,` $rhs" # types;
}

def M4_LslOp : M4_ShiftBy<"lsl">;
def M4_LsrOp : M4_ShiftBy<"lsr">;
def M4_AsrOp : M4_ShiftBy<"asr">;
def M4_RorOp : M4_ShiftBy<"ror">;

def M4_UbfxOp : M4_Inst<"ubfx", "`width` bits from bit `lsb` on",
    "Extract", ", .first = getInput(), .imm = getWidth(), .amount = getLsb()"> {
  let arguments = (ins M4_Reg:$input, I32Attr:$lsb, I32Attr:$width);
  let assemblyFormat = "$input `,` $lsb `,` $width" # types;
}

class M4_Multiply<string mnemonic, string text, bit accumulates>
    : M4_Binary<mnemonic, text, "Multiply", !if(accumulates, ", .third = getSum()", ""),
                !if(accumulates, (ins M4_Reg:$sum), (ins))>;

def M4_MulOp : M4_Multiply<"mul", "lhs * rhs", 0>;
def M4_MlaOp : M4_Multiply<"mla", "sum + lhs * rhs", 1>;
def M4_MlsOp : M4_Multiply<"mls", "sum - lhs * rhs", 1>;
def M4_UmullOp : M4_Multiply<"umull", "Both halves of lhs * rhs", 0> {
  let results = (outs M4_Reg:$low, M4_Reg:$high);
}

def M4_SmullOp : M4_Multiply<"smull", "Both halves of the signed lhs * rhs", 0> {
  let results = (outs M4_Reg:$low, M4_Reg:$high);
}
def M4_SmmulrOp : M4_Multiply<"smmulr", "The signed lhs * rhs / 2^32, rounded", 0>;
def M4_SmulwbOp : M4_Multiply<"smulwb", "The signed lhs * (bottom half of rhs) >> 16", 0>;
def M4_SmulwtOp : M4_Multiply<"smulwt", "The signed lhs * (top half of rhs) >> 16", 0>;
def M4_SmlawbOp : M4_Multiply<"smlawb", "sum + what `smulwb` gives", 1>;
def M4_SmlawtOp : M4_Multiply<"smlawt", "sum + what `smulwt` gives", 1>;
def M4_SmulbbOp : M4_Multiply<"smulbb", "The signed product of the bottom halves", 0>;
def M4_SmulbtOp : M4_Multiply<"smulbt", "The signed (bottom half of lhs) * (top half of rhs)", 0>;
def M4_SmulttOp : M4_Multiply<"smultt", "The signed product of the top halves", 0>;
def M4_SmlabbOp : M4_Multiply<"smlabb", "sum + what `smulbb` gives", 1>;
def M4_SmlabtOp : M4_Multiply<"smlabt", "sum + what `smulbt` gives", 1>;
def M4_SmlattOp : M4_Multiply<"smlatt", "sum + what `smultt` gives", 1>;
def M4_SmuadOp : M4_Multiply<"smuad", "What `smulbb` gives + what `smultt` gives", 0>;
def M4_SmuadxOp : M4_Multiply<"smuadx", "The same with the halves of rhs exchanged", 0>;
def M4_SmladOp : M4_Multiply<"smlad", "sum + what `smuad` gives", 1>;
def M4_SmladxOp : M4_Multiply<"smladx", "sum + what `smuadx` gives", 1>;

class M4_Accumulate<string mnemonic, string text>
    : M4_Binary<mnemonic, text, "Multiply", ", .third = getLowSum(), .fourth = getHighSum()",
                (ins M4_Reg:$lowSum, M4_Reg:$highSum)> {
  let results = (outs M4_Reg:$low, M4_Reg:$high);
}

def M4_UmlalOp : M4_Accumulate<"umlal", "A 64-bit sum + lhs * rhs, in place">;
def M4_SmlalOp : M4_Accumulate<"smlal", "A 64-bit sum + the signed lhs * rhs, in place">;
def M4_SmlaldOp : M4_Accumulate<"smlald", "A 64-bit sum + both products of `smuad`, in place">;
def M4_SmlaldxOp : M4_Accumulate<"smlaldx", "A 64-bit sum + both products of `smuadx`, in place">;

// Unlike sadd16 and ssub16, the saturating forms leave no flags behind.
def M4_Qadd16Op : M4_Binary<"qadd16", "The saturated sums of the signed halves", "ALU">;
def M4_Qsub16Op : M4_Binary<"qsub16", "The saturated differences of the signed halves", "ALU">;
def M4_PkhtbOp : M4_Binary<"pkhtb", "The top half of lhs above that of rhs", "ALU",
                           ", .shift = Shift::ASR, .amount = 16">;

// There is one set of flags, so these are never merged or moved.
class M4_Compare<string mnemonic, string text, dag outputs>
    : M4_Inst<mnemonic, text, "Compare", operand2Form, []> {
  let arguments = !con((ins M4_Reg:$lhs), operand2);
  let results = !con(outputs, (outs M4_Flags:$flags));
  let assemblyFormat = !strconcat("$lhs `,` ", operand2Syntax, types);
}

def M4_CmpOp : M4_Compare<"cmp", "The flags of lhs - operand", (outs)>;
def M4_TstOp : M4_Compare<"tst", "The flags of lhs & operand", (outs)>;
def M4_SubsOp : M4_Compare<"subs", "lhs - operand, and its flags", (outs M4_Reg:$result)>;
def M4_AndsOp : M4_Compare<"ands", "lhs & operand, and its flags", (outs M4_Reg:$result)>;

// An address is base + offset, or base + (index << amount).
defvar address = (ins M4_Reg:$base, Optional<M4_Reg>:$index, DefaultValuedAttr<I32Attr, "0">:$offset,
                      DefaultValuedAttr<I32Attr, "0">:$amount);
defvar addressSyntax = "`[` $base (`,` $index^)? (`lsl` $amount^)? (`+` $offset^)? `]`";
defvar addressForm = ", .base = getBase(), .index = getIndex(), .imm = getOffset(), "
                     ".amount = getAmount(), .array = getArray(), .isSpill = getSpill(), .bytes = ";
defvar place = (ins OptionalAttr<I32Attr>:$array, UnitAttr:$spill);

class M4_Load<string mnemonic, string text, int bytes>
    : M4_Inst<mnemonic, text, "Load", !strconcat(addressForm, !cast<string>(bytes), ", .secrecy = getSecrecy()"),
              [MemoryEffects<[MemRead]>]> {
  let arguments = !con((ins M4_Secrecy:$secrecy), address, place,
                       !if(!eq(bytes, 4), (ins OptionalAttr<I32Attr>:$remat), (ins)));
  let assemblyFormat = !strconcat("$secrecy ` ` ", addressSyntax, types);
}

def M4_LdrOp : M4_Load<"ldr", "Load a word", 4>;
def M4_LdrhOp : M4_Load<"ldrh", "Load a halfword", 2>;
def M4_LdrbOp : M4_Load<"ldrb", "Load a byte", 1>;

class M4_Store<string mnemonic, string text, int bytes>
    : M4_Inst<mnemonic, text, "Store", !strconcat(", .data = getData()", addressForm, !cast<string>(bytes),
                                            ", .isSameShare = getSameShare(), .isInPublicWord = getPublicWord()"),
              [MemoryEffects<[MemWrite]>]> {
  let arguments = !con((ins M4_Reg:$data), address, place, (ins UnitAttr:$same_share, UnitAttr:$public_word));
  let results = (outs);
  let assemblyFormat = !strconcat("$data `,` ", addressSyntax, types);
}

def M4_StrOp : M4_Store<"str", "Store a word", 4>;
def M4_StrhOp : M4_Store<"strh", "Store a halfword", 2>;
def M4_StrbOp : M4_Store<"strb", "Store a byte", 1>;

def M4_ReadOp : M4_Inst<"read", "A word from the board's generator; not one instruction", "Load",
    ", .base = getBase(), .imm = 0, .bytes = 4, .secrecy = Secrecy::Secret",
    [MemoryEffects<[MemRead, MemWrite]>]> {
  let description = [{
    Waits until the register at `status` reads `ready`, loads the one at `data`, and tests `status`
    again for an error. After an error or too long a wait, the function returns 1. The next word
    takes `period` cycles. It overwrites the flags, and leaves zero in r7. `m4-allocate` gives it
    its `base`, in lr, and `m4-expand-reads` writes its instructions.
  }];
  let arguments = (ins I32Attr:$status, I32Attr:$data, I32Attr:$ready, I32Attr:$period,
                       Optional<M4_Reg>:$base);
}

//===----------------------------------------------------------------------===//
// Values that the allocator rematerialises instead of spilling them
//===----------------------------------------------------------------------===//

class M4_Constant<string mnemonic, string text, dag inputs, string form = "">
    : M4_Inst<mnemonic, text, "Constant", form> {
  let arguments = inputs;
  let assemblyFormat = "$value attr-dict `:` qualified(type($result))";
}

def M4_ConstantOp : M4_Constant<"constant", "`mov`, `mvn`, `movw`, or `movw` and `movt`",
                                (ins I32Attr:$value), ", .imm = getValue()">;
def M4_AddressOp : M4_Constant<"address", "The address of a table, by `movw` and `movt`",
                               (ins FlatSymbolRefAttr:$value)>;
def M4_LocalOp : M4_Constant<"local", "The address of a byte among the function's arrays",
                             (ins I32Attr:$value)>;

//===----------------------------------------------------------------------===//
// Stack slots, until m4-lay-out-frame gives them offsets
//===----------------------------------------------------------------------===//

def M4_SpillOp : M4_Inst<"spill", "Store a register in a stack slot", "Store", ", .data = getData()", []> {
  let arguments = (ins M4_Reg:$data);
  let results = (outs M4_Slot:$slot);
}

def M4_ReloadOp : M4_Inst<"reload", "Load a stack slot", "Load", "", []> {
  let arguments = (ins M4_Slot:$slot);
}

//===----------------------------------------------------------------------===//
// Interrupts
//===----------------------------------------------------------------------===//

def M4_MrsOp : M4_Inst<"mrs", "Read a special register", "Constant", "", []> {
  let arguments = (ins M4_SpecialRegister:$source);
  let assemblyFormat = "$source attr-dict `:` qualified(type($result))";
}

def M4_CpsidOp : M4_Op<"cpsid"> {
  let summary = "Mask interrupts";
  let description = "Handlers may have run until then, so the hidden states hold unknown values.";
  let assemblyFormat = "attr-dict";
}

def M4_MsrOp : M4_Op<"msr"> {
  let summary = "Write PRIMASK, which may unmask interrupts";
  let description = "As at a call, no register and no hidden state may hold a secret.";
  let arguments = (ins M4_Reg:$primask);
  let assemblyFormat = "$primask attr-dict `:` qualified(type($primask))";
}

def M4_IsbOp : M4_Op<"isb"> {
  let summary = "Take any pending interrupt before the next instruction";
  let assemblyFormat = "attr-dict";
}
