//===- Planes.cpp - A circuit on bit planes -------------------------------===//

#include "passes/Bitslice/Planes.h"

#include "passes/Bitslice/Costs.h"

using namespace maskc;
using namespace maskc::mask;

constexpr Plane kZero = 0, kOne = 1;

static bool isConstant(Plane plane) { return plane <= kOne; }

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
  if (gate.kind != Gate::Gadget)
    if (auto [entry, isNew] = known.try_emplace({gate.kind, gate.lhs, gate.rhs, gate.among}, plane);
        !isNew)
      return entry->second;
  gate.origin = current;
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

/// The carry into each bit of x + y, and out of the last; or the borrows of x - y.
Planes PlaneCircuit::carries(const Planes &x, const Planes &y, bool borrows) {
  Planes all{kZero};
  for (auto [lhs, rhs] : llvm::zip(x, y))
    all.push_back(majority(lhs ^ borrows, rhs, all.back()));
  return all;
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
  if (isa<SecLessOp>(op))
    return {carries(operands[0], operands[1], /*borrows=*/true).back()};
  if (auto box = dyn_cast<SubstituteOp>(op))
    return substitute(box, operands[0]);
  Planes result;
  if (auto sum = dyn_cast<SecAddOp>(op)) {
    Planes incoming = carries(operands[0], operands[1], sum.getSubtracts());
    for (auto [x, y, carry] : llvm::zip(operands[0], operands[1], incoming))
      result.push_back(differ(differ(x, y), carry));
    return result;
  }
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
  for (Plane plane : planes)
    gates[plane / 2].read = kAll;
  for (SmallVector<Plane> pending(planes); !pending.empty();) {
    Plane plane = pending.pop_back_val() & ~1U;
    Gate &gate = gates[plane / 2];
    if (std::exchange(gate.isRequired, true))
      continue;
    for (Plane operand : operandsOf(plane)) {
      gates[operand / 2].read |= gate.kind == Gate::Isolate ? gate.among : kAll;
      pending.push_back(operand);
    }
  }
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

Value PlaneCircuit::buildOne(SharingBuilder &b, Plane plane, Load load) {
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
  case Gate::Isolate:
  case Gate::Gadget: {
    Operation *copy = b.clone(*gate.origin);
    copy->setOperands(ArrayRef(operands).take_front(copy->getNumOperands()));
    copy->getResult(0).setType(type);
    return copy->getResult(0);
  }
  default:
    return load(gate.lhs, gate.rhs);
  }
}

Value PlaneCircuit::build(SharingBuilder &b, Plane plane, Load load) {
  // A circuit can be as deep as it is long, so this does not recurse.
  for (SmallVector<Plane> pending{plane}; !pending.empty();) {
    Plane next = pending.back();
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
    if (!built.contains(next)) {
      Value value = buildOne(b, next, load);
      built[next] = value;
    }
  }
  return built.lookup(plane);
}
