//===- LinearLayer.cpp - Words whose bits are given sums of other bits ----===//
// A target is a sum of *terms*: words that are rotated, and cut to some positions. Terms with the
// same positions are added before they are cut. A pair of terms that recurs, at any rotation, is
// added once (Paar's heuristic). That finds the usual code for a circulant matrix.
//
// A permutation of the lanes before such a matrix would multiply the terms. So the lanes are moved
// first, if that leaves fewer. Planes with only even lanes are worked on two in a word, likewise.

#include "passes/Bitslice/LinearLayer.h"

#include <bit>
#include <map>
#include <set>

using namespace maskc;
using namespace maskc::mask;

namespace {

constexpr unsigned kBits = kRegisterBits;
/// How many ways of moving a family's lanes are tried.
constexpr size_t kMoveCandidates = 4;
/// How many pairs of terms are looked at for one layer.
constexpr int64_t kPairBudget = 2'000'000;

/// 32 times the number of a word, plus how far it is rotated left.
using Term = uint32_t;
using Sum = std::set<Term>;

Term rotated(Term term, unsigned amount) { return term / kBits * kBits + (term + amount) % kBits; }

struct Recipe {
  /// By the positions that each is cut to.
  std::map<uint32_t, Sum> sums;
  uint32_t inverted = 0;
};

Recipe recipeFor(const Target &target, function_ref<uint32_t(unsigned)> presentIn) {
  Recipe recipe;
  std::map<Term, uint32_t> positions;
  for (auto [position, form] : llvm::enumerate(target))
    for (Atom atom : form)
      (atom == kOneAtom ? recipe.inverted
                        : positions[atom / kBits * kBits + (position - atom) % kBits]) |=
          1U << position;
  for (auto [term, own] : positions) {
    bool isWhole = std::rotl(presentIn(term / kBits), static_cast<int>(term % kBits)) == own;
    recipe.sums[isWhole ? ~0U : own].insert(term);
  }
  return recipe;
}

/// A word that is not rotated, and a term.
using Pair = std::pair<Term, Term>;

std::optional<Pair> commonestPair(ArrayRef<Sum *> sums, int64_t &budget) {
  DenseMap<Pair, unsigned> counts;
  std::optional<Pair> best;
  unsigned most = 1;
  for (const Sum *sum : sums) {
    for (auto first = sum->begin(); first != sum->end(); ++first) {
      for (auto second = std::next(first); second != sum->end(); ++second, --budget) {
        Pair pair{rotated(*first, -*first), rotated(*second, -*first)};
        if (Term apart = pair.second - pair.first; apart < kBits)
          pair.second = pair.first + std::min(apart, kBits - apart);
        if (unsigned count = ++counts[pair]; count > most) {
          most = count;
          best = pair;
        }
      }
    }
  }
  return best;
}

/// The pairs become new words, which are numbered from `first` on.
SmallVector<Pair> shareCommonPairs(ArrayRef<Sum *> sums, unsigned first) {
  SmallVector<Pair> pairs;
  for (int64_t budget = kPairBudget; budget > 0;) {
    std::optional<Pair> pair = commonestPair(sums, budget);
    if (!pair)
      break;
    for (Sum *sum : sums) {
      for (unsigned amount = 0; amount < kBits; ++amount) {
        if (sum->contains(pair->first + amount) && sum->erase(rotated(pair->second, amount))) {
          sum->erase(pair->first + amount);
          sum->insert((first + pairs.size()) * kBits + amount);
        }
      }
    }
    pairs.push_back(*pair);
  }
  return pairs;
}

/// The bits of one lane of a family, or as many neighbouring bits of another word.
struct Cell {
  /// By their numbers in the cell.
  std::map<unsigned, Atom> atoms;
  /// For each lane of the targets, a hash of which of its bits take which of these.
  std::map<unsigned, uint64_t> maps;
};

using Places = DenseMap<Atom, std::pair<unsigned, unsigned>>;

/// Puts a cell into each lane that takes it by `map`. Gives a plane and a lane for each atom.
Places match(const std::map<Atom, Cell> &cells, uint64_t map) {
  Places places;
  uint32_t taken = 0;
  for (const Cell &cell : llvm::make_second_range(cells)) {
    auto found = llvm::find_if(
        cell.maps, [&](auto lane) { return lane.second == map && !(taken >> lane.first & 1); });
    if (found == cell.maps.end())
      continue;
    taken |= 1U << found->first;
    for (auto [bit, atom] : cell.atoms)
      places[atom] = {bit, found->first};
  }
  return places;
}

SmallVector<uint64_t> commonestMaps(const std::map<Atom, Cell> &cells) {
  llvm::MapVector<uint64_t, unsigned> counts;
  for (const Cell &cell : llvm::make_second_range(cells))
    for (uint64_t map : llvm::make_second_range(cell.maps))
      ++counts[map];
  auto ranked = counts.takeVector();
  llvm::stable_sort(ranked, [](auto lhs, auto rhs) {
    return std::pair(lhs.second, lhs.first) > std::pair(rhs.second, rhs.first);
  });
  ranked.truncate(std::min(ranked.size(), kMoveCandidates));
  return llvm::to_vector(llvm::make_first_range(ranked));
}

/// The same in every run, unlike LLVM's. It leaves the top bit clear, for DenseMap's own keys.
uint64_t hashWith(uint64_t hash, uint64_t number) {
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  return std::rotl((hash ^ (number + 1)) * kOdd, 32) >> 1;
}

} // namespace

Forms Words::addValue(Value value) {
  Forms forms;
  for (unsigned bit = 0, bits = bitsOf(value.getType()); bit < bits; ++bit) {
    if (bit % kBits == 0)
      words.push_back({value, bit != 0, static_cast<uint32_t>(lowBits(bits - bit))});
    forms.push_back({static_cast<Atom>((words.size() - 1) * kBits + bit % kBits)});
  }
  return forms;
}

Atom Words::addPlanes(ArrayRef<Value> planes, uint32_t lanes, unsigned layer) {
  auto family = static_cast<unsigned>(words.size());
  for (Value plane : planes)
    words.push_back({plane, false, lanes, family, layer});
  return family * kBits;
}

uint64_t Words::countTerms(const Targets &targets) const {
  uint64_t count = 0;
  for (const Target &target : targets) {
    Recipe recipe = recipeFor(target, [&](unsigned word) { return words[word].present; });
    for (const auto &[positions, sum] : recipe.sums)
      count += sum.size() + (positions != ~0U);
  }
  return count;
}

Words::Moves Words::move(const Places &places, Targets &targets) {
  Moves moves;
  std::map<unsigned, unsigned> numbers;
  for (auto [plane, lane] : llvm::make_second_range(places))
    numbers.try_emplace(plane);
  for (auto &[plane, number] : numbers) {
    number = moves.words.size();
    moves.words.push_back(words.size());
    words.emplace_back();
  }
  moves.targets.resize(numbers.size());
  for (auto [atom, place] : places) {
    unsigned number = numbers[place.first];
    moves.targets[number][place.second] = {atom};
    words[moves.words[number]].present |= 1U << place.second;
  }
  for (Target &target : targets) {
    for (Form &form : target) {
      for (Atom &atom : form)
        if (auto place = places.find(atom); place != places.end())
          atom = moves.words[numbers[place->second.first]] * kBits + place->second.second;
      llvm::sort(form);
    }
  }
  return moves;
}

Words::Moves Words::moveLanesFirst(Targets &targets, unsigned cellBits) {
  Moves all;
  // A cell is known by its lowest atom.
  std::map<unsigned, std::map<Atom, Cell>> families;
  for (auto [plane, target] : llvm::enumerate(targets)) {
    for (auto [lane, form] : llvm::enumerate(target)) {
      for (Atom atom : form) {
        if (atom == kOneAtom)
          continue;
        unsigned family = wordOf(atom).family;
        unsigned bit = family ? atom / kBits - family : atom % kBits % cellBits;
        Cell &cell = families[family][atom - bit * (family ? kBits : 1)];
        cell.atoms[bit] = atom;
        cell.maps[lane] = hashWith(cell.maps[lane], plane << 16 | bit);
      }
    }
  }
  for (const auto &cells : llvm::make_second_range(families)) {
    uint64_t least = countTerms(targets);
    Places best;
    for (uint64_t map : commonestMaps(cells)) {
      size_t known = words.size();
      Places places = match(cells, map);
      Targets rewritten = targets;
      Moves moves = move(places, rewritten);
      if (uint64_t count = countTerms(moves.targets) + countTerms(rewritten); count < least) {
        least = count;
        best = std::move(places);
      }
      words.resize(known);
    }
    Moves own = move(best, targets);
    all.words.append(own.words);
    llvm::append_range(all.targets, own.targets);
  }
  return all;
}

Values Words::buildSums(SharingBuilder &b, const Targets &targets) {
  std::vector<Recipe> recipes;
  for (const Target &target : targets)
    recipes.push_back(recipeFor(target, [&](unsigned word) { return words[word].present; }));
  SmallVector<Sum *> sums;
  for (Recipe &recipe : recipes)
    for (Sum &sum : llvm::make_second_range(recipe.sums))
      sums.push_back(&sum);
  SmallVector<Pair> pairs = shareCommonPairs(sums, words.size());

  DenseMap<unsigned, Value> built;
  std::function<Value(Term)> valueOf = [&](Term term) {
    unsigned number = term / kBits;
    Value word = built.lookup(number);
    if (!word && number >= words.size()) {
      Pair pair = pairs[number - words.size()];
      Value first = valueOf(pair.first);
      word = b.accumulate(first, valueOf(pair.second));
    } else if (!word) {
      word = words[number].value;
      word = isSecret(word.getType())
                 ? b.sized(b.shiftRight(word, words[number].isHigh ? kBits : 0), kBits)
                 : EmbedOp::create(b, b.boolean(kBits), word);
    }
    return b.rotateLeft(built[number] = word, static_cast<int>(term % kBits));
  };
  Values results;
  for (const Recipe &recipe : recipes) {
    Value total;
    for (const auto &[positions, sum] : recipe.sums) {
      // The rotation comes last, where it is free.
      auto amount = static_cast<int>(*sum.begin() % kBits);
      Value part;
      for (Term term : sum)
        part = b.accumulate(part, valueOf(rotated(term, -amount)));
      part = b.select(part, std::rotr(positions, amount));
      total = b.accumulate(total, b.rotateLeft(part, amount));
    }
    results.push_back(b.flip(total, recipe.inverted));
  }
  return results;
}

Values Words::buildInPairs(SharingBuilder &b, const Targets &targets) {
  constexpr uint32_t kEven = 0x55555555;
  auto isHalf = [&](unsigned number) {
    return number < words.size() && words[number].family && !(words[number].present & ~kEven);
  };
  size_t known = words.size();
  // The word that each even plane makes with the next.
  llvm::MapVector<unsigned, unsigned> joined;
  auto inPair = [&](Atom atom) -> Atom {
    unsigned number = atom / kBits, isOdd = (number - wordOf(atom).family) % 2,
             even = number - isOdd;
    if (!isHalf(even) || !isHalf(even + 1) || words[even].family != words[even + 1].family)
      return atom;
    auto [pair, isNew] = joined.try_emplace(even, words.size());
    if (isNew)
      words.push_back({nullptr, false, words[even].present | words[even + 1].present << 1});
    return pair->second * kBits + atom % kBits + isOdd;
  };
  Targets pairs(llvm::divideCeil(targets.size(), 2));
  bool fits = true;
  for (auto [number, target] : llvm::enumerate(targets)) {
    for (unsigned lane = 0; fits && lane < kBits; lane += 2) {
      fits = target[lane + 1].empty();
      for (Atom atom : target[lane])
        pairs[number / 2][lane + number % 2].push_back(inPair(atom));
    }
  }
  if (!fits || countTerms(pairs) + joined.size() + targets.size() >= countTerms(targets)) {
    words.resize(known);
    return buildSums(b, targets);
  }
  for (auto [even, pair] : joined)
    words[pair].value = b.accumulate(words[even].value, b.rotateLeft(words[even + 1].value, 1));
  Values both = buildSums(b, pairs), results;
  for (size_t number = 0; number < targets.size(); ++number)
    results.push_back(b.select(b.rotateLeft(both[number / 2], number % 2 ? -1 : 0), kEven));
  return results;
}

Values Words::build(SharingBuilder &b, Targets targets, unsigned cellBits) {
  Moves moves = moveLanesFirst(targets, cellBits);
  Values moved = buildInPairs(b, moves.targets);
  for (auto [number, value] : llvm::zip(moves.words, moved))
    words[number].value = value;
  return buildInPairs(b, targets);
}

uint64_t Words::estimate(Targets targets, unsigned cellBits) {
  Moves moves = moveLanesFirst(targets, cellBits);
  return countTerms(moves.targets) + countTerms(targets);
}
