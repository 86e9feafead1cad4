//===- RoundArrays.cpp - The arrays of a round as values ------------------===//
// Each block keeps the elements that it has loaded or stored. It writes them back only at its end,
// or before an operation that may look at them in some other way.

#include "passes/Bitslice/Rounds.h"

#include "passes/Analysis/Effects.h"
#include "passes/Bitslice/SharingBuilder.h"

#include <map>
#include <set>

using namespace maskc;
using namespace maskc::mask;

namespace {

struct Element {
  Value value;
  bool isDirty = false;
  /// The word that it is a part of, if it was loaded or stored in one.
  Value word = nullptr;
  /// Its own load, if it has one.
  memref::LoadOp load = nullptr;
};

/// The known elements of an array, by their distance from `base`.
struct Window {
  Affine base;
  std::map<int64_t, Element> elements;
  /// An enclosing loop or branch carries its elements, and writes them back.
  bool isBorrowed = false;
};

using Windows = llvm::MapVector<Value, Window>;

BoolType elementOf(Value array) { return cast<BoolType>(sharingIn(array.getType())); }

/// How many elements make a word, if they fill it.
int64_t partsOf(Value array) {
  unsigned bits = elementOf(array).getBits();
  return bits >= 8 && kRegisterBits % bits == 0 ? kRegisterBits / bits : 0;
}

/// The elements that an access moves.
struct Run {
  Affine base;
  int64_t first, count;

  explicit Run(const Access &access)
      : count(isa<LoadWordOp, StoreWordOp>(access.op) ? partsOf(access.array) : 1) {
    base.add(affineOf(access.index), count);
    first = std::exchange(base.constant, 0);
  }
};

bool isSame(Affine lhs, const Affine &rhs) {
  lhs.add(rhs, -1);
  return lhs.terms.empty();
}

Value indexOf(SharingBuilder &b, const Affine &base, int64_t offset, int64_t unit) {
  Value sum = b.constant(offset / unit);
  for (auto [value, multiple] : base.terms) {
    Value term = b.castPublic(value, b.getI32Type());
    term = b.createOrFold<arith::MulIOp>(term, b.constant(multiple / unit));
    sum = b.createOrFold<arith::AddIOp>(term, sum);
  }
  return b.createOrFold<arith::IndexCastOp>(b.getIndexType(), sum);
}

/// The elements of the word that holds `offset`, if all are known.
SmallVector<Element *> wordAround(Value array, Window &window, int64_t offset) {
  int64_t parts = partsOf(array);
  auto isAligned = [&](auto term) { return term.second % parts == 0; };
  if (parts < 2 || !llvm::all_of(window.base.terms, isAligned))
    return {};
  SmallVector<Element *> elements;
  for (int64_t part = 0; part < parts; ++part) {
    auto known = window.elements.find((offset & -parts) + part);
    if (known == window.elements.end())
      return {};
    elements.push_back(&known->second);
  }
  return elements;
}

Value partOf(SharingBuilder &b, Value word, Value array, size_t part) {
  unsigned bits = elementOf(array).getBits();
  return b.sized(b.shiftRight(word, part * bits), bits);
}

Value wordOf(SharingBuilder &b, ArrayRef<Element *> parts) {
  Value word = parts[0]->word;
  if (word && llvm::all_of(parts, [&](Element *part) { return part->word == word; }))
    return word;
  word = nullptr;
  for (auto [number, part] : llvm::enumerate(parts))
    word = b.accumulate(word, b.shiftLeft(b.sized(part->value, kRegisterBits),
                                          number * kRegisterBits / parts.size()));
  return word;
}

/// A failure must leave such an array as it is at that moment.
bool isKept(Value array) {
  return llvm::any_of(originsOf(array), [](Value origin) {
    auto argument = dyn_cast<BlockArgument>(origin);
    return argument && cast<func::FuncOp>(argument.getOwner()->getParentOp())
                           .getArgAttr(argument.getArgNumber(), kKeptAttr.name);
  });
}

class Promoter {
public:
  Promoter(const DenseSet<Value> &arrays, Windows windows)
      : arrays(arrays), windows(std::move(windows)) {}

  void run(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block.without_terminator()))
      visit(&op);
    for (Value array : llvm::to_vector(llvm::make_first_range(windows))) {
      bool endsHere = array.getDefiningOp<memref::AllocaOp>() && array.getParentBlock() == &block;
      if (!endsHere && !windows[array].isBorrowed)
        writeBack(array, block.getTerminator());
    }
    for (memref::LoadOp load : joinedLoads)
      load.erase();
  }

private:
  bool isFollowed(const std::optional<Access> &access) const {
    return access && arrays.contains(access->array) && Run(*access).count;
  }

  static bool isEntered(Operation *op) { return isa<scf::IfOp>(op) || isRoundLoop(op); }

  void visit(Operation *op) {
    if (std::optional<Access> access = Access::of(op); isFollowed(access)) {
      forgetAliasesOf(access->array, op, /*exceptItself=*/true);
      return access->writes ? store(*access) : load(*access);
    }
    if (isEntered(op))
      return enter(op);
    if (auto local = dyn_cast<memref::AllocaOp>(op);
        local && arrays.contains(local) && isStateArray(local)) {
      SharingBuilder b(op, local.getType());
      Value zero = b.literal(0, elementOf(local));
      for (int64_t offset = 0; offset < local.getType().getNumElements(); ++offset)
        windows[local].elements[offset] = {zero};
    }
    for (Value used : valuesReadBy(op))
      forgetAliasesOf(used, op);
  }

  void writeBack(Value array, Operation *before) {
    Window &window = windows[array];
    SharingBuilder b(before, array.getType());
    for (auto &[offset, element] : window.elements) {
      if (!element.isDirty)
        continue;
      b.setLoc(element.value.getLoc());
      SmallVector<Element *> parts = wordAround(array, window, offset);
      if (parts.empty() || !llvm::all_of(parts, std::mem_fn(&Element::isDirty))) {
        memref::StoreOp::create(b, element.value, array, indexOf(b, window.base, offset, 1));
        element.isDirty = false;
        continue;
      }
      Value word = wordOf(b, parts);
      StoreWordOp::create(b, word, array, indexOf(b, window.base, offset, partsOf(array)));
      for (Element *part : parts)
        part->isDirty = false;
    }
    windows.erase(array);
  }

  void forgetAliasesOf(Value used, Operation *before, bool exceptItself = false) {
    if (isa<MemRefType>(used.getType()) && isSecret(used.getType()))
      for (Value array : llvm::to_vector(llvm::make_first_range(windows)))
        if (array == used ? !exceptItself : mayAlias(array, used))
          writeBack(array, before);
  }

  Window &windowAt(Value array, const Affine &base, Operation *before) {
    if (!isSame(windows[array].base, base))
      writeBack(array, before);
    windows[array].base = base;
    return windows[array];
  }

  /// Loads it if need be. Once all parts of a word are loaded, one load replaces theirs.
  Element &elementAt(SharingBuilder &b, Value array, Window &window, int64_t offset) {
    auto [known, isNew] = window.elements.try_emplace(offset);
    if (!isNew)
      return known->second;
    auto own = memref::LoadOp::create(b, array, indexOf(b, window.base, offset, 1));
    known->second = {own, false, nullptr, own};
    SmallVector<Element *> parts = wordAround(array, window, offset);
    if (parts.empty() || llvm::any_of(parts, [](Element *part) { return !part->load; }))
      return known->second;
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint((*llvm::min_element(parts, [](Element *lhs, Element *rhs) {
                          return lhs->load->isBeforeInBlock(rhs->load);
                        }))->load);
    Value index = indexOf(b, window.base, offset & -partsOf(array), partsOf(array));
    Value word = LoadWordOp::create(b, b.boolean(kRegisterBits), array, index);
    for (auto [number, part] : llvm::enumerate(parts)) {
      Value value = partOf(b, word, array, number), old = part->value;
      old.replaceAllUsesWith(value);
      joinedLoads.push_back(part->load);
      *part = {value, false, word};
      for (Window &other : llvm::make_second_range(windows))
        for (Element &copy : llvm::make_second_range(other.elements))
          copy.value = copy.value == old ? value : copy.value;
    }
    return known->second;
  }

  void load(const Access &access) {
    Run run(access);
    Window &window = windowAt(access.array, run.base, access.op);
    SharingBuilder b(access.op, access.array.getType());
    SmallVector<Element *> parts;
    for (int64_t part = 0; part < run.count; ++part)
      parts.push_back(&elementAt(b, access.array, window, run.first + part));
    access.op->getResult(0).replaceAllUsesWith(run.count > 1 ? wordOf(b, parts) : parts[0]->value);
    access.op->erase();
  }

  void store(const Access &access) {
    Run run(access);
    Window &window = windowAt(access.array, run.base, access.op);
    SharingBuilder b(access.op, access.array.getType());
    Value value = access.op->getOperand(0);
    for (int64_t part = 0; part < run.count; ++part)
      window.elements[run.first + part] = {partOf(b, value, access.array, part), true,
                                           run.count > 1 ? value : nullptr};
    access.op->erase();
  }

  /// The elements that `op` writes, if it uses `array` only at fixed places that are sure to exist.
  std::optional<std::set<int64_t>> writtenIn(Operation *op, Value array) {
    const Window &window = windows[array];
    auto exists = [&](int64_t offset) {
      // An access that never runs may have any index.
      return window.elements.contains(offset) ||
             (window.base.terms.empty() && isStateArray(array) && offset >= 0 &&
              offset < cast<MemRefType>(array.getType()).getNumElements());
    };
    std::set<int64_t> written;
    for (Operation *user : array.getUsers()) {
      if (!op->isAncestor(user))
        continue;
      std::optional<Access> access = Access::of(user);
      if (!access || !isFollowed(access))
        return std::nullopt;
      for (Operation *parent = user->getParentOp(); parent != op; parent = parent->getParentOp())
        if (!isEntered(parent))
          return std::nullopt;
      Run run(*access);
      if (!isSame(run.base, window.base))
        return std::nullopt;
      for (int64_t part = 0; part < run.count && access->writes; ++part)
        written.insert(run.first + part);
    }
    bool isSmall = written.size() * elementOf(array).getBits() <= kMostStateBits;
    return isSmall && llvm::all_of(written, exists) ? std::optional(written) : std::nullopt;
  }

  void enter(Operation *op) {
    auto used = llvm::filter_to_vector(capturedBy(op), [](Value value) {
      return isa<MemRefType>(value.getType()) && isSecret(value.getType());
    });
    SmallVector<std::pair<Value, std::set<int64_t>>, 0> promoted;
    for (Value array : used) {
      auto isAlias = [&](Value other) { return other != array && mayAlias(array, other); };
      std::optional<std::set<int64_t>> written;
      if (arrays.contains(array) && llvm::none_of(used, isAlias)) {
        written = writtenIn(op, array);
        // The window may just be elsewhere, and `op` use constant indices.
        if (!written) {
          writeBack(array, op);
          written = writtenIn(op, array);
        }
      }
      forgetAliasesOf(array, op, /*exceptItself=*/written.has_value());
      if (written)
        promoted.emplace_back(array, std::move(*written));
    }
    llvm::stable_sort(promoted, [](const auto &lhs, const auto &rhs) {
      return lhs.second.size() > rhs.second.size();
    });
    SmallVector<std::pair<Value, int64_t>> carried;
    for (const auto &[array, written] : promoted) {
      SharingBuilder b(op, array.getType());
      Window &window = windows[array];
      for (int64_t offset : written) {
        elementAt(b, array, window, offset);
        carried.emplace_back(array, offset);
      }
    }
    auto valuesIn = [&](Windows &all) {
      return llvm::map_to_vector(
          carried, [&](auto place) { return all[place.first].elements[place.second].value; });
    };
    auto assign = [&](Windows &all, ValueRange values) {
      for (auto [place, value] : llvm::zip(carried, values))
        all[place.first].elements[place.second] = {value, true};
    };
    SmallVector<Value> inits = valuesIn(windows);
    op = prependResults(op, TypeRange(ValueRange(inits)), inits);
    Windows inner;
    for (Value array : llvm::make_first_range(promoted)) {
      inner[array] = {windows[array].base, {}, /*isBorrowed=*/true};
      for (const auto &[offset, element] : windows[array].elements)
        if (element.isDirty)
          inner[array].elements[offset] = element;
    }
    auto loop = dyn_cast<scf::ForOp>(op);
    assign(inner, loop ? ValueRange(loop.getRegionIterArgs()) : ValueRange(inits));
    for (Region &region : op->getRegions()) {
      for (Block &block : region) {
        Promoter inside(arrays, inner);
        inside.run(block);
        block.getTerminator()->insertOperands(0, valuesIn(inside.windows));
      }
    }
    assign(windows, op->getResults());
  }

  const DenseSet<Value> &arrays;
  Windows windows;
  SmallVector<memref::LoadOp> joinedLoads;
};

} // namespace

void mask::promoteArrays(func::FuncOp function) {
  DenseSet<Value> state = stateOf(function), seen, arrays;
  function.walk([&](Operation *op) {
    std::optional<Access> access = Access::of(op);
    if (access && state.contains(access->writes ? op->getOperand(0) : op->getResult(0)) &&
        seen.insert(access->array).second && !(mayWrite(access->array) && isKept(access->array)))
      arrays.insert(access->array);
  });
  Promoter(arrays, {}).run(function.front());
}
