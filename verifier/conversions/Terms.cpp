//===- Terms.cpp - How the latest words were computed ---------------------===//

#include "verifier/conversions/Terms.h"

#include "llvm/ADT/BitVector.h"

using namespace maskc;
using namespace maskc::proof;

TermId Terms::add(Term term) {
  term.latest = term.kind == Term::FreshShare
                    ? next
                    : std::max((*this)[term.lhs].latest, (*this)[term.rhs].latest);
  term.isRecombined |= term.kind == Term::Recombined;
  if (log.size() < kKept)
    log.push_back(term);
  else
    log[next % kKept] = term;
  return next++;
}

std::optional<uint64_t> Terms::constantOf(TermId id) const {
  Term term = (*this)[id];
  return term.kind == Term::Constant ? std::optional(term.ones) : std::nullopt;
}

TermId Terms::both(TermId lhs, TermId rhs) {
  if (!(*this)[rhs].latest || lhs == rhs)
    return lhs;
  return (*this)[lhs].latest ? opaque(~uint64_t{0}, lhs, rhs) : rhs;
}

TermId Terms::binary(Opcode opcode, TermId lhs, TermId rhs, unsigned bits, unsigned lhsBits,
                     uint64_t ones) {
  using enum Opcode;
  Term left = (*this)[lhs], right = (*this)[rhs];
  bool isByConstant = right.kind == Term::Constant;
  if (left.kind == Term::Constant && isByConstant)
    return constant(evaluate(opcode, left.ones, right.ones, bits, std::nullopt, lhsBits));
  ones &= lowBits(bits);
  if (opcode == Rotl && isByConstant) {
    uint64_t amount = right.ones % bits;
    TermId high = binary(Shl, lhs, constant(amount), bits, 64);
    return binary(Or, high, binary(Shr, lhs, constant((bits - amount) % bits), bits, 64), bits, 64,
                  ones);
  }
  if ((opcode == Shl || opcode == Shr) && isByConstant) {
    ones &= evaluate(opcode, left.ones, right.ones, bits, std::nullopt, lhsBits);
    if (uint64_t amount = right.ones % (std::max(bits, lhsBits) > 32 ? 64 : 32);
        amount != right.ones)
      rhs = constant(amount);
  } else if (opcode <= Xor) {
    ones &= opcode == And ? left.ones & right.ones : left.ones | right.ones;
  } else if (opcode > Sub) {
    return opaque(ones, lhs, rhs);
  }
  if (!ones)
    return constant(0);
  auto isPiece = [](const Term &term) { return term.isRecombined || term.kind == Term::Constant; };
  return add({.kind = Term::Binary,
              .opcode = opcode,
              .bits = static_cast<uint8_t>(bits),
              .isRecombined = opcode != Add && opcode != Sub && isPiece(left) && isPiece(right),
              .lhs = lhs,
              .rhs = rhs,
              .ones = ones});
}

std::vector<TermId> Terms::cone(ArrayRef<TermId> roots, TermId first) const {
  llvm::BitVector reached(next - first);
  auto reach = [&](TermId id) {
    if ((*this)[id].latest >= first)
      reached.set(id - first);
  };
  llvm::for_each(roots, reach);
  std::vector<TermId> found;
  for (int at = reached.find_last(); at >= 0; at = reached.find_prev(at)) {
    Term term = (*this)[found.emplace_back(first + at)];
    reach(term.lhs);
    reach(term.rhs);
  }
  std::ranges::reverse(found);
  return found;
}
