//===- Model.h - A leakage model, as its TOML file gives it ---------------===//

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

/// A value that an instruction exposes. Most are the operands of its `Form`.
enum class Port { First, Second, Third, Shifted, Result, Old, Base, Index, Data, Address };
constexpr size_t kPorts = static_cast<size_t>(Port::Address) + 1;

/// With neighbours that leak, these hold only public values: the odd ones of r0 to r11.
constexpr RegisterSet kPublicNeighbours = 0x0aaa;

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
  bool registers = false, memory = false, branchShadow = false;
  /// A value that is written to one of r0 to r11 also leaks against register number ^ 1.
  bool neighbours = false;
  /// Whether it has a state for the flags: one that only instructions which set them reach.
  bool flags = false;
  SmallVector<std::string> states;
  SmallVector<Effect> effects;

  bool leaksNothing() const {
    return states.empty() && !registers && !memory && !branchShadow && !neighbours;
  }

  /// Reports any fault at its place in the file.
  static FailureOr<Model> read(MLIRContext *context, StringRef path);
};

} // namespace maskc::m4
