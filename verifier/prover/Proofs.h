//===- Proofs.h - Proves each distinct circuit once -----------------------===//

#pragma once

#include "verifier/prover/Search.h"
#include "llvm/ADT/StringMap.h"

namespace maskc::proof {

/// Adds to the description of a probe.
using Annotate = llvm::function_ref<void(const Probe &, llvm::json::Object &)>;

struct Proof {
  std::string key;
  Verdict::Kind kind;
  llvm::json::Object report;

  bool holds() const { return kind == Verdict::Proved; }
};

class Proofs {
public:
  /// What is proved also goes into `cacheFolder`, unless that is empty.
  Proofs(Budget budget, double patience, StringRef cacheFolder)
      : budget(budget), patience(patience), cacheFolder(cacheFolder) {}

  Proof prove(Circuit circuit, Property property, llvm::json::Object place,
              Annotate annotate = nullptr);

  /// Makes `proof` a part of the verdict.
  void keep(const Proof &proof) { kept.try_emplace(proof.key, proof); }
  void keepNone() { kept.clear(); }
  Verdict::Kind worst() const;
  llvm::json::Array parts() const;

private:
  std::string pathOf(StringRef key) const { return (cacheFolder + "/" + key + ".json").str(); }
  std::optional<Proof> recall(StringRef key) const;
  void remember(const Proof &proof) const;

  Budget budget;
  double patience;
  StringRef cacheFolder;
  llvm::StringMap<Proof> known;
  llvm::MapVector<std::string, Proof, std::map<std::string, unsigned>> kept;
};

} // namespace maskc::proof
