//===- Butterflies.cpp - What the body of a transform amounts to ----------===//

#include "passes/Analysis/Butterflies.h"

#include "passes/Analysis/Executor.h"
#include "passes/Analysis/Scalar.h"

using namespace maskc;
using namespace maskc::mask;

namespace {

constexpr uint32_t kNoButterfly = UINT32_MAX;
constexpr uint64_t kMaxSteps = 4'000'000;
constexpr size_t kMaxLayers = 64;

/// A public number, a constant table, or a coefficient: its position, and how many layers it has
/// been through.
struct Known {
  uint32_t number = 0, depth = 0;
  DenseIntElementsAttr table;
};

class Evaluator final : Executor<Known> {
public:
  explicit Evaluator(TransformOp transform)
      : transform(transform), rootOrder(transform.getRootOrder()), depths(transform.getLength()) {}

  FailureOr<Layers> findLayers() {
    if (failed(runWhatItUses()) || failed(runBlock(*transform.getBody())))
      return failure();
    if (layers.empty())
      return transform.emitError("this transform has no butterfly");
    for (auto [position, depth] : llvm::enumerate(depths))
      if (depth != layers.size())
        return transform.emitError()
               << "position " << position << " ends after " << depth << " of this transform's "
               << layers.size() << " layers; each layer must read and write every position";
    if (layers.back().masks)
      return emitError(layers.back().loc,
                       "the masks of this butterfly's results are never removed; give the last "
                       "layer no masks");
    return std::move(layers);
  }

private:
  static InFlightDiagnostic refuseUnknown(Location loc) {
    return emitError(
        loc,
        "a transform is laid out at compile time, and this depends on a value that "
        "is known only when the gadget runs; a gadget takes a constant as a parameter, after *");
  }

  static InFlightDiagnostic refuseOther(Location loc) {
    return emitError(loc, "a transform holds only butterflies, and the loops, constant tables and "
                          "public arithmetic that place them");
  }

  /// The operations before the transform that its body depends on.
  LogicalResult runWhatItUses() {
    llvm::SetVector<Value> outer = capturedBy(transform);
    DenseSet<Operation *> needed;
    for (size_t next = 0; next < outer.size(); ++next) {
      Operation *op = outer[next].getDefiningOp();
      if (isSecret(outer[next].getType()))
        return refuseOther(firstUseOf(outer[next]));
      if (!op || op->getNumRegions() || isa<func::CallOp, memref::AllocaOp>(op))
        return refuseUnknown(firstUseOf(outer[next]));
      needed.insert(op);
      outer.insert_range(op->getOperands());
    }
    return checkEach(transform->getParentOfType<func::FuncOp>(),
                     [&](Operation *op) { return needed.contains(op) ? run(op) : success(); });
  }

  Location firstUseOf(Value value) {
    // The walk ends at the transform itself.
    Location loc = transform.getLoc();
    anyOpIn(transform, [&](Operation *op) {
      loc = op->getLoc();
      return llvm::is_contained(op->getOperands(), value);
    });
    return loc;
  }

  uint32_t of(Value value) const { return bindings.lookup(value).number; }

  std::optional<uint64_t> numberIn(Value value) override { return of(value); }
  Known bindingOf(uint32_t number) override { return {number}; }
  LogicalResult stop(Operation *op, const Twine &) override { return refuseUnknown(op->getLoc()); }

  LogicalResult step(Operation *) override {
    if (++steps > kMaxSteps)
      return transform.emitError() << "the body of a transform may take " << kMaxSteps << " steps";
    return success();
  }

  LogicalResult runLoad(memref::LoadOp load) {
    DenseIntElementsAttr table = bindings.lookup(load.getMemRef()).table;
    if (!table || load.getIndices().size() != 1)
      return refuseUnknown(load.getLoc());
    uint32_t index = of(load.getIndices().front());
    if (index >= table.size())
      return load.emitError() << "index " << static_cast<int32_t>(index)
                              << " is outside an array of " << table.size() << " elements";
    return define(load, table.getValues<APInt>()[index].getLimitedValue());
  }

  LogicalResult checkPosition(Operation *op, uint32_t position) const {
    if (position < depths.size())
      return success();
    return op->emitError() << "position " << static_cast<int32_t>(position)
                           << " is outside a transform of " << depths.size() << " coefficients";
  }

  LogicalResult runGet(GetCoefficientOp op) {
    uint32_t position = of(op.getPosition());
    if (failed(checkPosition(op, position)))
      return failure();
    bindings[op] = {position, depths[position]};
    return success();
  }

  LogicalResult runSet(SetCoefficientOp op) {
    Known value = bindings.lookup(op.getValue());
    if (uint32_t position = of(op.getPosition()); position != value.number)
      return op.emitError() << "a transform works in place, and this moves position "
                            << value.number << " to " << static_cast<int32_t>(position);
    depths[value.number] = value.depth;
    return success();
  }

  LogicalResult runButterfly(ButterflyOp op) {
    Known a = bindings.lookup(op.getA()), b = bindings.lookup(op.getB());
    auto refuse = [&] {
      return op.emitError() << "this butterfly on positions " << a.number << " and " << b.number
                            << " ";
    };
    uint32_t span = b.number - a.number;
    if (!llvm::isPowerOf2_32(span) || a.number & span)
      return refuse() << "needs two that differ in one bit, the lower one first";
    if (a.depth != b.depth)
      return refuse() << "mixes the results of layers " << a.depth << " and " << b.depth;
    if (a.depth == kMaxLayers)
      return refuse() << "is past the limit of " << kMaxLayers << " layers";
    uint32_t masks = op.getRandom() ? depths.size() : op.getMasks().value_or(0);
    if (a.depth == layers.size())
      layers.push_back({op.getKind(), span, masks, op.getRandom(),
                        std::vector(depths.size(), kNoButterfly), op.getLoc()});
    Layer &layer = layers[a.depth];
    if (layer.kind != op.getKind() || layer.span != span || layer.masks != masks ||
        layer.hasRandomMasks != op.getRandom())
      return refuse() << "differs from the first of layer " << a.depth + 1
                      << " in its kind, its masks or the distance of its positions";
    if (layer.exponents[a.number] != kNoButterfly)
      return refuse() << "is the second on them in layer " << a.depth + 1;
    layer.exponents[a.number] = layer.exponents[b.number] = of(op.getExponent()) % rootOrder;
    bindings[op.getSum()] = {a.number, a.depth + 1};
    bindings[op.getDifference()] = {b.number, a.depth + 1};
    return success();
  }

  LogicalResult define(Operation *op, uint64_t number) {
    Value result = op->getResult(0);
    bindings[result] = {static_cast<uint32_t>(number & lowBits(bitsOf(result.getType())))};
    return success();
  }

  LogicalResult run(Operation *op) override {
    auto operand = [&](unsigned number) { return of(op->getOperand(number)); };
    if (isa<arith::ArithDialect>(op->getDialect())) {
      if (std::optional<uint64_t> known = constantOf(op->getResult(0)))
        return define(op, *known);
      if (std::optional<Opcode> opcode = opcodeOf(op))
        return define(op, evaluate(*opcode, operand(0), operand(1), kRegisterBits));
      if (isResize(op))
        return define(op, operand(0));
    }
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case([&](arith::CmpIOp compare) {
          return define(op, holds(compare.getPredicate(), operand(0), operand(1)));
        })
        .Case([&](arith::SelectOp) {
          bindAll(op->getResults(), op->getOperand(operand(0) ? 1 : 2));
          return success();
        })
        .Case([&](scf::ForOp loop) { return runLoop(loop); })
        .Case([&](scf::IfOp ifOp) { return runIf(ifOp); })
        .Case([&](memref::GetGlobalOp table) {
          bindings[table].table = contentsOf(table);
          return success();
        })
        .Case([&](memref::LoadOp load) { return runLoad(load); })
        .Case([&](GetCoefficientOp get) { return runGet(get); })
        .Case([&](SetCoefficientOp set) { return runSet(set); })
        .Case([&](ButterflyOp butterfly) { return runButterfly(butterfly); })
        .Default([](Operation *other) { return refuseOther(other->getLoc()); });
  }

  TransformOp transform;
  uint32_t rootOrder;
  /// That of the coefficient at each position.
  std::vector<uint32_t> depths;
  Layers layers;
  uint64_t steps = 0;
};

} // namespace

FailureOr<Layers> mask::layersOf(TransformOp transform) {
  return Evaluator(transform).findLayers();
}
