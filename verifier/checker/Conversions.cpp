//===- Conversions.cpp - Tells the proof of conversions what the code does ===//
// Only code that recombines has its words recorded as terms (verifier/conversions/Terms.h).

#include "verifier/checker/Tracker.h"

using namespace maskc;
using namespace maskc::checker;
using namespace maskc::proof;

TermId Tracker::termOf(const Word &word) {
  Terms &terms = seen->conversions->terms;
  if (word.kind == Word::Known)
    return terms.constant(word.ones);
  // What a joined word may be is settled only after the join.
  if (Term term = terms[word.node];
      terms.has(word.node) && (term.kind != Term::Variable || term.name != word.serial))
    return word.node;
  return terms.add(
      {.kind = Term::Variable, .lhs = word.node, .ones = word.ones, .name = word.serial});
}

void Tracker::recordTerm(Word &result, Opcode opcode, const Word &lhs, const Word &rhs) {
  if (!seen->conversions)
    return;
  Terms &terms = seen->conversions->terms;
  if (terms.isFull())
    return giveUp("it is too long for its conversions to be followed");
  TermId left = termOf(lhs);
  result.node = terms.binary(opcode, left, termOf(rhs), 32, 32, result.ones);
  limitIfRecombined(result);
}

void Tracker::recordDependence(Word &result, const Word &one, const Word &other) {
  result.node = 0;
  auto usable = [&](const Word &word) {
    return word.kind == Word::Shared &&
                   conversions.dependsOnUsable(seen->conversions->terms, word.node)
               ? word.node
               : 0;
  };
  if (seen->conversions && (usable(one) || usable(other)))
    result.node = seen->conversions->terms.add(
        {.kind = Term::Variable, .lhs = usable(one), .rhs = usable(other), .name = result.serial});
}

void Tracker::limitIfRecombined(Word &word) {
  if (seen->conversions->terms[word.node].isRecombined && word.ones != ~0U &&
      llvm::isMask_32(word.ones))
    if (std::optional<uint32_t> q = seen->conversions->modulusOf(word.node))
      word.limit({0, *q - 1});
}

void Tracker::joinConversions(const Conversions &other) {
  if (failed(conversions.join(other)))
    giveUp(kUnfinishedConversion);
}

const LeafSums &Tracker::sumsOfLeaf() {
  const Terms &terms = seen->conversions->terms;
  LeafSums::Aliases aliases;
  // By the name of a variable or else by a term: the first input that is that XOR a constant.
  llvm::SmallDenseMap<std::pair<uint64_t, TermId>, std::pair<NodeId, uint64_t>, 16> first;
  // The narrowest comes first, since it tells the upper bits of the others.
  auto numbers =
      llvm::to_vector<16>(llvm::seq<unsigned>(leaf->isBuiltin ? leaf->inputs.size() : 0));
  std::ranges::stable_sort(numbers, {}, [&](unsigned own) { return leaf->inputs[own].ones; });
  for (unsigned number : numbers) {
    TermId base = termOf(leaf->inputs[number]);
    uint64_t difference = 0;
    for (Term term; (term = terms[base]).kind == Term::Binary && term.opcode == Opcode::Xor &&
                    terms.constantOf(term.rhs);
         base = term.lhs)
      difference ^= *terms.constantOf(term.rhs);
    bool isNamed = terms[base].kind == Term::Variable;
    auto [earlier, isNew] = first.try_emplace({terms[base].name, isNamed ? 0 : base},
                                              leaf->shareOf(number), difference);
    if (!isNew)
      aliases[leaf->shareOf(number)] = {earlier->second.first, earlier->second.second ^ difference};
  }
  auto nodeOf = [&](const auto &output) { return leaf->nodes.lookup(output.first); };
  return leaf->sums
      ->try_emplace(aliases, leaf->graph, llvm::map_to_vector(leaf->outputs, nodeOf),
                    leaf->isBuiltin, aliases)
      .first->second;
}

void Tracker::recordOutputs() {
  auto outputs = llvm::map_to_vector(leaf->outputs, [](auto &own) { return &own.second.second; });
  for (Word *word : outputs)
    word->node = 0;
  if (!seen->conversions || leaf->isAlone)
    return;
  Terms &terms = seen->conversions->terms;
  if (!leaf->draws.empty())
    return recordDraws(outputs);

  SmallVector<TermId> values =
      sumsOfLeaf().apply(terms, leaf->graph, [&](NodeId id) { return termOf(leaf->wordOf(id)); });
  for (auto [word, value] : llvm::zip(outputs, values))
    word->node = value;
  if (leaf->recombines)
    recombine();
}

void Tracker::recordDraws(ArrayRef<Word *> outputs) {
  SmallVector<FreshShare> shares;
  SmallVector<uint64_t> ones;
  llvm::SmallDenseMap<NodeId, size_t> numbers;
  for (auto [draw, output] : llvm::zip(leaf->draws, llvm::make_second_range(leaf->outputs))) {
    if (numbers.try_emplace(draw.node, shares.size()).second) {
      shares.push_back({.index = output.first, .modulus = draw.modulus, .leaf = leaf->address});
      ones.push_back(draw.ones);
    }
  }
  conversions.draw(seen->conversions->terms, shares, ones);
  for (auto [draw, word] : llvm::zip(leaf->draws, outputs))
    word->node = shares[numbers.lookup(draw.node)].term;
}

void Tracker::recombine() {
  SmallVector<Word *, 1> words;
  for (auto &[share, word] : llvm::make_second_range(leaf->outputs))
    if (share == 0)
      words.push_back(&word);
  Conversions::Recombination result = conversions.recombine(
      *seen->conversions, llvm::map_to_vector(words, [](Word *word) { return word->node; }));
  if (result.kind == result.Failed)
    return giveUp("what it recombines is not known to be a secret less all its fresh shares",
                  leaf->address);
  if (result.assumedBelow)
    seen->facts.insert({Fact::Converts, leaf->address, result.assumedBelow});
  for (auto [word, own] : llvm::zip(words, result.words)) {
    word->node = own.first;
    limitIfRecombined(*word);
    // The probes that can unmask it must all count against each leaf that drew its fresh shares.
    ArrayRef<uint32_t> origins =
        leaf->originsBehind(leaf->nodes.lookup(word->serial), seen->origins);
    if (!llvm::all_of(own.second,
                      [&](uint64_t fresh) { return llvm::is_contained(origins, fresh); }))
      giveUp("its fresh shares reach what it recombines only through an SNI gadget", leaf->address);
  }
}
