//===- UniformState.cpp - First-order proofs for reversible code ----------===//
// It follows the definitions of the names (MaskParts.h), and keeps one invariant: each name that is
// still to be read is a sum of *variables*, which are uniform and independent for any input shares.

#include "verifier/prover/UniformState.h"

#include "verifier/prover/Decide.h"
#include "verifier/prover/MaskParts.h"
#include "llvm/ADT/BitVector.h"

#include <queue>

using namespace maskc;
using namespace maskc::proof;

namespace {

using Name = MaskParts::Name;
using Definition = MaskParts::Definition;
using Polynomial = MaskParts::Polynomial;
using Variable = uint32_t;
/// Sorted, and without repetitions.
using Sum = SmallVector<Variable, 2>;

void add(Sum &sum, const Sum &other) {
  Sum result;
  std::ranges::set_symmetric_difference(sum, other, std::back_inserter(result));
  sum = std::move(result);
}

/// Gaussian elimination over GF(2).
class Basis {
public:
  /// With `tracks`, it records how each sum is made of the members.
  explicit Basis(bool tracks) : tracks(tracks) {}

  /// Makes `sum` the next member, unless it is a sum of members. Returns whether it did.
  bool insert(const Sum &sum) {
    Row row;
    for (Variable variable : sum) {
      unsigned column = columns.try_emplace(variable, columns.size()).first->second;
      row.columns.resize(std::max(row.columns.size(), column + 1));
      row.columns.set(column);
    }
    pivots.resize(columns.size());
    // The newest variable is the pivot, since earlier members are least likely to have it.
    for (int last = row.columns.find_last(); last >= 0; last = row.columns.find_prev(last)) {
      const Row &pivot = pivots[last];
      if (pivot.columns.empty()) {
        if (tracks) {
          row.members.resize(rank + 1);
          row.members.set(rank++);
        }
        pivots[last] = std::move(row);
        return true;
      }
      row.columns ^= pivot.columns;
      row.members ^= pivot.members;
    }
    membersOfLast = std::move(row.members);
    return false;
  }

  /// The members that add up to the last sum that was not inserted.
  llvm::BitVector membersOfLast;

private:
  struct Row {
    llvm::BitVector columns, members;
  };

  bool tracks;
  unsigned rank = 0;
  llvm::DenseMap<Variable, unsigned> columns;
  std::vector<Row> pivots;
};

/// What a probe sees, as bits from which all its values can be computed.
struct View {
  /// The shares behind the bits that have no mask part.
  ShareSet needed = 0;
  /// The mask parts of the other bits: first the names, and then the latest.
  SmallVector<const Polynomial *, 0> masked;

  static std::optional<View> of(const Probe &probe, const MaskParts &masks) {
    llvm::DenseSet<uint32_t> seen;
    std::priority_queue<uint32_t> pending;
    auto see = [&](Bit bit) {
      if (seen.insert(bit / 2).second)
        pending.push(bit / 2);
    };
    auto isKnown = [&](Bit bit) {
      const std::optional<Polynomial> &part = masks.parts[bit / 2];
      return seen.contains(bit / 2) || (part && part->empty() && !masks.sharesBehind[bit / 2]);
    };
    for (NodeId value : probe.values)
      llvm::for_each(masks.gates.words.at(value), see);
    View view;
    while (!pending.empty()) {
      uint32_t number = pending.top();
      pending.pop();
      const Gate &gate = masks.gates.gates[number];
      const std::optional<Polynomial> &part = masks.parts[number];
      if (part && part->empty()) {
        view.needed |= masks.sharesBehind[number];
      } else if (gate.kind == Gate::And ||
                 (gate.kind == Gate::Xor && (isKnown(gate.lhs) || isKnown(gate.rhs)))) {
        see(gate.lhs);
        see(gate.rhs);
      } else if (part) {
        view.masked.push_back(&*part);
      } else {
        return std::nullopt;
      }
    }
    std::ranges::stable_partition(view.masked,
                                  [](const Polynomial *part) { return MaskParts::isName(*part); });
    return view;
  }

  SmallVector<Name, 2> names() const {
    SmallVector<Name, 2> all;
    for (const Polynomial *part : masked) {
      for (const MaskParts::Term &term : *part) {
        all.push_back(term.name);
        if (term.other != MaskParts::kNoName)
          all.push_back(term.other);
      }
    }
    std::ranges::sort(all);
    all.erase(llvm::unique(all), all.end());
    return all;
  }
};

/// A *step* is a definition or, after those, a view. Each is taken once all that it reads is known.
class Follower {
public:
  Follower(ArrayRef<Definition> definitions, ArrayRef<View> views)
      : definitions(definitions), views(views), names(definitions.size()), isUniform(views.size()) {
    for (const Definition &definition : definitions)
      steps.push_back({definition.reads});
    for (const View &view : views)
      steps.push_back({view.names()});
    for (auto [number, step] : llvm::enumerate(steps)) {
      step.missing = step.reads.size();
      for (Name name : step.reads) {
        names[name].readers.push_back(number);
        ++names[name].readsLeft;
      }
      if (step.reads.empty())
        ready.push_back(number);
    }
  }

  /// For each view, whether its masked bits were shown to be uniform and independent.
  llvm::BitVector run(const Budget &budget) {
    constexpr unsigned kMostObstacles = 64;
    takeReadySteps();
    for (unsigned obstacles = 0; !waiting.empty() && !budget.isSpent();) {
      if (takeGates())
        continue;
      changeVariables();
      if (!takeGates() && (++obstacles > kMostObstacles ||
                           !abandonViewsOf(steps[std::ranges::min(waiting)].reads.front())))
        break;
    }
    return isUniform;
  }

private:
  struct Step {
    SmallVector<Name, 2> reads;
    unsigned missing = 0;
    bool isOver = false;
  };

  struct NameState {
    SmallVector<uint32_t, 2> readers;
    unsigned readsLeft = 0;
    Sum sum;
  };

  Variable newVariable() {
    holders.push_back(0);
    return holders.size() - 1;
  }

  void assign(Name name, Sum sum) {
    for (Variable variable : names[name].sum)
      --holders[variable];
    for (Variable variable : sum)
      ++holders[variable];
    names[name].sum = std::move(sum);
  }

  void finish(uint32_t number) {
    steps[number].isOver = true;
    for (Name name : steps[number].reads) {
      if (--names[name].readsLeft == 0) {
        assign(name, {});
        live.erase(name);
      }
    }
  }

  void define(Name name, Sum sum) {
    finish(name);
    if (names[name].readsLeft) {
      assign(name, std::move(sum));
      live.insert(name);
    }
    for (uint32_t reader : names[name].readers)
      if (--steps[reader].missing == 0 && !steps[reader].isOver)
        ready.push_back(reader);
  }

  /// Sums come before gates, so that no word is kept only for a sum that could be made now.
  void takeReadySteps() {
    while (!ready.empty()) {
      uint32_t number = ready.pop_back_val();
      if (number >= definitions.size()) {
        size_t view = number - definitions.size();
        isUniform[view] = areIndependent(views[view].masked);
        finish(number);
      } else if (definitions[number].kind == Definition::Toffoli) {
        waiting.push_back(number);
      } else if (definitions[number].kind == Definition::Mask) {
        define(number, {newVariable()});
      } else {
        Sum sum;
        for (Name name : steps[number].reads)
          add(sum, names[name].sum);
        define(number, std::move(sum));
      }
    }
  }

  /// The result of a gate takes the place of a variable that only its target has, if nothing else
  /// reads that target. Returns whether any gate was taken.
  bool takeGates() {
    size_t before = waiting.size();
    llvm::erase_if(waiting, [&](Name gate) {
      const NameState &target = names[steps[gate].reads.front()];
      if (target.readsLeft > 1 ||
          llvm::none_of(target.sum, [&](Variable variable) { return holders[variable] == 1; }))
        return false;
      define(gate, {newVariable()});
      return true;
    });
    bool hasTaken = waiting.size() < before;
    takeReadySteps();
    return hasTaken;
  }

  /// Makes a basis of the live names the new variables. A name that is independent of all the
  /// others then has a variable to itself.
  void changeVariables() {
    llvm::DenseSet<Variable> mixed;
    for (Name name : live)
      if (names[name].sum.size() > 1)
        mixed.insert_range(names[name].sum);
    auto changed = llvm::filter_to_vector(live, [&](Name name) {
      return !names[name].sum.empty() && mixed.contains(names[name].sum.front());
    });
    std::ranges::sort(changed);
    Basis basis(/*tracks=*/true);
    const Variable first = holders.size();
    for (Name name : changed) {
      Sum sum;
      if (basis.insert(names[name].sum))
        sum.push_back(newVariable());
      else
        for (unsigned member : basis.membersOfLast.set_bits())
          sum.push_back(first + member);
      assign(name, std::move(sum));
    }
  }

  /// A probe that sees a word from both before and after a gate stays unproved. The gate can then
  /// be taken, so that the search gets few probes. Returns whether there was such a probe.
  bool abandonViewsOf(Name target) {
    unsigned before = names[target].readsLeft;
    for (uint32_t reader : names[target].readers)
      if (reader >= definitions.size() && !steps[reader].isOver)
        finish(reader);
    return names[target].readsLeft < before;
  }

  /// Each part must have a linear piece that is independent of its own factors, and of all that
  /// the earlier parts read. Some change of the variables then flips it, and none of those.
  bool areIndependent(ArrayRef<const Polynomial *> parts) const {
    Basis basis(/*tracks=*/false);
    return llvm::all_of(parts, [&](const Polynomial *part) {
      Sum linear;
      for (const MaskParts::Term &term : *part) {
        if (term.isLinear())
          add(linear, names[term.name].sum);
        else
          basis.insert(names[term.name].sum);
        if (term.other != MaskParts::kNoName)
          basis.insert(names[term.other].sum);
      }
      return basis.insert(linear);
    });
  }

  ArrayRef<Definition> definitions;
  ArrayRef<View> views;
  std::vector<Step> steps;
  std::vector<NameState> names;
  /// The names that are known, and still to be read.
  llvm::DenseSet<Name> live;
  /// For each variable, how many live names have it.
  std::vector<unsigned> holders;
  SmallVector<uint32_t, 0> ready, waiting;
  llvm::BitVector isUniform;
};

} // namespace

void proof::dropProbesOnUniformState(Circuit &circuit, Property property, const Budget &budget) {
  std::optional<MaskParts> masks =
      MaskParts::of(circuit, circuit.roots(), MaskParts::Masks::RandomWords, budget);
  if (!masks || llvm::none_of(masks->definitions, [](const Definition &definition) {
        return definition.kind == Definition::Toffoli;
      }))
    return;
  std::vector<View> views;
  SmallVector<size_t> viewed;
  for (auto [number, probe] : llvm::enumerate(circuit.probes)) {
    Allowance allowance{property, circuit.shares};
    if (probe.kind == Probe::OutputShare)
      allowance.outputProbes = 1U << probe.share;
    else
      allowance.internalProbes = 1;
    if (std::optional<View> view = View::of(probe, *masks);
        view && allowance.covers(view->needed)) {
      views.push_back(std::move(*view));
      viewed.push_back(number);
    }
  }
  llvm::BitVector isUniform = Follower(masks->definitions, views).run(budget);
  llvm::BitVector isProved(circuit.probes.size());
  for (unsigned view : isUniform.set_bits())
    isProved.set(viewed[view]);
  std::vector<Probe> left;
  for (auto [number, probe] : llvm::enumerate(circuit.probes))
    if (!isProved[number])
      left.push_back(std::move(probe));
  circuit.probes = std::move(left);
}
