//===- ScheduleReads.cpp - Spread the reads of the generator --------------===//
// A gate draws its words in a burst, and the work around it draws none. So the reads of a run of
// straight code are placed from the last to the first, each as late as the next one allows.

#include "passes/M4/Labels.h"
#include "passes/M4/MachineBuilder.h"
#include "passes/M4/Reads.h"
#include "passes/Passes.h"

namespace maskc {
#define GEN_PASS_DEF_SCHEDULEREADS
#include "passes/Passes.h.inc"

namespace {
using namespace m4;

/// Storing a word that is read before its leaf, with the clears. No smaller gain is worth that.
constexpr double kParkingCycles = 5;
/// No word is read longer than this many periods before it is needed.
constexpr double kMostPeriodsAhead = 16;

/// With an allowance for clears and spills.
double cyclesOf(Operation *op) {
  constexpr double kComputation = 1.7, kAccess = 2.5;
  auto instruction = dyn_cast<Instruction>(op);
  if (!instruction || instruction.getForm().kind == Kind::Constant)
    return 0;
  return instruction.getForm().base ? kAccess : kComputation;
}

bool isStraight(Operation *op) {
  // A read overwrites the flags.
  return isa<Instruction, HintOp, NameOp>(op) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<FlagsType>);
}

/// The words among the function's arrays in which reads wait for their leaves.
class Parking {
public:
  explicit Parking(FuncOp function)
      : function(function), start(llvm::alignTo(function.getLocals(), 4)) {
    function.walk([&](Instruction op) { array = std::max(array, op.getForm().array.value_or(0)); });
    ++array;
  }

  bool isInReach() const { return start + 4 * kMostWords <= kMaxOffset; }

  /// Makes the users of `read` load its word, from before `original` on.
  void park(ReadOp read, Operation *original, unsigned slot) {
    uint32_t offset = start + 4 * slot;
    function.setLocals(std::max(function.getLocals(), offset + 4));
    MachineBuilder b(original);
    b.setLoc(read.getLoc());
    LdrOp load = b.loadWord(b.reg(), Secrecy::Secret, b.name(Register::SP), offset);
    load.setArray(array);
    load->setDiscardableAttrs(read->getDiscardableAttrDictionary());
    read->setDiscardableAttrs(b.getDictionaryAttr({}));
    read->replaceAllUsesWith(load);
    b.setInsertionPointAfter(read);
    b.storeWord(read, b.name(Register::SP), offset).setArray(array);
  }

  static constexpr unsigned kMostWords = 32;

private:
  FuncOp function;
  uint32_t start, array = 0;
};

/// A run of straight code. Place i is just before its operation i, not counting reads.
class Run {
public:
  /// `end` is the operation that follows it.
  Run(Operation *first, Operation *end) {
    double now = 0;
    size_t leafStart = 0;
    for (Operation *op = first;; op = op->getNextNode()) {
      if (auto read = dyn_cast<ReadOp>(op)) {
        draws.push_back({read, ops.size(), leafStart});
        continue;
      }
      places[op] = ops.size();
      ops.push_back(op);
      times.push_back(now);
      now += cyclesOf(op);
      leafStart = isBorderOfLeaf(op) ? ops.size() : leafStart;
      if (op == end)
        break;
    }
  }

  void schedule(Parking &parking) {
    for (Draw &draw : draws)
      draw.latest = latestPlaceOf(draw);
    llvm::stable_sort(draws,
                      [](const Draw &one, const Draw &other) { return one.latest < other.latest; });
    // For each word of the parking, the earliest place at which it is taken.
    SmallVector<size_t> takenFrom(parking.isInReach() ? Parking::kMostWords : 0, ops.size());
    const Draw *next = nullptr;
    for (Draw &draw : llvm::reverse(draws)) {
      size_t *slot = llvm::find_if(takenFrom, [&](size_t from) { return from > draw.original; });
      draw.place = next ? placeBefore(draw, next->place, slot != takenFrom.end()) : draw.latest;
      // Without a word to wait in, it comes after the next read instead.
      if (draw.place < draw.leafStart && slot == takenFrom.end())
        draw.place = draw.leafStart;
      if (draw.place < draw.leafStart) {
        *slot = draw.place;
        draw.slot = slot - takenFrom.begin();
      }
      next = &draw;
    }
    for (Draw &draw : draws)
      draw.read->moveBefore(ops[draw.place]);
    for (Draw &draw : draws)
      if (draw.slot)
        parking.park(draw.read, ops[draw.original], *draw.slot);
  }

private:
  struct Draw {
    ReadOp read;
    /// Where the source has it, and where the leaf or the stretch between leaves begins.
    size_t original, leafStart;
    size_t latest = 0, place = 0;
    std::optional<unsigned> slot = std::nullopt;
  };

  size_t latestPlaceOf(const Draw &draw) const {
    size_t latest = ops.size() - 1;
    for (Operation *user : draw.read->getUsers())
      latest = std::min(latest, places.lookup_or(user, latest));
    for (size_t place = draw.original; place < latest; ++place)
      if (isBorderOfLeaf(ops[place]))
        return place;
    return latest;
  }

  size_t placeBefore(const Draw &draw, size_t next, bool mayPark) const {
    double period = ReadOp(draw.read).getPeriod(), gap = period - kCyclesToPoll;
    size_t latest = std::min(draw.latest, next);
    auto firstThatLeaves = [&](double cycles, size_t earliest) {
      size_t place = latest;
      while (place > earliest && times[next] - times[place] < cycles)
        --place;
      return place;
    };
    size_t inLeaf = firstThatLeaves(gap, draw.leafStart),
           parked = firstThatLeaves(gap - kParkingCycles, 0);
    // What cannot be hidden is better spent here, where the word needs no place to wait.
    bool isTooFar = times[draw.latest] - times[parked] > kMostPeriodsAhead * period;
    if (inLeaf >= draw.leafStart && (!mayPark || times[inLeaf] <= times[parked]))
      return inLeaf;
    return isTooFar ? latest : parked;
  }

  SmallVector<Operation *> ops;
  SmallVector<double> times;
  DenseMap<Operation *, size_t> places;
  SmallVector<Draw> draws;
};

struct ScheduleReads : impl::ScheduleReadsBase<ScheduleReads> {
  void runOnOperation() override {
    FuncOp function = getOperation();
    function.walk([](ReadOp read) {
      if (read->use_empty())
        read.erase();
    });
    if (!firstReadIn(function))
      return;
    Parking parking(function);
    function.walk([&](Block *block) {
      for (Operation *first = &block->front(), *end; first; first = end->getNextNode()) {
        for (end = first; isStraight(end);)
          end = end->getNextNode();
        Run(first, end).schedule(parking);
      }
    });
  }
};

} // namespace
} // namespace maskc
