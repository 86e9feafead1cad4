//===- Planes.cpp - A circuit on bit planes -------------------------------===//

#include "passes/Bitslice/Planes.h"

#include "passes/Bitslice/Costs.h"

using namespace maskc;
using namespace maskc::mask;

constexpr Plane kZero = 0, kOne = 1;

bool PlaneCircuit::supports(Operation *op) {
  if (isa<CastOp>(op))
    return true;
  if (op->getNumResults() != 1 || !isa<BoolType>(op->getResult(0).getType()))
    return false;
  auto isKnown = [](Value operand) {
    return isa<BoolType>(operand.getType()) || constantOf(operand);
  };
  return isa<LinearOp, ResizeOp, SharewiseParityOp, EmbedOp, LiteralOp, IsolateOp, SecAndOp,
             SecAddOp, SecLessOp, SubstituteOp, RefreshOp, FreshOp, RecombineOp>(op) &&
         llvm::all_of(op->getOperands(), isKnown);
}

Plane PlaneCircuit::add(Gate gate) {
  Plane plane = 2 * gates.size();
  // Each of these draws its own randomness, and is there for that.
  if (gate.kind != Gate::Gadget) {
    auto [entry, isNew] = known.try_emplace({gate.kind, gate.lhs, gate.rhs, gate.among}, plane);
    if (!isNew) {
      Gate &same = gates[entry->second / 2];
      same.isShared |= same.origin != current;
      return entry->second;
    }
  }
  if (gate.kind != Gate::Input)
    std::tie(gate.origin, gate.adder) = std::pair(current, currentAdder);
  gates.push_back(gate);
  return plane;
}

Plane PlaneCircuit::input(unsigned source, unsigned bit, ShareSet among) {
  return add({Gate::Input, source, bit, among});
}

Plane PlaneCircuit::differ(Plane lhs, Plane rhs) {
  Plane inverted = (lhs ^ rhs) & 1, low = std::min(lhs, rhs) & ~1U, high = std::max(lhs, rhs) & ~1U;
  if (low == high || low == kZero)
    return inverted ^ low ^ high;
  return inverted ^ add({Gate::Xor, low, high, among(low) | among(high)});
}

Plane PlaneCircuit::both(Plane lhs, Plane rhs) {
  if (lhs > rhs)
    std::swap(lhs, rhs);
  if (lhs == kZero || lhs == (rhs ^ 1))
    return kZero;
  return lhs == kOne || lhs == rhs ? rhs : add({Gate::And, lhs, rhs, among(lhs) | among(rhs)});
}

Plane PlaneCircuit::majority(Plane first, Plane second, Plane third) {
  std::array planes{first, second, third};
  llvm::sort(planes);
  if (Plane least = planes[0]; isConstant(least))
    return both(planes[1] ^ least, planes[2] ^ least) ^ least;
  // The first XOR is also a part of the sum.
  return differ(first, both(differ(first, second), differ(first, third)));
}

/// All of x + y or x - y but the sum.
PlaneCircuit::Adder &PlaneCircuit::ripple(const Planes &x, const Planes &y, bool borrows) {
  currentAdder = adders.size();
  Adder &adder = adders.emplace_back(Adder{current, borrows, x, y, {kZero}});
  for (auto [lhs, rhs] : llvm::zip(adder.x, y)) {
    lhs ^= borrows;
    size_t gate = gates.size();
    adder.carries.push_back(majority(lhs, rhs, adder.carries.back()));
    while (gate < gates.size() && gates[gate].kind != Gate::And)
      ++gate;
    adder.products.push_back(gate < gates.size() ? 2 * gate : kZero);
  }
  return adder;
}

Planes PlaneCircuit::substitute(SubstituteOp box, const Planes &index) {
  Planes wires{kZero};
  wires.append(index);
  auto read = [&](int64_t edge) -> Plane { return wires[edge / 2] ^ edge % 2; };
  for (ArrayRef<int64_t> rest = box.getGates(); !rest.empty(); rest = rest.drop_front(3)) {
    Plane lhs = read(rest[1]), rhs = read(rest[2]);
    wires.push_back(rest[0] ? both(lhs, rhs) : differ(lhs, rhs));
  }
  return llvm::map_to_vector<32>(box.getOutputs(), read);
}

Plane PlaneCircuit::gadget(Plane lhs, Plane rhs) {
  ShareSet all = allSharesOf(current->getResult(0).getType());
  return add({Gate::Gadget, lhs, rhs,
              isa<RecombineOp>(current) ? 1 : all & ~ShareSet{isa<FreshOp>(current)}});
}

Plane PlaneCircuit::bitOf(unsigned bit, ArrayRef<Planes> operands) {
  auto of = [&](size_t operand, int64_t position) -> Plane {
    if (std::optional<uint64_t> known = constantOf(current->getOperand(operand)))
      return *known >> position & 1;
    return position >= 0 && position < std::ssize(operands[operand]) ? operands[operand][position]
                                                                     : kZero;
  };
  unsigned bits = bitsOf(current->getResult(0).getType());
  auto shift = [&]() -> int64_t {
    return *constantOf(current->getOperand(1)) % (bits > kRegisterBits ? 64 : 32);
  };
  return TypeSwitch<Operation *, Plane>(current)
      .Case<CastOp, ResizeOp, EmbedOp>([&](auto) { return of(0, bit); })
      .Case([&](LiteralOp literal) { return literal.getValue() >> bit & 1; })
      .Case([&](XorOp) { return differ(of(0, bit), of(1, bit)); })
      .Case([&](AndOp) { return both(of(0, bit), of(1, bit)); })
      .Case([&](ShlOp) { return of(0, bit - shift()); })
      .Case([&](ShrOp) { return of(0, bit + shift()); })
      .Case([&](RotlOp rotation) {
        return of(0, (bit + bits - *constantOf(rotation.getRhs()) % bits) % bits);
      })
      .Case([&](SharewiseParityOp parity) {
        Plane sum = kZero;
        for (uint64_t rest = parity.getMasks()[bit]; rest; rest &= rest - 1)
          sum = differ(sum, of(0, llvm::countr_zero(rest)));
        return sum;
      })
      .Case([&](IsolateOp isolate) {
        // A constant is in share 0.
        Plane inverted = of(0, bit) & 1, plane = of(0, bit) ^ inverted;
        ShareSet own = ShareSet{1} << isolate.getShare();
        if (among(plane) != own)
          plane = among(plane) & own ? add({Gate::Isolate, plane, 0, own}) : kZero;
        return plane ^ (inverted & own);
      })
      .Case([&](SecAndOp product) {
        bool folds = product.getVariant() == AndVariant::PINI;
        return folds ? both(of(0, bit), of(1, bit)) : gadget(of(0, bit), of(1, bit));
      })
      .Case([&](FreshOp) { return gadget(kZero, kZero); })
      .Case<RefreshOp, RecombineOp>([&](auto) { return gadget(of(0, bit), kZero); });
}

Planes PlaneCircuit::apply(Operation *op, ArrayRef<Planes> operands) {
  current = op;
  currentAdder = std::nullopt;
  if (isa<SecLessOp>(op))
    return {ripple(operands[0], operands[1], /*borrows=*/true).carries.back()};
  if (auto box = dyn_cast<SubstituteOp>(op))
    return substitute(box, operands[0]);
  if (auto sum = dyn_cast<SecAddOp>(op)) {
    Adder &adder = ripple(operands[0], operands[1], sum.getSubtracts());
    for (auto [x, y, carry] : llvm::zip(operands[0], operands[1], adder.carries))
      adder.sums.push_back(differ(differ(x, y), carry));
    return adder.sums;
  }
  Planes result;
  for (unsigned bit = 0; bit < bitsOf(op->getResult(0).getType()); ++bit)
    result.push_back(bitOf(bit, operands));
  // The proof of a conversion takes its bits from the lowest up, so each waits for the one below.
  for (size_t bit = 1; bit < result.size() && isa<RecombineOp>(op); ++bit)
    gates[result[bit] / 2].rhs = result[bit - 1];
  return result;
}

SmallVector<Plane, 2> PlaneCircuit::operandsOf(Plane plane) const {
  const Gate &gate = gates[plane / 2];
  if (isConstant(plane) || (gate.kind == Gate::Input && plane % 2 == 0))
    return {};
  if (plane % 2)
    return {plane - 1};
  if (gate.kind == Gate::And)
    return {gate.lhs & ~1U, gate.rhs & ~1U};
  SmallVector<Plane, 2> operands{gate.lhs, gate.rhs};
  if (gate.kind >= Gate::Isolate && !(isa<RecombineOp>(gate.origin) && gate.rhs))
    operands.truncate(gate.origin->getNumOperands());
  return operands;
}

void PlaneCircuit::require(ArrayRef<Plane> planes) {
  constexpr ShareSet kAll = ~ShareSet{0};
  for (Plane plane : planes) {
    gates[plane / 2].read = kAll;
    gates[plane / 2].isOutput = true;
  }
  for (SmallVector<Plane> pending(planes); !pending.empty();) {
    Plane plane = pending.pop_back_val() & ~1U;
    Gate &gate = gates[plane / 2];
    if (std::exchange(gate.isRequired, true))
      continue;
    for (Plane operand : operandsOf(plane)) {
      gates[operand / 2].read |= gate.kind == Gate::Isolate ? gate.among : kAll;
      ++gates[operand / 2].readers;
      pending.push_back(operand);
    }
  }
}

void PlaneCircuit::chainTrees() {
  constexpr size_t kFewestLeaves = 4, kMostLeaves = 64;
  // The gates of an adder or of an S-box keep their order.
  auto isFree = [&](const Gate &gate) {
    return gate.kind == Gate::And && gate.isRequired && isa<SecAndOp>(gate.origin);
  };
  DenseSet<Plane> inner;
  for (Plane root = 2 * gates.size(); (root -= 2);) {
    if (!isFree(gateOf(root)) || inner.contains(root))
      continue;
    Planes leaves;
    for (Planes pending{gateOf(root).lhs, gateOf(root).rhs}; !pending.empty();) {
      Plane plane = pending.pop_back_val();
      const Gate &gate = gateOf(plane);
      if (plane % 2 || !isFree(gate) || gate.readers > 1 || gate.isOutput ||
          leaves.size() + pending.size() + 2 > kMostLeaves) {
        leaves.push_back(plane);
      } else {
        inner.insert(plane);
        pending.append({gate.lhs, gate.rhs});
      }
    }
    // Where a tree starts on fewer shares, a chain could have larger gates.
    auto isNarrow = [&](Plane leaf) { return among(leaf) != among(root); };
    if (leaves.size() < kFewestLeaves || llvm::any_of(leaves, isNarrow))
      continue;
    llvm::sort(leaves);
    addChain(root, leaves);
  }
}

/// Its gates are its own even where the tree has the same, since only one of the two is built.
void PlaneCircuit::addChain(Plane root, const Planes &leaves) {
  Adder chain{gateOf(root).origin, false, leaves, Planes(leaves.size(), kZero), {kOne, leaves[0]}};
  chain.products = {kZero};
  chain.replaces = root;
  for (Plane leaf : llvm::drop_begin(leaves)) {
    chain.products.push_back(2 * gates.size());
    gates.push_back({Gate::And, chain.carries.back(), leaf, among(root), chain.op});
    gates.back().adder = adders.size();
    chain.carries.push_back(chain.products.back());
  }
  adders.push_back(chain);
}

ShareSet PlaneCircuit::sharesReadOf(unsigned source) const {
  ShareSet shares = 0;
  for (const Gate &gate : gates)
    if (gate.kind == Gate::Input && gate.lhs == source)
      shares |= gate.read;
  return shares;
}

ShareSet PlaneCircuit::sharesOf(ArrayRef<Plane> planes) const {
  ShareSet shares = 0;
  // An inversion is in share 0.
  for (Plane plane : planes)
    shares |= among(plane) | plane % 2;
  return shares;
}

uint64_t PlaneCircuit::requiredOf(unsigned source) const {
  uint64_t bits = 0;
  for (const Gate &gate : gates)
    if (gate.isRequired && gate.kind == Gate::Input && gate.lhs == source)
      bits |= uint64_t{1} << gate.rhs;
  return bits;
}

uint64_t PlaneCircuit::cost() const {
  uint64_t total = 0;
  for (const Gate &gate : gates)
    if (gate.isRequired && (gate.kind == Gate::And || gate.kind == Gate::Gadget))
      total += costOfGate(
          llvm::popcount(gate.kind == Gate::And ? gate.among : sharesAmong(gate.origin)));
  return total;
}

Value PlaneCircuit::buildOne(SharingBuilder &b, Plane plane) {
  const Gate &gate = gates[plane / 2];
  Type type = b.boolean(kRegisterBits);
  if (isConstant(plane))
    return b.literal(plane ? lowBits(kRegisterBits) : 0, type);
  Values operands =
      llvm::map_to_vector(operandsOf(plane), [&](Plane p) { return built.lookup(p); });
  if (plane % 2)
    return b.invert(operands[0], /*among=*/1);
  switch (gate.kind) {
  case Gate::Xor:
    return b.bitXor(operands[0], operands[1]);
  case Gate::And:
    // An inversion must be in a share that the gate reads, and is cheapest in one that is in use.
    for (auto [operand, edge] : llvm::zip(operands, std::array{gate.lhs, gate.rhs}))
      if (edge % 2)
        operand = b.invert(operand, among(edge));
    return b.bitAnd(operands[0], operands[1], gate.among);
  default: {
    Operation *copy = b.clone(*gate.origin);
    copy->setOperands(ArrayRef(operands).take_front(copy->getNumOperands()));
    copy->getResult(0).setType(type);
    return copy->getResult(0);
  }
  }
}

Value PlaneCircuit::build(SharingBuilder &b, Plane plane, Provide provide) {
  // A circuit can be as deep as it is long, so this does not recurse.
  for (SmallVector<Plane> pending{plane}; !pending.empty();) {
    Plane next = pending.back();
    if (Value value = next % 2 || built.contains(next) ? nullptr : provide(next))
      built[next] = value;
    if (built.contains(next)) {
      pending.pop_back();
      continue;
    }
    SmallVector<Plane, 2> missing = operandsOf(next);
    llvm::erase_if(missing, [&](Plane operand) { return built.contains(operand); });
    if (!missing.empty()) {
      // The later operand is mostly the deeper one, and the other need not wait in a register.
      pending.push_back(*llvm::max_element(missing));
      continue;
    }
    pending.pop_back();
    if (Operation *origin = gates[next / 2].origin)
      b.setLoc(origin->getLoc());
    Value value = buildOne(b, next);
    built[next] = value;
  }
  return built.lookup(plane);
}
