//===- Substitution.cpp - An S-box, on bit planes or on whole words -------===//

#include "passes/Bitslice/Substitution.h"

#include "passes/Bitslice/Costs.h"
#include "llvm/ADT/MapVector.h"

#include <bit>

using namespace maskc;
using namespace maskc::mask;

namespace {

/// Five bits have 32 products, which fit in one register.
constexpr unsigned kBitsInOneWord = 5;

struct Gate {
  int64_t wire, lhs, rhs;
};

/// Some XORs, and then the ANDs that they make possible.
struct Layer {
  SmallVector<Gate> xors, ands;
};

struct Work {
  uint64_t gates = 0, linear = 0;

  uint64_t cycles(SubstituteOp op) const {
    unsigned shares = op.getType().getShares();
    return gates * costOfGate(shares) * kCyclesOfUnit + cyclesOfLinear(linear + gates, shares);
  }
};

unsigned indexBits(SubstituteOp op) { return op.getInput().getType().getBits(); }

SmallVector<Layer, 0> layersOf(SubstituteOp op) {
  SmallVector<Layer, 0> layers;
  SmallVector<size_t> depths(1 + indexBits(op));
  for (ArrayRef<int64_t> rest = op.getGates(); !rest.empty(); rest = rest.drop_front(3)) {
    Gate gate{std::ssize(depths), rest[1], rest[2]};
    size_t depth = std::max(depths[gate.lhs / 2], depths[gate.rhs / 2]);
    layers.resize(std::max(layers.size(), depth + 1));
    (rest[0] ? layers[depth].ands : layers[depth].xors).push_back(gate);
    depths.push_back(depth + rest[0]);
  }
  return layers;
}

/// The rotations that put copies of `lanes` side by side. An unmasked AND is too cheap for that.
SmallVector<int> slotsFor(SubstituteOp op, uint32_t lanes) {
  SmallVector<int> slots{0};
  uint32_t taken = lanes;
  for (int amount = 1; amount < 32 && op.getType().getShares() > 1; ++amount) {
    if (uint32_t copy = std::rotl(lanes, amount); !(copy & taken)) {
      taken |= copy;
      slots.push_back(amount);
    }
  }
  return slots;
}

class CircuitBuilder {
public:
  CircuitBuilder(SharingBuilder &b, SubstituteOp op, ArrayRef<Value> planes, uint32_t lanes)
      : b(b), op(op), lanes(lanes), slots(slotsFor(op, lanes)) {
    wires.push_back({b.literal(0, b.boolean(kRegisterBits))});
    for (Value plane : planes)
      wires.push_back({plane});
    wires.resize(wires.size() + op.getGates().size() / 3);
  }

  Values run() {
    for (const Layer &layer : layersOf(op)) {
      for (const Gate &gate : layer.xors)
        buildXor(gate);
      for (size_t start = 0; start < layer.ands.size(); start += slots.size())
        buildAnds(llvm::to_vector(ArrayRef(layer.ands).drop_front(start).take_front(slots.size())));
    }
    Values planes;
    for (int64_t edge : op.getOutputs()) {
      Wire &wire = wires[edge / 2];
      wire = {alone(wire)};
      planes.push_back(edge / 2 ? wire.word : nullptr);
    }
    return planes;
  }

private:
  /// A wire stays in the word that it shares with others, since XORs can rotate it for free.
  struct Wire {
    Value word;
    int slot = 0;
    bool isAlone = true;
  };

  /// In slot 0.
  Value alone(const Wire &wire) {
    Value word = wire.isAlone ? wire.word : b.select(wire.word, std::rotl(lanes, wire.slot));
    return b.rotateLeft(word, -wire.slot);
  }

  void buildXor(const Gate &gate) {
    Wire lhs = wires[gate.lhs / 2], rhs = wires[gate.rhs / 2];
    Value sum = b.accumulate(lhs.word, b.rotateLeft(rhs.word, lhs.slot - rhs.slot));
    sum = b.flip(sum, (gate.lhs ^ gate.rhs) % 2 ? std::rotl(lanes, lhs.slot) : 0);
    wires[gate.wire] = {sum, lhs.slot, lhs.isAlone && rhs.isAlone};
  }

  /// The wires that lie in one word and move equally far are cut out together.
  struct Piece {
    uint32_t positions = 0;
    bool isAlone = true;
  };
  using Pieces = llvm::SmallMapVector<std::pair<Value, int>, Piece, 8>;

  Pieces piecesOf(ArrayRef<Gate> gates, int64_t Gate::*operand) const {
    Pieces pieces;
    for (auto [gate, slot] : llvm::zip(gates, slots)) {
      const Wire &wire = wires[gate.*operand / 2];
      Piece &piece = pieces[{wire.word, (slot - wire.slot) & 31}];
      piece = {piece.positions | std::rotl(lanes, wire.slot), wire.isAlone};
    }
    return pieces;
  }

  /// Exchanges gates, and the operands of one, for as long as that leaves fewer instructions.
  void arrange(MutableArrayRef<Gate> gates) const {
    auto cost = [&] {
      size_t instructions = 0;
      for (auto operand : {&Gate::lhs, &Gate::rhs})
        for (const Piece &piece : llvm::make_second_range(piecesOf(gates, operand)))
          instructions += piece.isAlone ? 1 : 2;
      return instructions;
    };
    for (size_t least = cost(), before = 0; std::exchange(before, least) != least;) {
      auto attempt = [&](auto &one, auto &other) {
        std::swap(one, other);
        if (size_t own = cost(); own < least)
          least = own;
        else
          std::swap(one, other);
      };
      for (auto [place, gate] : llvm::enumerate(gates)) {
        attempt(gate.lhs, gate.rhs);
        for (Gate &earlier : gates.take_front(place))
          attempt(gate, earlier);
      }
    }
  }

  Value pack(ArrayRef<Gate> gates, int64_t Gate::*operand) {
    Value word;
    for (auto [source, piece] : piecesOf(gates, operand))
      word = b.accumulate(
          word, b.rotateLeft(b.select(source.first, piece.isAlone ? ~0U : piece.positions),
                             source.second));
    uint32_t inverted = 0;
    for (auto [gate, slot] : llvm::zip(gates, slots))
      inverted |= gate.*operand % 2 ? std::rotl(lanes, slot) : 0;
    // One word is cheaper to keep than its parts.
    for (auto [gate, slot] : llvm::zip(gates, slots))
      wires[gate.*operand / 2] = {word, slot, gates.size() == 1};
    return b.flip(word, inverted);
  }

  void buildAnds(SmallVector<Gate> gates) {
    arrange(gates);
    Value lhs = pack(gates, &Gate::lhs), rhs = pack(gates, &Gate::rhs);
    Value products = b.bitAnd(lhs, rhs, allSharesOf(lhs.getType()));
    for (auto [gate, slot] : llvm::zip(gates, slots))
      wires[gate.wire] = {products, slot, gates.size() == 1};
  }

  SharingBuilder &b;
  SubstituteOp op;
  uint32_t lanes;
  SmallVector<int> slots;
  SmallVector<Wire> wires;
};

Work workOnPlanes(SubstituteOp op, uint32_t lanes) {
  Work work;
  size_t slots = slotsFor(op, lanes).size();
  for (const Layer &layer : layersOf(op)) {
    uint64_t gates = llvm::divideCeil(layer.ands.size(), slots);
    work.gates += gates;
    work.linear += layer.xors.size() + 4 * (layer.ands.size() - gates);
  }
  return work;
}

Work workOfOneLane(SubstituteOp op) {
  Work work = workOnPlanes(op, 1);
  work.linear += indexBits(op) + op.getOutputs().size();
  return work;
}

Work workOfNormalForm(SubstituteOp op) {
  unsigned low = std::min(indexBits(op), kBitsInOneWord), maps = 1U << (indexBits(op) - low);
  uint64_t gates = low - 1 + maps - 1, diagonals = (1U << low) + op.getOutputs().size();
  return {gates, 4 * gates + 2 * diagonals * maps};
}

bool prefersOwnCircuit(SubstituteOp op) {
  Work own = workOfOneLane(op), normal = workOfNormalForm(op);
  return own.gates <= normal.gates && own.cycles(op) < normal.cycles(op);
}

Value buildOneLane(SharingBuilder &b, SubstituteOp op) {
  Value index = b.sized(op.getInput(), kRegisterBits), entry;
  Values planes;
  for (unsigned bit = 0; bit < indexBits(op); ++bit)
    planes.push_back(b.select(b.shiftRight(index, bit), 1));
  uint32_t inverted = 0;
  for (auto [bit, plane] : llvm::enumerate(buildOnPlanes(b, op, planes, 1))) {
    inverted |= op.getOutputs()[bit] % 2 << bit;
    if (plane)
      entry = b.accumulate(entry, b.shiftLeft(plane, bit));
  }
  return b.sized(b.flip(entry, inverted), op.getType().getBits());
}

Value parities(SharingBuilder &b, Value input, ArrayRef<int64_t> masks) {
  return SharewiseParityOp::create(b, b.boolean(masks.size()), input, masks);
}

Value timesBit(SharingBuilder &b, Value value, Value index, unsigned bit) {
  Value copies = parities(b, index, SmallVector<int64_t>(bitsOf(value.getType()), 1 << bit));
  return b.bitAnd(value, copies, allSharesOf(value.getType()));
}

/// Horner's rule in the high bits. In the low ones, the polynomial is a linear map of `products`.
Value evaluate(SharingBuilder &b, SubstituteOp op, ArrayRef<int64_t> coefficients, Value products) {
  if (coefficients.size() == bitsOf(products.getType())) {
    SmallVector<int64_t> masks(op.getType().getBits());
    for (auto [bit, selected] : llvm::enumerate(masks))
      for (auto [monomial, coefficient] : llvm::enumerate(coefficients))
        selected |= (coefficient >> bit & 1) << monomial;
    return parities(b, products, masks);
  }
  size_t half = coefficients.size() / 2;
  Value rest = evaluate(b, op, coefficients.take_front(half), products);
  if (llvm::count(coefficients.drop_front(half), 0) == static_cast<int64_t>(half))
    return rest;
  Value factor = evaluate(b, op, coefficients.drop_front(half), products);
  return b.bitXor(rest, timesBit(b, factor, op.getInput(), llvm::Log2_64(half)));
}

Value buildNormalForm(SharingBuilder &b, SubstituteOp op) {
  // The Moebius transform: entry m becomes the coefficient of the product of the bits in m.
  SmallVector<int64_t> coefficients(op.getTable());
  for (size_t step = 1; step < coefficients.size(); step *= 2)
    for (size_t monomial = 0; monomial < coefficients.size(); ++monomial)
      coefficients[monomial] ^= monomial & step ? coefficients[monomial ^ step] : 0;
  Value products = b.flip(parities(b, op.getInput(), {0, 1}), 1);
  for (unsigned bit = 1; bit < std::min(indexBits(op), kBitsInOneWord); ++bit) {
    Value further = b.sized(timesBit(b, products, op.getInput(), bit), 2U << bit);
    Value earlier = b.sized(products, 2U << bit);
    products = b.bitXor(earlier, b.shiftLeft(further, 1U << bit));
  }
  return evaluate(b, op, coefficients, products);
}

} // namespace

Values mask::buildOnPlanes(SharingBuilder &b, SubstituteOp op, ArrayRef<Value> planes,
                           uint32_t lanes) {
  return CircuitBuilder(b, op, planes, lanes).run();
}

Value mask::buildOnWords(SharingBuilder &b, SubstituteOp op) {
  return prefersOwnCircuit(op) ? buildOneLane(b, op) : buildNormalForm(b, op);
}

uint64_t mask::cyclesOnPlanes(SubstituteOp op, uint32_t lanes) {
  return workOnPlanes(op, lanes).cycles(op);
}

uint64_t mask::cyclesOnWords(SubstituteOp op) {
  return (prefersOwnCircuit(op) ? workOfOneLane(op) : workOfNormalForm(op)).cycles(op);
}
