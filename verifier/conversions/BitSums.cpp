//===- BitSums.cpp - Each bit of a term as the XOR of bits of others ------===//

#include "verifier/conversions/BitSums.h"

using namespace maskc;
using namespace maskc::proof;

uint64_t BitSum::varying() const {
  uint64_t bits = 0;
  for (const Piece &piece : pieces)
    bits |= piece.mask;
  return bits;
}

static BitSum operator^(const BitSum &lhs, const BitSum &rhs) {
  auto keyOf = [](const BitSum::Piece &piece) { return std::pair(piece.atom, piece.shift); };
  BitSum sum{{}, lhs.constant ^ rhs.constant};
  auto next = rhs.pieces.begin();
  for (BitSum::Piece piece : lhs.pieces) {
    for (; next != rhs.pieces.end() && keyOf(*next) < keyOf(piece); ++next)
      sum.pieces.push_back(*next);
    if (next != rhs.pieces.end() && keyOf(*next) == keyOf(piece))
      piece.mask ^= next++->mask;
    if (piece.mask)
      sum.pieces.push_back(piece);
  }
  sum.pieces.insert(sum.pieces.end(), next, rhs.pieces.end());
  return sum;
}

/// The `bits` of `sum`, after a shift to the left, which may be negative.
static BitSum part(const BitSum &sum, uint64_t bits, int left = 0) {
  auto moved = [&](uint64_t word) { return (left < 0 ? word >> -left : word << left) & bits; };
  BitSum result{{}, moved(sum.constant)};
  for (const BitSum::Piece &piece : sum.pieces)
    if (moved(piece.mask))
      result.pieces.push_back({piece.atom, piece.shift + left, moved(piece.mask)});
  return result;
}

static BitSum atom(TermId id, uint64_t bits) { return bits ? BitSum{{{id, 0, bits}}} : BitSum(); }

bool BitSums::looksInto(TermId id, const Term &term) const {
  if (term.kind != Term::Binary)
    return false;
  if (term.opcode == Opcode::Add || term.opcode == Opcode::Sub)
    return wanted.contains(id) || terms.constantOf(term.rhs) == 0;
  // The log may have forgotten the amount.
  if (term.opcode == Opcode::Shl || term.opcode == Opcode::Shr)
    return terms.constantOf(term.rhs).has_value();
  return id > horizon || terms.constantOf(term.lhs) || terms.constantOf(term.rhs);
}

BitSum BitSums::expand(TermId id, const Term &term) const {
  const BitSum &lhs = *known.at(term.lhs), &rhs = *known.at(term.rhs);
  uint64_t bits = lowBits(term.bits);
  auto amount = static_cast<int>(rhs.constant);
  switch (term.opcode) {
  case Opcode::Shl:
  case Opcode::Shr:
    return part(lhs, bits, term.opcode == Opcode::Shl ? amount : -amount);
  case Opcode::Xor:
    return part(lhs ^ rhs, bits);
  case Opcode::Add:
  case Opcode::Sub:
    if (!(rhs.ones() & (term.opcode == Opcode::Add ? lhs.ones() : bits)))
      return part(lhs ^ rhs, bits);
    return part(lhs ^ rhs ^ atom(id, ~uint64_t{1}), term.ones);
  default:
    uint64_t left = lhs.varying(), right = rhs.varying();
    BitSum product = part(lhs, rhs.constant & ~right) ^ part(rhs, lhs.constant & ~left & right) ^
                     atom(id, left & right);
    return part(term.opcode == Opcode::Or ? product ^ lhs ^ rhs : product, bits);
  }
}

const BitSum &BitSums::operator[](TermId id) {
  // Beyond that, each term is an atom, which no proof gets past.
  constexpr size_t kMostPieces = 1 << 25;
  for (SmallVector<TermId> pending{id}; !pending.empty();) {
    TermId next = pending.back();
    if (known.contains(next)) {
      pending.pop_back();
      continue;
    }
    Term term = terms[next];
    if (term.kind == Term::Constant) {
      sums.push_back({{}, term.ones});
    } else if (term.kind == Term::Variable) {
      sums.push_back(atom(named.try_emplace(term.name, next).first->second, term.ones));
    } else if (!looksInto(next, term) || pieces > kMostPieces) {
      sums.push_back(atom(next, term.ones));
    } else if (known.contains(term.lhs) && known.contains(term.rhs)) {
      sums.push_back(expand(next, term));
      opened.insert(next);
    } else {
      pending.append({term.lhs, term.rhs});
      continue;
    }
    pieces += sums.back().pieces.size();
    known[next] = &sums.back();
  }
  return *known.at(id);
}
