//===- Annotations.cpp - Hints and source lines in the assembly -----------===//

#include "passes/M4/Annotations.h"

#include "dialect/M4/Encoding.h"
#include "passes/M4/Rematerialize.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"

using namespace maskc;
using namespace maskc::m4;
using llvm::formatv;

namespace {

constexpr unsigned kLargestNumber = 0xffff;

unsigned numberOf(Value value) { return static_cast<unsigned>(*registerOf(value)); }

/// Whether `op` only carries a value about, and so neither begins nor ends a domain.
bool isNeutral(Operation *op) {
  auto instruction = dyn_cast<Instruction>(op);
  if (!instruction || kClearAttr.isOn(op))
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

} // namespace

void Annotator::defineMacro() {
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

void Annotator::hint(Hint kind, unsigned reg, unsigned number, const Twine &comment) {
  os << formatv("\tmaskc_hint\t{0}, {1}, {2}", llvm::to_underlying(kind), reg, number)
     << (comment.isTriviallyEmpty() ? "" : "\t@ ") << comment << '\n';
}

void Annotator::beginFunction(FuncOp function) {
  place = {};
  locate(function.getLoc());
}

void Annotator::endFunction() {
  domain.reset();
  hint(Hint::Domain, 0, 0, "no domain");
}

void Annotator::annotate(Operation *op) {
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
  if (auto access = dyn_cast<Instruction>(op); access && access.getForm().isSpill)
    hint(Hint::Spill, 0, 0, "");
  if (auto call = dyn_cast<CallOp>(op); call && call.getHiding())
    hint(Hint::Hiding, 0, 0, "these words only hide");
}

void Annotator::annotateHint(HintOp op) {
  if (Value word = op.getWord())
    return hint(Hint::Output, numberOf(word), op.getNumber(), "a share of an output");
  if (op.getKind() == HintKind::End)
    return hint(Hint::LeafEnds, 0, 0, "the gadget ends");
  hint(Hint::LeafBegins,
       op.getBuiltin() * leakage::kBuiltinLeaf | op.getRecombines() * leakage::kRecombiningLeaf,
       op.getNumber(), "a gadget begins");
}

void Annotator::enterDomain(std::optional<unsigned> next) {
  if (std::exchange(domain, next) != next)
    hint(Hint::Domain, 0, next ? *next % kLargestNumber + 1 : 0, next ? "a domain" : "no domain");
}

void Annotator::locate(Location location) {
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
