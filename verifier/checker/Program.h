//===- Program.h - A decoded ELF file and its contract --------------------===//
// compiler/maskc/verify/contract.py writes both, and thumb/micro_ops.py explains each field of a
// micro-operation.

#pragma once

#include "verifier/model/Hints.h"
#include "verifier/model/Model.h"

#include <variant>

namespace maskc::checker {

constexpr unsigned kSp = 13, kLr = 14, kPc = 15;
/// From here on they are no registers of the core, so writing them leaks nothing. The first
/// three are those of thumb/micro_ops.py. The last are what N and Z are of, and the flag V.
constexpr unsigned kCarry = 16, kLaneFlags = 17, kTested = 19, kOverflow = 20, kRegisters = 21;

struct Expression {
  enum { Register, Constant, Binary } form = Constant;
  /// The register's number, or the constant.
  uint32_t value = 0;
  Opcode opcode = Opcode::And;
  std::vector<Expression> operands;

  size_t size() const { return operands.empty() ? 1 : 1 + operands[0].size() + operands[1].size(); }
  bool reads(unsigned reg) const {
    return form == Register ? value == reg
                            : form == Binary && (operands[0].reads(reg) || operands[1].reads(reg));
  }
};

struct Compute {
  /// What it does to C and V, if it sets N and Z.
  enum class Carry { Kept, OfSum, ShiftedOut, Maybe };

  std::optional<leakage::Kind> kind;
  std::vector<unsigned> results;
  std::vector<Expression> values;
  std::optional<unsigned> first, second, third, fourth, old;
  std::optional<Expression> shifted, carryOut;
  std::optional<Carry> carry;
  bool isUnsignedProduct = false, isSignedProduct = false, isRoundedProduct = false;
  bool isVariableTime = false;
  /// Derived from the values: whether they read C, and the size of the longest.
  bool readsCarry = false;
  size_t longest = 0;
};

struct Access {
  leakage::Kind kind = leakage::Kind::Load;
  unsigned reg = 0, base = 0, amount = 0, width = 4;
  uint32_t offset = 0;
  std::optional<unsigned> index;
  bool isMultiple = false, isSigned = false;

  bool loads() const { return kind == leakage::Kind::Load; }
};

struct Branch {
  /// Each is followed by its opposite.
  enum Condition { EQ, NE, HS, LO, MI, PL, VS, VC, HI, LS, GE, LT, GT, LE };

  Expression target;
  std::optional<Condition> condition;
  std::optional<unsigned> tested;
  bool links = false;
};

struct Special {
  enum Kind { Read, Write, Mask, Unmask, Barrier } kind = Barrier;
  enum Name { Primask, Basepri, BasepriMax, Faultmask, Msp, Ipsr, Control } name = Primask;
  std::optional<unsigned> reg;
};

using MicroOp = std::variant<Compute, Access, Branch, Special>;

struct Instruction {
  uint32_t address = 0, size = 0;
  ArrayRef<MicroOp> microOps;
  /// On which it runs: that of a branch, or that of its place in an IT block.
  std::optional<Branch::Condition> condition;
  bool isInBlock = false;
  /// Where its function may go on, as far as the code shows.
  SmallVector<uint32_t, 2> successors;
  /// See ControlFlow.h. For the head of a loop, `loopEnd` is the loop's highest rank, and else 0.
  unsigned rank = 0, loopEnd = 0;
  /// Bit i is set if the value that register i has before it may still be read.
  uint32_t live = 0;
  /// The same for `kCarry`, `kTested` and `kOverflow`, after it. Here no reader is left out.
  uint32_t liveFlags = 0;
  /// Simulated: its cycles after the instruction before it, or after a jump, and what it adds to
  /// those if it jumps itself.
  int64_t cycles = 0, cyclesAfterJump = 0, refill = 0;

  /// The first micro-operation, if it is a `T`.
  template <typename T>
  const T *as() const {
    return microOps.empty() ? nullptr : std::get_if<T>(&microOps.front());
  }
};

/// What the compiler says of its code. Most hints only suggest how to split the proof: a wrong one
/// can make it fail, but not succeed. To believe any other is to take a `Fact` on trust.
struct Hint {
  leakage::Hint kind;
  uint32_t address, reg, number;
};

struct Argument {
  std::string name;
  bool isInput, isOutput, isPublic, isBoolean;
  unsigned shares, bits, elementBytes;
  uint32_t count, stride, modulus;
  /// The argument that gives its count at run time. `count` and `stride` are then the most.
  std::optional<unsigned> length;
};

/// How the entry is called.
struct Contract {
  std::vector<Argument> arguments;
  uint32_t entry = 0;
  /// Its sources of randomness, or 0: a function that fills a buffer, one that returns a word, and
  /// a register that it reads itself.
  uint32_t fill = 0, randomWord = 0, randomRegister = 0;
  /// For maskc's own reads of that register: the one with its status, and what that holds when a
  /// word is ready.
  uint32_t statusRegister = 0, readyStatus = 0;
  /// Code that maskc did not compile starts on a processor that holds no secret, may leave secrets
  /// behind, and has a random source that does not fail.
  bool isForeign = false;
  /// The register that the board's random source reads, or 0 if the board does not say.
  uint32_t randomData = 0;
  /// With `--rng chacha8`, the generator's two functions (Generator.h), and otherwise 0.
  uint32_t seedGenerator = 0, runGenerator = 0;
  /// If the entry is to mask interrupts, the most cycles for which it may. The same for `fill`.
  std::optional<uint32_t> maskedCycles, maskedCyclesOfFill;
  unsigned shares = 0;
  /// The widths below 32 that the source gives the inputs of built-in gadgets. They are only
  /// guesses: no proof rests on them.
  std::vector<unsigned> narrowWidths;
  /// Where the call returns to, and where its stack and its arguments lie.
  uint32_t returnAddress = 0, stackBottom = 0, stackTop = 0, firstArgument = 0;
};

struct Program : Contract {
  /// Those that are modelled.
  llvm::DenseMap<uint32_t, Instruction> instructions;
  std::shared_ptr<const std::vector<std::vector<MicroOp>>> microOps;
  llvm::DenseMap<uint32_t, SmallVector<Hint, 1>> hints;
  /// The domain from each address on, or 0.
  std::map<uint32_t, unsigned> domains;
  /// Read-only memory, by its first address.
  std::map<uint32_t, std::string> constants;
  /// The size of each writable segment, by its first address.
  std::map<uint32_t, uint32_t> variables;
  bool readsCarry = false, hasBlocks = false, recombines = false;

  static llvm::Expected<Program> read(StringRef decodedPath, StringRef contractPath);

  const Instruction *instructionAt(uint32_t address) const;
  unsigned domainAt(uint32_t address) const;
  std::optional<uint8_t> constantAt(uint32_t address) const;
  bool isVariable(uint32_t address) const;
};

} // namespace maskc::checker
