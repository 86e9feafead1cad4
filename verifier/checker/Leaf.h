//===- Leaf.h - One run of a leaf, lifted for the probing engine ----------===//

#pragma once

#include "verifier/checker/Program.h"
#include "verifier/checker/Word.h"
#include "verifier/conversions/LeafSums.h"
#include "verifier/prover/Circuit.h"

#include <set>

namespace maskc::checker {

using proof::NodeId;
using proof::NodeIds;

struct Lifted {
  proof::Circuit circuit;
  /// For each probe's tag, what it stands for.
  std::vector<Transition> transitions;
};

class Leaf {
public:
  /// If it `isAlone`, its inputs must be elements of the arguments, and are known as sharings.
  /// Otherwise each is any value at all, with a share index and origins.
  Leaf(const Program &program, uint32_t address, proof::Property claim, bool isAlone)
      : address(address), claim(claim), isAlone(isAlone), program(&program) {}

  uint32_t address;
  proof::Property claim;
  bool isAlone, isBuiltin = false, recombines = false;
  /// No hint marks it: its edges and the share index of each output are guesses, which its proof
  /// confirms or not.
  bool isGuessed = false, isInCall = false;
  /// Whether all that comes from the inputs of the entry is one group.
  bool joinsInputs = false;
  static constexpr uint8_t kNoShare = 0xff;
  /// A sum keeps the index of its first term that has one, and a product that of equal indices.
  static uint8_t guessShare(Opcode opcode, const Word &lhs, const Word &rhs);
  /// Equal in the copies of one run.
  uint64_t serial = 0;
  /// Equal only while it is the same run, and has recorded nothing more.
  std::pair<uint64_t, size_t> progress() const {
    return {serial,
            graph.size() + transitions.size() + anchored.size() + outputs.size() + revealed.size()};
  }
  proof::Graph graph;
  /// The shared words that it has read, and the serials of the others that it has read or made.
  std::vector<Word> inputs;
  llvm::DenseMap<uint64_t, NodeId> nodes;
  /// The share index of each output, by its serial.
  llvm::MapVector<uint64_t, std::pair<unsigned, Word>> outputs;
  /// The public words that it has read.
  llvm::DenseMap<NodeId, Word> publics;
  /// What it has declassified.
  NodeIds revealed;

  /// One output that is a fresh share of a conversion. Copies have the same node.
  struct Draw {
    NodeId node;
    uint64_t ones;
    uint32_t modulus;
  };
  /// Its proof finds one for each output, or for none.
  SmallVector<Draw, 0> draws;
  /// A cache that all runs with the same transcript share.
  using Sums = std::map<proof::LeafSums::Aliases, proof::LeafSums>;
  std::shared_ptr<Sums> sums;

  /// Whether `word` can be a value of this leaf.
  bool admits(const Word &word) const;
  /// Whether it has read or made `word`.
  bool hasSeen(const Word &word) const { return admits(word) && nodes.contains(word.serial); }
  /// Whether sharewise code outside the leaf could have computed all of them in one row.
  bool areOfOneIndex(ArrayRef<Word> words) const;
  NodeId nodeOf(const Word &word);
  /// What a share or a public variable stands for in this run.
  const Word &wordOf(NodeId id) const {
    return graph[id].kind == proof::Node::Share ? samples[graph[id].value] : publics.at(id);
  }
  NodeId shareOf(unsigned sharing) const {
    return sharings[sharing].shares[samples[sharing].share];
  }
  /// Each result is as narrow as its operands allow, so that the engine sees the source's groups.
  NodeId apply(Opcode opcode, NodeId lhs, NodeId rhs);

  /// `result` was computed from `operands` by an instruction of `domain`, or of none if that is 0.
  void recordResult(const Word &result, ArrayRef<Word> operands, unsigned domain, bool isLookup);
  void recordTransition(ArrayRef<Word> words, const Transition &transition);
  /// Records the transitions that `recordTransition` has put off.
  void settleTransitions();
  /// Each set of secrets that have met, with where they first did.
  ArrayRef<std::pair<NodeIds, Transition>> recordedTransitions() const { return transitions; }

  /// The origins of each group of inputs. No two groups have one in common.
  SmallVector<Origins::Id> groups(Origins &origins) const;
  /// The origins of the inputs that a value is computed from.
  ArrayRef<uint32_t> originsBehind(NodeId id, Origins &origins) const;
  /// With `useDomains`, one probe on a domain stands for all that happens within it. That is a
  /// stronger adversary with fewer choices.
  Lifted lift(Origins &origins, bool useDomains, proof::Property property) const;
  /// Equal for two runs that lift to the same circuits, and much cheaper than those.
  std::string transcript(Origins &origins) const;

private:
  NodeId narrowed(NodeId id, unsigned bits);
  NodeId inputNode(const Word &word);
  SmallVector<unsigned> groupOfEachSharing(Origins &origins, bool mayBeSni) const;

  void addTransition(NodeIds values, const Transition &transition);

  struct Domain {
    llvm::SetVector<NodeId> sources;
    Held first;
  };

  /// Values of the leaf that have met shares of one index.
  struct Anchored {
    NodeIds values;
    SmallVector<Word, 1> shares;
    Transition transition;
  };

  const Program *program;
  std::vector<proof::Input> sharings;
  /// For each of those, a word that is one of its shares.
  std::vector<Word> samples;
  llvm::DenseMap<std::pair<unsigned, uint64_t>, unsigned> sharingOfElement;
  llvm::MapVector<NodeId, Word> held;
  /// Other nodes than its operands that a node is a function of.
  llvm::DenseMap<NodeId, SmallVector<NodeIds, 1>> madeFrom;
  std::vector<Domain> domains;
  /// The place among those of each domain that has run since the last jump backwards.
  llvm::DenseMap<unsigned, unsigned> openDomains;
  unsigned lastDomain = 0;
  uint32_t lastAddress = 0;
  bool hasGoneBack = false;
  /// The places of the domains that read or compute each node.
  llvm::DenseMap<NodeId, SmallVector<unsigned, 2>> domainsOf;
  std::vector<Anchored> anchored;
  std::set<NodeIds> seenTransitions;
  std::vector<std::pair<NodeIds, Transition>> transitions;
};

} // namespace maskc::checker
