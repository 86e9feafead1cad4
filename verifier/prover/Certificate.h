//===- Certificate.h - A proof that enumerates no set of probes -----------===//
// A circuit is a system of equations, one for each gate. Take a wire that no probe of the set sees,
// that occurs in one equation only, and that the equation can be solved for. The two can be
// eliminated together, and the distribution of the probes stays what it was. If all the equations
// that read a share can go in that way, the probes do not depend on it.
//
// A certificate says which share index each probe pays for, and derives that every share of an
// unpaid index can be eliminated. docs/security.md has the argument in full.
//
// This file, Certificate.cpp and Equations.cpp are all that a referee needs to read. What finds a
// certificate is not trusted.

#pragma once

#include "verifier/prover/Decide.h"

namespace maskc::proof {

/// `node` is the same function of `leaves` as `equal`, and both are bitwise.
struct Identity {
  NodeId node, equal;
  NodeIds leaves;
};

/// `node` is a function of `wire` and of the one-bit `bit`, and a bijection of `wire` for both
/// bits.
struct Selection {
  NodeId node, wire, bit;
};

/// The `terms`, which `probe` sees, add up to the secret of `opening`.
struct OpenedSum {
  unsigned probe, opening;
  NodeIds terms;
};

/// The probes of a set pay in turn, from the highest rank down. Each pays for its owner, or for its
/// partner if the owner has been paid for.
struct Price {
  static constexpr unsigned kNone = ~0U;

  unsigned owner = kNone, partner = kNone, rank = 0;
};

/// Derives that `gate` can be eliminated, unless the set holds one of some probes, or a probe from
/// some rank up pays for one of some indices.
struct Step {
  enum Rule : uint8_t {
    /// By `wire`, whose other equations the premises eliminate.
    Solve,
    /// By one of t + 1 premises, since t probes cannot be in the way of them all.
    Pigeonhole,
    /// By the first premise if the set lacks `probes[0]`, and else by the second.
    Split
  };

  Rule rule;
  NodeId gate, wire = 0;
  /// Earlier steps.
  SmallVector<unsigned, 2> premises;
  /// For `Solve`, those on the wire that stay conditions. Each other one is replaced by its owner.
  SmallVector<unsigned, 2> probes;
};

struct Certificate {
  /// For one group of inputs, or under PINI for all of them.
  struct Part {
    /// One for each probe.
    std::vector<Price> prices;
    /// One derivation. With `sums`, one for each index, which may take that index to be unpaid.
    std::vector<std::vector<Step>> derivations;
  };

  /// What `identities` need beyond the nodes of the circuit, numbered on from those.
  std::vector<Node> nodes;
  std::vector<Identity> identities;
  /// All that follows names the nodes as they are once the identities have been applied.
  std::vector<Selection> selections;
  std::vector<OpenedSum> sums;
  std::map<unsigned, Part> parts;

  size_t size() const;
};

/// The key in `Certificate::parts` of an input share.
inline unsigned partOf(const Circuit &circuit, const Node &share, Property property) {
  return property == Property::PINI ? 0 : circuit.inputs[share.value].group;
}

/// Whether `certificate` shows that `circuit` is NI, SNI or PINI.
bool check(const Circuit &circuit, Property property, const Certificate &certificate);

} // namespace maskc::proof
