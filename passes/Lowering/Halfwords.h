//===- Halfwords.h - Loads of the two halves of one word ------------------===//

#pragma once

#include "passes/Analysis/Access.h"
#include "passes/Utils/WordBuilder.h"

namespace maskc::mask {

/// A value, as some of the bits of another.
struct Bits {
  Value source;
  uint32_t mask;
  /// The most that it can be.
  uint32_t most;
};

/// The bits of its first operand that `op` keeps, if that is all it does.
inline std::optional<uint32_t> bitsKeptBy(Operation *op) {
  if (auto resize = dyn_cast<WordResizeOp>(op); resize && resize.getExact())
    return ~0U;
  std::optional<uint64_t> mask;
  if (isResize(op))
    mask = ~0U;
  else if (opcodeOf(op) == Opcode::And)
    mask = constantOf(op->getOperand(1));
  return mask ? std::optional<uint32_t>(*mask & lowBits(bitsOf(op->getResult(0).getType())))
              : std::nullopt;
}

inline std::optional<Access> halfwordLoadOf(Operation *op) {
  std::optional<Access> load = op ? Access::of(op) : std::nullopt;
  bool isHalfword = load && !load->writes && load->bytes == 2 &&
                    elementBytes(cast<MemRefType>(load->array.getType())) == 2;
  return isHalfword ? load : std::nullopt;
}

inline Bits bitsIn(Value value) {
  uint32_t mask = ~0U;
  uint64_t most = ~0U;
  for (;; value = value.getDefiningOp()->getOperand(0)) {
    most = std::min(most, constantOf(value).value_or(lowBits(bitsOf(value.getType()))));
    Operation *op = value.getDefiningOp();
    std::optional<uint32_t> kept = op ? bitsKeptBy(op) : std::nullopt;
    if (!kept)
      break;
    mask &= *kept;
  }
  most = std::min<uint64_t>(most, mask);
  if (std::optional<Access> load = halfwordLoadOf(value.getDefiningOp())) {
    auto row = load->array.getDefiningOp<RowOp>();
    std::optional<uint32_t> q = row ? modulusOf(sharingIn(row.getArray().getType())) : std::nullopt;
    most = std::min<uint64_t>(most, q ? *q - 1 : UINT16_MAX);
    // What the load cannot have needs no mask.
    mask |= ~lowBits(std::min(bitsOf(value.getType()), 16U));
  }
  return {value, mask, static_cast<uint32_t>(most)};
}

/// Two loads that one can replace. Every row and every array of halfwords starts on a word.
struct LoadPair {
  /// The bottom half, and the top one.
  std::array<Operation *, 2> loads;
  std::array<uint32_t, 2> masks;
  /// That of the bottom half.
  Affine index;
  /// Null until it is built.
  Value word;
};

/// The loop of which `value` is the counter, if that takes known, even steps.
inline scf::ForOp evenLoopOf(Value value) {
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  bool isEven = loop && loop.getStaticTripCount() && constantOf(loop.getLowerBound()) &&
                constantOf(loop.getStep()).value_or(1) % 2 == 0;
  return isEven ? loop : nullptr;
}

inline bool isEven(const Affine &index) {
  uint64_t sum = index.constant;
  for (auto [value, multiple] : index.terms) {
    if (multiple % 2 == 0)
      continue;
    scf::ForOp loop = evenLoopOf(value);
    if (!loop)
      return false;
    sum += *constantOf(loop.getLowerBound());
  }
  return sum % 2 == 0;
}

/// Pairs the loads in `block` for which `maskOf` gives the bits that are used.
inline void findPairs(Block &block, function_ref<std::optional<uint32_t>(Operation *)> maskOf,
                      SmallVectorImpl<LoadPair> &pairs) {
  // Keeps the search linear in the length of a block.
  constexpr size_t kMostWaiting = 64;
  struct Half {
    Access load;
    Affine index;
    uint32_t mask;
  };
  SmallVector<Half> waiting;
  for (Operation &op : block) {
    if (std::optional<Access> access = Access::of(&op); access && access->writes)
      llvm::erase_if(waiting,
                     [&](const Half &own) { return mayAlias(own.load.array, access->array); });
    else if (!access && !waiting.empty() && !isMemoryEffectFree(&op))
      waiting.clear();
    std::optional<Access> load = halfwordLoadOf(&op);
    std::optional<uint32_t> mask = load ? maskOf(&op) : std::nullopt;
    if (!mask)
      continue;
    Half own{*load, affineOf(load->index), *mask};
    auto isBelow = [](const Half &bottom, const Half &top) {
      Affine distance = top.index;
      distance.add(bottom.index, -1);
      return bottom.load.array == top.load.array && distance.terms.empty() &&
             distance.constant == 1 && isEven(bottom.index);
    };
    auto *other = llvm::find_if(
        waiting, [&](const Half &half) { return isBelow(half, own) || isBelow(own, half); });
    if (other == waiting.end()) {
      if (waiting.size() == kMostWaiting)
        waiting.erase(waiting.begin());
      waiting.push_back(own);
      continue;
    }
    auto [bottom, top] = isBelow(own, *other) ? std::tie(own, *other) : std::tie(*other, own);
    pairs.push_back({{bottom.load.op, top.load.op}, {bottom.mask, top.mask}, bottom.index, {}});
    waiting.erase(other);
  }
}

/// Makes `loop` count its iterations, so that half of an index stays a linear function of that.
inline void countIterations(scf::ForOp loop, MutableArrayRef<LoadPair> pairs) {
  Value counter = loop.getInductionVar(), first = loop.getLowerBound(), step = loop.getStep();
  for (LoadPair &pair : pairs) {
    Affine change;
    change.terms[counter] = static_cast<int64_t>(*constantOf(step)) - 1;
    change.constant = static_cast<int32_t>(*constantOf(first));
    pair.index.add(change, pair.index.terms.lookup(counter));
  }
  WordBuilder b(loop);
  auto constant = [&](uint64_t value) {
    return arith::ConstantOp::create(
        b, b.getIntegerAttr(counter.getType(), static_cast<int64_t>(value)));
  };
  loop.setUpperBound(constant(loop.getStaticTripCount()->getZExtValue()));
  loop.setLowerBound(constant(0));
  loop.setStep(constant(1));
  b.setInsertionPointToStart(loop.getBody());
  auto scaled = arith::MulIOp::create(b, counter, step);
  counter.replaceAllUsesExcept(arith::AddIOp::create(b, scaled, first), scaled);
}

/// Gives each pair its word, in the place of its first load.
inline void loadWords(MutableArrayRef<LoadPair> pairs) {
  for (LoadPair &pair : pairs) {
    for (auto [value, multiple] : Affine(pair.index).terms)
      if (multiple % 2)
        countIterations(evenLoopOf(value), pairs);
    auto [bottom, top] = pair.loads;
    WordBuilder b(bottom->isBeforeInBlock(top) ? bottom : top);
    Value index = b.index(pair.index.constant / 2);
    for (auto [value, multiple] : pair.index.terms) {
      Value term = value.getType().isIndex()
                       ? value
                       : arith::IndexCastOp::create(b, b.getIndexType(), value);
      index =
          arith::AddIOp::create(b, index, arith::MulIOp::create(b, term, b.index(multiple / 2)));
    }
    Value array = Access::of(bottom)->array;
    bool isShare = isSecret(array.getType());
    pair.word = LoadWordOp::create(
        b, isShare ? Type(b.getType<WordType>(kRegisterBits)) : b.getI32Type(), array, index);
    if (uint32_t mask = (pair.masks[0] & UINT16_MAX) | pair.masks[1] << 16; mask != ~0U)
      pair.word = isShare ? b.apply(Opcode::And, pair.word, mask)
                          : arith::AndIOp::create(b, pair.word, b.constant(mask));
  }
}

} // namespace maskc::mask
