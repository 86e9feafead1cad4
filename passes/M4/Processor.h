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

  std::optional<Label> &operator[](Port port) { return ports[static_cast<size_t>(port)]; }
  /// Makes this the store of zero that precedes `store`.
  void storeZeroFirst(Operation *store);
};

/// Bit i stands for the model's i-th hidden state.
using StateSet = uint64_t;

bool isSpillSlot(Value value);

class Processor {
public:
  explicit Processor(const Model &model) : model(&model), hidden(model.states.size()) {}

  /// A register, or a spill slot, which is unknown until it is written.
  Label &at(Type place);
  Label &at(Register reg) { return registers[static_cast<size_t>(reg)]; }

  RegisterSet secretRegisters() const;
  StateSet secretStates() const;
  /// The hidden states that would lower those of `other` in a merge.
  StateSet statesWorseThan(const Processor &other) const;
  void clearStates();
  /// Forgets what the hidden states and `lost` hold, as after code that maskc did not compile.
  void forget(RegisterSet lost);
  /// Whether `label` may be written to `reg`, as far as its neighbour goes.
  bool suitsNeighbour(Register reg, const Label &label) const;
  /// Takes every secret out of its groups, so that no later secret may follow it.
  void isolate();

  /// Each of `values` is in its place now, where `user` reads it.
  void learn(ValueRange values, const Labels &labels, Operation *user = nullptr);
  /// What `op` would expose, once the registers `zeroed` are zero.
  Exposure exposureOf(Instruction op, const Labels &labels, RegisterSet zeroed = 0);

  /// Updates the hidden states, and returns those that had an unsafe transition.
  StateSet run(const Exposure &exposure);
  StateSet conflictsOf(const Exposure &exposure) const;

  /// Keeps what holds on both paths.
  void merge(const Processor &other);
  void enterNextIteration(const Labels &labels, LoopOp loop);
  bool operator==(const Processor &) const = default;

private:
  StateSet runOn(SmallVectorImpl<Label> &states, const Exposure &exposure) const;

  const Model *model;
  std::array<Label, 16> registers;
  SmallVector<Label, 0> hidden, slots;
};

} // namespace maskc::m4
