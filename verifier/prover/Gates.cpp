//===- Gates.cpp - Words as AND and XOR gates on bits ---------------------===//

#include "verifier/prover/Gates.h"

using namespace maskc;
using namespace maskc::proof;

namespace {

Bits constant(uint64_t value, unsigned bits) {
  Bits word;
  for (unsigned position = 0; position < bits; ++position)
    word.push_back(value >> position & 1);
  return word;
}

Bits sized(Bits word, size_t bits) {
  word.resize(bits, kZero);
  return word;
}

template <typename Combine>
Bits bitwise(const Bits &lhs, const Bits &rhs, size_t bits, Combine combine) {
  Bits word = sized(lhs, bits);
  for (auto [bit, other] : llvm::zip(word, sized(rhs, bits)))
    bit = combine(bit, other);
  return word;
}

class GateLogic final : public Logic {
public:
  explicit GateLogic(Gates &result) : result(result) {}

  Bit input(NodeId variable, unsigned position) override {
    return gate(Gate::Input, variable, position);
  }

  Bit both(Bit lhs, Bit rhs) override {
    if (lhs > rhs)
      std::swap(lhs, rhs);
    if (lhs == kZero || lhs == (rhs ^ 1))
      return kZero;
    return lhs == kOne || lhs == rhs ? rhs : gate(Gate::And, lhs, rhs);
  }

  Bit differ(Bit lhs, Bit rhs) override {
    Bit inverted = (lhs ^ rhs) & 1, low = std::min(lhs, rhs) & ~1U, high = std::max(lhs, rhs) & ~1U;
    return inverted ^ (low == high ? kZero : low == kZero ? high : gate(Gate::Xor, low, high));
  }

  Bits sum(const Bits &lhs, const Bits &rhs, size_t bits, bool subtracts) override {
    Bit carry = subtracts;
    return bitwise(lhs, rhs, bits, [&](Bit x, Bit y) {
      y ^= subtracts;
      Bit half = differ(x, y), out = differ(half, carry);
      carry = differ(both(x, y), both(half, carry));
      return out;
    });
  }

private:
  Bit gate(Gate::Kind kind, Bit lhs, Bit rhs) {
    auto [entry, isNew] = known.try_emplace({kind, lhs, rhs}, 2 * result.gates.size());
    if (isNew)
      result.gates.push_back({kind, lhs, rhs});
    return entry->second;
  }

  Gates &result;
  llvm::DenseMap<std::tuple<uint8_t, Bit, Bit>, Bit> known;
};

class Blaster {
public:
  Blaster(Logic &logic, const llvm::DenseMap<NodeId, Bits> &words) : logic(logic), words(words) {}

  Bits of(const Graph &graph, NodeId id) {
    const Node &node = graph[id];
    if (node.kind == Node::Constant)
      return constant(node.value, node.bits);
    if (node.isVariable())
      return variable(node, id);
    const Bits &first = words.at(node.operands[0]);
    if (node.kind == Node::Resize)
      return sized(first, node.bits);
    if (node.kind == Node::Lookup)
      return lookUp(first, ArrayRef(node.operands).drop_front(), node.bits);
    const Bits &second = words.at(node.operands[1]);
    return sized(node.modulus ? modular(node, first, second) : binary(node, first, second),
                 node.bits);
  }

private:
  Bit both(Bit lhs, Bit rhs) { return logic.both(lhs, rhs); }
  Bit differ(Bit lhs, Bit rhs) { return logic.differ(lhs, rhs); }
  Bits sum(const Bits &lhs, const Bits &rhs, size_t bits, bool subtracts = false) {
    return logic.sum(lhs, rhs, bits, subtracts);
  }

  Bits variable(const Node &node, NodeId id) {
    Bits word;
    for (unsigned position = 0; position < node.bits; ++position)
      word.push_back(logic.input(id, position));
    return word;
  }

  Bits choose(Bit condition, const Bits &ifOne, const Bits &ifZero) {
    return bitwise(ifOne, ifZero, ifOne.size(), [&](Bit one, Bit zero) {
      return condition <= kOne ? (condition ? one : zero)
                               : differ(zero, both(condition, differ(one, zero)));
    });
  }

  Bits product(const Bits &lhs, const Bits &rhs, size_t bits) {
    Bits total(bits, kZero);
    for (size_t position = 0; position < std::min(bits, rhs.size()); ++position) {
      Bits row(position, kZero);
      for (Bit bit : lhs)
        row.push_back(both(bit, rhs[position]));
      total = sum(total, row, bits);
    }
    return total;
  }

  /// Long division, from the multiple 2^`steps - 1` of the modulus down.
  Bits remainder(Bits value, uint32_t modulus, size_t steps) {
    for (size_t step = steps; step-- > 0;) {
      Bits multiple(step, kZero);
      multiple.append(constant(modulus, llvm::bit_width(modulus)));
      Bits less = sum(value, multiple, value.size() + 1, true);
      value = choose(less.back(), value, less);
    }
    return value;
  }

  Bits modular(const Node &node, const Bits &lhs, const Bits &rhs) {
    if (node.is(Opcode::Mul)) {
      auto significant = [](const Bits &word) {
        return word.rend() -
               llvm::find_if(llvm::reverse(word), [](Bit bit) { return bit != kZero; });
      };
      size_t bits = std::max<size_t>(significant(lhs) + significant(rhs), node.bits);
      return remainder(product(lhs, rhs, bits), node.modulus, bits - node.bits + 1);
    }
    size_t bits = node.bits + 1;
    Bits addend = node.is(Opcode::Sub) ? sum(constant(node.modulus, bits), rhs, bits, true) : rhs;
    return remainder(sum(lhs, addend, bits), node.modulus, 1);
  }

  /// A barrel shifter. `from` gives the bit that a shift by `distance` puts at `position`.
  template <typename From>
  Bits shifted(Bits word, const Bits &amount, size_t stages, From from) {
    for (size_t stage = 0; stage < std::min(stages, amount.size()); ++stage) {
      Bits moved;
      for (size_t position = 0; position < word.size(); ++position)
        moved.push_back(from(word, position, size_t{1} << stage));
      word = choose(amount[stage], moved, word);
    }
    return word;
  }

  Bits binary(const Node &node, const Bits &lhs, const Bits &rhs) {
    size_t bits = node.bits, whole = std::max(lhs.size(), bits) > 32 ? 64 : 32;
    switch (node.opcode) {
    case Opcode::And:
      return bitwise(lhs, rhs, bits, [&](Bit x, Bit y) { return both(x, y); });
    case Opcode::Or:
      return bitwise(lhs, rhs, bits, [&](Bit x, Bit y) { return both(x ^ 1, y ^ 1) ^ 1; });
    case Opcode::Xor:
      return bitwise(lhs, rhs, bits, [&](Bit x, Bit y) { return differ(x, y); });
    case Opcode::Add:
    case Opcode::Sub:
      return sum(lhs, rhs, bits, node.opcode == Opcode::Sub);
    case Opcode::Mul:
      return product(lhs, rhs, bits);
    case Opcode::MulHi:
      return Bits(ArrayRef<Bit>(product(lhs, rhs, 64)).drop_front(32));
    case Opcode::Shl:
      return shifted(
          sized(lhs, bits), rhs, llvm::Log2_64(whole),
          [](const Bits &word, size_t at, size_t by) { return at < by ? kZero : word[at - by]; });
    case Opcode::Shr:
    case Opcode::Sar:
      return shifted(
          sized(lhs, whole), rhs, llvm::Log2_64(whole),
          [&](const Bits &word, size_t at, size_t by) {
            return at + by < whole ? word[at + by] : node.is(Opcode::Sar) ? word.back() : kZero;
          });
    case Opcode::Rotl:
      return shifted(lhs, rhs, rhs.size(), [&](const Bits &word, size_t at, size_t by) {
        return word[(at + bits - by % bits) % bits];
      });
    }
    llvm_unreachable("unknown opcode");
  }

  /// An index never passes the last entry, so what is missing may be anything.
  Bits lookUp(const Bits &index, ArrayRef<NodeId> entries, size_t bits) {
    auto level =
        llvm::map_to_vector(entries, [&](NodeId entry) { return sized(words.at(entry), bits); });
    for (size_t stage = 0; level.size() > 1; ++stage) {
      for (size_t pair = 0; 2 * pair < level.size(); ++pair)
        level[pair] =
            choose(index[stage], level[std::min(2 * pair + 1, level.size() - 1)], level[2 * pair]);
      level.truncate((level.size() + 1) / 2);
    }
    return level.front();
  }

  Logic &logic;
  const llvm::DenseMap<NodeId, Bits> &words;
};

} // namespace

Bits proof::blast(Logic &logic, const Graph &graph, NodeId id,
                  const llvm::DenseMap<NodeId, Bits> &words) {
  return Blaster(logic, words).of(graph, id);
}

std::optional<Gates> Gates::of(const Tuple &tuple, size_t maxGates) {
  Gates result;
  GateLogic logic(result);
  llvm::DenseMap<NodeId, Bits> words;
  for (NodeId id : tuple.cone()) {
    Bits word = blast(logic, tuple.graph, id, words);
    if (const Node &node = tuple.graph[id]; node.isVariable() && node.modulus)
      result.inRange[id] =
          logic.sum(word, constant(node.modulus, node.bits), node.bits + 1, true).back();
    words[id] = std::move(word);
    if (result.gates.size() > maxGates)
      return std::nullopt;
  }
  llvm::SetVector<Bit> outputs;
  for (NodeId root : tuple.roots)
    for (Bit bit : words[root])
      if (bit > kOne)
        outputs.insert(bit & ~1U);
  result.outputs = Bits(outputs.getArrayRef());
  return result;
}
