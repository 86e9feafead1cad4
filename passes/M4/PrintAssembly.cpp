//===- PrintAssembly.cpp - Write m4 code as text --------------------------===//

#include "dialect/M4/Encoding.h"
#include "passes/M4/CallFrames.h"
#include "passes/M4/Rematerialize.h"
#include "passes/Passes.h"
#include "passes/Utils/Output.h"
#include "verifier/model/Hints.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"

namespace maskc {
#define GEN_PASS_DEF_PRINTASSEMBLY
#include "passes/Passes.h.inc"

namespace {
using namespace m4;
using llvm::formatv;

// Hints and source lines add no byte of code. docs/leakage-model.md gives the format of the hints.

using leakage::Hint;

constexpr unsigned kLargestNumber = 0xffff;

unsigned numberOf(Value value) { return static_cast<unsigned>(*registerOf(value)); }

/// Whether `op` only carries a value about, and so neither begins nor ends a domain.
bool isNeutral(Operation *op) {
  auto instruction = dyn_cast<Instruction>(op);
  if (!instruction || kClearAttr.isOn(op) || kGeneratorAttr.isOn(op))
    return !isa<CallOp>(op);
  Form form = instruction.getForm();
  bool isSlot =
      form.base && registerOf(form.base) == Register::SP && form.secrecy != Secrecy::Secret;
  return rematNumberOf(op) || (!domainOf(op) && (form.kind == Kind::Constant || isSlot ||
                                                 (isa<MovOp>(op) && !form.shift)));
}

/// Octal escapes mean the same to the C preprocessor and to both assemblers.
std::string escaped(StringRef name) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (char c : name) {
    if (llvm::isAlnum(c) || StringRef("._-").contains(c))
      os << c;
    else
      os << llvm::format("\\%03o", static_cast<unsigned char>(c));
  }
  return text;
}

class Annotator {
public:
  /// `stdinName` is the name of the source that was read from the standard input, if it has one.
  Annotator(raw_ostream &os, std::string stdinName) : os(os), stdinName(std::move(stdinName)) {}

  /// Comes before any function.
  void defineMacro() {
    os << R"(
/* A note for `maskc verify` on the next instruction. It adds no code. */
	.macro	maskc_hint kind, reg, number
9999:
	.pushsection	.maskc.hints,"",%progbits
	.4byte	9999b
	.byte	\kind, \reg
	.2byte	\number
	.popsection
	.endm
)";
  }

  void beginFunction(FuncOp function) {
    place = {};
    locate(function.getLoc());
  }

  /// Writes what must stand before the text of `op`.
  void annotate(Operation *op) {
    if (auto note = dyn_cast<HintOp>(op))
      return annotateHint(note);
    if (sizeOf(op) == 0)
      return;
    if (!isNeutral(op))
      enterDomain(domainOf(op));
    locate(op->getLoc());
    if (auto reveal = dyn_cast<RevealOp>(op))
      hint(Hint::Declassified, numberOf(reveal.getInput()), 0, "becomes public");
    if (kClearAttr.isOn(op))
      hint(Hint::Clear, 0, 0, "");
    if (kGeneratorAttr.isOn(op))
      hint(Hint::Generator, 0, 0, "");
    if (auto access = dyn_cast<Instruction>(op); access && access.getForm().isSpill)
      hint(Hint::Spill, 0, 0, "");
    if (auto call = dyn_cast<CallOp>(op); call && call.getHiding())
      hint(Hint::Hiding, 0, 0, "these words only hide");
  }

  void endFunction() {
    domain.reset();
    hint(Hint::Domain, 0, 0, "no domain");
  }

  bool hasLines() const { return !files.empty(); }

private:
  void hint(Hint kind, unsigned reg, unsigned number, const Twine &comment) {
    os << formatv("\tmaskc_hint\t{0}, {1}, {2}", llvm::to_underlying(kind), reg, number)
       << (comment.isTriviallyEmpty() ? "" : "\t@ ") << comment << '\n';
  }

  void annotateHint(HintOp op) {
    if (Value word = op.getWord())
      return hint(Hint::Output, numberOf(word), op.getNumber(), "a share of an output");
    if (op.getKind() == HintKind::End)
      return hint(Hint::LeafEnds, 0, 0, "the gadget ends");
    hint(Hint::LeafBegins,
         op.getBuiltin() * leakage::kBuiltinLeaf | op.getRecombines() * leakage::kRecombiningLeaf,
         op.getNumber(), "a gadget begins");
  }

  void enterDomain(std::optional<unsigned> next) {
    if (std::exchange(domain, next) != next)
      hint(Hint::Domain, 0, next ? *next % kLargestNumber + 1 : 0, next ? "a domain" : "no domain");
  }

  void locate(Location location) {
    auto found = location->findInstanceOf<FileLineColRange>();
    if (!found || found.getStartLine() == 0)
      return;
    StringRef path = found.getFilename().getValue();
    if (path == "<stdin>" && !stdinName.empty())
      path = stdinName;
    // Without its folder, so that the output does not depend on where the source lies.
    StringRef name = llvm::sys::path::filename(path);
    if (name.empty() || name.contains('\0'))
      return;
    auto [file, isNew] = files.try_emplace(name, files.size() + 1);
    if (isNew)
      os << formatv("\t.file\t{0} \"{1}\"\n", file->second, escaped(name));
    std::array next{file->second, found.getStartLine(), found.getStartColumn()};
    if (std::exchange(place, next) != next)
      os << formatv("\t.loc\t{0} {1} {2}\n", next[0], next[1], next[2]);
  }

  raw_ostream &os;
  std::string stdinName;
  llvm::StringMap<unsigned> files;
  /// The file, line and column of the last `.loc`.
  std::array<unsigned, 3> place{};
  std::optional<unsigned> domain;
};

// Without the C preprocessor, the lines that start with # are comments. `.cpu` fixes the encodings,
// and so would hide a core that lacks an instruction.
//
// GNU ld warns unless all objects have a note on the stack, or none has. Clang writes one, and GCC
// for bare metal does not, so this file does as its assembler's compiler does.
constexpr llvm::StringLiteral kPrelude = R"(/* Written by maskc. Any edit can add a leak. */
#if defined(__ARM_ARCH_PROFILE) && (__ARM_ARCH_PROFILE != 'M' || !defined(__ARM_FEATURE_DSP))
#error "maskc wrote this for a Cortex-M with the DSP extension, such as the M4; for another core, use --backend c"
#endif
#ifdef __ARM_BIG_ENDIAN
#error "maskc wrote this for a little-endian core; for another, use --backend c"
#endif
	.syntax	unified
	.cpu	cortex-m4
	.thumb
	.eabi_attribute	25, 1	@ keeps sp aligned to 8 bytes
	.eabi_attribute	28, 3	@ links with soft and hard float
	.cfi_sections	.debug_frame
	.ifc	__clang__,1
	.section	.note.GNU-stack,"",%progbits
	.endif
)";

StringRef nameOf(Value value) { return stringifyRegister(*registerOf(value)); }

std::string immediate(uint32_t value) {
  return formatv(value <= kMaxOffset ? "#{0}" : "#{0:x}", value);
}

std::string listOf(RegisterSet registers) {
  return "{" + llvm::join(llvm::map_range(registersIn(registers), stringifyRegister), ", ") + "}";
}

/// A compilation unit of DWARF 4. Debuggers find the line table only through one, and LLVM's
/// assembler, unlike GNU's, does not make one up.
void printDebugUnit(raw_ostream &os, ModuleOp module) {
  os << R"(
/* For debuggers: the functions, and where their line table is. */
	.section	.debug_line,"",%progbits
.Lmaskc.lines:
	.section	.debug_abbrev,"",%progbits
.Lmaskc.abbreviations:
	.byte	1, 0x11, 1, 0x10, 0x17, 0x11, 0x01, 0x55, 0x17, 0x13, 0x05, 0x03, 0x08, 0, 0
	.byte	2, 0x2e, 0, 0x11, 0x01, 0x12, 0x06, 0x03, 0x08, 0, 0, 0
	.section	.debug_ranges,"",%progbits
.Lmaskc.ranges:
)";
  auto functions = module.getOps<FuncOp>();
  StringRef unit = "maskc";
  for (FuncOp function : functions) {
    os << formatv("\t.4byte\t.L{0}.begin, .L{0}.end\n", function.getSymName());
    unit = function.getEntry() ? function.getSymName() : unit;
  }
  os << formatv(R"(	.4byte	0, 0
	.section	.debug_info,"",%progbits
	.4byte	.Lmaskc.unit.end - .Lmaskc.unit.begin
.Lmaskc.unit.begin:
	.2byte	4	@ the version
	.4byte	.Lmaskc.abbreviations
	.byte	4	@ the size of an address
	.byte	1	@ the unit: lines, base address, ranges, language (assembly), name
	.4byte	.Lmaskc.lines, 0, .Lmaskc.ranges
	.2byte	0x8001
	.asciz	"{0}.S"
)",
                unit);
  for (FuncOp function : functions)
    os << formatv("\t.byte\t2\t@ a function: address, size, name\n"
                  "\t.4byte\t.L{0}.begin, .L{0}.end - .L{0}.begin\n\t.asciz\t\"{0}\"\n",
                  function.getSymName());
  os << "\t.byte\t0\n.Lmaskc.unit.end:\n";
}

class Printer {
public:
  Printer(raw_ostream &os, Annotator &annotator) : os(os), annotator(annotator) {}

  LogicalResult print(FuncOp function) {
    name = function.getSymName();
    os << formatv("\n\t.section\t.text.{0},\"ax\",%progbits\n\t.p2align\t2\n", name);
    if (function.getEntry())
      os << formatv("\t.global\t{0}\n", name);
    // The symbol of a Thumb function is odd, and a debugger needs the address itself.
    os << formatv(".L{0}.begin:\n\t.type\t{0}, %function\n\t.thumb_func\n{0}:\n", name);
    annotator.beginFunction(function);
    os << "\t.cfi_startproc\n";
    CallFrames frames(os);
    for (Operation &op : *function.getBody()) {
      if (op.getNumRegions() || isa<SpillOp, ReloadOp, LocalOp, ReadOp>(op) ||
          llvm::any_of(operandsAndResultsOf(&op), isVirtual))
        return op.emitOpError("must be allocated, laid out and flattened before it is printed");
      current = &op;
      annotator.annotate(current);
      printCurrent();
      frames.follow(current);
    }
    annotator.endFunction();
    os << "\t.cfi_endproc\n";
    // GNU as pads the section by itself, and LLVM only if it is told to.
    os << formatv(".L{0}.end:\n\t.size\t{0}, . - {0}\n\t.p2align\t2\n", name);
    return success();
  }

  void print(TableOp table) {
    constexpr size_t kPerLine = 8;
    unsigned bytes = table.getValues().getElementType().getIntOrFloatBitWidth() / 8;
    os << formatv("\n\t.section\t.rodata.{0},\"a\",%progbits\n\t.p2align\t2\n"
                  "\t.type\t{0}, %object\n{0}:",
                  table.getSymName());
    StringRef directive = bytes == 1 ? "byte" : bytes == 2 ? "2byte" : "4byte";
    for (auto [index, value] : llvm::enumerate(table.getValues().getValues<APInt>()))
      os << (index % kPerLine ? ", " : ("\n\t." + directive + "\t").str()) << value.getZExtValue();
    os << formatv("\n\t.size\t{0}, . - {0}\n", table.getSymName());
  }

private:
  void line(const Twine &mnemonic, const Twine &operands = "") {
    os << '\t' << mnemonic << (operands.isTriviallyEmpty() ? "" : "\t") << operands
       << (kClearAttr.isOn(current) ? "\t@ clear\n" : "\n");
  }

  StringRef width() const { return kNarrowAttr.isOn(current) ? ".n" : ".w"; }
  std::string label(unsigned number) const { return formatv(".L{0}.{1}", name, number); }

  void printConstant(StringRef into, uint32_t value) {
    if (isModifiedImmediate(value))
      return line("mov.w", into + ", " + immediate(value));
    if (isModifiedImmediate(~value))
      return line("mvn.w", into + ", " + immediate(~value));
    line("movw", into + ", " + immediate(value & 0xffff));
    if (needsTwoMoves(value))
      line("movt", into + ", " + immediate(value >> 16));
  }

  void printInstruction(Instruction op) {
    Form form = op.getForm();
    std::string mnemonic = isa<RevealOp>(*op) ? "mov" : op->getName().stripDialect().str();
    StringRef suffix = width();
    SmallVector<std::string> operands;
    for (Value value :
         llvm::concat<Value>(op->getResults(), SmallVector{form.data, form.first, form.second,
                                                           form.fourth ? Value() : form.third}))
      if (value && registerOf(value))
        operands.emplace_back(nameOf(value));

    if (form.base) {
      std::string offset = form.index ? nameOf(form.index).str() : immediate(*form.imm);
      if (form.amount)
        offset += ", lsl " + immediate(form.amount);
      operands.push_back(formatv("[{0}, {1}]", nameOf(form.base), offset));
    } else if (form.kind == Kind::Extract) {
      operands.append({immediate(form.amount), immediate(*form.imm)});
    } else if (form.imm) {
      operands.push_back(immediate(*form.imm));
      if (!isModifiedImmediate(*form.imm))
        suffix = "w";
    } else if (form.shift && isa<MovOp>(op.getOperation())) {
      mnemonic = stringifyShift(*form.shift);
      operands.push_back(immediate(form.amount));
    } else if (form.shift) {
      operands.push_back(formatv("{0} {1}", stringifyShift(*form.shift), immediate(form.amount)));
    }
    // These have one encoding, and LLVM refuses a suffix on them.
    if (form.kind == Kind::Extract || form.kind == Kind::Multiply ||
        isa<Qadd16Op, Qsub16Op, PkhtbOp>(op.getOperation()))
      suffix = "";
    line(mnemonic + suffix, llvm::join(operands, ", "));
  }

  void printCurrent() {
    TypeSwitch<Operation *>(current)
        .Case([&](ConstantOp op) { printConstant(nameOf(op), op.getValue()); })
        .Case([&](AddressOp op) {
          line("movw", nameOf(op) + ", #:lower16:" + op.getValue());
          line("movt", nameOf(op) + ", #:upper16:" + op.getValue());
        })
        .Case([&](MrsOp op) {
          line("mrs", nameOf(op) + ", " + stringifySpecialRegister(op.getSource()));
        })
        .Case([&](MsrOp op) { line("msr", "primask, " + nameOf(op.getPrimask())); })
        .Case([&](CpsidOp) { line("cpsid", "i"); })
        .Case([&](IsbOp) { line("isb"); })
        .Case([&](Instruction op) { printInstruction(op); })
        .Case([&](LabelOp op) { os << label(op.getNumber()) << ":\n"; })
        .Case([&](BranchOp op) {
          StringRef condition = op.getCondition() ? stringifyCondition(*op.getCondition()) : "";
          line("b" + condition + width(), label(op.getTarget()));
        })
        .Case([&](CallOp op) { line("bl", op.getCallee()); })
        .Case([&](NopOp) { line("nop"); })
        .Case([&](PushOp op) { line("push.w", listOf(op.getSaved())); })
        .Case<ReturnOp, LeaveOp>([&](auto op) {
          if (RegisterSet saved = op.getSaved())
            return line("pop.w", listOf((saved & ~setOf(Register::LR)) | setOf(Register::PC)));
          line("bx", "lr");
        });
  }

  raw_ostream &os;
  Annotator &annotator;
  StringRef name;
  Operation *current = nullptr;
};

struct PrintAssembly : impl::PrintAssemblyBase<PrintAssembly> {
  using Base::Base;

  void runOnOperation() override {
    std::string name;
    if (!llvm::tryGetFromHex(stdinName, name)) {
      emitError(getOperation().getLoc(), "stdin-name must be hexadecimal");
      return signalPassFailure();
    }
    auto write = [&](raw_ostream &os) {
      os << kPrelude;
      Annotator annotator(os, name);
      annotator.defineMacro();
      Printer printer(os, annotator);
      for (FuncOp function : getOperation().getOps<FuncOp>())
        if (failed(printer.print(function)))
          return failure();
      for (TableOp table : getOperation().getOps<TableOp>())
        printer.print(table);
      if (annotator.hasLines())
        printDebugUnit(os, getOperation());
      return success();
    };
    if (failed(writeFile(getOperation(), output, write)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace maskc
