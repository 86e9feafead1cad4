//===- LowerToEmitC.cpp - Share-level code as C ---------------------------===//
// Requires: share-level code with no modulus, wide word or mask.random.
// Ensures:  only EmitC. Every value is a uint32_t, and every word passes a volatile barrier, so a C
//           compiler can neither regroup shares, nor drop a refresh, nor turn a mask into a branch.

#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "passes/C/Dsp.h"
#include "passes/Passes.h"
#include "passes/Support/Effects.h"
#include "passes/Support/Scalar.h"

namespace maskc {
#define GEN_PASS_DEF_LOWERTOEMITC
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

constexpr llvm::StringLiteral kPrelude = R"(#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int maskc_rng_fill(uint32_t *words, size_t count);

#ifndef MASKC_HELPERS
#define MASKC_HELPERS
#if defined(__GNUC__)
__attribute__((always_inline, unused)) static inline uint32_t maskc_barrier(uint32_t word) {
  __asm__ volatile("" : "+r"(word));
  return word;
}
__attribute__((unused))
#else
static uint32_t maskc_barrier(uint32_t word) {
  volatile uint32_t hidden = word;
  return hidden;
}
#endif
static void maskc_wipe(void *memory, size_t bytes) {
  volatile unsigned char *next = (volatile unsigned char *)memory;
  while (bytes--)
    *next++ = 0;
}
#endif
)";

class FunctionLowering {
public:
  explicit FunctionLowering(Expressions &c) : c(c) {}

  LogicalResult lower(func::FuncOp source) {
    bool isEntry = source->hasAttr(kEntryAttr), fails = mayFail(source);
    SmallVector<Type> parameters, results;
    for (BlockArgument argument : source.getArguments()) {
      auto array = dyn_cast<MemRefType>(argument.getType());
      bool isConst = directionOf(source, argument.getArgNumber()) == "in";
      parameters.push_back(array ? c.pointerTo(array, isConst) : c.word());
    }
    if (fails || source.getNumResults())
      results.push_back(c.opaque("int"));
    auto target =
        emitc::FuncOp::create(c, source.getName(), c.getFunctionType(parameters, results));
    if (!isEntry)
      target.setSpecifiersAttr(c.getStrArrayAttr({"static"}));
    OpBuilder::InsertionGuard guard(c);
    c.setInsertionPointToStart(target.addEntryBlock());
    values.map(source.getArguments(), target.getArguments());
    for (Value argument : source.getArguments())
      if (argument.use_empty())
        c.line("(void){};", of(argument));

    SmallVector<TypedValue<MemRefType>> arrays;
    source.walk([&](Operation *op) {
      if (!isa<memref::AllocaOp, TableOp>(op))
        return;
      arrays.push_back(cast<TypedValue<MemRefType>>(op->getResult(0)));
      values.map(op->getResult(0), c.declareArray(arrays.back().getType()));
    });
    if (fails)
      c.line("int status = 0;");
    if (failed(lowerBlock(source.front())))
      return failure();
    if (fails)
      c.line("done:");
    for (TypedValue<MemRefType> array : arrays)
      wipe(array, sizeBytes(array.getType()));

    Value status;
    if (source.getNumResults())
      status = c.cast(of(source.front().getTerminator()->getOperand(0)), results.front());
    else if (fails)
      status = c.literal("status", results.front());
    emitc::ReturnOp::create(c, status);
    return success();
  }

private:
  Value of(Value source) { return values.lookup(source); }

  SmallVector<Value> of(ValueRange sources) {
    return llvm::map_to_vector(sources, [&](Value source) { return of(source); });
  }

  void wipe(Value array, uint64_t bytes) {
    c.line("maskc_wipe({}, {});", {of(array), c.constant(bytes)});
  }

  Value call(StringRef callee, ValueRange arguments, bool hasStatus) {
    SmallVector<Type> results(hasStatus, c.opaque("int"));
    auto op = emitc::CallOpaqueOp::create(c, results, callee, of(arguments));
    return hasStatus ? op.getResult(0) : nullptr;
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
    SmallVector<Value> control;
    for (Value value : {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()})
      control.push_back(c.cast(of(value), c.getI32Type()));
    auto target = emitc::ForOp::create(c, control[0], control[1], control[2]);
    LogicalResult result = lowerInto(*loop.getBody(), *target.getBody(), carried, [&] {
      if (!loop.getInductionVar().use_empty())
        values.map(loop.getInductionVar(), c.cast(target.getInductionVar(), c.word()));
      read(loop.getRegionIterArgs(), carried);
    });
    read(loop.getResults(), carried);
    return result;
  }

  LogicalResult lowerChoice(scf::IfOp choice) {
    SmallVector<Value> results = declareResults(choice);
    auto target = emitc::IfOp::create(c, c.cast(of(choice.getCondition()), c.getI1Type()),
                                      /*withElseRegion=*/choice.elseBlock() != nullptr);
    for (auto [from, to] : llvm::zip(choice->getRegions(), target->getRegions())) {
      if (from.empty())
        continue;
      if (!to.front().mightHaveTerminator()) {
        auto atEnd = OpBuilder::atBlockEnd(&to.front());
        emitc::YieldOp::create(atEnd, choice.getLoc());
      }
      if (failed(lowerInto(from.front(), to.front(), results)))
        return failure();
    }
    read(choice.getResults(), results);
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
      std::optional<uint64_t> turn =
          opcode == Opcode::Rotl ? constantOf(op->getOperand(1)) : std::nullopt;
      Value rhs = turn ? c.constant(*turn % bits) : of(op->getOperand(1));
      return hidden(c.apply(*opcode, of(op->getOperand(0)), rhs, bits));
    }
    if (isResize(op))
      return bits < bitsOf(op->getOperand(0).getType()) ? hidden(c.cut(of(op->getOperand(0)), bits))
                                                        : of(op->getOperand(0));
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](arith::CmpIOp compare) {
          return c.compare(compare.getPredicate(), of(compare.getLhs()), of(compare.getRhs()));
        })
        .Case([&](arith::SelectOp select) {
          return c.choose(of(select.getCondition()), of(select.getTrueValue()),
                          of(select.getFalseValue()));
        })
        .Case<memref::AllocaOp, TableOp>([&](auto) { return of(result); })
        .Case<RevealOp, ViewOp>([&](auto same) { return of(same.getInput()); })
        .Case([&](LookupOp lookup) {
          return hidden(c.load(c.element(of(lookup.getTable()), of(lookup.getIndex()))));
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
        .Case([&](RowOp row) {
          return c.row(of(row.getArray()), row.getArray().getType(), of(row.getShare()));
        })
        .Case([&](memref::LoadOp load) {
          return hidden(c.load(c.element(of(load.getMemRef()), of(load.getIndices().front()))));
        })
        .Case([&](TryOp attempt) {
          return c.cast(call(attempt.getCallee(), attempt.getInputs(), true), c.word());
        })
        .Default(nullptr);
  }

  LogicalResult lowerOperation(Operation *op) {
    c.setLoc(op->getLoc());
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return lowerLoop(loop);
    if (auto choice = dyn_cast<scf::IfOp>(op))
      return lowerChoice(choice);
    if (isa<DomainOp, LeafOp>(op)) {
      Block &body = op->getRegion(0).front();
      if (failed(lowerBlock(body)))
        return failure();
      values.map(op->getResults(), of(body.getTerminator()->getOperands()));
    } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
      c.store(c.element(of(store.getMemRef()), of(store.getIndices().front())),
              of(store.getValue()));
    } else if (auto halves = dyn_cast<StoreHalvesOp>(op)) {
      c.storeHalves(c.element(of(halves.getArray()), of(halves.getIndex())), of(halves.getLow()),
                    of(halves.getHigh()));
    } else if (auto word = dyn_cast<StoreWordOp>(op)) {
      c.storeWord(of(word.getArray()), word.getArray().getType(), of(word.getIndex()),
                  of(word.getValue()), word.getBytes());
    } else if (auto dsp = dyn_cast<DspOp>(op)) {
      for (auto [result, value] :
           llvm::zip(dsp.getResults(), lowerDsp(c, dsp.getKind(), of(dsp.getInputs()))))
        if (result.use_empty())
          c.line("(void){};", value);
        else if (Value word = c.cast(value, c.word()); isSecret(result.getType()))
          values.map(result, c.barrier(word));
        else
          values.map(result, word);
    } else if (auto zero = dyn_cast<WipeOp>(op)) {
      wipe(zero.getArray(), zero.getBytes());
    } else if (auto fail = dyn_cast<FailOp>(op)) {
      propagate(c.literal(std::to_string(fail.getStatusAttr().getInt()), c.opaque("int")));
    } else if (isa<FillOp>(op)) {
      propagate(call("maskc_rng_fill", op->getOperands(), true));
    } else if (auto direct = dyn_cast<func::CallOp>(op); direct && !op->getNumResults()) {
      propagate(call(direct.getCallee(), op->getOperands(), mayFail(calleeOf(op))));
    } else if (Value value = op->getNumResults() == 1 ? lowerValue(op) : nullptr) {
      values.map(op->getResult(0), value);
      if (isa<RevealOp>(op) && op->use_empty())
        c.line("(void){};", value);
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
  IRMapping values;
};

/// Only the C compiler knows the rest of the stack.
void stateArrayBytes(ModuleOp module) {
  int64_t bytes = 0;
  module.walk([&](Operation *op) {
    if (isa<memref::AllocaOp, TableOp>(op))
      bytes += static_cast<int64_t>(sizeBytes(cast<MemRefType>(op->getResult(0).getType())));
  });
  setInterfaceField(module, "array_bytes", Builder(module).getI64IntegerAttr(bytes));
}

struct LowerToEmitC : impl::LowerToEmitCBase<LowerToEmitC> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireBodies(module)))
      return signalPassFailure();
    stateArrayBytes(module);
    auto sources = llvm::to_vector(llvm::make_pointer_range(*module.getBody()));
    // The lowered functions keep their names, so they are built apart and moved in at the end.
    Block lowered;
    Expressions c(module.getLoc(), &getContext());
    c.setInsertionPointToEnd(&lowered);
    c.line(kPrelude);
    for (memref::GlobalOp table : module.getOps<memref::GlobalOp>())
      c.defineTable(table);
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      emitc::DeclareFuncOp::create(c, function.getName());
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      if (failed(FunctionLowering(c).lower(function)))
        return signalPassFailure();
    for (Operation *source : sources)
      source->erase();
    module.getBody()->getOperations().splice(module.getBody()->end(), lowered.getOperations());
  }
};

} // namespace
} // namespace maskc
