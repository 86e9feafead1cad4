//===- Program.cpp - A decoded ELF file and its contract ------------------===//

#include "verifier/checker/Program.h"

#include "verifier/checker/ControlFlow.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace maskc;
using namespace maskc::checker;
using llvm::json::ObjectMapper, llvm::json::Path, llvm::json::Value;

namespace {

struct Segment {
  uint32_t address;
  std::string bytes;
};

bool require(bool holds, Path path) {
  if (!holds)
    path.report("a value is out of range");
  return holds;
}

/// A name that is null leaves `field` as it is.
template <typename Enum, typename Field>
bool mapName(ObjectMapper &object, llvm::StringLiteral key, ArrayRef<StringRef> names,
             Field &field) {
  std::optional<std::string> name;
  std::optional<Enum> found =
      object.map(key, name) && name ? enumNamed<Enum>(names, *name) : std::nullopt;
  if (!found)
    return !name;
  Enum value = *found;
  field = value;
  return true;
}

bool fromJSON(const Value &json, Segment &segment, Path path) {
  ObjectMapper object(json, path);
  std::string hex;
  return object && object.map("address", segment.address) && object.map("bytes", hex) &&
         llvm::tryGetFromHex(hex, segment.bytes);
}

} // namespace

namespace maskc::checker {

static bool fromJSON(const Value &json, Expression &own, Path path) {
  if (!json.getAsObject()) {
    own.form = Expression::Register;
    return fromJSON(json, own.value, path);
  }
  ObjectMapper object(json, path);
  if (json.getAsObject()->get("value"))
    return object.map("value", own.value);
  own.form = Expression::Binary;
  own.operands.resize(2);
  return mapName<Opcode>(object, "opcode", kOpcodeNames, own.opcode) &&
         object.map("lhs", own.operands[0]) && object.map("rhs", own.operands[1]);
}

static bool fromJSON(const Value &json, MicroOp &op, Path path) {
  ObjectMapper object(json, path);
  std::string type;
  if (!object || !object.map("type", type))
    return false;
  if (type == "Access") {
    auto &own = op.emplace<Access>();
    return mapName<leakage::Kind>(object, "kind", leakage::kKindNames, own.kind) &&
           object.map("register", own.reg) && object.map("base", own.base) &&
           object.map("offset", own.offset) && object.map("index", own.index) &&
           object.map("amount", own.amount) && object.map("width", own.width) &&
           object.map("is_multiple", own.isMultiple) &&
           object.mapOptional("is_signed", own.isSigned);
  }
  if (type == "Branch") {
    auto &own = op.emplace<Branch>();
    return mapName<Branch::Condition>(
               object, "condition",
               {"eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"},
               own.condition) &&
           object.map("target", own.target) && object.map("tested", own.tested) &&
           object.map("links", own.links);
  }
  if (type == "Special") {
    auto &own = op.emplace<Special>();
    return mapName<Special::Kind>(object, "kind", {"read", "write", "mask", "unmask", "barrier"},
                                  own.kind) &&
           mapName<Special::Name>(
               object, "name",
               {"primask", "basepri", "basepri_max", "faultmask", "msp", "ipsr", "control"},
               own.name) &&
           object.map("register", own.reg) &&
           require(own.reg.has_value() == (own.kind <= Special::Write) && own.reg < kPc, path);
  }
  auto &own = op.emplace<Compute>();
  return type == "Compute" &&
         mapName<leakage::Kind>(object, "kind", leakage::kKindNames, own.kind) &&
         mapName<Compute::Carry>(object, "carry", {"kept", "sum", "shift", "maybe"}, own.carry) &&
         object.map("results", own.results) && object.map("values", own.values) &&
         object.map("first", own.first) && object.map("second", own.second) &&
         object.map("third", own.third) && object.map("fourth", own.fourth) &&
         object.map("old", own.old) && object.map("shifted", own.shifted) &&
         object.mapOptional("carry_out", own.carryOut) &&
         object.mapOptional("is_variable_time", own.isVariableTime) &&
         object.map("is_signed_product", own.isSignedProduct) &&
         object.map("is_rounded_product", own.isRoundedProduct) &&
         object.map("is_unsigned_product", own.isUnsignedProduct);
}

static bool fromJSON(const Value &json, Hint &hint, Path path) {
  ObjectMapper object(json, path);
  return object && mapName<leakage::Hint>(object, "kind", leakage::kHintNames, hint.kind) &&
         object.map("address", hint.address) && object.map("register", hint.reg) &&
         object.map("number", hint.number) &&
         require(hint.address <= INT32_MAX && hint.reg <= kPc, path);
}

static bool fromJSON(const Value &json, Argument &own, Path path) {
  ObjectMapper object(json, path);
  std::string direction, encoding;
  if (!object || !object.map("name", own.name) || !object.map("direction", direction) ||
      !object.map("encoding", encoding) || !object.map("shares", own.shares) ||
      !object.map("bits", own.bits) || !object.map("element_bytes", own.elementBytes) ||
      !object.map("count", own.count) || !object.map("stride_bytes", own.stride) ||
      !object.map("odd_modulus", own.modulus) || !object.map("length_argument", own.length))
    return false;
  own.isInput = direction != "out";
  own.isOutput = direction != "in";
  own.isPublic = encoding == "public";
  own.isBoolean = encoding == "boolean";
  return require(own.bits >= 1 && own.bits <= 64 && own.elementBytes <= 8 &&
                     llvm::isPowerOf2_32(own.elementBytes) && own.stride && own.stride % 4 == 0,
                 path);
}

static bool fromJSON(const Value &json, Contract &own, Path path) {
  ObjectMapper object(json, path);
  auto hasItsShares = [&](const Argument &argument) {
    return argument.shares == (argument.isPublic ? 1 : own.shares) &&
           argument.length.value_or(0) < own.arguments.size();
  };
  return object && object.map("arguments", own.arguments) && object.map("entry", own.entry) &&
         object.map("fill", own.fill) && object.map("random_word", own.randomWord) &&
         object.map("random_register", own.randomRegister) &&
         object.mapOptional("status_register", own.statusRegister) &&
         object.mapOptional("ready_status", own.readyStatus) &&
         object.map("is_foreign", own.isForeign) && object.map("random_data", own.randomData) &&
         object.mapOptional("seed_generator", own.seedGenerator) &&
         object.mapOptional("run_generator", own.runGenerator) &&
         object.map("shares", own.shares) && object.map("narrow_widths", own.narrowWidths) &&
         object.map("return_address", own.returnAddress) &&
         object.map("stack_bottom", own.stackBottom) && object.map("stack_top", own.stackTop) &&
         object.map("first_argument", own.firstArgument) &&
         object.map("masked_cycles", own.maskedCycles) &&
         object.map("masked_cycles_of_fill", own.maskedCyclesOfFill) &&
         require(own.shares >= 1 && own.shares <= 32 && llvm::all_of(own.arguments, hasItsShares),
                 path);
}

static bool fromJSON(const Value &json, Program &program, Path path) {
  ObjectMapper object(json, path);
  auto microOps = std::make_shared<std::vector<std::vector<MicroOp>>>();
  // Each has its address, its size, the number of its micro-operations, 1 more than the number of
  // its condition in an IT block or else 0, its three numbers of cycles, and its successors.
  std::vector<std::vector<uint32_t>> instructions, variables;
  std::vector<Segment> constants;
  std::vector<Hint> hints;
  if (!object || !object.map("micro_ops", *microOps) || !object.map("instructions", instructions) ||
      !object.map("constants", constants) || !object.map("variables", variables) ||
      !object.map("hints", hints))
    return false;
  for (std::vector<MicroOp> &ops : *microOps)
    for (MicroOp &op : ops)
      if (auto *compute = std::get_if<Compute>(&op))
        for (const Expression &value : compute->values) {
          program.readsCarry |= compute->readsCarry |= value.reads(kCarry);
          compute->longest = std::max(compute->longest, value.size());
        }
  program.microOps = microOps;
  for (ArrayRef<uint32_t> own : instructions) {
    if (!require(own.size() >= 7 && own[0] <= INT32_MAX && own[2] < microOps->size(), path))
      return false;
    Instruction &instruction = program.instructions[own[0]] = {own[0], own[1], (*microOps)[own[2]]};
    instruction.isInBlock = own[3];
    program.hasBlocks |= instruction.isInBlock;
    if (instruction.isInBlock)
      instruction.condition = static_cast<Branch::Condition>(own[3] - 1);
    else if (const auto *branch = instruction.as<Branch>())
      instruction.condition = branch->condition;
    instruction.cycles = own[4];
    instruction.cyclesAfterJump = own[5];
    instruction.refill = own[6];
    llvm::append_range(instruction.successors, own.drop_front(7));
  }
  for (ArrayRef<uint32_t> own : variables)
    if (own.size() == 2)
      program.variables[own[0]] = own[1];
  for (Segment &segment : constants)
    program.constants[segment.address] = std::move(segment.bytes);
  for (const Hint &hint : hints) {
    using enum leakage::Hint;
    program.recombines |= hint.kind == LeafBegins && hint.reg & leakage::kRecombiningLeaf;
    if (hint.kind == Domain)
      program.domains[hint.address] = hint.number;
    else if (!llvm::is_contained({None, Clear, Spill, Generator}, hint.kind))
      program.hints[hint.address].push_back(hint);
  }
  return true;
}

} // namespace maskc::checker

template <typename T>
static llvm::Expected<T> parseFile(StringRef path, const char *what) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return llvm::createFileError(path, file.getError());
  return llvm::json::parse<T>((*file)->getBuffer(), what);
}

llvm::Expected<Program> Program::read(StringRef decodedPath, StringRef contractPath) {
  llvm::Expected<Program> program = parseFile<Program>(decodedPath, "firmware");
  if (!program)
    return program;
  if (llvm::Error error =
          parseFile<Contract>(contractPath, "contract").moveInto<Contract>(*program))
    return error;
  rankInstructions(*program);
  findLiveRegisters(*program);
  findLiveFlags(*program);
  return program;
}

const Instruction *Program::instructionAt(uint32_t address) const {
  // The highest addresses are the map's own markers.
  auto found = address <= INT32_MAX ? instructions.find(address) : instructions.end();
  return found == instructions.end() ? nullptr : &found->second;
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

bool Program::isVariable(uint32_t address) const {
  auto after = variables.upper_bound(address);
  return after != variables.begin() && address - std::prev(after)->first < std::prev(after)->second;
}
