//===- Lane.cpp - Whether a lane adds up its secret and its fresh shares --===//
// The gates that depend on one set of shares form one adder of a tree. All that the gates above
// read of them is shown to be a function of the sum of those shares. That sum then stands in for
// them, so no BDD has more operands than one adder.

#include "verifier/conversions/Lane.h"

#include "support/Operations.h"
#include "verifier/conversions/Bdds.h"

#include <set>

using namespace maskc;
using namespace maskc::proof;

namespace {

/// Only a guess: an adder passes x on unchanged if each fresh share is zero.
std::vector<Parity> guessSecret(const Lane &lane) {
  std::vector<Parity> values;
  auto valueOf = [&](const Parity &parity) {
    Parity sum;
    for (uint32_t wire : parity)
      sum = sum ^ values[wire];
    return sum;
  };
  const Parity one{0};
  for (const Wire &wire : lane.wires) {
    Parity value{static_cast<uint32_t>(values.size())};
    Parity lhs = valueOf(wire.lhs), rhs = valueOf(wire.rhs);
    if (wire.kind == Wire::Fresh ||
        (wire.kind == Wire::And && (lhs.empty() || rhs.empty() || (lhs ^ rhs) == one)))
      value = {};
    else if (wire.kind == Wire::And && (lhs == one || rhs == one || lhs == rhs))
      value = lhs == one ? rhs : lhs;
    values.push_back(value);
  }
  std::vector<Parity> secret;
  llvm::transform(lane.outputs, std::back_inserter(secret), valueOf);
  return secret;
}

/// Makes each outside wire a bit of the `secret`, at its `position`. Fails if the lane reads
/// anything else from outside.
LogicalResult changeBasis(Lane &lane, std::vector<Parity> &secret) {
  auto isOutside = [&](uint32_t wire) { return lane.wires[wire].kind == Wire::Outside; };
  // By its last wire: a sum of old wires, and the same value in new ones. Each new wire takes the
  // number of that last wire.
  std::map<uint32_t, std::pair<Parity, Parity>> basis;
  auto rewrite = [&](Parity &parity) {
    Parity rest = llvm::filter_to_vector<6>(parity, isOutside);
    parity = parity ^ rest;
    while (!rest.empty() && basis.contains(rest.back())) {
      const auto &[before, after] = basis[rest.back()];
      parity = parity ^ after;
      rest = rest ^ before;
    }
    return rest;
  };
  for (auto [position, bit] : llvm::enumerate(secret)) {
    if (!llvm::all_of(bit, [&](uint32_t wire) { return !wire || isOutside(wire); }))
      return failure();
    if (Parity rest = rewrite(bit); !rest.empty()) {
      Parity own{rest.back()};
      basis[rest.back()] = {rest, bit ^ own};
      lane.wires[rest.back()].position = position;
      bit = own;
    }
  }
  // A new wire may now come after a gate that reads it, but it reads nothing itself.
  auto isCovered = [&](Parity &parity) { return rewrite(parity).empty(); };
  return success(llvm::all_of(lane.outputs, isCovered) && llvm::all_of(lane.wires, [&](Wire &own) {
                   return isCovered(own.lhs) && isCovered(own.rhs);
                 }));
}

/// From the lowest bit up.
using Number = SmallVector<Bdd, 32>;
/// Share indices, with bit 0 for the secret.
using Support = uint32_t;

class Adders {
public:
  Adders(const Lane &lane, ArrayRef<Parity> secretBits) : lane(lane), bits(lane.outputs.size()) {
    Number own = variables(0);
    for (const Parity &bit : secretBits)
      secret.push_back(sumOf(bit, [&](uint32_t wire) { return own[lane.wires[wire].position]; }));
  }

  LaneSum check() {
    Bdd isReduced = isInRange(secret);
    std::optional<Number> outputs = ofSum(lowBits(lane.shares), lane.outputs, 0);
    if (!outputs || isReduced == Bdds::kFalse)
      return LaneSum::Wrong;
    Number sum = variables(0);
    for (auto [output, bit] : llvm::zip(*outputs, sum))
      if (output != bdds.both(bit, isInRange(sum)))
        return LaneSum::Wrong;
    return bdds.isFull()              ? LaneSum::Wrong
           : isReduced == Bdds::kTrue ? LaneSum::Right
                                      : LaneSum::RightIfReduced;
  }

private:
  /// Each operand of an adder has a slot, and their bits are interleaved.
  uint32_t variableAt(unsigned slot, unsigned position) const {
    return (bits - position) * lane.shares + slot;
  }

  Number variables(unsigned slot) {
    return llvm::map_to_vector<32>(
        llvm::seq(bits), [&](unsigned own) { return bdds.variable(variableAt(slot, own)); });
  }

  Number constant(uint64_t value) const {
    return llvm::map_to_vector<32>(llvm::seq(bits),
                                   [&](unsigned own) -> Bdd { return value >> own & 1; });
  }

  Bdd sumOf(const Parity &parity, llvm::function_ref<Bdd(uint32_t)> valueOf) {
    Bdd sum = Bdds::kFalse;
    for (uint32_t wire : parity)
      sum = bdds.differ(sum, wire ? valueOf(wire) : Bdds::kTrue);
    return sum;
  }

  /// Mod 2^k, and then the carry or the borrow.
  std::pair<Number, Bdd> ripple(const Number &lhs, const Number &rhs, bool subtracts) {
    Number sum;
    Bdd carry = Bdds::kFalse;
    for (auto [left, right] : llvm::zip(lhs, rhs)) {
      Bdd half = bdds.differ(left, right);
      sum.push_back(bdds.differ(half, carry));
      carry = subtracts ? bdds.choose(half, right, carry) : bdds.choose(half, carry, right);
    }
    return {sum, carry};
  }

  Bdd isInRange(const Number &value) {
    return lane.modulus ? ripple(value, constant(lane.modulus), true).second : Bdds::kTrue;
  }

  /// In the lane's group, of numbers that are in range.
  Number add(const Number &lhs, const Number &rhs, bool subtracts) {
    auto [sum, wraps] = ripple(lhs, rhs, subtracts);
    if (!lane.modulus)
      return sum;
    auto [corrected, isBelow] = ripple(sum, constant(lane.modulus), !subtracts);
    if (!subtracts)
      wraps = bdds.choose(isBelow, wraps, Bdds::kTrue);
    for (auto [bit, other] : llvm::zip(sum, corrected))
      bit = bdds.choose(wraps, other, bit);
    return sum;
  }

  void assign(Bdds::Substitution &with, unsigned slot, const Number &value) const {
    for (auto [position, bit] : llvm::enumerate(value))
      with.values[variableAt(slot, position)] = bit;
  }

  /// The gates with exactly that support that the `parities` read, directly or through each other.
  std::set<uint32_t> gatesOf(Support support, std::vector<Parity> &parities) const {
    std::set<uint32_t> gates;
    for (size_t next = 0; next < parities.size(); ++next)
      for (uint32_t id : Parity(parities[next]))
        if (const Wire &wire = lane.wires[id];
            wire.kind == Wire::And && wire.support == support && gates.insert(id).second)
          parities.insert(parities.end(), {wire.lhs, wire.rhs});
    return gates;
  }

  /// The supports of the operands of the adder that computes the `parities`, in order.
  SmallVector<Support> operandsOf(Support support, ArrayRef<Parity> parities) const {
    SmallVector<Support> operands;
    auto unite = [&](Support own) {
      llvm::erase_if(operands, [&](Support other) { return other & own && (own |= other); });
      operands.push_back(own);
    };
    for (Support rest = support; rest; rest &= rest - 1)
      unite(rest & -rest);
    for (const Parity &parity : parities)
      for (uint32_t id : parity)
        if (id && lane.wires[id].support != support)
          unite(lane.wires[id].support);
    llvm::sort(operands, [](Support lhs, Support rhs) { return (lhs & -lhs) < (rhs & -rhs); });
    return operands;
  }

  /// The `wanted` parities as functions of the sum of `support`, whose variables are those of
  /// `slot`. For the secret alone they are functions of the outside wires.
  std::optional<Number> ofSum(Support support, ArrayRef<Parity> wanted, unsigned slot) {
    std::vector<Parity> parities = wanted;
    std::set<uint32_t> gates = gatesOf(support, parities);
    bool isSingle = llvm::has_single_bit(support);
    SmallVector<Support> operands =
        isSingle ? SmallVector<Support>() : operandsOf(support, parities);
    if (operands.size() == 1)
      return std::nullopt;

    auto partOf = [&](const Parity &parity, Support operand) {
      return llvm::filter_to_vector<6>(
          parity, [&](uint32_t id) { return id && !(lane.wires[id].support & ~operand); });
    };
    std::map<Parity, Bdd> parts;
    for (auto [number, operand] : llvm::enumerate(operands)) {
      std::set<Parity> distinct;
      for (const Parity &parity : parities)
        distinct.insert(partOf(parity, operand));
      std::vector<Parity> read(distinct.begin(), distinct.end());
      std::optional<Number> values = ofSum(operand, read, number);
      if (!values)
        return std::nullopt;
      for (auto [part, value] : llvm::zip(read, *values))
        parts[part] = value;
    }

    llvm::DenseMap<uint32_t, Bdd> ofGate;
    auto valueOf = [&](const Parity &parity) {
      Bdd sum = Bdds::kFalse;
      for (Support operand : operands)
        sum = bdds.differ(sum, parts.at(partOf(parity, operand)));
      return bdds.differ(sum, sumOf(parity, [&](uint32_t id) {
                           const Wire &wire = lane.wires[id];
                           if (wire.support != support)
                             return Bdds::kFalse;
                           return wire.kind == Wire::And
                                      ? ofGate.at(id)
                                      : bdds.variable(variableAt(slot, wire.position));
                         }));
    };
    for (uint32_t id : gates) {
      Bdd lhs = valueOf(lane.wires[id].lhs), value = bdds.both(lhs, valueOf(lane.wires[id].rhs));
      ofGate[id] = value;
    }
    Number values = llvm::map_to_vector<32>(wanted, valueOf);
    return isSingle ? values : throughSum(operands, values, slot);
  }

  /// `values` are functions of the operands. Gives them as functions of the sum, if they are such.
  std::optional<Number> throughSum(ArrayRef<Support> operands, const Number &values,
                                   unsigned slot) {
    bool subtracts = operands.front() & 1;
    Number first = operands.front() == 1 ? secret : variables(0), sum = first;
    Bdd areInRange = isInRange(first);
    // The candidates are the values where only the last operand varies.
    Bdds::Substitution fixed, toSum;
    llvm::DenseSet<uint32_t> example = bdds.example(areInRange);
    for (unsigned position = 0; position < bits; ++position)
      fixed.values[variableAt(0, position)] = example.contains(variableAt(0, position));
    for (Bdd &bit : first)
      bit = bdds.substitute(bit, fixed);
    Number whole = variables(slot);
    for (unsigned number = 1; number < operands.size(); ++number) {
      sum = add(sum, variables(number), subtracts);
      areInRange = bdds.both(areInRange, isInRange(variables(number)));
      assign(fixed, number,
             number + 1 < operands.size() ? constant(0)
             : subtracts                  ? add(first, whole, true)
                                          : add(whole, first, true));
    }
    assign(toSum, slot, sum);

    Number candidates;
    Bdd isSumInRange = isInRange(whole);
    for (Bdd value : values) {
      Bdd candidate = bdds.substitute(value, fixed);
      candidates.push_back(bdds.both(candidate, isSumInRange));
      Bdd error = bdds.differ(value, bdds.substitute(candidates.back(), toSum));
      if (bdds.both(error, areInRange) != Bdds::kFalse)
        return std::nullopt;
    }
    return candidates;
  }

  const Lane &lane;
  unsigned bits;
  Bdds bdds;
  Number secret;
};

} // namespace

LaneSum proof::checkSum(Lane lane) {
  std::vector<Parity> secret = guessSecret(lane);
  return failed(changeBasis(lane, secret)) ? LaneSum::Wrong : Adders(lane, secret).check();
}
