//===- Operations.h - What the compiler and the verifier both name --------===//

#pragma once

#include "support/LLVM.h"

namespace maskc {

/// The classes of instruction that a leakage model tells apart.
enum class InstructionKind { Constant, Move, ALU, Shift, Extract, Multiply, Compare, Load, Store };

/// An operation on two words.
enum class Opcode { And, Or, Xor, Add, Sub, Mul, MulHi, Shl, Shr, Sar, Rotl };
constexpr std::array<StringRef, 11> kOpcodeNames{"and",   "or",  "xor", "add", "sub", "mul",
                                                 "mulhi", "shl", "shr", "sar", "rotl"};

inline uint64_t lowBits(unsigned bits) { return llvm::maskTrailingOnes<uint64_t>(bits); }

/// `lhsBits` matters only to a shift of a word of more than 32 bits.
inline uint64_t evaluate(Opcode opcode, uint64_t lhs, uint64_t rhs, unsigned bits,
                         std::optional<uint32_t> modulus = std::nullopt, unsigned lhsBits = 32) {
  unsigned shift = rhs % (std::max(bits, lhsBits) > 32 ? 64 : 32);
  auto cut = [&](uint64_t value) { return modulus ? value % *modulus : value & lowBits(bits); };
  switch (opcode) {
  case Opcode::And:
    return cut(lhs & rhs);
  case Opcode::Or:
    return cut(lhs | rhs);
  case Opcode::Xor:
    return cut(lhs ^ rhs);
  case Opcode::Add:
    return cut(lhs + rhs);
  case Opcode::Sub:
    return cut(lhs + modulus.value_or(0) - rhs);
  case Opcode::Mul:
    return cut(lhs * rhs);
  case Opcode::MulHi:
    return cut(lhs * rhs >> 32);
  case Opcode::Shl:
    return cut(lhs << shift);
  case Opcode::Shr:
    return cut(lhs >> shift);
  case Opcode::Sar:
    return cut(static_cast<uint32_t>(static_cast<int32_t>(lhs) >> rhs % 32));
  case Opcode::Rotl:
    return cut(lhs << rhs % bits | lhs >> (bits - rhs % bits) % bits);
  }
  llvm_unreachable("unknown opcode");
}

} // namespace maskc
