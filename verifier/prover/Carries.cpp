//===- Carries.cpp - Bits as sums of integers, in which masks cancel ------===//

#include "verifier/prover/Carries.h"

using namespace maskc;
using namespace maskc::proof;

/// How many ANDs deep a formula for a carry is followed.
constexpr unsigned kDepth = 2;

template <typename Name>
static Name inOnlyOne(ArrayRef<uint32_t> lhs, ArrayRef<uint32_t> rhs) {
  Name name;
  std::ranges::set_symmetric_difference(lhs, rhs, std::back_inserter(name));
  return name;
}

CarryForms::CarryForms(const Graph &graph, size_t maxTerms) : graph(graph), maxTerms(maxTerms) {
  numbers[names.front()] = 0;
}

CarryForms::Sum CarryForms::plus(const Sum &lhs, const Sum &rhs, int sign) {
  Sum total;
  total.reserve(lhs.size() + rhs.size());
  const auto *next = lhs.begin();
  for (auto [atom, own] : rhs) {
    while (next != lhs.end() && next->first < atom)
      total.push_back(*next++);
    int64_t multiple = int64_t{sign} * own;
    if (next != lhs.end() && next->first == atom)
      multiple += next++->second;
    // Nothing that is computed from here on is used.
    if (!llvm::isInt<31>(multiple))
      terms = maxTerms + 1;
    if (multiple)
      total.emplace_back(atom, multiple);
  }
  total.append(next, lhs.end());
  return total;
}

Bit CarryForms::named(ArrayRef<uint32_t> name) {
  if (auto known = numbers.find(name); known != numbers.end())
    return 2 * known->second;
  // What a name takes besides its atoms, counted in terms.
  constexpr size_t kPerName = 16;
  terms += name.size() + kPerName;
  names.push_back(name.copy(storage));
  sums.emplace_back();
  return 2 * (numbers[names.back()] = names.size() - 1);
}

Bit CarryForms::parityOf(const Sum &sum) {
  Name name;
  bool isInverted = false;
  for (auto [atom, multiple] : sum) {
    if (multiple % 2 && atom)
      name.push_back(atom);
    isInverted |= multiple % 2 && !atom;
  }
  return named(name) ^ isInverted;
}

Bit CarryForms::asBit(const Sum &sum) {
  Bit bit = parityOf(sum);
  if (bit > kOne && sums[bit / 2].empty()) {
    sums[bit / 2] = bit % 2 ? plus({{0, 1}}, sum, -1) : sum;
    terms += sum.size();
  }
  return bit;
}

CarryForms::Sum CarryForms::sumOf(Bit bit, const Sum &like) {
  if (bit > kOne && sums[bit / 2].empty()) {
    // Any signs are right. These leave the shortest carry.
    Sum own;
    if (bit % 2)
      own.emplace_back(0, 1);
    for (uint32_t atom : names[bit / 2]) {
      const auto *term = llvm::lower_bound(like, std::pair(atom, INT32_MIN));
      own.emplace_back(atom, term != like.end() && term->second < 0 ? -1 : 1);
    }
    own.emplace_back(atoms.size(), -2);
    atoms.push_back({.halved = bit / 2});
    asBit(own);
  }
  return bit % 2 ? plus({{0, 1}}, sums[bit / 2], -1) : sums[bit / 2];
}

std::pair<Bit, CarryForms::Sum> CarryForms::split(const Sum &total) {
  Bit low = parityOf(total);
  Sum rest = plus(total, sumOf(low, total), -1);
  for (auto &term : rest)
    term.second /= 2;
  return {low, rest};
}

Bit CarryForms::input(NodeId variable, unsigned position) {
  atoms.push_back({.variable = variable, .position = position});
  return asBit({{atoms.size() - 1, 1}});
}

Bit CarryForms::differ(Bit lhs, Bit rhs) {
  if (lhs <= kOne || rhs <= kOne || isFull())
    return isFull() ? kZero : lhs ^ rhs;
  return named(inOnlyOne<Name>(names[lhs / 2], names[rhs / 2])) ^ (lhs ^ rhs) % 2;
}

Bit CarryForms::both(Bit lhs, Bit rhs) {
  if (lhs > rhs)
    std::swap(lhs, rhs);
  if (lhs == kZero || lhs == (rhs ^ 1) || isFull())
    return kZero;
  if (lhs == kOne || lhs == rhs)
    return rhs;
  if (std::optional<Bit> carry = asCarry(lhs, rhs))
    return *carry;
  Bit product = asBit(split(plus(sumOf(lhs), sumOf(rhs))).second);
  factors[product] = {lhs, rhs};
  return product;
}

Bits CarryForms::sum(const Bits &lhs, const Bits &rhs, size_t bits, bool subtracts) {
  Bits word(bits, kZero);
  Sum carry = sumOf(subtracts);
  for (size_t position = 0; position < bits && !isFull(); ++position) {
    Bit left = position < lhs.size() ? lhs[position] : kZero;
    Bit right = (position < rhs.size() ? rhs[position] : kZero) ^ subtracts;
    if (left <= kOne && right <= kOne) {
      // The carry itself becomes a bit, so its sum needs no new atom.
      word[position] = asBit(carry) ^ left ^ right;
      if (left == right)
        carry = sumOf(left);
    } else if (carry.empty() && (left == kZero || right == kZero)) {
      word[position] = left | right;
    } else {
      std::tie(word[position], carry) = split(plus(plus(sumOf(left), sumOf(right)), carry));
    }
    if (position + 1 == bits && word.back() > kOne) {
      adders[word.back() / 2].push_back({left, right, word.back(), carry});
      terms += carry.size();
    }
  }
  return word;
}

std::optional<uint8_t> CarryForms::truthTable(Bit bit, ArrayRef<std::pair<Bit, uint8_t>> known,
                                              unsigned depth) const {
  for (auto [other, table] : known)
    if (other / 2 == bit / 2)
      return other == bit ? table : ~table;
  for (Bit product : {bit, bit ^ 1}) {
    auto found = factors.find(product);
    if (found == factors.end() || !depth)
      continue;
    std::optional<uint8_t> lhs = truthTable(found->second.first, known, depth - 1);
    std::optional<uint8_t> rhs = truthTable(found->second.second, known, depth - 1);
    if (lhs && rhs)
      return product == bit ? *lhs & *rhs : ~(*lhs & *rhs);
  }
  return std::nullopt;
}

/// Code gets the carry out of a word from the top bits of the operands and of their sum. Gives that
/// carry or its complement, if the AND of `lhs` and `rhs` equals it for all values of those three.
std::optional<Bit> CarryForms::asCarryOf(const Adder &adder, Bit lhs, Bit rhs) {
  std::array<std::pair<Bit, uint8_t>, 4> known{
      {{kZero, 0}, {adder.lhs, 0xaa}, {adder.rhs, 0xcc}, {adder.sum, 0xf0}}};
  auto tableOf = [&](Bit bit) { return truthTable(bit, known, kDepth); };
  uint8_t a = *tableOf(adder.lhs), b = *tableOf(adder.rhs);
  uint8_t carry = (a & b) | ((a | b) & ~*tableOf(adder.sum));
  std::optional<uint8_t> left = tableOf(lhs), right = tableOf(rhs);
  if (!left || !right)
    return std::nullopt;
  uint8_t differences = (*left & *right) ^ carry;
  if (differences != 0 && differences != 0xff)
    return std::nullopt;
  // Its name may have another sum already. Only this one cancels with those of the word below.
  Bit bit = asBit(adder.carry);
  if (sumOf(bit) != adder.carry) {
    names.push_back(ArrayRef(names[bit / 2]));
    sums.emplace_back();
    bit = 2 * (names.size() - 1) + bit % 2;
    sums.back() = bit % 2 ? plus({{0, 1}}, adder.carry, -1) : adder.carry;
  }
  return bit ^ (differences != 0);
}

std::optional<Bit> CarryForms::asCarry(Bit lhs, Bit rhs) {
  constexpr size_t kLatest = 8;
  SmallVector<std::pair<Bit, unsigned>> near{{lhs, 0}, {rhs, 0}};
  while (!near.empty()) {
    auto [bit, depth] = near.pop_back_val();
    for (Bit product : {bit, bit ^ 1})
      if (auto found = factors.find(product); found != factors.end() && depth < kDepth)
        near.append({{found->second.first, depth + 1}, {found->second.second, depth + 1}});
    if (auto found = adders.find(bit / 2); found != adders.end())
      for (const Adder &adder : llvm::reverse(ArrayRef(found->second).take_back(kLatest)))
        if (std::optional<Bit> carry = asCarryOf(adder, lhs, rhs))
          return carry;
  }
  return std::nullopt;
}

std::optional<Bits> CarryForms::bitsOf(NodeId id) {
  for (NodeId next : graph.cone(id, [&](NodeId own) { return words.contains(own); })) {
    if (isFull() || words.contains(next))
      continue;
    Bits word = blast(*this, graph, next, words);
    terms += std::max<size_t>(word.size(), 32);
    words[next] = std::move(word);
  }
  return isFull() ? std::nullopt : std::optional(words[id]);
}

SmallVector<uint32_t> CarryForms::markCarried(ArrayRef<Name> rows) {
  marks.resize(atoms.size());
  ++mark;
  SmallVector<uint32_t> carried;
  llvm::SmallDenseSet<uint32_t, 64> inRows;
  auto open = [&](uint32_t carry) {
    for (uint32_t atom : names[atoms[carry].halved])
      if (std::exchange(marks[atom], mark) != mark)
        carried.push_back(atom);
  };
  for (const Name &row : rows)
    for (uint32_t atom : row)
      if (atoms[atom].halved && marks[atom] != mark && inRows.insert(atom).second)
        open(atom);
  // NOLINTNEXTLINE(modernize-loop-convert): it grows.
  for (size_t next = 0; next < carried.size(); ++next)
    open(carried[next]);
  return carried;
}

std::pair<SmallVector<CarryForms::Name>, SmallVector<uint32_t>>
CarryForms::dropHidden(ArrayRef<Bit> bits) {
  auto rows = llvm::map_to_vector(bits, [&](Bit bit) { return Name(names[bit / 2]); });
  auto hides = [&](uint32_t atom) {
    if (atoms[atom].halved || marks[atom] == mark)
      return false;
    const Node &variable = graph[atoms[atom].variable];
    return variable.kind == Node::Random && !variable.modulus;
  };
  SmallVector<uint32_t> left;
  // Each row that goes takes its carries along, and so frees the random bits below it.
  for (bool hasDropped = true; std::exchange(hasDropped, false);) {
    llvm::erase_if(rows, [](const Name &row) { return row.empty(); });
    left = markCarried(rows);
    for (Name &row : rows) {
      const uint32_t *pivot = llvm::find_if(row, hides);
      if (pivot == row.end())
        continue;
      uint32_t random = *pivot;
      Name hidden = std::exchange(row, {});
      for (Name &other : rows)
        if (llvm::binary_search(other, random))
          other = inOnlyOne<Name>(other, hidden);
      hasDropped = true;
    }
  }
  for (const Name &row : rows)
    llvm::append_range(left, row);
  llvm::sort(left);
  left.erase(llvm::unique(left), left.end());
  return {rows, left};
}

NodeIds CarryForms::variablesLeft(ArrayRef<Bit> bits) {
  llvm::SmallSetVector<NodeId, 4> variables;
  for (uint32_t atom : dropHidden(bits).second)
    if (!atoms[atom].halved)
      variables.insert(atoms[atom].variable);
  return NodeIds(variables.getArrayRef());
}

std::optional<Tuple> CarryForms::tupleLeft(ArrayRef<Bit> bits) {
  /// An atom is `least` plus a word, which is at most `span`.
  struct Value {
    NodeId word;
    int64_t least, span;
  };
  auto [rows, left] = dropHidden(bits);
  Tuple tuple;
  Graph &to = tuple.graph;
  auto widthOf = [](uint64_t span) { return std::max(llvm::bit_width(span), 1); };
  llvm::DenseMap<NodeId, NodeId> variables;
  llvm::DenseMap<uint32_t, Value> values{{0, {to.constant(0, 1), 1, 0}}};
  for (uint32_t atom : left) {
    auto [halved, variable, position] = atoms[atom];
    if (!halved) {
      if (!variables.contains(variable))
        variables[variable] = to.add(graph[variable]);
      values[atom] = {to.binary(Opcode::Shr, variables[variable], to.constant(position, 32), 1), 0,
                      1};
      continue;
    }
    // The sum of its name ends with twice this atom, and is 0 or 1. The other multiples are 1 or
    // -1.
    Sum own = sums[halved].back().second < 0 ? sums[halved] : plus({{0, 1}}, sums[halved], -1);
    Value total{to.constant(0, 1), 0, 0};
    for (auto [term, sign] : ArrayRef(own).drop_back()) {
      auto [word, least, span] = values.at(term);
      if (sign < 0)
        word = to.binary(Opcode::Sub, to.constant(span, 32), word, widthOf(span));
      total.least += sign < 0 ? -least - span : least;
      total.span += span;
      total.word = to.binary(Opcode::Add, total.word, word, widthOf(total.span));
    }
    int64_t odd = total.least & 1, span = total.span + odd;
    if (!llvm::isInt<16>(span) || !llvm::isInt<32>(total.least))
      return std::nullopt;
    NodeId word = to.binary(Opcode::Add, total.word, to.constant(odd, 1), widthOf(span));
    values[atom] = {to.binary(Opcode::Shr, word, to.constant(1, 1), widthOf(span / 2)),
                    total.least >> 1, span / 2};
  }
  // An inverted bit tells the same.
  for (const Name &row : rows) {
    NodeId parity = to.constant(0, 1);
    for (uint32_t atom : row)
      parity = to.binary(Opcode::Xor, parity, values.at(atom).word, 1);
    tuple.roots.push_back(parity);
  }
  return tuple;
}
