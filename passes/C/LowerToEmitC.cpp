//===- LowerToEmitC.cpp - Share-level code as C ---------------------------===//

#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Locals.h"
#include "passes/Analysis/Placement.h"
#include "passes/Analysis/Scalar.h"
#include "passes/C/Expressions.h"
#include "passes/C/Prelude.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_LOWERTOEMITC
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// A function's arrays, in one pool for each size of element: C lets no two types share an object.
using Pools = llvm::MapVector<unsigned, Locals>;

/// For return addresses, the frames of the helpers and a small maskc_rng_fill.
constexpr uint64_t kReserveBytes = 96;

Pools poolsOf(func::FuncOp function) {
  Pools pools;
  for (unsigned bytes : {8, 4, 2, 1})
    if (Locals pool(function, bytes); pool.bytes)
      pools.try_emplace(bytes, std::move(pool));
  return pools;
}

uint64_t argumentBytes(func::FuncOp entry) {
  uint64_t bytes = 0;
  for (Type type : entry.getArgumentTypes())
    if (auto array = dyn_cast<MemRefType>(type); array && array.hasStaticShape())
      bytes += sizeBytes(array);
  return bytes;
}

/// The RAM that the C needs, as far as it is known.
class MemoryNeeds {
public:
  explicit MemoryNeeds(ModuleOp module) {
    for (memref::GlobalOp table : module.getOps<memref::GlobalOp>())
      tables += sizeBytes(table.getType());
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      if (kEntryAttr.isOn(function))
        arguments = std::max(arguments, argumentBytes(function));

    llvm::SetVector<std::pair<Operation *, Operation *>> calls;
    for (func::FuncOp function : module.getOps<func::FuncOp>()) {
      Frame &frame = frames[function];
      for (const auto &[bytes, pool] : poolsOf(function))
        frame.own += pool.bytes;
      function.walk([&](Operation *op) {
        if (func::FuncOp callee = calleeOf(op))
          calls.insert({function, callee});
      });
    }
    // No chain of calls is longer than there are functions.
    for (size_t round = 0; round < frames.size(); ++round) {
      for (auto [from, to] : calls) {
        Frame &caller = frames[from], &callee = frames[to];
        caller.below = std::max(caller.below, callee.own + callee.below);
        callee.above = std::max(callee.above, caller.own + caller.above);
      }
    }
    for (const Frame &frame : llvm::make_second_range(frames))
      deepest = std::max(deepest, frame.own + frame.below);
  }

  /// Those of the deepest chain of calls. Only the C compiler knows the rest of the stack.
  uint64_t arrayBytes() const { return deepest; }

  /// Lines that stop the preprocessor on a target with too little RAM.
  std::string check() const {
    return llvm::formatv(
        "#if {0} > MASKC_RAM_BYTES\n"
        "#error \"maskc: this gadget does not fit the RAM (MASKC_RAM_BYTES): its "
        "arguments take {1} bytes, its arrays {2}, its constant tables {3}, and its "
        "calls {4}\"\n#endif\n",
        withStaticData(deepest), arguments, deepest, tables, kReserveBytes);
  }

  /// The statement with which `function` starts, to have its real frame checked where that can be.
  std::string frameCheck(func::FuncOp function) const {
    Frame frame = frames.lookup(function);
    return "MASKC_CHECK_FRAME(" + withStaticData(frame.above + frame.below) + ");";
  }

private:
  struct Frame {
    /// The arrays of the function, of its deepest callers and of its deepest callees.
    uint64_t own = 0, above = 0, below = 0;
  };

  std::string withStaticData(uint64_t stack) const {
    return llvm::formatv("{0}L + {1}L * MASKC_TABLES_IN_RAM", arguments + stack + kReserveBytes,
                         tables);
  }

  DenseMap<Operation *, Frame> frames;
  uint64_t arguments = 0, tables = 0, deepest = 0;
};

class FunctionLowering {
public:
  FunctionLowering(Expressions &c, const MemoryNeeds &needs) : c(c), needs(needs) {}

  LogicalResult lower(func::FuncOp source) {
    bool isEntry = kEntryAttr.isOn(source), fails = mayFail(source);
    SmallVector<Type> parameters, results;
    for (BlockArgument argument : source.getArguments()) {
      auto array = dyn_cast<MemRefType>(argument.getType());
      bool isConst = directionOf(argument) == Direction::In;
      parameters.push_back(array ? c.pointerTo(array, isConst) : c.word());
    }
    if (fails || source.getNumResults())
      results.push_back(c.opaque("int"));
    auto target =
        emitc::FuncOp::create(c, source.getName(), c.getFunctionType(parameters, results));
    // Inlined functions might keep their arrays side by side.
    if (!isEntry)
      target.setSpecifiersAttr(c.getStrArrayAttr({"MASKC_NOINLINE", "static"}));
    OpBuilder::InsertionGuard guard(c);
    c.setInsertionPointToStart(target.addEntryBlock());
    c.line(needs.frameCheck(source));
    values.map(source.getArguments(), target.getArguments());
    if (isEntry)
      checkArguments(placementsOf(source), target.getArguments());

    SmallVector<std::pair<Value, uint64_t>> pools = declarePools(source);
    if (fails)
      c.line("int status = 0;");
    if (failed(lowerBlock(source.front())))
      return failure();
    if (fails)
      c.line("done:");
    for (auto [pool, bytes] : pools)
      wipe(pool, bytes);

    Value status;
    if (source.getNumResults())
      status = call("maskc_status", of(source.front().getTerminator()->getOperands()), true);
    else if (fails)
      status = c.literal("status", results.front());
    emitc::ReturnOp::create(c, status);
    markUnused(target);
    return success();
  }

private:
  void checkArguments(ArrayRef<Placement> placements, ValueRange pointers) {
    auto refuseIf = [&](const Twine &condition, ArrayRef<Value> operands) {
      c.line(("if (" + condition + ") return " + Twine(kMisplacedStatus) + ";").str(), operands);
    };
    for (auto [own, pointer] : llvm::zip(placements, pointers)) {
      if (own.elementBytes > 1)
        refuseIf("MASKC_MISALIGNED({}, " + Twine(8 * own.elementBytes) + ")", pointer);
      for (unsigned other : own.apartFrom)
        refuseIf("maskc_overlap({}, " + Twine(placements[other].bytes) + "U, {}, " +
                     Twine(own.bytes) + "U)",
                 {pointers[other], pointer});
    }
  }

  /// So that no compiler warns of them.
  void markUnused(emitc::FuncOp function) {
    SmallVector<Value> variables(function.getArguments());
    function.walk([&](Operation *op) {
      if (!isa<emitc::LiteralOp>(op))
        llvm::append_range(variables, op->getResults());
    });
    for (Value variable : variables) {
      c.setInsertionPointAfterValue(variable);
      if (variable.use_empty())
        c.line("(void){};", variable);
    }
  }

  /// A value that may be narrow.
  Value held(Value source) { return values.lookup(source); }

  /// A pointer, or a whole word.
  Value of(Value source) {
    return isa<MemRefType>(source.getType()) ? held(source) : c.cast(held(source), c.word());
  }

  SmallVector<Value> of(ValueRange sources) {
    return llvm::map_to_vector(sources, [&](Value source) { return of(source); });
  }

  /// Gives each pool with its size.
  SmallVector<std::pair<Value, uint64_t>> declarePools(func::FuncOp source) {
    SmallVector<std::pair<Value, uint64_t>> declared;
    for (const auto &[bytes, pool] : poolsOf(source)) {
      Value storage = c.declareArray(bytes, pool.bytes);
      declared.emplace_back(storage, pool.bytes);
      source.walk([&](Operation *op) {
        for (Value array : op->getResults())
          if (pool.offsets.contains(array))
            values.map(array, c.addressOf(storage, pool.offsets.at(array) / bytes));
      });
    }
    return declared;
  }

  void wipe(Value array, uint64_t bytes) {
    if (bytes)
      c.line("maskc_wipe({}, {});", {array, c.constant(bytes)});
  }

  Value call(StringRef callee, ArrayRef<Value> arguments, bool hasStatus) {
    SmallVector<Type> results(hasStatus, c.opaque("int"));
    auto op = emitc::CallOpaqueOp::create(c, results, callee, ValueRange(arguments));
    return hasStatus ? op.getResult(0) : nullptr;
  }

  /// A status that a narrow int cuts might become 0, which is success.
  void fail(int64_t status) {
    if (std::abs(status) > INT16_MAX)
      c.line(llvm::formatv("#if {0} < INT_MIN || {0} > INT_MAX\n#error \"maskc: the status {0} "
                           "does not fit an int of this target\"\n#endif",
                           status)
                 .str());
    propagate(c.literal(std::to_string(status), c.opaque("int")));
  }

  void propagate(Value status) {
    if (status)
      c.line("if ((status = {}) != 0) goto done;", status);
  }

  /// Lowers `block` into `target`, and assigns what it yields to `variables`.
  LogicalResult lowerInto(
      Block &block, Block &target, ValueRange variables, function_ref<void()> prologue = [] {}) {
    OpBuilder::InsertionGuard guard(c);
    c.setInsertionPoint(target.getTerminator());
    prologue();
    if (failed(lowerBlock(block)))
      return failure();
    assign(variables, block.getTerminator()->getOperands());
    return success();
  }

  SmallVector<Value> declareResults(Operation *op) {
    return llvm::map_to_vector(op->getResults(), [&](Value result) {
      Value variable = c.declareWord();
      if (result.use_empty())
        c.line("(void)&{};", variable);
      return variable;
    });
  }

  void assign(ValueRange variables, ValueRange sources) {
    for (auto [variable, source] : llvm::zip(variables, sources))
      emitc::AssignOp::create(c, variable, of(source));
  }

  void read(ValueRange sources, ValueRange variables) {
    for (auto [source, variable] : llvm::zip(sources, variables))
      if (!source.use_empty())
        values.map(source, c.load(variable));
  }

  LogicalResult lowerLoop(scf::ForOp loop) {
    SmallVector<Value> carried = declareResults(loop);
    assign(carried, loop.getInitArgs());
    // The bounds are signed, and the counter is not: with 2^31 added, they keep their order.
    auto isBelow = [](Value value, uint64_t limit) {
      return constantOf(value).value_or(limit) < limit;
    };
    Value start = loop.getLowerBound(), stop = loop.getUpperBound(), step = loop.getStep();
    bool isShort = isBelow(start, 1 << 15) && isBelow(stop, 1 << 15) && isBelow(step, 1 << 15);
    // Only a step of one is sure not to carry the counter past its type.
    Type type = isShort ? c.narrow() : c.unsignedOf(isBelow(step, 2) ? 32 : 64);
    auto biased = [&](Value word) {
      return isShort ? word : c.binary<emitc::BitwiseXorOp>(word, c.constant(1U << 31));
    };
    Value first = c.cast(biased(of(start)), type), end = c.cast(biased(of(stop)), type);
    auto target = emitc::ForOp::create(c, first, end, c.cast(of(step), type));
    LogicalResult result = lowerInto(*loop.getBody(), *target.getBody(), carried, [&] {
      Value counter = target.getInductionVar();
      if (!loop.getInductionVar().use_empty())
        values.map(loop.getInductionVar(), isShort ? counter : biased(c.cast(counter, c.word())));
      read(loop.getRegionIterArgs(), carried);
    });
    read(loop.getResults(), carried);
    return result;
  }

  LogicalResult lowerIf(scf::IfOp ifOp) {
    SmallVector<Value> results = declareResults(ifOp);
    auto target = emitc::IfOp::create(c, c.cast(of(ifOp.getCondition()), c.getI1Type()),
                                      /*withElseRegion=*/ifOp.elseBlock() != nullptr);
    for (auto [from, to] : llvm::zip(ifOp->getRegions(), target->getRegions())) {
      if (from.empty())
        continue;
      if (!to.front().mightHaveTerminator()) {
        auto atEnd = OpBuilder::atBlockEnd(&to.front());
        emitc::YieldOp::create(atEnd, ifOp.getLoc());
      }
      if (failed(lowerInto(from.front(), to.front(), results)))
        return failure();
    }
    read(ifOp.getResults(), results);
    return success();
  }

  /// The value of an operation with one result and no regions, or null if it is not known here.
  Value lowerValue(Operation *op) {
    Value result = op->getResult(0);
    unsigned bits = bitsOf(result.getType());
    auto hidden = [&](Value word) { return isSecret(result.getType()) ? c.barrier(word) : word; };
    if (isWide(result.getType()))
      return nullptr;
    if (std::optional<uint64_t> known = constantOf(result))
      return c.constant(*known);
    if (auto word = dyn_cast<BinaryWordOp>(op); word && word.getModulus())
      return nullptr;
    if (std::optional<Opcode> opcode = opcodeOf(op)) {
      Value lhs = held(op->getOperand(0));
      bool moves =
          llvm::is_contained({Opcode::Shl, Opcode::Shr, Opcode::Sar, Opcode::Rotl}, opcode);
      if (std::optional<uint64_t> amount = constantOf(op->getOperand(1)); amount && moves)
        return hidden(c.move(*opcode, lhs, *amount, bits));
      return hidden(c.apply(*opcode, lhs, held(op->getOperand(1)), bits));
    }
    if (isResize(op)) {
      Value input = held(op->getOperand(0));
      bool cuts = bits < bitsOf(op->getOperand(0).getType());
      return cuts ? hidden(c.cut(c.cast(input, c.typeFor(bits)), bits)) : input;
    }
    auto helper = [&](StringRef name) {
      return emitc::CallOpaqueOp::create(c, c.word(), name, ValueRange(of(op->getOperands())))
          .getResult(0);
    };
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](arith::CmpIOp compare) {
          return c.compare(compare.getPredicate(), of(compare.getLhs()), of(compare.getRhs()));
        })
        .Case([&](arith::SelectOp select) {
          return c.choose(of(select.getCondition()), of(select.getTrueValue()),
                          of(select.getFalseValue()));
        })
        .Case<RevealOp, ViewOp>([&](auto same) { return held(same.getInput()); })
        .Case([&](LookupOp lookup) {
          return hidden(c.load(c.element(of(lookup.getTable()), held(lookup.getIndex())), bits));
        })
        .Case([&](LoadHalfOp load) {
          Value place = c.element(of(load.getArray()), of(load.getIndex()));
          return hidden(load.getHigh() ? c.loadHigh(place) : c.load(place));
        })
        .Case([&](LoadWordOp load) {
          return hidden(c.loadWord(of(load.getArray()), load.getArray().getType(),
                                   of(load.getIndex()), load.getBytes()));
        })
        .Case([&](memref::GetGlobalOp table) {
          return c.literal(table.getName(), c.pointerTo(table.getType(), /*isConst=*/true));
        })
        .Case([&](WrapsOp) { return helper("maskc_wraps"); })
        .Case([&](OverlapsOp) { return helper("maskc_overlaps"); })
        .Case([&](RowOp row) -> Value {
          if (Value pointer = of(row.getArray()); row.getStart())
            return emitc::CallOpaqueOp::create(c, pointer.getType(), "MASKC_ADVANCE",
                                               ValueRange{pointer, of(row.getStart())})
                .getResult(0);
          return c.row(of(row.getArray()), row.getArray().getType(), of(row.getShare()));
        })
        .Case([&](memref::LoadOp load) {
          return hidden(
              c.load(c.element(of(load.getMemRef()), held(load.getIndices().front())), bits));
        })
        .Case([&](TryOp attempt) {
          return c.cast(call(attempt.getCallee(), of(attempt.getInputs()), true), c.word());
        })
        .Default(nullptr);
  }

  LogicalResult lowerOperation(Operation *op) {
    c.setLoc(op->getLoc());
    if (isa<memref::AllocaOp, TableOp>(op))
      return success();
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return lowerLoop(loop);
    if (auto ifOp = dyn_cast<scf::IfOp>(op))
      return lowerIf(ifOp);
    if (isa<DomainOp, LeafOp>(op)) {
      Block &body = op->getRegion(0).front();
      if (failed(lowerBlock(body)))
        return failure();
      for (auto [result, inner] : llvm::zip(op->getResults(), body.getTerminator()->getOperands()))
        values.map(result, held(inner));
    } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
      c.store(c.element(of(store.getMemRef()), held(store.getIndices().front())),
              held(store.getValue()));
    } else if (auto halves = dyn_cast<StoreHalvesOp>(op)) {
      c.storeHalves(c.element(of(halves.getArray()), of(halves.getIndex())), of(halves.getLow()),
                    of(halves.getHigh()));
    } else if (auto word = dyn_cast<StoreWordOp>(op)) {
      c.storeWord(of(word.getArray()), word.getArray().getType(), of(word.getIndex()),
                  of(word.getValue()), word.getBytes());
    } else if (auto dsp = dyn_cast<DspOp>(op)) {
      for (auto [result, value] :
           llvm::zip(dsp.getResults(), c.dsp(dsp.getKind(), of(dsp.getInputs()))))
        values.map(result, isSecret(result.getType()) ? c.barrier(value) : c.asSum(value));
    } else if (auto zero = dyn_cast<WipeOp>(op)) {
      wipe(of(zero.getArray()), zero.getBytes());
    } else if (auto end = dyn_cast<FailOp>(op)) {
      fail(end.getStatusAttr().getInt());
    } else if (auto fill = dyn_cast<FillOp>(op)) {
      Value count = c.cast(held(fill.getCount()), c.opaque("size_t"));
      propagate(call("maskc_rng_fill", {of(fill.getBuffer()), count}, true));
    } else if (auto direct = dyn_cast<func::CallOp>(op); direct && !op->getNumResults()) {
      propagate(call(direct.getCallee(), of(op->getOperands()), mayFail(calleeOf(op))));
    } else if (Value value = op->getNumResults() == 1 ? lowerValue(op) : nullptr) {
      values.map(op->getResult(0), value);
    } else {
      return op->emitOpError("must be expanded before it is lowered to C");
    }
    return success();
  }

  LogicalResult lowerBlock(Block &block) {
    for (Operation &op : block.without_terminator())
      if (failed(lowerOperation(&op)))
        return failure();
    return success();
  }

  Expressions &c;
  const MemoryNeeds &needs;
  IRMapping values;
};

struct LowerToEmitC : impl::LowerToEmitCBase<LowerToEmitC> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireBodies(module)))
      return signalPassFailure();
    MemoryNeeds needs(module);
    setInterfaceField(module, "array_bytes",
                      Builder(module).getI64IntegerAttr(static_cast<int64_t>(needs.arrayBytes())));
    auto sources = llvm::to_vector(llvm::make_pointer_range(*module.getBody()));
    // The lowered functions keep their names, so they are built apart and moved in at the end.
    Block lowered;
    Expressions c(module.getLoc(), &getContext());
    c.setInsertionPointToEnd(&lowered);
    c.line(kPrelude);
    c.line(needs.check());
    for (memref::GlobalOp table : module.getOps<memref::GlobalOp>())
      c.defineTable(table);
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      emitc::DeclareFuncOp::create(c, function.getName());
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      if (failed(FunctionLowering(c, needs).lower(function)))
        return signalPassFailure();
    for (Operation *source : sources)
      source->erase();
    module.getBody()->getOperations().splice(module.getBody()->end(), lowered.getOperations());
  }
};

} // namespace
} // namespace maskc
