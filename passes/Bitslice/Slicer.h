//===- Slicer.h - Rewrites one loop to work on strips of 32 iterations ----===//
// The body is cut into stages. An even stage is a loop over the lanes, for the work that planes
// cannot do: arithmetic, public values that vary, and hand-written gadgets. An odd stage is one
// circuit on planes. A value is transposed only where it passes from the one kind of stage to the
// other.

#pragma once

#include "passes/Analysis/Access.h"
#include "passes/Bitslice/AdderLoops.h"

namespace maskc::mask {

constexpr unsigned kLanes = 32;

class Slicer {
public:
  /// The iterations of `loop` must be independent, with its stores forwarded (Lanes.h).
  explicit Slicer(scf::ForOp loop);

  /// Why it cannot be sliced after all, or nothing.
  std::string obstacle;

  /// As Costs.h counts: the nonlinear work of one strip, which is also a measure of its code, and
  /// all iterations before and after slicing.
  uint64_t costOfCircuit() const { return circuit.cost(); }
  uint64_t costBefore() const;
  uint64_t costAfter() const;
  size_t transpositions() const { return inputs.size() + outputs.size(); }

  SmallVector<AdderLoop> planAdderLoops() const;
  /// Replaces the loop.
  void rewrite(ArrayRef<AdderLoop> adderLoops);

private:
  /// A value that goes to planes, or comes from them.
  struct Crossing {
    Value value;
    /// The load or the store that has it in whole words, if it needs no array of lanes.
    Operation *direct = nullptr;
    Value planes;
  };

  /// What the loop folds a value of each iteration into. Each lane folds its own, and the lanes are
  /// folded after the last strip.
  struct Reduction {
    Operation *op;
    Value term;
  };

  static bool isStore(Operation *op) { return isa<memref::StoreOp, StoreWordOp>(op); }
  bool isInside(Value value) const { return value.getParentBlock() == body; }
  bool isSliced(Value value) const { return sliced.contains(value.getDefiningOp()); }
  bool isRepeated(Operation *op) const;
  bool isDirect(Operation *op) const;
  unsigned stageOf(Value value) const { return stages.lookup(value.getDefiningOp()); }

  void chooseSliced();
  void assignStages();
  Planes planesOf(Value value);
  void planCrossings();
  void planLaneUse(Value value, unsigned stage);

  Value newArray(SharingBuilder &b, int64_t elements, unsigned bits);
  Value copyOf(SharingBuilder &b, Value value, IRMapping &copies, Value lane);
  void buildLanes(SharingBuilder &b, unsigned stage);
  void buildPlanes(SharingBuilder &b, PlaneBuilder &builder, unsigned stage);
  Value firstWordOf(SharingBuilder &b, Operation *access);
  Values buildReductions(SharingBuilder &b, PlaneBuilder &builder);
  Values foldLanes(SharingBuilder &b);
  void transpose(SharingBuilder &b, const Crossing &crossing, bool toPlanes, uint64_t bits,
                 ShareSet shares);

  scf::ForOp loop;
  Block *body;
  uint64_t iterations;
  Type anySharing;
  DenseSet<Operation *> sliced;
  DenseMap<Operation *, unsigned> stages;
  unsigned lastStage = 0;
  DenseSet<std::pair<Operation *, unsigned>> visited;

  PlaneCircuit circuit;
  DenseMap<Value, Planes> planes;
  SmallVector<Crossing> inputs, outputs;
  SmallVector<Reduction> reductions;
  /// The values that wait in an array of one word for each lane, and that array once it is built.
  llvm::MapVector<Value, Value> laneArrays;
  /// The narrowest elements that are transposed, which decide the order of the lanes.
  unsigned narrowest = kRegisterBits;

  scf::ForOp strips;
  /// The strip's first value of the loop's counter, and its number of lanes.
  Value start, length;
};

} // namespace maskc::mask
