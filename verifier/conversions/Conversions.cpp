//===- Conversions.cpp - Proves that what is recombined is uniform --------===//

#include "verifier/conversions/Conversions.h"

#include "verifier/conversions/BitSums.h"

using namespace maskc;
using namespace maskc::proof;

LaneSum ConversionProver::check(const Lane &lane) {
  std::vector<uint32_t> words{lane.modulus, static_cast<uint32_t>(lane.outputs.size())};
  auto put = [&](const Parity &parity) {
    words.push_back(parity.size());
    llvm::append_range(words, parity);
  };
  llvm::for_each(lane.outputs, put);
  for (const Wire &wire : lane.wires) {
    words.push_back(wire.kind << 16 | wire.share << 8 | wire.position);
    put(wire.lhs);
    put(wire.rhs);
  }
  auto [entry, isNew] =
      checked.try_emplace({reinterpret_cast<const char *>(words.data()), 4 * words.size()});
  return isNew ? entry->second = checkSum(lane) : entry->second;
}

ConversionProver::Outcome ConversionProver::prove(const Conversion &conversion) {
  uint32_t q = conversion.modulus();
  size_t bits = llvm::bit_width(q), words = conversion.words.size();
  // A value is one word, or has a bit in each.
  if (words < bits && (words > 1 || conversion.shares.size() >= shares))
    return {Outcome::Unfinished};
  std::optional<std::vector<PlacedLane>> lanes = lanesOf(terms, conversion, shares);
  if (!lanes)
    return {Outcome::Failed};
  if (q && llvm::any_of(*lanes, [&](const PlacedLane &own) { return own.bits.size() != bits; }))
    return {words < bits ? Outcome::Unfinished : Outcome::Failed};
  Outcome outcome{Outcome::Proved};
  for (const PlacedLane &own : *lanes) {
    LaneSum sum = check(own.lane);
    if (sum == LaneSum::Wrong)
      return {Outcome::Failed};
    outcome.assumedBelow |= sum == LaneSum::RightIfReduced ? q : 0;
  }
  while (!residues.empty() && !terms.has(residues.begin()->first.first))
    residues.erase(residues.begin());
  for (const PlacedLane &own : *lanes)
    if (q)
      residues[own.bits.front()] = {q, own.bits};
  return outcome;
}

std::optional<uint32_t> ConversionProver::modulusOf(TermId term) const {
  llvm::DenseSet<TermId> none;
  BitSums sums(terms, 0, none);
  const BitSum &sum = sums[term];
  std::vector<std::pair<unsigned, TermBit>> bits;
  for (const BitSum::Piece &piece : sum.pieces)
    for (uint64_t rest = piece.mask; rest; rest &= rest - 1)
      bits.emplace_back(llvm::countr_zero(rest),
                        TermBit(piece.atom, llvm::countr_zero(rest) - piece.shift));
  llvm::sort(bits);
  auto residue = bits.empty() ? residues.end() : residues.find(bits.front().second);
  if (residue == residues.end() || sum.constant ||
      !llvm::equal(llvm::make_first_range(bits), llvm::seq<unsigned>(bits.size())) ||
      !llvm::equal(llvm::make_second_range(bits), residue->second.second))
    return std::nullopt;
  return residue->second.first;
}

void Conversions::draw(Terms &terms, MutableArrayRef<FreshShare> drawn, ArrayRef<uint64_t> ones) {
  TermId run = terms.end();
  for (auto [share, bits] : llvm::zip(drawn, ones)) {
    share.run = run;
    share.term = terms.add({.kind = Term::FreshShare, .ones = bits});
  }
  llvm::append_range(unused, drawn);
  firstUsable = std::min(firstUsable, run);
}

bool Conversions::isUnfinished() const {
  return llvm::any_of(open, [](const auto &own) { return own->modulus(); });
}

void Conversions::findFirstUsable() {
  firstUsable = unused.empty() ? ~TermId{0} : unused.front().term;
  for (const auto &own : open)
    firstUsable = std::min(firstUsable, own->shares.front().term);
}

LogicalResult Conversions::join(const Conversions &other) {
  if (*this == other)
    return success();
  bool loses = isUnfinished() || other.isUnfinished();
  std::erase_if(unused,
                [&](const FreshShare &share) { return !llvm::is_contained(other.unused, share); });
  open.clear();
  findFirstUsable();
  return failure(loses);
}

LogicalResult Conversions::dropForgotten(const Terms &terms) {
  auto isForgotten = [&](const auto &own) { return !terms.has(own->shares.front().term); };
  if (llvm::any_of(open, [&](const auto &own) { return own->modulus() && isForgotten(own); }))
    return failure();
  llvm::erase_if(open, isForgotten);
  std::erase_if(unused, [&](const FreshShare &share) { return !terms.has(share.term); });
  findFirstUsable();
  return success();
}

Conversions::Recombination Conversions::recombine(ConversionProver &prover, ArrayRef<TermId> sums) {
  constexpr size_t kMostFinished = 8;
  Terms &terms = prover.terms;
  Recombination result{{ConversionProver::Outcome::Failed}};
  for (TermId sum : sums)
    result.words.push_back(
        {terms.add({.kind = Term::Recombined, .lhs = sum, .ones = terms[sum].ones}), {}});
  if (failed(dropForgotten(terms)))
    return result;

  TermId first = std::min(firstUsable, terms.end());
  std::vector<TermId> cone = terms.cone(sums, first);
  auto isBehind = [&](TermId id) { return llvm::binary_search(cone, id); };
  auto isShareBehind = [&](const FreshShare &share) { return isBehind(share.term); };
  // What is computed from the result of a finished conversion is the x of another.
  auto isContinued = [&](const auto &own) {
    return llvm::any_of(own->shares, isShareBehind) &&
           (own->modulus() || llvm::none_of(own->words, isBehind));
  };
  if (llvm::count_if(open, isContinued) > 1)
    return result;
  Conversion own;
  if (auto *earlier = llvm::find_if(open, isContinued); earlier != open.end()) {
    own = **earlier;
    open.erase(earlier);
  }
  llvm::copy_if(unused, std::back_inserter(own.shares), isShareBehind);
  std::erase_if(unused, isShareBehind);
  std::ranges::sort(own.shares, {}, &FreshShare::term);
  if (llvm::any_of(own.shares, [&](const FreshShare &one) { return one.modulus != own.modulus(); }))
    return result;

  // The low half of a wide value has fewer shares behind it.
  SmallVector<std::pair<size_t, TermId>> ordered;
  for (auto &[word, leaves] : result.words) {
    cone = terms.cone(word, first);
    ordered.emplace_back(llvm::count_if(own.shares, isShareBehind), word);
    for (const FreshShare &share : llvm::make_filter_range(own.shares, isShareBehind))
      leaves.insert(share.leaf);
  }
  llvm::sort(ordered);
  llvm::append_range(own.words, llvm::make_second_range(ordered));

  static_cast<ConversionProver::Outcome &>(result) = prover.prove(own);
  if (!own.shares.empty() && (!own.modulus() || result.kind == result.Unfinished))
    open.push_back(std::make_shared<const Conversion>(std::move(own)));
  if (open.size() > kMostFinished && !open.front()->modulus())
    open.erase(open.begin());
  findFirstUsable();
  return result;
}
