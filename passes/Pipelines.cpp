//===- Pipelines.cpp - The order in which the passes run ------------------===//

#include "dialect/M4/M4.h"
#include "mlir/Pass/PassManager.h"
#include "passes/M4/Allocation.h"
#include "passes/Passes.h"

namespace maskc {
namespace {

#define GEN_PASS_REGISTRATION
#include "passes/Passes.h.inc"

enum class RandomSource : uint8_t { Fill, Inline, ChaCha8 };

/// Longer than for the random source, since each batch wastes the rest of its last block.
constexpr unsigned kGeneratorBatch = 256;

template <typename Options>
struct BackEndOptions : PassPipelineOptions<Options> {
  mlir::detail::PassOptions::Option<RandomSource> rng{
      *this, "rng", llvm::cl::desc("The source of masks"), llvm::cl::init(RandomSource::Fill),
      llvm::cl::values(
          clEnumValN(RandomSource::Fill, "fill", "Calls of maskc_rng_fill"),
          clEnumValN(RandomSource::Inline, "inline", "Reads of the board's generator"),
          clEnumValN(RandomSource::ChaCha8, "chacha8", "ChaCha8, seeded in each call"))};

private:
  BackEndOptions() = default;
  friend Options;
};

struct COptions : BackEndOptions<COptions> {};

struct MachineOptions : BackEndOptions<MachineOptions> {
  Option<std::string> model{*this, "model",
                            llvm::cl::desc("The leakage model; without one, nothing is cleared")};
  Option<unsigned> latency{
      *this, "latency",
      llvm::cl::desc("The most cycles for which interrupts stay masked; without it, none are")};
  ListOption<unsigned> generator{
      *this, "generator", llvm::cl::desc("For rng=inline: its status, data, ready and period")};
};

void formLeaves(OpPassManager &passes, bool explain) {
  passes.addPass(createExpandSlices());
  passes.addPass(createJoinBranches());
  passes.addPass(createInline());
  passes.addPass(createExpandTransforms());
  passes.addPass(createChooseSharings({.explain = explain}));
  passes.addPass(createSliceRounds({.explain = explain}));
  passes.addPass(createRefreshOutputs({.explain = explain}));
  passes.addPass(createExpandConversions());
  passes.addPass(createNarrowGates());
  passes.addPass(createBitslice({.explain = explain}));
  passes.addPass(createExpandSubstitutions());
  passes.addPass(createExpandAdders());
  passes.addPass(createOrderGates());
  passes.addPass(createChooseGates({.explain = explain}));
  passes.addPass(createForwardCopies());
  passes.addPass(createPairDraws());
  passes.addPass(createFormSharewise());
  passes.addPass(createFuseSharewise());
  passes.addPass(createExpandGadgets({.keepSharewise = true}));
  passes.addPass(createRefreshOperands({.explain = explain}));
  passes.addPass(createExpandGadgets({.keepSharewise = true}));
}

void prepareProof(OpPassManager &passes) { formLeaves(passes, /*explain=*/false); }

void lowerToShares(OpPassManager &passes) {
  prepareProof(passes);
  passes.addPass(createMarkComposing());
  passes.addPass(createMarkOverwrites());
  passes.addPass(createSplitLeaves());
  passes.addPass(createExpandGadgets());
  passes.addPass(createSplitSharings());
}

/// Takes simplified code on single shares.
void prepareForBackEnd(OpPassManager &passes, bool harden, RandomSource rng) {
  passes.addPass(createExpandModular());
  passes.addPass(createSplitWords());
  passes.addPass(createCutInputs());
  passes.addPass(createLayOutTables({.spread = harden}));
  passes.addPass(createGuardMemory());
  passes.addPass(createPruneStores());
  passes.addPass(createLowerLengths());
  if (rng == RandomSource::ChaCha8) {
    // The generator zeroes each word before it writes a mask there.
    passes.addPass(createPlanRandomness({.capacity = kGeneratorBatch}));
    passes.addPass(createSeedGenerator({.wipe = harden}));
  } else {
    passes.addPass(createPlanRandomness({.wipe = harden, .reads = rng == RandomSource::Inline}));
  }
  passes.addPass(createSimplify());
}

void prepareForC(OpPassManager &passes, const COptions &options) {
  lowerToShares(passes);
  passes.addPass(createSimplify());
  prepareForBackEnd(passes, /*harden=*/false, options.rng);
}

void compileToC(OpPassManager &passes, const COptions &options) {
  prepareForC(passes, options);
  passes.addPass(createLowerToEmitC());
}

void compileToM4(OpPassManager &passes, const MachineOptions &options) {
  bool harden = !options.model.empty();
  lowerToShares(passes);
  passes.addPass(createSimplify());
  passes.addPass(createUnrollSums());
  prepareForBackEnd(passes, harden, options.rng);
  passes.addPass(createPairHalfwords());
  passes.addPass(createUnroll());
  if (options.latency)
    passes.addPass(createStripLoops({.latency = options.latency}));
  passes.addPass(createSimplify());
  passes.addPass(
      createSelect({.domains = harden, .generator = llvm::to_vector(options.generator)}));
  passes.addNestedPass<m4::FuncOp>(createCombine());
  passes.addNestedPass<m4::FuncOp>(createScheduleReads());
  if (options.latency)
    passes.addPass(
        createMaskInterrupts({.latency = options.latency, .finish = true, .model = options.model}));
  else
    m4::addAllocation(passes, options.model);
  passes.addNestedPass<m4::FuncOp>(createFlatten());
  passes.addPass(createExpandReads({.model = options.model}));
  passes.addPass(createCheckPrivilege());
  passes.addPass(createCheckArguments());
  passes.addNestedPass<m4::FuncOp>(createRelax());
}

} // namespace

void registerPassesAndPipelines() {
  registerMaskcPasses();
  PassPipelineRegistration<>("mask-lower-to-shares", "From sharings to single shares",
                             lowerToShares);
  PassPipelineRegistration<>("mask-prepare-proof", "From a wrapped source to leaves and regions",
                             prepareProof);
  PassPipelineRegistration<>("mask-explain", "The same, with a remark on all that is inserted",
                             [](OpPassManager &passes) { formLeaves(passes, /*explain=*/true); });
  PassPipelineRegistration<COptions>("mask-prepare-c", "From a wrapped source to just before EmitC",
                                     prepareForC);
  PassPipelineRegistration<COptions>("mask-compile-c", "From a wrapped source to EmitC",
                                     compileToC);
  PassPipelineRegistration<MachineOptions>(
      "mask-compile-m4", "From a wrapped source to m4 code that is ready to print", compileToM4);
}

} // namespace maskc
