//===- RoundPlanes.cpp - The state of a cipher in bit planes --------------===//
// Moves and linear maps build nothing: each bit is only noted as a sum of bits of earlier words.
// Words are built where they are needed: as the planes that S-boxes take or that a loop carries,
// and in their own form for any other operation. The old operations are left to die.
//
// All that is built is sharewise or a PINI gate, so it composes however the bits share words.

#include "passes/Bitslice/Rounds.h"

#include "passes/Bitslice/LinearLayer.h"
#include "passes/Bitslice/Substitution.h"
#include "passes/Utils/Lanes.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

constexpr unsigned kLanes = kRegisterBits;
/// A sum is left as it is written once it has more terms than this, or more layers of S-boxes, as
/// in a key schedule. Otherwise each round would add up all the rounds before.
constexpr size_t kMostTerms = 96, kMostTermsOffPlanes = 4, kMostLayers = 2;

/// The lanes of the planes that hold some values.
struct Cells {
  Layout layout;
  unsigned bits;
  /// Where each value starts, and where the last ends, in bits.
  SmallVector<unsigned> starts = {};
  unsigned end = 0;

  /// A value starts a cell, unless several like it make one.
  void add(unsigned width) {
    starts.push_back(llvm::alignTo(end, bits % width ? bits : width));
    end = starts.back() + width;
  }

  unsigned count() const { return llvm::divideCeil(end, bits); }
  unsigned families() const { return llvm::divideCeil(count(), kLanes); }

  /// The plane and the lane.
  std::pair<unsigned, unsigned> placeOf(size_t value, size_t bit) const {
    unsigned place = starts[value] + bit, cell = place / bits;
    return {cell / kLanes * bits + place % bits, layout.laneOf(cell % kLanes)};
  }

  uint32_t lanesOf(unsigned family) const {
    uint32_t lanes = 0;
    for (unsigned cell = family * kLanes; cell < std::min(count(), (family + 1) * kLanes); ++cell)
      lanes |= 1U << layout.laneOf(cell % kLanes);
    return lanes;
  }
};

class StateSlicer {
public:
  StateSlicer(ArrayRef<Layout> layouts, bool explain)
      : layouts(layouts), layout(layouts[0]), explain(explain) {}

  SmallVector<Block *> run(func::FuncOp function) {
    bodies = {&function.front()};
    chooseCellsFor(function);
    visit(function.front());
    return sharesCircuits ? bodies : SmallVector<Block *>();
  }

private:
  /// As wide as most of its S-boxes.
  void chooseCellsFor(Operation *op) {
    std::array<unsigned, kLanes> counts{};
    op->walk([&](SubstituteOp box) {
      ++counts[box.getInput().getType().getBits()];
      sharing = box.getType();
    });
    if (auto *most = llvm::max_element(counts); *most)
      cellBits = most - counts.begin();
  }

  Forms formsOf(Value value) {
    auto [known, isNew] = forms.try_emplace(value);
    return isNew ? known->second = words.addValue(value) : known->second;
  }

  /// From now on `value` exists only as these sums.
  void dissolve(Value value, Forms own) {
    forms[value] = std::move(own);
    dissolved.insert(value);
  }

  bool isDissolved(Value value) const { return dissolved.contains(value); }

  bool readsDissolved(Operation *op) const {
    return llvm::any_of(valuesReadBy(op), [&](Value value) { return isDissolved(value); });
  }

  bool follow(Operation *op) {
    std::optional<Forms> result;
    if (worksOnBits(op))
      result = affineResultOf(op, [&](Value value) { return formsOf(value); });
    if (!result)
      return false;
    // A gate that is found to be linear is always worth replacing.
    bool dissolves = readsDissolved(op) || !isPure(op);
    llvm::SmallDenseSet<unsigned> layers;
    for (const Form &form : *result) {
      if (form.size() > (dissolves ? kMostTerms : kMostTermsOffPlanes))
        return false;
      for (Atom atom : form)
        if (unsigned layer = words.layerOf(atom))
          layers.insert(layer);
    }
    if (layers.size() > kMostLayers)
      return false;
    forms[op->getResult(0)] = std::move(*result);
    if (dissolves)
      dissolved.insert(op->getResult(0));
    return true;
  }

  void visit(Block &block) {
    // Stores wait for each other, so that one linear layer serves them all.
    SmallVector<Operation *> stores;
    for (Operation *op = &block.front(), *next = nullptr; op; op = next) {
      next = op->getNextNode();
      if (follow(op) || (isPure(op) && isa<arith::ArithDialect>(op->getDialect())))
        continue;
      if (isa<memref::StoreOp, StoreWordOp>(op) && (!stores.empty() || readsDissolved(op))) {
        stores.push_back(op);
        continue;
      }
      for (Operation *store : stores)
        store->moveBefore(op);
      rebuildOperandsOf(std::exchange(stores, {}));
      if (isSBox(op))
        next = sliceLayer(op);
      else if (isRoundLoop(op) || (isa<scf::IfOp>(op) && (readsDissolved(op) || hasSBoxes(op))))
        enter(op);
      else if (!isa<scf::YieldOp>(op))
        rebuildOperandsOf(op);
    }
  }

  // From sums to words

  Targets planesOf(const Cells &cells, ValueRange values) {
    Targets targets(static_cast<size_t>(cells.families()) * cells.bits);
    for (auto [number, value] : llvm::enumerate(values)) {
      Forms own = formsOf(value);
      for (auto [bit, form] : llvm::enumerate(own)) {
        auto [plane, lane] = cells.placeOf(number, bit);
        targets[plane][lane] = form;
      }
    }
    return targets;
  }

  static Targets familyOf(const Targets &planes, const Cells &cells, size_t family) {
    return ArrayRef(planes).slice(family * cells.bits, cells.bits).vec();
  }

  Values buildPlanes(Operation *before, const Cells &cells, ValueRange values) {
    SharingBuilder b(before, sharing);
    Targets targets = planesOf(cells, values);
    Values planes;
    for (unsigned family = 0; family < cells.families(); ++family)
      planes.append(words.build(b, familyOf(targets, cells, family), cells.bits));
    return planes;
  }

  std::vector<Forms> formsIn(const Cells &cells, ValueRange planes, ValueRange values) {
    SmallVector<Atom> firsts;
    for (unsigned family = 0; family < cells.families(); ++family) {
      Values own = planes.slice(static_cast<size_t>(family) * cells.bits, cells.bits);
      firsts.push_back(words.addPlanes(own, cells.lanesOf(family), /*layer=*/0));
    }
    std::vector<Forms> all(values.size());
    for (auto [number, value] : llvm::enumerate(values)) {
      for (unsigned bit = 0; bit < bitsOf(value.getType()); ++bit) {
        auto [plane, lane] = cells.placeOf(number, bit);
        all[number].push_back({firsts[plane / cells.bits] + plane % cells.bits * kLanes + lane});
      }
    }
    return all;
  }

  Cells cellsOf(ValueRange values) const {
    Cells cells{layout, cellBits};
    for (Value value : values)
      cells.add(bitsOf(value.getType()));
    return cells;
  }

  static Targets wordsOf(ArrayRef<Forms> values) {
    Targets targets;
    for (const Forms &value : values)
      for (auto [bit, form] : llvm::enumerate(value))
        (bit % kLanes ? targets.back() : targets.emplace_back())[bit % kLanes] = form;
    return targets;
  }

  /// Builds the values in their own form. A dense map is cheaper on planes.
  void rebuild(Operation *before, ArrayRef<Value> values) {
    SharingBuilder b(before, sharing);
    Targets targets = wordsOf(llvm::map_to_vector<0>(values, [&](Value v) { return formsOf(v); }));
    Cells cells = cellsOf(values);
    Targets planes = planesOf(cells, values);
    uint64_t throughPlanes = cells.end;
    for (unsigned family = 0; family < cells.families(); ++family)
      throughPlanes += words.estimate(familyOf(planes, cells, family), cells.bits);
    if (throughPlanes < words.estimate(targets, cellBits))
      targets = wordsOf(formsIn(cells, buildPlanes(before, cells, values), values));
    Values built = words.build(b, targets, cellBits);
    const Value *word = built.begin();
    for (Value value : values) {
      unsigned bits = bitsOf(value.getType());
      Value whole = b.sized(*word++, bits);
      if (bits > kLanes)
        whole = b.bitXor(whole, b.shiftLeft(b.sized(*word++, bits), kLanes));
      rebuilt[value] = whole;
    }
  }

  void rebuildUses(Operation *before, ArrayRef<OpOperand *> uses) {
    llvm::SetVector<Value> missing;
    for (OpOperand *use : uses)
      if (isDissolved(use->get()) && !rebuilt.contains(use->get()))
        missing.insert(use->get());
    if (!missing.empty())
      rebuild(before, missing.getArrayRef());
    for (OpOperand *use : uses)
      if (isDissolved(use->get()))
        use->set(rebuilt[use->get()]);
  }

  void rebuildOperandsOf(ArrayRef<Operation *> ops) {
    SmallVector<OpOperand *> uses;
    for (Operation *op : ops)
      op->walk([&](Operation *inner) {
        llvm::append_range(uses, llvm::make_pointer_range(inner->getOpOperands()));
      });
    if (!ops.empty())
      rebuildUses(ops.front(), uses);
  }

  // S-boxes

  /// The one lane that all the planes in `value` have it in, if there is one.
  std::optional<unsigned> laneOf(Value value) {
    uint32_t lanes = 0;
    for (const Form &form : formsOf(value))
      for (Atom atom : form)
        lanes |= words.isOnPlane(atom) ? 1U << atom % kLanes : 0;
    return llvm::has_single_bit(lanes) ? std::optional(llvm::countr_zero(lanes)) : std::nullopt;
  }

  /// Each S-box stays in the lane of its input if it can.
  SmallVector<unsigned> chooseLanes(ArrayRef<SubstituteOp> boxes) {
    SmallVector<unsigned> lanes(boxes.size(), kLanes);
    uint32_t taken = 0;
    for (auto [number, lane] : llvm::enumerate(lanes)) {
      std::optional<unsigned> own = laneOf(boxes[number]->getOperand(0));
      if (own && !(taken >> *own & 1))
        taken |= 1U << (lane = *own);
    }
    for (auto [number, lane] : llvm::enumerate(lanes)) {
      for (unsigned cell = number; lane == kLanes; ++cell)
        if (unsigned own = layout.laneOf(cell % kLanes); !(taken >> own & 1))
          taken |= 1U << (lane = own);
    }
    return lanes;
  }

  void sliceGroup(Operation *before, ArrayRef<SubstituteOp> boxes) {
    SubstituteOp first = boxes.front();
    SmallVector<unsigned> lanes = chooseLanes(boxes);
    uint32_t all = 0;
    Targets inputs(first.getInput().getType().getBits());
    for (auto [box, lane] : llvm::zip(boxes, lanes)) {
      all |= 1U << lane;
      Forms own = formsOf(box->getOperand(0));
      for (auto [plane, form] : llvm::zip(inputs, own))
        plane[lane] = form;
    }
    if (boxes.size() * cyclesOnWords(first) < cyclesOnPlanes(first, all)) {
      for (Operation *box : boxes)
        rebuildUses(before, &box->getOpOperand(0));
      return;
    }
    sharesCircuits |= boxes.size() > 1;
    if (explain && boxes.size() > 1)
      emitRemark(first.getLoc()) << "bitsliced " << boxes.size()
                                 << " lookups together, since they are independent";
    SharingBuilder b(before, sharing);
    Values planes = words.build(b, inputs, inputs.size());
    b.setLoc(first.getLoc());
    Values wires = buildOnPlanes(b, first, planes, all);
    llvm::SetVector<Value> outputs;
    outputs.insert_range(llvm::make_filter_range(wires, [](Value wire) { return !!wire; }));
    Atom start = words.addPlanes(outputs.getArrayRef(), all, layer);
    for (auto [box, lane] : llvm::zip(boxes, lanes)) {
      Forms own;
      for (auto [edge, wire] : llvm::zip_equal(first.getOutputs(), wires)) {
        Form &form = own.emplace_back(edge % 2, kOneAtom);
        if (wire)
          form.push_back(start + (llvm::find(outputs, wire) - outputs.begin()) * kLanes + lane);
      }
      dissolve(box->getResult(0), own);
    }
  }

  /// Takes the independent S-boxes from `first` on, and returns what follows them.
  Operation *sliceLayer(Operation *first) {
    llvm::MapVector<std::pair<Attribute, Type>, SmallVector<SubstituteOp>> tables;
    DenseSet<Value> results;
    Operation *op = first;
    for (; isSBox(op) && !results.contains(op->getOperand(0)); op = op->getNextNode()) {
      auto box = cast<SubstituteOp>(op);
      tables[{box.getTableAttr(), box.getType()}].push_back(box);
      results.insert(box);
    }
    ++layer;
    for (ArrayRef<SubstituteOp> boxes : llvm::make_second_range(tables))
      for (size_t start = 0; start < boxes.size(); start += kLanes)
        sliceGroup(first, boxes.drop_front(start).take_front(kLanes));
    return op;
  }

  // Loops and branches

  /// The results of `op` that are best carried in planes, with those of the commonest type first.
  SmallVector<unsigned> chooseCarried(Operation *op) const {
    bool isOuter = anyOpIn(op, [&](scf::ForOp inner) { return inner != op && isRoundLoop(inner); });
    SmallVector<unsigned> chosen;
    DenseMap<Type, unsigned> bits;
    for (OpResult result : op->getResults()) {
      Operation *source = op->getRegion(0)
                              .front()
                              .getTerminator()
                              ->getOperand(result.getResultNumber())
                              .getDefiningOp();
      bool isGate = source && !isPure(source) && !isSBox(source) && !source->getNumRegions();
      if (layout.carriesPlanes && !isOuter && isa<BoolType>(result.getType()) && !isGate) {
        chosen.push_back(result.getResultNumber());
        bits[result.getType()] += bitsOf(result.getType());
      }
    }
    llvm::stable_sort(chosen, [&](unsigned lhs, unsigned rhs) {
      return bits[op->getResult(lhs).getType()] > bits[op->getResult(rhs).getType()];
    });
    return chosen;
  }

  void enter(Operation *op) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (loop) {
      layout = layouts[std::min(bodies.size(), layouts.size() - 1)];
      bodies.push_back(loop.getBody());
      chooseCellsFor(op);
    }
    SmallVector<unsigned> chosen = chooseCarried(op);
    auto pick = [&](ValueRange values) -> Values {
      return llvm::map_to_vector(chosen, [&](unsigned index) { return values[index]; });
    };
    auto rebuildOthers = [&](Operation *user, MutableArrayRef<OpOperand> uses) {
      SmallVector<OpOperand *> others;
      for (auto [index, use] : llvm::enumerate(uses))
        if (!llvm::is_contained(chosen, index))
          others.push_back(&use);
      rebuildUses(user, others);
    };
    Cells cells = cellsOf(pick(op->getResults()));
    size_t count = static_cast<size_t>(cells.families()) * cells.bits;
    auto dissolveAll = [&](ValueRange all) {
      Values values = pick(all.drop_front(count));
      std::vector<Forms> own = formsIn(cells, all.take_front(count), values);
      for (auto [value, bits] : llvm::zip(values, own))
        dissolve(value, bits);
    };
    Values inits;
    if (loop) {
      inits = buildPlanes(op, cells, pick(loop.getInitArgs()));
      rebuildOthers(op, loop.getInitArgsMutable());
      if (explain && count)
        emitRemark(op->getLoc()) << "kept the state of this loop in " << count
                                 << " bit planes, since that is faster";
    }
    Type plane = SharingBuilder(op, sharing).boolean(kLanes);
    op = prependResults(op, SmallVector<Type>(count, plane), inits);
    if (loop)
      dissolveAll(cast<scf::ForOp>(op).getRegionIterArgs());
    for (Region &region : op->getRegions()) {
      for (Block &block : region) {
        llvm::SaveAndRestore outer(rebuilt);
        visit(block);
        Operation *yield = block.getTerminator();
        rebuildOthers(yield, yield->getOpOperands());
        yield->insertOperands(0, buildPlanes(yield, cells, pick(yield->getOperands())));
      }
    }
    // It is sliced as far as it can be, so mask-bitslice has nothing to say about it.
    if (loop && !whyNotLanes(cast<scf::ForOp>(op)).empty())
      kSlicedAttr.set(op, BoolAttr::get(op->getContext(), false));
    dissolveAll(op->getResults());
  }

  ArrayRef<Layout> layouts;
  /// That of the latest loop, since its last round often follows it.
  Layout layout;
  bool explain;
  unsigned cellBits = 1, layer = 0;
  Type sharing;
  Words words;
  DenseMap<Value, Forms> forms;
  DenseSet<Value> dissolved;
  /// Dissolved values in their own form, as far as those may be used here.
  DenseMap<Value, Value> rebuilt;
  bool sharesCircuits = false;
  SmallVector<Block *> bodies;
};

} // namespace

SmallVector<Block *> mask::sliceState(func::FuncOp function, ArrayRef<Layout> layouts,
                                      bool explain) {
  return StateSlicer(layouts, explain).run(function);
}
