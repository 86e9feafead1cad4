//===- Sample.cpp - Seeks a leak in sets that are too large to enumerate --===//

#include "verifier/prover/Sample.h"

#include "llvm/ADT/BitVector.h"

#include <numeric>
#include <random>

using namespace maskc;
using namespace maskc::proof;

namespace {

constexpr size_t kLanes = 64;
constexpr size_t kFewestRuns = 4096, kMostRuns = 65536;
/// Nodes and counts, over all runs. It sets the number of runs between those two.
constexpr double kWork = 3e8;
/// By Hoeffding's bound, two counts of one distribution are this many standard deviations apart
/// with a probability below 10^-15.
constexpr double kThreshold = 8.5;

using Column = std::array<uint64_t, kLanes>;

/// The words whose distributions are compared: those that are probed, what the code computes from
/// them alone, what is left of them once masks are eliminated, and the sums, differences and XORs
/// by which shares among them would give away their secret.
class Observations {
public:
  Observations(const Circuit &circuit, const Budget &budget)
      : graph(circuit.graph), circuit(circuit), decider(circuit, budget), users(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id)
      for (NodeId operand : graph[id].operands)
        if (graph[operand].hidden)
          users[operand].push_back(id);
  }

  Graph graph;
  llvm::SetVector<NodeId> words;

  /// Returns positions in `words`.
  SmallVector<unsigned> add(const OpenSet &set) {
    own.clear();
    llvm::SmallSetVector<NodeId, 8> probed, results;
    for (size_t probe : set.probes) {
      probed.insert_range(circuit.probes[probe].values);
      SmallVector<NodeId> derived = derivedFrom(circuit.probes[probe].values);
      for (NodeId word : derived)
        observe(word);
      results.insert_range(ArrayRef(derived).take_back(kNearby / 2));
    }
    observeTogether(probed.getArrayRef());
    if (set.probes.size() > 1)
      observeTogether(results.getArrayRef());
    if (probed.size() > 1)
      observeTogether(adopt(decider.simplified(probed.getArrayRef())));
    return own;
  }

private:
  /// A domain may hold hundreds of words, and their pairs are quadratic in that.
  static constexpr size_t kNearby = 8;

  void observe(NodeId word) {
    own.push_back(positions.try_emplace(word, words.size()).first->second);
    words.insert(word);
  }

  void observeTogether(ArrayRef<NodeId> all) {
    for (auto [number, word] : llvm::enumerate(all)) {
      observe(word);
      for (NodeId earlier : all.take_front(number).take_back(kNearby))
        for (Opcode opcode : {Opcode::Xor, Opcode::Add, Opcode::Sub})
          observe(combine(opcode, earlier, word));
    }
    for (Opcode opcode : {Opcode::Xor, Opcode::Add})
      if (all.size() > 2)
        observe(
            std::accumulate(all.begin() + 1, all.end(), all.front(),
                            [&](NodeId sum, NodeId next) { return combine(opcode, sum, next); }));
  }

  NodeId combine(Opcode opcode, NodeId lhs, NodeId rhs) {
    bool isModular = opcode != Opcode::Xor && graph[lhs].modulus == graph[rhs].modulus;
    return graph.binary(opcode, lhs, rhs, std::max(graph[lhs].bits, graph[rhs].bits),
                        isModular ? graph[lhs].modulus : 0);
  }

  /// A probe on a domain lists only the words that it reads.
  SmallVector<NodeId> derivedFrom(ArrayRef<NodeId> values) const {
    llvm::SetVector<NodeId, SmallVector<NodeId>> known(values.begin(), values.end());
    auto isKnown = [&](NodeId id) { return !graph[id].hidden || known.contains(id); };
    for (size_t next = 0; next < known.size(); ++next)
      for (NodeId user : users[known[next]])
        if (llvm::all_of(graph[user].operands, isKnown))
          known.insert(user);
    return known.takeVector();
  }

  NodeIds adopt(const Tuple &tuple) {
    llvm::DenseMap<NodeId, NodeId> copies;
    for (NodeId id : tuple.cone()) {
      Node node = tuple.graph[id];
      for (NodeId &operand : node.operands)
        operand = copies.lookup(operand);
      copies[id] = graph.add(std::move(node));
    }
    return llvm::map_to_vector<4>(tuple.roots, [&](NodeId root) { return copies.lookup(root); });
  }

  const Circuit &circuit;
  Decider decider;
  std::vector<SmallVector<NodeId, 2>> users;
  llvm::DenseMap<NodeId, unsigned> positions;
  SmallVector<unsigned> own;
};

/// How often each byte of a word has had each value, and the word each Hamming weight and each
/// hash.
class Histogram {
public:
  explicit Histogram(unsigned bits)
      : bytes(llvm::divideCeil(bits, 8)), counts(256 * bytes + 65), hashes(1 << kHashBits) {}

  void add(const Column &column) {
    for (uint64_t word : column) {
      for (unsigned byte = 0; byte < bytes; ++byte)
        ++counts[256 * byte + (word >> 8 * byte & 255)];
      ++counts[256 * bytes + llvm::popcount(word)];
      // Two rounds, since one product spreads the multiples of a constant too evenly.
      uint64_t mixed = word * 0x9e3779b97f4a7c15;
      ++hashes[(mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> (64 - kHashBits)];
    }
  }

  bool differsFrom(const Histogram &other) const {
    auto differ = [](double a, double b) {
      return (a - b) * (a - b) > kThreshold * kThreshold * (a + b);
    };
    for (auto [own, theirs] : llvm::zip(counts, other.counts))
      if (differ(own, theirs))
        return true;
    // A word with too few values, or a slight bias on each, shows only in the sum of all the gaps.
    // The bound is that of Laurent and Massart, for the same probability.
    double chiSquared = 0, degrees = 0, odds = kThreshold * kThreshold / 2;
    for (auto [own, theirs] : llvm::zip(hashes, other.hashes)) {
      if (double total = own + theirs; total > 0) {
        chiSquared += std::pow(static_cast<double>(own) - theirs, 2) / total;
        ++degrees;
      }
    }
    if (chiSquared > degrees + 2 * std::sqrt(degrees * odds) + 2 * odds)
      return true;
    // A bias that is spread over a byte's values shows in the parity of some of its bits.
    for (unsigned byte = 0; byte < bytes; ++byte) {
      std::array<int64_t, 256> gaps;
      double total = 0;
      for (unsigned value = 0; value < 256; ++value) {
        gaps[value] = int64_t{counts[256 * byte + value]} - other.counts[256 * byte + value];
        total += counts[256 * byte + value] + other.counts[256 * byte + value];
      }
      for (unsigned bit = 1; bit < 256; bit *= 2)
        for (unsigned value = 0; value < 256; ++value)
          if (!(value & bit))
            std::tie(gaps[value], gaps[value | bit]) =
                std::pair(gaps[value] + gaps[value | bit], gaps[value] - gaps[value | bit]);
      if (llvm::any_of(gaps,
                       [&](double gap) { return gap * gap > kThreshold * kThreshold * total; }))
        return true;
    }
    return false;
  }

private:
  static constexpr unsigned kHashBits = 10;

  unsigned bytes;
  std::vector<uint32_t> counts, hashes;
};

class Sampler {
public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  Sampler(const Circuit &circuit, ArrayRef<OpenSet> sets, const Budget &budget)
      : circuit(circuit), sets(sets), budget(budget), observations(circuit, budget),
        graph(observations.graph), isProbing(sets.front().allowance.property == Property::Probing) {
  }

  Sampled run() {
    // The counts of a word take about as much memory as this many nodes do.
    constexpr size_t kNodesPerWord = 16;
    for (const OpenSet &set : sets) {
      wordsOf.push_back(observations.add(set));
      if (observations.words.size() * kNodesPerWord + graph.weight() > budget.maxWeight ||
          budget.isSpent())
        return {};
    }
    cone = graph.cone(observations.words.getArrayRef());
    columns.resize(graph.size());
    findInputs();
    double perRun = kStarts * (classes.size() + 1) * (cone.size() + 5 * observations.words.size());
    runs = std::clamp<size_t>(llvm::bit_floor(static_cast<size_t>(kWork / perRun)), kFewestRuns,
                              kMostRuns);
    for (unsigned start = 0; start < kStarts; ++start)
      if (std::optional<Sampled> result = contrastFrom(start))
        return *result;
    return {};
  }

private:
  /// Inputs of all zeros, of all ones, and at random.
  static constexpr unsigned kStarts = 3;

  /// What is held fixed. For probing security that is the secrets, and otherwise their shares.
  using Assignment = std::map<NodeId, uint64_t>;
  /// One share index of one group of inputs; for probing security, all the secrets.
  using Class = std::pair<unsigned, unsigned>;

  static uint64_t largest(const Node &node) {
    return node.modulus ? node.modulus - 1 : lowBits(node.bits);
  }

  uint64_t draw(const Node &node) {
    return node.modulus ? chance() % node.modulus : chance() & lowBits(node.bits);
  }

  void findInputs() {
    for (NodeId id : cone) {
      const Node &node = graph[id];
      if (node.kind == Node::Public)
        publics.push_back(id);
      else if (node.kind == Node::Share && !isProbing)
        classes[{circuit.inputs[node.value].group, node.share}].insert(id);
      else if (node.kind == Node::Share)
        classes[{}].insert(circuit.inputs[node.value].shares.front());
    }
  }

  /// The first share of an input stands for its secret in `fixed`.
  void shareSecrets(const Assignment &fixed) {
    for (const Input &input : circuit.inputs) {
      auto secret = fixed.find(input.shares.front());
      if (secret == fixed.end())
        continue;
      Column &first = columns[input.shares.front()];
      first.fill(secret->second);
      for (NodeId share : llvm::drop_begin(input.shares)) {
        const Node &node = graph[share];
        for (auto [rest, word] : llvm::zip(first, columns[share])) {
          word = draw(node);
          rest = evaluate(input.isBoolean ? Opcode::Xor : Opcode::Sub, rest, word, node.bits,
                          node.modulus ? std::optional(node.modulus) : std::nullopt);
        }
      }
    }
  }

  void compute(NodeId id, const Assignment &fixed) {
    const Node &node = graph[id];
    Column &column = columns[id];
    auto each = [&](auto valueAt) {
      for (size_t lane = 0; lane < kLanes; ++lane)
        column[lane] = valueAt(lane);
    };
    auto operand = [&](size_t number) -> const Column & { return columns[node.operands[number]]; };
    if (node.kind == Node::Constant) {
      column.fill(node.value);
    } else if (node.kind == Node::Random) {
      each([&](size_t) { return draw(node); });
    } else if (node.kind == Node::Resize) {
      each([&](size_t lane) { return operand(0)[lane] & lowBits(node.bits); });
    } else if (node.kind == Node::Lookup) {
      each([&](size_t lane) { return operand(1 + operand(0)[lane])[lane] & lowBits(node.bits); });
    } else if (node.kind == Node::Binary) {
      const Column &lhs = operand(0), &rhs = operand(1);
      each([&](size_t lane) { return graph.apply(node, lhs[lane], rhs[lane]); });
    } else if (node.kind == Node::Public || !isProbing) {
      column.fill(fixed.at(id));
    }
  }

  /// Nothing if the time ran out.
  std::optional<std::vector<Histogram>> measure(const Assignment &fixed) {
    std::vector<Histogram> histograms;
    for (NodeId word : observations.words)
      histograms.emplace_back(graph[word].bits);
    for (size_t done = 0; done < runs; done += kLanes) {
      if (budget.isSpent())
        return std::nullopt;
      if (isProbing)
        shareSecrets(fixed);
      for (NodeId id : cone)
        compute(id, fixed);
      for (auto [histogram, word] : llvm::zip(histograms, observations.words))
        histogram.add(columns[word]);
    }
    return histograms;
  }

  Node variableOf(NodeId id) const {
    Node node = graph[id];
    node.kind = isProbing && node.kind == Node::Share ? Node::Secret : node.kind;
    return node;
  }

  Evidence evidenceOf(const Assignment &first, const Assignment &second,
                      ArrayRef<NodeId> changed) const {
    Evidence evidence{variableOf(changed.front()), {}, second.at(changed.front())};
    for (auto [id, value] : first)
      evidence.values.emplace_back(variableOf(id), value);
    for (NodeId id : changed.drop_front())
      evidence.alsoChanged.emplace_back(variableOf(id), second.at(id));
    return evidence;
  }

  /// Changes one class after the other. Gives a result if that ends the search.
  std::optional<Sampled> contrastFrom(unsigned start) {
    Assignment first;
    auto assign = [&](NodeId id) {
      first[id] = start == 0 ? 0 : start == 1 ? largest(graph[id]) : draw(graph[id]);
    };
    llvm::for_each(publics, assign);
    for (const auto &members : llvm::make_second_range(classes))
      llvm::for_each(members, assign);
    std::optional<std::vector<Histogram>> before = measure(first);

    for (const auto &[which, members] : classes) {
      Assignment second = first;
      for (NodeId id : members)
        while (second[id] == first[id] && largest(graph[id]))
          second[id] = start == 0 ? largest(graph[id]) : draw(graph[id]);
      std::optional<std::vector<Histogram>> after = before ? measure(second) : std::nullopt;
      if (!after)
        return Sampled();
      llvm::BitVector differs;
      for (auto [one, other] : llvm::zip(*before, *after))
        differs.push_back(one.differsFrom(other));
      for (auto [number, words] : llvm::enumerate(wordsOf)) {
        if (llvm::none_of(words, [&](unsigned word) { return differs[word]; }))
          continue;
        auto &found = dependsOn[number];
        found.try_emplace(which, evidenceOf(first, second, members.getArrayRef()));
        if (isProbing || !isAllowed(sets[number].allowance, found))
          return Sampled{runs, &sets[number], llvm::to_vector<0>(llvm::make_second_range(found))};
      }
    }
    return std::nullopt;
  }

  static bool isAllowed(const Allowance &allowance, const std::map<Class, Evidence> &found) {
    std::map<unsigned, ShareSet> needed;
    for (auto [group, share] : llvm::make_first_range(found))
      needed[group] |= 1U << share;
    return allowance.covers(llvm::to_vector(llvm::make_second_range(needed)));
  }

  const Circuit &circuit;
  ArrayRef<OpenSet> sets;
  const Budget &budget;
  Observations observations;
  const Graph &graph;
  bool isProbing;
  std::vector<SmallVector<unsigned>> wordsOf;
  SmallVector<NodeId> cone, publics;
  std::map<Class, llvm::SmallSetVector<NodeId, 2>> classes;
  /// For each set, the classes that it has been seen to depend on.
  std::map<size_t, std::map<Class, Evidence>> dependsOn;
  std::vector<Column> columns;
  size_t runs = 0;
  /// With its default seed, so that a verdict can be repeated.
  std::mt19937_64 chance;
};

} // namespace

Sampled proof::sampleSets(const Circuit &circuit, ArrayRef<OpenSet> sets, const Budget &budget) {
  // A simulator that knows a sum of shares has a choice of what to hold fixed.
  if (!circuit.openings.empty())
    return {};
  return Sampler(circuit, sets, budget).run();
}
