//===- AdderLoops.cpp - Builds the planes of a circuit, with its loops ----===//
// Sums leave a loop in an array, and a carry that would be spilled waits in one. Unlike a spill, a
// store there replaces a share of the same index, so the word need not be zeroed first.

#include "passes/Bitslice/AdderLoops.h"

using namespace maskc;
using namespace maskc::mask;

PlaneBuilder::PlaneBuilder(SharingBuilder &b, PlaneCircuit &circuit, ArrayRef<AdderLoop> loops,
                           Arrays input, Arrays newArray)
    : b(b), circuit(circuit), input(std::move(input)), newArray(std::move(newArray)) {
  for (const AdderLoop &loop : loops) {
    for (unsigned number : loop.adders) {
      const PlaneCircuit::Adder &adder = circuit.getAdders()[number];
      folded[number] = {&loop, circuit.gateOf(adder.products[loop.first]).among};
      if (adder.replaces)
        replaced[adder.replaces] = adder.carries.back();
    }
  }
}

Value PlaneBuilder::build(Plane plane) {
  return circuit.build(b, plane, [&](Plane own) { return provide(own); });
}

/// The other shares of the result are constants, so that the work on them folds away.
Value PlaneBuilder::load(Value array, Value index, ShareSet among) {
  Value plane = memref::LoadOp::create(b, array, index), kept;
  if (among == lowBits(b.shares))
    return plane;
  for (ShareSet rest = among; rest; rest &= rest - 1)
    kept = b.accumulate(kept, IsolateOp::create(b, plane, llvm::countr_zero(rest)));
  return kept;
}

void PlaneBuilder::store(Value plane, Value array, Value index, ShareSet among) {
  OpBuilder::InsertionGuard guard(b);
  SharewiseOp region = b.enterSharewise({plane, array}, among);
  memref::StoreOp::create(b, region.getShareArguments()[0], region.getShareArguments()[1], index);
}

Value PlaneBuilder::plus(Value counter, unsigned offset) {
  return arith::AddIOp::create(b, counter, b.index(offset));
}

/// With its inversion in one of the shares `among`.
Value PlaneBuilder::buildAmong(Plane plane, ShareSet among) {
  Value value = build(plane & ~1U);
  return plane % 2 ? b.invert(value, among) : value;
}

/// Null unless `plane` is an input, or comes from a loop.
Value PlaneBuilder::provide(Plane plane) {
  const PlaneCircuit::Gate &gate = circuit.gateOf(plane);
  if (gate.kind == PlaneCircuit::Gate::Input)
    return memref::LoadOp::create(b, input(gate.lhs), b.index(gate.rhs));
  if (Plane chain = replaced.lookup(plane))
    return build(chain);
  std::optional<unsigned> number = gate.adder;
  if (!number || !folded.contains(*number) || gate.isShared)
    return nullptr;
  const PlaneCircuit::Adder &adder = circuit.getAdders()[*number];
  Folded &own = folded[*number];
  auto loaded = [&](Value array, unsigned index, Plane stored) {
    b.setLoc(adder.op->getLoc());
    Value value = load(array, b.index(index), own.among);
    return stored == plane ? value : b.invert(value, own.among);
  };
  if (Plane carry = adder.carries[own.loop->end]; carry / 2 == plane / 2) {
    buildLoop(*own.loop);
    if (isa<SharingType>(own.carry.getType()))
      return carry == plane ? own.carry : b.invert(own.carry, own.among);
    return loaded(own.carry, 0, carry);
  }
  for (unsigned step = own.loop->first; step < own.loop->end && !adder.sums.empty(); ++step)
    if (adder.sums[step] / 2 == plane / 2)
      return loaded(sumsOf(*number, step, step + 1), step, adder.sums[step]);
  return nullptr;
}

/// An array with the sum of a folded adder, at least from bit `first` to `end` - 1.
Value PlaneBuilder::sumsOf(unsigned adder, unsigned first, unsigned end) {
  const Planes &sums = circuit.getAdders()[adder].sums;
  Folded &own = folded[adder];
  const AdderLoop &loop = *own.loop;
  buildLoop(loop);
  if (!own.sums) {
    own.sums = newArray(sums.size());
    own.stored = lowBits(loop.length()) << loop.first;
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointAfterValue(own.sum);
    store(own.sum, own.sums, plus(own.counter, loop.first), own.among);
  }
  for (unsigned bit = first; bit < end; ++bit) {
    if (own.stored >> bit & 1)
      continue;
    Value plane = buildAmong(sums[bit], own.among);
    store(plane, own.sums, b.index(bit), own.among);
    own.stored |= uint64_t{1} << bit;
  }
  return own.sums;
}

Value PlaneBuilder::arrayWith(const Planes &planes) {
  for (const auto &[adder, own] : folded)
    if (own.among == lowBits(b.shares) &&
        ArrayRef(circuit.getAdders()[adder].sums).take_front(planes.size()) == ArrayRef(planes))
      return sumsOf(adder, 0, planes.size());
  return nullptr;
}

/// What the loop reads that operand from: a plane, an array, or nothing.
Value PlaneBuilder::prepare(Operand &operand, ArrayRef<Plane> planes) {
  switch (operand.kind) {
  case Operand::Fixed:
    return build(operand.source);
  case Operand::Forwarded:
    return nullptr;
  case Operand::Input:
    return input(operand.source);
  case Operand::Sum:
    if (auto source = folded.find(operand.source);
        source != folded.end() && source->second.among == operand.among)
      return sumsOf(operand.source, operand.offset, operand.offset + planes.size());
    break;
  case Operand::Gathered:
    break;
  }
  operand = {.kind = Operand::Gathered, .among = std::max<ShareSet>(operand.among, 1)};
  Value array = newArray(planes.size());
  for (auto [step, plane] : llvm::enumerate(planes)) {
    Value value = buildAmong(plane, operand.among);
    store(value, array, b.index(static_cast<int64_t>(step)), operand.among);
  }
  return array;
}

/// All ones if bit `position` of `bits` is set, and otherwise zero.
static Value spreadBit(SharingBuilder &b, Value bits, Value position) {
  Value bit = arith::AndIOp::create(b, arith::ShRUIOp::create(b, bits, position), b.constant(1));
  return arith::SubIOp::create(b, b.constant(0), bit);
}

Value PlaneBuilder::read(const Operand &operand, Value prepared, const Folded &reader) {
  auto onlyInSteps = [&](Value plane, uint64_t steps) -> Value {
    if (steps == lowBits(reader.loop->length()))
      return plane;
    Value step = b.castPublic(reader.counter, b.getI32Type());
    Value word = b.constant(llvm::Lo_32(steps));
    if (reader.loop->length() > kRegisterBits) {
      Value isHigh = spreadBit(b, step, b.constant(llvm::Log2_32(kRegisterBits)));
      Value differs = b.constant(llvm::Lo_32(steps) ^ llvm::Hi_32(steps));
      word = arith::XOrIOp::create(b, arith::AndIOp::create(b, isHigh, differs), word);
      step = arith::AndIOp::create(b, step, b.constant(kRegisterBits - 1));
    }
    return AndOp::create(b, plane, spreadBit(b, word, step));
  };
  Value value = operand.kind == Operand::Forwarded ? folded[operand.source].sum
                : operand.kind != Operand::Fixed
                    ? load(prepared, plus(reader.counter, operand.offset), operand.among)
                : operand.present ? onlyInSteps(prepared, operand.present)
                                  : prepared;
  if (!operand.inverted)
    return value;
  Value ones = b.literal(lowBits(kRegisterBits), value.getType(), reader.among);
  return b.bitXor(value, onlyInSteps(ones, operand.inverted));
}

void PlaneBuilder::buildLoop(const AdderLoop &loop) {
  if (folded[loop.adders.front()].sum)
    return;
  SmallVector<std::pair<Operand, Value>> operands;
  for (unsigned number : loop.adders) {
    const PlaneCircuit::Adder &adder = circuit.getAdders()[number];
    for (const Planes *planes : {&adder.x, &adder.y}) {
      Operand operand = Operand::of(circuit, loop, *planes);
      Value prepared = prepare(operand, ArrayRef(*planes).slice(loop.first, loop.length()));
      operands.emplace_back(operand, prepared);
    }
  }
  Values inits, nexts;
  for (unsigned number : loop.adders) {
    Folded &own = folded[number];
    Value carry = buildAmong(circuit.getAdders()[number].carries[loop.first], own.among);
    // A loop would also carry the shares that are zero.
    if (own.among == lowBits(b.shares) && b.shares <= kMostSharesInRegisters) {
      inits.push_back(carry);
      continue;
    }
    own.carry = newArray(1);
    store(carry, own.carry, b.index(0), own.among);
  }

  Value zero = b.index(0), end = b.index(loop.length());
  auto steps = scf::ForOp::create(b, zero, end, b.index(1), inits);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(steps.getBody());
  for (auto [position, number] : llvm::enumerate(loop.adders)) {
    const PlaneCircuit::Adder &adder = circuit.getAdders()[number];
    Folded &own = folded[number];
    b.setLoc(adder.op->getLoc());
    own.counter = steps.getInductionVar();
    auto one = operands[2 * position], other = operands[2 * position + 1];
    // The first is read three times, so it had better have few shares.
    if (llvm::popcount(other.first.among) < llvm::popcount(one.first.among))
      std::swap(one, other);
    Value x = read(one.first, one.second, own), y = read(other.first, other.second, own);
    Value carry =
        own.carry ? load(own.carry, zero, own.among) : steps.getRegionIterArg(nexts.size());
    Value halfSum = b.bitXor(x, y), differs = b.bitXor(x, carry);
    own.sum = b.bitXor(halfSum, carry);
    if (adder.borrows)
      own.sum = b.invert(own.sum, own.among);
    Value next = b.bitXor(x, b.bitAnd(halfSum, differs, own.among));
    if (own.carry) {
      store(next, own.carry, zero, own.among);
    } else {
      own.carry = steps.getResult(nexts.size());
      nexts.push_back(next);
    }
  }
  if (!nexts.empty())
    scf::YieldOp::create(b, nexts);
}
