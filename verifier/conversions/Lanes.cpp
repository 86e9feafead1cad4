//===- Lanes.cpp - From the terms of a conversion to a circuit for each lane //

#include "verifier/conversions/Lanes.h"

#include "verifier/conversions/BitSums.h"

using namespace maskc;
using namespace maskc::proof;

namespace {

/// The wires behind the bits of terms, as far as those depend on the fresh shares.
class Wiring {
public:
  Wiring(const Terms &terms, const Conversion &conversion)
      : terms(terms), sums(terms, horizonOf(terms, conversion), dependent) {
    for (const FreshShare &share : conversion.shares)
      shares[share.term] = &share;
    for (TermId id : terms.cone(conversion.words, horizonOf(terms, conversion)))
      if (shares.contains(id) || dependent.contains(terms[id].lhs) ||
          dependent.contains(terms[id].rhs))
        dependent.insert(id);
  }

  uint64_t onesOf(TermId term) { return sums[term].ones(); }

  Parity bitOf(TermId term, unsigned bit) {
    const BitSum &sum = sums[term];
    Parity parity(sum.constant >> bit & 1, 0);
    for (const BitSum::Piece &piece : sum.pieces)
      if (piece.mask >> bit & 1)
        parity = parity ^ bitOfAtom(piece.atom, bit - piece.shift);
    return parity;
  }

  std::vector<Wire> wires{{Wire::One}};
  /// For each fresh wire.
  llvm::DenseMap<uint32_t, const FreshShare *> shareOfWire;
  /// Whether something depends on the fresh shares in a way that is not known.
  bool isLost = false;

private:
  static TermId horizonOf(const Terms &terms, const Conversion &conversion) {
    return conversion.shares.empty() ? terms.end() : conversion.shares.front().term;
  }

  Parity add(Wire wire) {
    wires.push_back(std::move(wire));
    return {static_cast<uint32_t>(wires.size() - 1)};
  }

  Parity both(const Parity &lhs, const Parity &rhs) {
    if (lhs.empty() || rhs.empty())
      return {};
    if (lhs == rhs)
      return lhs;
    if (lhs == Parity{0} || rhs == Parity{0})
      return lhs ^ rhs ^ Parity{0};
    uint32_t support = 0;
    for (uint32_t wire : llvm::concat<const uint32_t>(lhs, rhs))
      support |= wires[wire].support;
    return add({.kind = Wire::And, .support = support, .lhs = lhs, .rhs = rhs});
  }

  Parity bitOfAtom(TermId atom, unsigned bit) {
    constexpr unsigned kDeepest = 4096;
    if (auto found = known.find({atom, bit}); found != known.end())
      return found->second;
    isLost |= ++depth > kDeepest;
    Parity parity = isLost ? Parity() : define(atom, bit);
    --depth;
    return known[{atom, bit}] = parity;
  }

  Parity define(TermId atom, unsigned bit) {
    if (!dependent.contains(atom))
      return add({.kind = Wire::Outside, .support = 1});
    if (const FreshShare *share = shares.lookup(atom)) {
      shareOfWire[wires.size()] = share;
      return add({Wire::Fresh, static_cast<uint8_t>(share->index), static_cast<uint8_t>(bit),
                  1U << share->index});
    }
    isLost |= !sums.hasLookedInto(atom);
    Term term = terms[atom];
    bool isCarry = term.opcode == Opcode::Add || term.opcode == Opcode::Sub;
    if (isLost || (isCarry && bit == 0))
      return {};
    Parity lhs = bitOf(term.lhs, bit - isCarry), rhs = bitOf(term.rhs, bit - isCarry);
    if (!isCarry)
      return both(lhs, rhs);
    // The majority of the operands and the carry before. x - y borrows where ~x + y carries.
    lhs = lhs ^ Parity(term.opcode == Opcode::Sub, 0);
    return lhs ^ both(lhs ^ rhs, lhs ^ bitOfAtom(atom, bit - 1));
  }

  const Terms &terms;
  llvm::DenseMap<TermId, const FreshShare *> shares;
  llvm::DenseSet<TermId> dependent;
  BitSums sums;
  llvm::DenseMap<TermBit, Parity> known;
  unsigned depth = 0;
};

/// The wires behind `roots`, apart from those behind a wire that `visit` refuses.
void walk(ArrayRef<Wire> wires, Parity roots, llvm::function_ref<bool(uint32_t)> visit) {
  while (!roots.empty()) {
    if (uint32_t id = roots.pop_back_val(); visit(id)) {
      roots.append(wires[id].lhs);
      roots.append(wires[id].rhs);
    }
  }
}

/// Gives the lane the wires that its outputs need, in their order.
void copyWires(ArrayRef<Wire> wires, Lane &lane) {
  llvm::SetVector<uint32_t> reached;
  reached.insert(0);
  for (const Parity &output : lane.outputs)
    walk(wires, output, [&](uint32_t id) { return reached.insert(id); });
  auto ids = reached.takeVector();
  llvm::sort(ids);
  auto renumber = [&](Parity &parity) {
    for (uint32_t &id : parity)
      id = llvm::lower_bound(ids, id) - ids.begin();
  };
  llvm::for_each(lane.outputs, renumber);
  for (uint32_t id : ids) {
    Wire &wire = lane.wires.emplace_back(wires[id]);
    renumber(wire.lhs);
    renumber(wire.rhs);
  }
}

class Splitter {
public:
  Splitter(const Terms &terms, const Conversion &conversion, unsigned shares)
      : wiring(terms, conversion), shares(shares), modulus(conversion.modulus()) {}

  LogicalResult add(TermId word, TermId sum) {
    for (uint64_t rest = wiring.onesOf(sum); rest; rest &= rest - 1) {
      unsigned bit = llvm::countr_zero(rest);
      Parity output = wiring.bitOf(sum, bit);
      if (wiring.isLost)
        return failure();
      if (!output.empty() && output != Parity{0} && failed(add({word, bit}, output)))
        return failure();
    }
    return success();
  }

  Wiring wiring;
  std::vector<PlacedLane> lanes;

private:
  LogicalResult add(TermBit place, const Parity &output) {
    llvm::SmallSetVector<size_t, 2> earlier;
    llvm::SetVector<uint32_t> reached;
    walk(wiring.wires, output, [&](uint32_t id) {
      auto known = laneOfWire.find(id);
      if (known != laneOfWire.end())
        earlier.insert(known->second);
      return known == laneOfWire.end() && wiring.wires[id].support > 1 && reached.insert(id);
    });
    auto fresh = llvm::filter_to_vector(
        reached, [&](uint32_t id) { return wiring.wires[id].kind == Wire::Fresh; });
    llvm::SmallSetVector<TermId, 2> runs;
    uint32_t indices = 0;
    for (uint32_t id : fresh) {
      const FreshShare *share = wiring.shareOfWire.at(id);
      runs.insert(share->run);
      indices |= wiring.wires[id].support;
      if (auto known = laneOfShare.find(share); known != laneOfShare.end())
        earlier.insert(known->second);
    }
    bool bringsOneOfEach = fresh.size() == shares - 1 && indices == lowBits(shares) - 1;
    if (earlier.size() > 1 || runs.size() > 1 ||
        (modulus ? earlier.empty() && fresh.empty() : !bringsOneOfEach))
      return failure();

    size_t number = earlier.empty() ? lanes.size() : earlier.front();
    if (number == lanes.size())
      lanes.push_back({{shares, modulus}});
    for (uint32_t id : reached)
      laneOfWire[id] = number;
    for (uint32_t id : modulus ? fresh : ArrayRef<uint32_t>())
      if (failed(give(wiring.shareOfWire.at(id), number)))
        return failure();
    auto &[lane, bits] = lanes[number];
    for (uint32_t id : modulus ? ArrayRef<uint32_t>() : fresh)
      wiring.wires[id].position = bits.size();
    lane.outputs.push_back(output);
    bits.push_back(place);
    constexpr size_t kMostBits = 64;
    return success(bits.size() <= kMostBits);
  }

  /// A lane mod q has at most one fresh share of each index, and all from one run.
  LogicalResult give(const FreshShare *share, size_t lane) {
    if (!laneOfShare.try_emplace(share, lane).second)
      return success();
    SmallVector<const FreshShare *, 3> &own = sharesOfLane[lane];
    bool fits = llvm::all_of(own, [&](const FreshShare *other) {
      return other->run == share->run && other->index != share->index;
    });
    own.push_back(share);
    return success(fits);
  }

  unsigned shares;
  uint32_t modulus;
  llvm::DenseMap<uint32_t, size_t> laneOfWire;
  /// Only mod q.
  llvm::DenseMap<const FreshShare *, size_t> laneOfShare;
  llvm::DenseMap<size_t, SmallVector<const FreshShare *, 3>> sharesOfLane;
};

} // namespace

std::optional<std::vector<PlacedLane>>
proof::lanesOf(const Terms &terms, const Conversion &conversion, unsigned shares) {
  Splitter splitter(terms, conversion, shares);
  for (TermId word : conversion.words)
    if (failed(splitter.add(word, terms[word].lhs)))
      return std::nullopt;
  size_t drawn = 0, used = 0;
  for (const FreshShare &share : conversion.shares)
    drawn += llvm::popcount(terms[share.term].ones);
  for (auto &[lane, bits] : splitter.lanes) {
    copyWires(splitter.wiring.wires, lane);
    used += bits.size() * (shares - 1);
  }
  return conversion.modulus() || used == drawn ? std::optional(std::move(splitter.lanes))
                                               : std::nullopt;
}
