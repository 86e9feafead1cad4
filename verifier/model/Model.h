//===- Model.h - A leakage model, as its TOML file gives it ---------------===//

#pragma once

#include "support/Diagnostic.h"
#include "support/Operations.h"

namespace maskc::leakage {

using Kind = InstructionKind;
constexpr std::array<StringRef, 9> kKindNames{"constant", "move",    "alu",  "shift", "extract",
                                              "multiply", "compare", "load", "store"};

/// A value that an instruction exposes.
enum class Port { First, Second, Third, Shifted, Result, Old, Base, Index, Data, Address };
constexpr std::array<StringRef, 10> kPortNames{"first", "second", "third", "shifted", "result",
                                               "old",   "base",   "index", "data",    "address"};
constexpr size_t kPorts = kPortNames.size();

struct Model {
  /// An instruction of `kind` sends the value of `port` to a hidden state.
  struct Effect {
    Kind kind;
    Port port;
    unsigned state;
    /// If not, the state may also keep its value, so this does not clear it.
    bool certain;
    /// If not, the value only leaks against what the state held before the instruction.
    bool changes = true;
  };

  std::string name;
  unsigned nameLine = 0;
  bool registers = false, memory = false, branchShadow = false;
  /// A value that is written to one of r0 to r11 also leaks against register number ^ 1.
  bool neighbours = false;
  /// Whether it has a state for the flags: one that only instructions which set them reach.
  bool flags = false;
  /// In alphabetical order, and the line and column of each.
  SmallVector<std::string> states;
  SmallVector<std::pair<unsigned, unsigned>> statePlaces;
  SmallVector<Effect> effects;
  /// The effects on the states that are read ports. Such a state gets a register as it was before
  /// the instruction ahead wrote it, and is zero while an instruction does not use it.
  SmallVector<Effect> reads;

  bool leaksNothing() const {
    return states.empty() && !registers && !memory && !branchShadow && !neighbours;
  }

  static std::optional<Model> read(StringRef path, Message &error);
  /// For the simulator, whose samples follow the order of the effects.
  llvm::json::Value toJSON() const;
};

} // namespace maskc::leakage
