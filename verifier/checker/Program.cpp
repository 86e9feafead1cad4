//===- Program.cpp - A linked program, as the driver decoded it -----------===//

#include "verifier/checker/Program.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace maskc;
using namespace maskc::checker;
namespace json = llvm::json;

namespace {

/// Reads the fields of one object, and remembers whether all were in range.
class Fields {
public:
  Fields(const json::Value &value, bool &valid) : object(value.getAsObject()), valid(valid) {
    valid &= object != nullptr;
  }

  std::optional<uint32_t> maybe(StringRef key, int64_t most = UINT32_MAX) {
    std::optional<int64_t> number = object ? object->getInteger(key) : std::nullopt;
    valid &= !number || (*number >= 0 && *number <= most);
    return number;
  }

  uint32_t number(StringRef key, int64_t most = UINT32_MAX) { return maybe(key, most).value_or(0); }
  bool flag(StringRef key) { return object && object->getBoolean(key).value_or(false); }
  StringRef text(StringRef key) { return object ? object->getString(key).value_or("") : ""; }

  ArrayRef<json::Value> list(StringRef key) {
    const json::Array *array = object ? object->getArray(key) : nullptr;
    return array && !array->empty() ? ArrayRef(array->data(), array->size())
                                    : ArrayRef<json::Value>();
  }

  std::vector<unsigned> numbers(StringRef key, unsigned most) {
    std::vector<unsigned> all;
    for (const json::Value &item : list(key)) {
      all.push_back(item.getAsUINT64().value_or(0));
      valid &= all.back() <= most;
    }
    return all;
  }

private:
  const json::Object *object;
  bool &valid;
};

Instruction instructionFrom(Fields fields) {
  return {.address = fields.number("address", INT32_MAX),
          .size = fields.number("size", 4),
          .operation = fields.text("operation").str(),
          .kind = leakage::symbolizeKind(fields.text("kind")),
          .results = fields.numbers("results", kPc),
          .registerList = fields.numbers("register_list", kPc),
          .first = fields.maybe("first", kPc),
          .second = fields.maybe("second", kPc),
          .third = fields.maybe("third", kPc),
          .fourth = fields.maybe("fourth", kPc),
          .data = fields.maybe("data", kPc),
          .base = fields.maybe("base", kPc),
          .index = fields.maybe("index", kPc),
          .immediate = fields.maybe("immediate"),
          .writeback = fields.maybe("writeback"),
          .shift = leakage::symbolizeShift(fields.text("shift")),
          .amount = fields.number("amount", 32),
          .width = fields.number("width", 4),
          .setsFlags = fields.flag("sets_flags"),
          .carry = llvm::StringSwitch<Instruction::Carry>(fields.text("carry"))
                       .Case("sum", Instruction::Carry::OfSum)
                       .Case("shift", Instruction::Carry::ShiftedOut)
                       .Case("maybe", Instruction::Carry::Maybe)
                       .Default(Instruction::Carry::Kept),
          .condition = fields.text("condition").str()};
}

Argument argumentFrom(Fields fields) {
  return {.name = fields.text("name").str(),
          .isInput = fields.text("direction") != "out",
          .isOutput = fields.text("direction") != "in",
          .isPublic = fields.text("encoding") == "public",
          .isBoolean = fields.text("encoding") == "boolean",
          .shares = fields.number("shares", 32),
          .bits = fields.number("bits", 64),
          .elementBytes = std::max(fields.number("element_bytes", 8), 1U),
          .count = fields.number("count"),
          .stride = std::max(fields.number("stride_bytes"), 4U),
          .modulus = fields.number("odd_modulus")};
}

} // namespace

FailureOr<Program> Program::read(StringRef path, Location loc) {
  auto file = llvm::MemoryBuffer::getFile(path);
  std::optional<json::Value> parsed =
      file ? llvm::expectedToOptional(json::parse((*file)->getBuffer())) : std::nullopt;
  if (!parsed)
    return emitError(loc) << "cannot read the decoded program '" << path << "'";
  bool valid = true;
  Fields top(*parsed, valid);
  Program program;
  program.entry = top.number("entry", INT32_MAX);
  program.fill = top.number("fill", INT32_MAX);
  program.randomData = top.number("random_data");
  program.shares = top.number("shares", 32);
  program.narrowWidths = top.numbers("narrow_widths", 31);
  valid &= !llvm::is_contained(program.narrowWidths, 0);
  for (const json::Value &item : top.list("instructions")) {
    Instruction instruction = instructionFrom({item, valid});
    program.instructions[instruction.address] = instruction;
  }
  for (const json::Value &item : top.list("arguments")) {
    const Argument &argument = program.arguments.emplace_back(argumentFrom({item, valid}));
    valid &= llvm::isPowerOf2_32(argument.elementBytes) && argument.stride % 4 == 0;
    valid &= argument.bits && (argument.isPublic || argument.shares == program.shares);
  }
  for (const json::Value &item : top.list("constants")) {
    Fields fields(item, valid);
    valid &= llvm::tryGetFromHex(fields.text("bytes"), program.constants[fields.number("address")]);
  }
  for (const json::Value &item : top.list("hints")) {
    Fields fields(item, valid);
    uint32_t address = fields.number("address", INT32_MAX), kind = fields.number("kind");
    if (kind == Hint::Domain)
      program.domains[address] = fields.number("number");
    else if ((kind >= Hint::LeafBegins && kind <= Hint::Declassified) || kind == Hint::Hiding)
      program.hints[address].push_back(
          {static_cast<Hint::Kind>(kind), fields.number("register", kPc), fields.number("number")});
  }
  if (!valid || !program.shares)
    return emitError(loc, "the program or its manifest has a value out of range");
  return program;
}

unsigned Program::domainAt(uint32_t address) const {
  auto after = domains.upper_bound(address);
  return after == domains.begin() ? 0 : std::prev(after)->second;
}

std::optional<uint8_t> Program::constantAt(uint32_t address) const {
  auto after = constants.upper_bound(address);
  if (after == constants.begin())
    return std::nullopt;
  const auto &[start, bytes] = *std::prev(after);
  return address - start < bytes.size() ? std::optional<uint8_t>(bytes[address - start])
                                        : std::nullopt;
}
