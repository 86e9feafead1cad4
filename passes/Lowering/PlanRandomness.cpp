//===- PlanRandomness.cpp - Draw random words in batches ------------------===//
// A call of the random source costs its own cycles, and every share must leave the registers for
// it. So one fill serves as many leaves, and as many iterations of a loop, as the buffer allows.
// Draws that read the generator themselves come in the same batches, each followed by a test.

#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Scalar.h"
#include "passes/Lowering/ReadRules.h"
#include "passes/Passes.h"
#include "passes/Utils/Strips.h"
#include "passes/Utils/WordBuilder.h"

namespace maskc {
#define GEN_PASS_DEF_PLANRANDOMNESS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// Enough for any built-in gadget at the highest order. A larger leaf is refilled on its way.
constexpr uint64_t kMaxLeafWords = 1024;
/// Fewer reads save less than a test of their own costs.
constexpr uint64_t kWordsWorthATest = 12;
constexpr uint64_t kVaries = std::numeric_limits<uint64_t>::max();

uint64_t wordsDrawn(Operation *op);

uint64_t wordsDrawn(Region &region) {
  uint64_t words = 0;
  for (Operation &op : region.getOps())
    words = llvm::SaturatingAdd(words, wordsDrawn(&op));
  return words;
}

bool countsByOne(scf::ForOp loop) { return constantOf(loop.getStep()) == 1; }

/// The words that one execution of `op` draws, apart from those of the functions that it calls.
uint64_t wordsDrawn(Operation *op) {
  uint64_t words = isa<RandomOp>(op);
  for (Region &region : op->getRegions())
    words = llvm::SaturatingAdd(words, wordsDrawn(region));
  if (words == 0 || !isa<scf::ForOp, scf::IfOp>(op))
    return words;
  auto loop = dyn_cast<scf::ForOp>(op);
  std::optional<APInt> iterations =
      loop && countsByOne(loop) ? loop.getStaticTripCount() : std::nullopt;
  return iterations && !iterations->isZero()
             ? llvm::SaturatingMultiply(words, iterations->getZExtValue())
             : kVaries;
}

class Planner {
public:
  /// Without `rules`, every batch gets the buffer.
  Planner(func::FuncOp function, uint64_t capacity, bool wipe, const ReadRules *rules)
      : capacity(capacity), wipe(wipe), rules(rules) {
    Operation *first = &function.front().front();
    WordBuilder b(first);
    b.setLoc(function.getLoc());
    Type word = b.getType<WordType>(32);
    buffer = memref::AllocaOp::create(b, MemRefType::get({1}, word));
    planFrom(first);
    buffer.setType(MemRefType::get({static_cast<int64_t>(largestFill)}, word));
  }

private:
  /// Plans `first` and the rest of its block.
  void planFrom(Operation *first) {
    SmallVector<Operation *> batch;
    uint64_t batchWords = 0;
    // The earlier the fill, the fewer shares are in registers that it would have to spill.
    Operation *fillPoint = first;
    auto flush = [&](Operation *nextFillPoint) {
      if (batchWords && batchWords <= capacity && mayRead(batch.front(), batch.back())) {
        // As late as may be, where the results of the last leaf are in memory.
        Operation *next = batch.back()->getNextNode();
        while (next->getNextNode() && !wordsDrawn(next) && !rules->needsTestBefore(next))
          next = next->getNextNode();
        leaveDraws(batch, next);
      } else if (batchWords) {
        WordBuilder b(fillPoint);
        b.setLoc(batch.front()->getLoc());
        fill(b, b.index(batchWords), batchWords);
        serve(batch, b.index(0));
      }
      batch.clear();
      batchWords = 0;
      fillPoint = nextFillPoint;
    };
    for (Operation *op = first, *next; (next = op->getNextNode()); op = next) {
      uint64_t words = wordsDrawn(op);
      if (rules && batchWords >= kWordsWorthATest && rules->needsTestBefore(op) &&
          mayRead(batch.front(), op->getPrevNode()))
        flush(op);
      if (words > (isa<LeafOp>(op) ? std::max(capacity, kMaxLeafWords) : capacity)) {
        flush(next);
        planInside(op);
      } else if (words) {
        if (batchWords && batchWords + words > capacity)
          flush(op);
        batch.push_back(op);
        batchWords += words;
      } else if (batch.empty() && isa<func::CallOp, scf::ForOp>(op)) {
        fillPoint = next;
      }
    }
    flush(nullptr);
  }

  void planInside(Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && countsByOne(loop))
      if (uint64_t words = wordsDrawn(loop.getRegion()); words <= capacity / 2)
        return runInStrips(loop, words);
    for (Region &region : op->getRegions())
      if (!region.empty())
        planFrom(&region.front().front());
  }

  /// Puts `loop` inside another, which fills the buffer for as many iterations as fit.
  void runInStrips(scf::ForOp loop, uint64_t wordsPerIteration) {
    Strip strip = putInStrips(loop, capacity / wordsPerIteration);
    if (mayRead(loop, loop))
      return leaveDraws(loop.getOperation(), loop->getNextNode());
    WordBuilder b(loop);
    fill(b, scaled(b, strip.span, wordsPerIteration), strip.iterations * wordsPerIteration);
    serveIterations(loop, b.index(0));
  }

  bool mayRead(Operation *first, Operation *last) const {
    return rules && rules->mayRead(first, last);
  }

  /// The draws in `ops` will read whole words of the generator, which is tested before `next`.
  void leaveDraws(ArrayRef<Operation *> ops, Operation *next) {
    WordBuilder after(next);
    after.setLoc(ops.back()->getLoc());
    FillOp::create(after, buffer, after.index(0));
    for (Operation *op : ops) {
      op->walk([](RandomOp draw) {
        WordBuilder b(draw);
        Value word = RandomOp::create(b, b.getType<WordType>(32), IntegerAttr());
        draw.replaceAllUsesWith(b.resize(word, draw.getType().getBits()));
        draw.erase();
      });
    }
  }

  void fill(WordBuilder &b, Value count, uint64_t most) {
    if (wipe)
      WipeOp::create(b, buffer, b.getI64IntegerAttr(most));
    FillOp::create(b, buffer, count);
    largestFill = std::max(largestFill, most);
  }

  static Value scaled(WordBuilder &b, Value iterations, uint64_t wordsPerIteration) {
    if (!iterations.getType().isIndex())
      iterations = arith::IndexCastOp::create(b, b.getIndexType(), iterations);
    return arith::MulIOp::create(b, iterations, b.index(wordsPerIteration));
  }

  /// Gives the draws in `ops` consecutive words of the buffer, from `base` on.
  void serve(ArrayRef<Operation *> ops, Value base) {
    uint64_t offset = 0;
    for (Operation *op : ops) {
      uint64_t words = wordsDrawn(op);
      if (words == 0)
        continue;
      WordBuilder b(op);
      Value position = arith::AddIOp::create(b, base, b.index(offset));
      offset += words;
      if (auto draw = dyn_cast<RandomOp>(op)) {
        Value word = memref::LoadOp::create(b, buffer, position);
        draw.replaceAllUsesWith(b.resize(word, draw.getType().getBits()));
        draw.erase();
      } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
        serveIterations(loop, position);
      } else {
        serve(operationsOf(op), position);
      }
    }
  }

  void serveIterations(scf::ForOp loop, Value base) {
    WordBuilder b(&loop.getBody()->front());
    Value iteration = arith::SubIOp::create(b, loop.getInductionVar(), loop.getLowerBound());
    Value position =
        arith::AddIOp::create(b, base, scaled(b, iteration, wordsDrawn(loop.getRegion())));
    serve(operationsOf(loop), position);
  }

  static SmallVector<Operation *> operationsOf(Operation *op) {
    return llvm::to_vector(llvm::make_pointer_range(op->getRegion(0).front()));
  }

  uint64_t capacity;
  bool wipe;
  const ReadRules *rules;
  Value buffer;
  uint64_t largestFill = 1;
};

/// A fill of one word starts the generator, and recovers from an error before the call.
void startGenerator(ModuleOp module, bool wipe) {
  module.walk([&](TryOp attempt) {
    func::FuncOp body = calleeOf(attempt);
    WordBuilder b(&body.front().front());
    b.setLoc(body.getLoc());
    Value buffer = memref::AllocaOp::create(b, MemRefType::get({1}, b.getType<WordType>(32)));
    if (wipe)
      WipeOp::create(b, buffer, IntegerAttr());
    FillOp::create(b, buffer, b.index(1));
  });
}

struct PlanRandomness : impl::PlanRandomnessBase<PlanRandomness> {
  using Base::Base;

  void runOnOperation() override {
    if (capacity == 0) {
      emitError(getOperation().getLoc(), "the buffer must hold at least one word");
      return signalPassFailure();
    }
    ModuleOp module = getOperation();
    std::optional<ReadRules> rules;
    if (reads)
      rules.emplace(module);
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      if (wordsDrawn(function.getBody()))
        Planner planner(function, capacity, wipe, rules ? &*rules : nullptr);
    if (reads && anyOpIn(module, [](RandomOp) { return true; }))
      startGenerator(module, wipe);
  }
};

} // namespace
} // namespace maskc
