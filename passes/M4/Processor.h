//===- Processor.h - The labels of everything that the processor holds ----===//

#pragma once

#include "passes/M4/Labels.h"
#include "verifier/model/Model.h"

namespace maskc::m4 {

using leakage::kPorts, leakage::Model, leakage::Port;

/// With neighbours that leak, these hold only public values: the odd ones of r0 to r11.
constexpr RegisterSet kPublicNeighbours = 0x0aaa;

/// An empty path gives a model in which nothing leaks. A fault is reported at its place in the
/// file.
FailureOr<Model> readModel(MLIRContext *context, StringRef path);

/// What one instruction exposes: the label of each port that it has.
struct Exposure {
  Kind kind;
  std::array<std::optional<Label>, kPorts> ports;
  /// The data must suit what came before, but the next store exposes it again and answers for it.
  bool dataIsRepeated = false;
  /// The register that decoding reads for each port, and the label of its current value.
  SmallVector<std::tuple<Port, Register, Label>, 2> reads;
  RegisterSet writes = 0;
  /// Whether m4-lay-out-frame may build an address in its destination first.
  bool mayBeFar = false;
  /// Whether it is an `m4.read`, which loads and tests the generator's status before and after.
  bool isPolled = false;

  std::optional<Label> &operator[](Port port) { return ports[static_cast<size_t>(port)]; }
  /// Makes this the store of zero that precedes `store`.
  void storeZeroFirst(Operation *store);
};

/// Bit i stands for the model's i-th hidden state.
using StateSet = uint64_t;

bool isSpillSlot(Value value);

class Processor {
public:
  Processor(const Model &model, FuncOp function);

  /// A register, or a spill slot, which is unknown until it is written.
  Label &at(Type place);
  Label &at(Register reg) { return registers[static_cast<size_t>(reg)]; }

  RegisterSet secretRegisters() const;
  StateSet secretStates() const;
  StateSet readPorts() const;
  /// The hidden states that would lower those of `other` in a merge.
  StateSet statesWorseThan(const Processor &other) const;
  void clearStates();
  /// Forgets what the hidden states and `lost` hold, as after code that maskc did not compile.
  void forget(RegisterSet lost);
  /// Whether `label` may be written to `reg`, as far as its neighbour goes.
  bool suitsNeighbour(Register reg, const Label &label) const;
  /// Takes every secret out of its groups, so that only a share of its own index may follow it.
  void isolate();

  /// Each of `values` is in its place now, where `user` reads it.
  void learn(ValueRange values, const Labels &labels, Operation *user = nullptr);
  /// What `op` would expose, once the registers `zeroed` are zero.
  Exposure exposureOf(Instruction op, const Labels &labels, RegisterSet zeroed = 0);

  /// Updates the hidden states, and returns those that had an unsafe transition.
  StateSet run(const Exposure &exposure);
  StateSet conflictsOf(const Exposure &exposure) const;

  /// An instruction that reads no register, such as a branch. It is about to write `written`.
  void pause(RegisterSet written = 0);

  /// Keeps what holds on both paths.
  void merge(const Processor &other);
  void enterNextIteration(const Labels &labels, LoopOp loop);
  bool operator==(const Processor &) const = default;

private:
  /// What a register held before the instruction ahead wrote it.
  struct Overwritten {
    Register reg;
    Label label;
    /// If not, the next instruction may also read the current value.
    bool isCertain = true;
    bool operator==(const Overwritten &) const = default;
  };

  bool mayBeFar(Instruction op) const;
  StateSet runOn(SmallVectorImpl<Label> &states, const Exposure &exposure) const;
  StateSet runPolledOn(SmallVectorImpl<Label> &states, Exposure load) const;
  StateSet decodeOn(SmallVectorImpl<Label> &states, const Exposure &exposure) const;

  const Model *model;
  /// No slot, and no array's start, is further than this from sp.
  uint32_t slotBytes;
  SmallVector<Overwritten, 1> overwritten;
  std::array<Label, 16> registers;
  SmallVector<Label, 0> hidden, slots;
};

} // namespace maskc::m4
