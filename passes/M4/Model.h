//===- Model.h - A leakage model, as its TOML file gives it ---------------===//

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

/// A value that an instruction exposes. Most are the operands of its `Form`.
enum class Port { First, Second, Third, Shifted, Result, Old, Base, Index, Data, Address };
constexpr size_t kPorts = static_cast<size_t>(Port::Address) + 1;

struct Model {
  /// An instruction of `kind` sends the value of `port` to a hidden state.
  struct Effect {
    Kind kind;
    Port port;
    unsigned state;
    /// If not, the state may also keep its value, so this does not clear it.
    bool certain;
  };

  std::string name;
  bool registers = false, memory = false, branchShadow = false;
  SmallVector<std::string> states;
  SmallVector<Effect> effects;

  bool leaksNothing() const { return states.empty() && !registers && !memory && !branchShadow; }

  /// Reports any fault at its place in the file.
  static FailureOr<Model> read(MLIRContext *context, StringRef path);
};

} // namespace maskc::m4
