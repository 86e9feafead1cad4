//===- maskc-check.cpp - Checks a linked binary against a leakage model ---===//
// Each command prints one JSON value: its result, or with exit status 1 a diagnostic.

#include "verifier/checker/Check.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/thread.h"

using namespace maskc;
namespace cl = llvm::cl;
namespace json = llvm::json;

int main(int argc, char **argv) {
  llvm::InitLLVM started(argc, argv);
  cl::SubCommand binary("binary", "Decide a property of a decoded ELF file"),
      model("model", "Read a leakage model"), hints("hints", "List the kinds of hint by number");
  cl::opt<std::string> decoded(cl::Positional, cl::Required, cl::sub(binary), cl::desc("DECODED")),
      contract(cl::Positional, cl::Required, cl::sub(binary), cl::desc("CONTRACT")),
      modelPath(cl::Positional, cl::Required, cl::sub(binary), cl::sub(model), cl::desc("MODEL")),
      property("property", cl::Required, cl::sub(binary), cl::desc("probing, ni, sni or pini")),
      cache("cache", cl::sub(binary), cl::desc("A folder that keeps proofs by their content"));
  cl::opt<double> seconds("seconds", cl::Required, cl::sub(binary), cl::desc("The time limit"));
  cl::opt<uint64_t> mebibytes("mebibytes", cl::Required, cl::sub(binary),
                              cl::desc("The memory limit"));
  cl::opt<bool> onlyTiming(
      "only-timing", cl::sub(binary),
      cl::desc("Decide only that no branch and no unbounded address depends on a secret"));
  cl::ParseCommandLineOptions(argc, argv, "The checker of maskc\n");

  Message error;
  auto run = [&]() -> std::optional<json::Value> {
    if (hints)
      return json::Array(leakage::kHintNames);
    proof::Property wanted = proof::propertyNamed(property);
    if (!model && wanted == proof::Property::None) {
      error.text = binary ? "the property must be probing, ni, sni or pini" : "expected a command";
      return std::nullopt;
    }
    std::optional<leakage::Model> leaks = leakage::Model::read(modelPath, error);
    if (!leaks || model)
      return leaks ? std::optional(leaks->toJSON()) : std::nullopt;
    llvm::Expected<checker::Program> program = checker::Program::read(decoded, contract);
    if (!program) {
      error = {.text = llvm::toString(program.takeError())};
      return std::nullopt;
    }
    return checker::check(*program, *leaks,
                          {wanted, onlyTiming, seconds, mebibytes, cache});
  };
  // The prover recurses as deep as a circuit is.
  constexpr std::optional<unsigned> kStackBytes = 1 << 30;
  std::optional<json::Value> result;
  llvm::thread(kStackBytes, [&] { result = run(); }).join();
  llvm::outs() << (result ? *result : error.toJSON("error")) << '\n';
  return result ? EXIT_SUCCESS : EXIT_FAILURE;
}
