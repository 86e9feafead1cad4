//===- Guards.cpp - Code for what ranges leave in doubt -------------------===//

#include "passes/Source/Guards.h"

#include "passes/Analysis/Lengths.h"
#include "passes/Analysis/Scalar.h"
#include "passes/Utils/WordBuilder.h"

using namespace maskc;
using namespace maskc::mask;
using Predicate = arith::CmpIPredicate;

namespace {

Value asWord(WordBuilder &b, Value value) {
  if (auto cast = value.getDefiningOp<arith::IndexCastOp>(); cast && value.getType().isIndex())
    return cast.getIn();
  return value.getType().isIndex() ? arith::IndexCastOp::create(b, b.getI32Type(), value) : value;
}

Value build(WordBuilder &b, const Affine &affine) {
  Value sum = b.constant(std::max<int64_t>(affine.constant, 0));
  auto add = [&](Value term, int64_t sign) {
    sum = sign < 0 ? b.createOrFold<arith::SubIOp>(sum, term)
                   : b.createOrFold<arith::AddIOp>(term, sum);
  };
  for (auto [value, multiple] : affine.terms)
    add(b.createOrFold<arith::MulIOp>(asWord(b, value), b.constant(std::abs(multiple))), multiple);
  if (affine.constant < 0)
    add(b.constant(-affine.constant), -1);
  return sum;
}

void failIf(WordBuilder &b, Predicate predicate, Value value, Value limit) {
  Value fails = arith::CmpIOp::create(b, predicate, value, limit);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(scf::IfOp::create(b, fails, /*withElseRegion=*/false).thenBlock());
  FailOp::create(b, kOutOfRangeStatus);
}

void failIf(WordBuilder &b, Predicate predicate, Value value, int64_t limit) {
  failIf(b, predicate, value, b.constant(limit));
}

std::optional<int64_t> constantIn(Value value) {
  Affine affine = affineOf(value);
  return affine.terms.empty() ? std::optional(affine.constant) : std::nullopt;
}

/// Checks an index in front of as many of its loops as can be: once, and without a branch in the
/// loop, which could then be neither sliced nor run on one share after the other. Python's
/// value of the index is at least `lowest`.
LogicalResult guardIndex(Operation *access, const Indexing &indexing, double lowest) {
  // Each index that is used lies from `least` to `least + spread`.
  Affine least = affineOf(indexing.index->get());
  int64_t spread = 0;
  Operation *place = access;
  WordBuilder b(access);
  auto refuse = [&] {
    return refuseIndex(access, Interval(least.constant + (least.constant < 0 ? 0 : spread)));
  };
  for (Operation *outer = place->getParentOp(); isa<scf::ForOp, DomainOp, SharewiseOp>(outer);
       outer = (place = outer)->getParentOp()) {
    auto loop = dyn_cast<scf::ForOp>(outer);
    Affine rest = least;
    int64_t multiple = loop ? rest.terms.lookup(loop.getInductionVar()) : 0;
    if (multiple)
      rest.terms.erase(loop.getInductionVar());
    if (llvm::any_of(llvm::make_first_range(rest.terms), [&](Value term) {
          return outer->getRegion(0).isAncestor(term.getParentRegion());
        }))
      break;
    if (!loop)
      continue;

    std::optional<int64_t> start = constantIn(loop.getLowerBound());
    std::optional<int64_t> stop = constantIn(loop.getUpperBound());
    int64_t step = *constantIn(loop.getStep());
    if (!start || std::abs(multiple * step) >= kLoopLimit)
      break;
    if (!stop) {
      int64_t first = rest.constant + multiple * *start, room = indexing.size - 1 - spread - first;
      if (!rest.terms.empty() || multiple <= 0 || first < 0 || room < 0 ||
          loop->getParentOfType<SharewiseOp>())
        break;
      b.setInsertionPoint(loop);
      int64_t trips = room / (multiple * step) + 1;
      failIf(b, Predicate::sgt, asWord(b, loop.getUpperBound()),
             std::min(*start + trips * step, kLoopLimit));
      return success();
    }
    int64_t last = *start + (*stop - *start - 1) / step * step;
    rest.add({.constant = 1}, std::min(multiple * *start, multiple * last));
    least = rest;
    spread += std::abs(multiple) * (last - *start);
  }

  if (least.terms.empty())
    return least.constant >= 0 && least.constant + spread < indexing.size ? success() : refuse();
  if (spread >= indexing.size)
    return access->emitError() << "this index takes values that are " << spread
                               << " apart, so one is outside an array of " << indexing.size << " "
                               << indexing.noun;
  if (place->getParentOfType<SharewiseOp>())
    return access->emitError() << "this index is not shown to be below " << indexing.size
                               << ", and a call cannot fail between two shares; read the element "
                                  "before the sharewise function";
  b.setInsertionPoint(place);
  // A multiple of a large input could wrap round into the array, so the input itself is checked.
  auto [term, multiple] = least.terms.front();
  if (int64_t room = indexing.size - 1 - spread - least.constant;
      least.terms.size() == 1 && multiple > 0 && least.constant >= 0 && lowest >= least.constant &&
      room >= 0) {
    failIf(b, Predicate::uge, asWord(b, term), room / multiple + 1);
    return success();
  }
  failIf(b, Predicate::uge, place == access ? asWord(b, indexing.index->get()) : build(b, least),
         indexing.size - spread);
  return success();
}

LogicalResult guardReach(Operation *op, const Reach &reach, const Findings &findings,
                         Language language) {
  if (op->getParentOfType<SharewiseOp>())
    return op->emitError("this is not shown to be inside its array, and a call cannot fail between "
                         "two shares; read the elements before the sharewise function");
  WordBuilder b(op);
  // A multiple of a large input could wrap round into the array, so the input itself is checked.
  for (OpOperand *operand : {reach.start, reach.length}) {
    if (!operand || language != Language::Python || findings.of(*operand)->whole.hi < kWords)
      continue;
    Affine sum = affineOf(operand->get());
    if (sum.terms.size() == 1 && sum.terms.front().second > 0 &&
        findings.of(*operand)->whole.lo >= sum.constant)
      failIf(b, Predicate::ugt, asWord(b, sum.terms.front().first),
             std::max<int64_t>(reach.capacity() - sum.constant, 0) / sum.terms.front().second);
  }
  Value size = lengthOf(reach.array), start = asWord(b, reach.start->get());
  size = size ? size : b.constant(reach.capacity());
  if (unsigned bytes = elementBytes(reach.type()); bytes < reach.unitBytes)
    size = arith::ShRUIOp::create(b, size, b.constant(llvm::Log2_32(reach.unitBytes / bytes)));
  else if (bytes > reach.unitBytes)
    size = arith::MulIOp::create(b, size, b.constant(bytes / reach.unitBytes));
  if (!isa<SliceOp>(op)) {
    failIf(b, Predicate::uge, start, size);
    return success();
  }
  Value length = reach.length ? reach.length->get() : b.constant(reach.fixedLength);
  if (reach.length || hasRunTimeLength(reach.array))
    failIf(b, Predicate::ult, size, length);
  if (constantOf(start) != 0)
    failIf(b, Predicate::ugt, start, b.createOrFold<arith::SubIOp>(size, length));
  return success();
}

bool isSmall(const Integer *bound, Language language) {
  return !bound || asBound(*bound, language).hi < kLoopLimit;
}

LogicalResult guardLoop(scf::ForOp loop, const Findings &findings, Language language) {
  WordBuilder b(loop);
  // Less its least value, a bound that may be negative can be compared as an unsigned one.
  auto unsignedForm = [&](OpOperand &bound) {
    auto least = static_cast<int64_t>(std::min(asBound(*findings.of(bound), language).lo, 0.0));
    return std::pair(b.createOrFold<arith::SubIOp>(asWord(b, bound.get()), b.constant(least)),
                     kLoopLimit - least);
  };
  if (OpOperand &start = loop.getLowerBoundMutable();
      language == Language::Python && !isSmall(findings.of(start), language)) {
    auto [value, limit] = unsignedForm(start);
    Value fits = arith::CmpIOp::create(b, Predicate::ult, value, b.constant(limit));
    start.set(arith::SelectOp::create(b, fits, start.get(), b.constant(kLoopLimit - 1)));
  }
  if (isSmall(findings.of(loop.getUpperBoundMutable()), language))
    return success();
  if (loop->getParentOfType<SharewiseOp>())
    return loop.emitError("this loop's bound is not shown to be below 2^30, and a call cannot fail "
                          "between two shares; require() that before the sharewise function");
  auto [value, limit] = unsignedForm(loop.getUpperBoundMutable());
  failIf(b, Predicate::uge, value, limit);
  return success();
}

/// The processor shifts by the amount mod 32, and Python by all of it.
void guardShifts(Operation *amount) {
  WordBuilder b(amount);
  Value fits =
      arith::CmpIOp::create(b, Predicate::ult, amount->getOperand(0), b.constant(kRegisterBits));
  Value mask =
      arith::SubIOp::create(b, b.constant(0), arith::ExtUIOp::create(b, b.getI32Type(), fits));
  for (Operation *shift : llvm::to_vector(amount->getUsers())) {
    b.setInsertionPointAfter(shift);
    Value shifted = shift->getResult(0), masked;
    if (isa<SharingType>(shifted.getType()))
      masked = AndOp::create(b, shifted, mask);
    else if (isa<WordType>(shifted.getType()))
      masked = b.apply(Opcode::And, shifted, mask);
    else
      masked = arith::AndIOp::create(b, shifted, mask);
    shifted.replaceAllUsesExcept(masked, masked.getDefiningOp());
  }
}

} // namespace

InFlightDiagnostic mask::refuseIndex(Operation *access, Interval index) {
  if (Reach::of(access))
    return access->emitError() << (isa<SliceOp>(access) ? "this slice" : "this index")
                               << " is outside its array, whatever the inputs are";
  Indexing indexing = *Indexing::of(access);
  InFlightDiagnostic error = access->emitError();
  if (index.isConstant())
    error << "index " << static_cast<int64_t>(index.lo);
  else
    error << "every value of this index";
  return std::move(error) << " is outside an array of " << indexing.size << " " << indexing.noun;
}

bool mask::needsGuard(Operation *op, const Findings &findings, Language language) {
  if (kAmountAttr.isOn(op)) {
    const Integer *amount = findings.of(op->getOpOperand(0));
    return amount && amount->bits.asUnsigned().hi >= kRegisterBits;
  }
  // A transform is run at compile time, with its real indices and bounds.
  if (op->getParentOfType<TransformOp>())
    return false;
  if (findings.mayReachOutside.contains(op))
    return true;
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return !isSmall(findings.of(loop.getUpperBoundMutable()), language) ||
           (language == Language::Python &&
            !isSmall(findings.of(loop.getLowerBoundMutable()), language));
  std::optional<Indexing> indexing = Indexing::of(op);
  const Integer *index = indexing ? findings.of(*indexing->index) : nullptr;
  return index && !Interval::below(indexing->size).contains(index->bits);
}

LogicalResult mask::insertGuards(ModuleOp module, const Findings &findings, Language language) {
  // Loops come before what is in them, whose checks rely on their bounds.
  SmallVector<Operation *> doubtful;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (needsGuard(op, findings, language))
      doubtful.push_back(op);
  });
  for (Operation *op : doubtful) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      if (failed(guardLoop(loop, findings, language)))
        return failure();
    } else if (std::optional<Indexing> indexing = Indexing::of(op)) {
      if (!findings.mayBeInside.contains(op))
        return refuseIndex(op, asBound(*findings.of(*indexing->index), language));
      if (failed(guardIndex(op, *indexing,
                            language == Language::Python ? findings.of(*indexing->index)->whole.lo
                                                         : -kInfinity)))
        return failure();
    } else if (std::optional<Reach> reach = Reach::of(op)) {
      if (!findings.mayBeInside.contains(op))
        return refuseIndex(op, Interval());
      if (failed(guardReach(op, *reach, findings, language)))
        return failure();
    } else {
      guardShifts(op);
    }
  }
  return success();
}

bool mask::countFromZero(ModuleOp module, const Findings &findings) {
  bool changed = false;
  module.walk([&](scf::ForOp loop) {
    const Integer *start = findings.of(loop.getLowerBoundMutable());
    if (!start || (start->agreed == kRegisterBits &&
                   Interval(1 - kLoopLimit, kLoopLimit - 1).contains(start->whole)))
      return;
    Affine first = affineOf(loop.getLowerBound()), span = affineOf(loop.getUpperBound());
    span.add(first, -1);
    bool cancels = llvm::any_of(llvm::make_first_range(first.terms),
                                [&](Value term) { return !span.terms.contains(term); });
    const Integer *stop = findings.of(loop.getUpperBoundMutable());
    if (!cancels && (!start->isExact() || !stop->isExact() || isSmall(stop, Language::Python)))
      return;
    WordBuilder b(loop);
    Value offset = loop.getLowerBound(), end = loop.getUpperBound();
    if (!cancels) {
      Value isEntered = arith::CmpIOp::create(b, Predicate::ult, offset, end);
      Value length =
          arith::AndIOp::create(b, arith::SubIOp::create(b, end, offset), b.constant(~0U));
      end = arith::SelectOp::create(b, isEntered, length, b.constant(0));
    }
    loop.setLowerBound(b.constant(0));
    loop.setUpperBound(cancels ? build(b, span) : end);
    b.setInsertionPointToStart(loop.getBody());
    auto counter = arith::AddIOp::create(b, loop.getInductionVar(), offset);
    loop.getInductionVar().replaceAllUsesExcept(counter, counter);
    changed = true;
  });
  return changed;
}
