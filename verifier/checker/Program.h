//===- Program.h - A linked program, as the driver decoded it -------------===//

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::checker {

constexpr unsigned kSp = 13, kLr = 14, kPc = 15;

/// The fields are those of `Instruction` in compiler/maskc/thumb/decode.py.
struct Instruction {
  uint32_t address = 0, size = 0;
  /// Empty for an instruction that could not be decoded.
  std::string operation;
  std::optional<leakage::Kind> kind;
  std::vector<unsigned> results, registerList;
  std::optional<unsigned> first, second, third, fourth, data, base, index;
  std::optional<uint32_t> immediate, writeback;
  std::optional<leakage::Shift> shift;
  unsigned amount = 0, width = 4;
  bool setsFlags = false;
  /// What it does to C and V, if it sets N and Z.
  enum class Carry { Kept, OfSum, ShiftedOut, Maybe } carry = Carry::Kept;
  std::string condition;

  bool isConditional() const {
    return !kind && (!condition.empty() || StringRef(operation).starts_with("cb"));
  }
};

/// What the compiler says of its code. Most hints only suggest how to split the proof: a wrong one
/// can make it fail, but not succeed. To believe any other is to take a `Fact` on trust.
struct Hint {
  enum Kind { LeafBegins = 1, LeafEnds, Output, Domain, Declassified, Hiding = 7 } kind;
  unsigned reg, number;

  /// Where a leaf begins, `reg` has these bits instead.
  static constexpr unsigned kBuiltin = 1, kRecombines = 2;
};

struct Argument {
  std::string name;
  bool isInput, isOutput, isPublic, isBoolean;
  unsigned shares, bits, elementBytes;
  uint32_t count, stride, modulus;
};

struct Program {
  llvm::DenseMap<uint32_t, Instruction> instructions;
  llvm::DenseMap<uint32_t, SmallVector<Hint, 1>> hints;
  /// The domain from each address on, or 0.
  std::map<uint32_t, unsigned> domains;
  /// Read-only memory, by its first address.
  std::map<uint32_t, std::string> constants;
  std::vector<Argument> arguments;
  uint32_t entry = 0, fill = 0;
  /// The register that the board's random source reads, or 0 if the board does not say.
  uint32_t randomData = 0;
  unsigned shares = 0;
  /// The widths below 32 that the source gives the inputs of built-in gadgets.
  std::vector<unsigned> narrowWidths;

  static FailureOr<Program> read(StringRef path, Location loc);

  unsigned domainAt(uint32_t address) const;
  std::optional<uint8_t> constantAt(uint32_t address) const;
};

} // namespace maskc::checker
