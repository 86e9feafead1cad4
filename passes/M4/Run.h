//===- Run.h - Straight allocated code, as a graph to be scheduled --------===//

#pragma once

#include "passes/M4/LabelTable.h"
#include "passes/M4/Processor.h"

namespace maskc::m4 {

/// No operation passes more than this many others.
constexpr unsigned kMostPassed = 63;

struct Run {
  /// A value in a register.
  struct Word {
    Value value;
    LabelId label;
    /// Where the allocator put it.
    Register reg;
    /// It must stay there, since it enters or leaves the run, or becomes a sum that leaves.
    bool isFixed = false;
    bool outlivesRun = false;
    /// The last node that reads it, or a sum that takes its register.
    unsigned lastNeededAt = 0;
    /// The nodes that read it, in order.
    SmallVector<unsigned, 4> users = {};
  };

  struct Operand {
    unsigned word;
    LabelId label;
    /// Whether a result may take its register. No clear can come between the two.
    bool mayBeOverwritten;
  };

  struct Node {
    Operation *op;
    /// Nothing for a hint.
    std::optional<Kind> kind = std::nullopt;
    /// Bit 64 - d says that it needs the node d places before it.
    uint64_t needs = 0;
    SmallVector<Operand, 4> operands = {};
    SmallVector<unsigned, 2> results = {};
    /// The label at each port that it has, and the operand that is read for it or -1.
    std::array<std::optional<LabelId>, kPorts> ports = {};
    std::array<int, kPorts> operandAt = {};
    /// For `m4.read`, the cycles that should pass since the one before.
    std::optional<unsigned> pause = std::nullopt;
    bool endsLeaf = false, commutes = false;
    /// Its results take the registers of its last operands.
    bool accumulates = false;
    /// A store whose destination is zeroed first.
    bool zeroesFirst = false;
  };

  std::vector<Node> nodes;
  std::vector<Word> words;
  /// The registers that it writes, or that are idle throughout.
  RegisterSet pool = 0;
  /// For each of those, the node from which on a fixed word has it to the end.
  std::array<std::optional<unsigned>, 16> takenFrom = {};
};

/// Calls `visit` on each run of `module`, in order.
void forEachRun(ModuleOp module, const Model &model, LabelTable &table,
                function_ref<void(const Run &)> visit);

} // namespace maskc::m4
