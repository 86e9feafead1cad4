//===- maskc-opt.cpp - Runs maskc's passes on an .mlir file ---------------===//

#include "dialect/M4/M4.h"
#include "dialect/Mask/Mask.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "passes/Passes.h"
#include "support/Diagnostic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ToolOutputFile.h"
#include "llvm/Support/thread.h"

#include <fstream>
#include <future>
#include <sysexits.h>

using namespace maskc;

namespace {

llvm::cl::opt<bool>
    wantsJSON("json-diagnostics",
              llvm::cl::desc("Write each diagnostic as a line of JSON, and do not print the IR"));

std::string lineOf(const Message &message, StringRef severity) {
  return llvm::formatv("{0}\n", llvm::json::Value(message.toJSON(severity)));
}

/// One line for standard error, for an error that arises outside MLIR.
std::string formatError(const Message &error) {
  if (wantsJSON)
    return lineOf(error, "error");
  std::string place = llvm::formatv("{0}:{1}:{2}: ", error.file, error.line, error.column);
  return (error.line ? place : "") + "error: " + error.text + "\n";
}

/// Writes one line for the diagnostic, and one for each of its notes.
void printAsJSON(Diagnostic &diagnostic) {
  // In the order of DiagnosticSeverity.
  constexpr std::array kSeverities{"note", "warning", "error", "remark"};
  Message message{diagnostic.str()};
  if (auto place = diagnostic.getLocation()->findInstanceOf<FileLineColRange>())
    message = {message.text, place.getFilename().str(), place.getStartLine(),
               place.getStartColumn()};
  llvm::errs() << lineOf(message, kSeverities[static_cast<size_t>(diagnostic.getSeverity())]);
  llvm::for_each(diagnostic.getNotes(), printAsJSON);
}

// A short source can stand for a huge program: through its order, through calls that are inlined,
// or through aliases. No pass has to foresee that, since the process as a whole is watched.

constexpr size_t kMaxBrackets = 256, kLimitBytes = size_t(900) << 20;
constexpr std::optional<unsigned> kStackBytes = 1U << 30;

/// What follows the string whose opening quote came before `rest`.
StringRef afterString(StringRef rest) {
  while (!rest.empty() && rest.front() != '"' && rest.front() != '\n')
    rest = rest.substr(rest.front() == '\\' ? 2 : 1);
  return rest.substr(1);
}

/// The length of the text before the first bracket that is too deep.
std::optional<size_t> findTooDeep(StringRef text) {
  constexpr StringRef kOpening = "([{<", kClosing = ")]}>";
  std::string expected;
  for (StringRef rest = text; !rest.empty();) {
    if (rest.consume_front("->"))
      continue;
    if (rest.consume_front("//")) {
      rest = rest.split('\n').second;
      continue;
    }
    if (rest.consume_front("\"")) {
      rest = afterString(rest);
      continue;
    }
    if (size_t kind = kOpening.find(rest.front()); kind != StringRef::npos)
      expected.push_back(kClosing[kind]);
    else if (kClosing.contains(rest.front()))
      expected.resize(std::min(expected.size(), expected.rfind(rest.front())));
    if (expected.size() > kMaxBrackets)
      return text.size() - rest.size();
    rest = rest.drop_front();
  }
  return std::nullopt;
}

LogicalResult refuse(llvm::MemoryBufferRef source, size_t offset, const Twine &message) {
  StringRef before = source.getBuffer().take_front(offset);
  unsigned line = before.count('\n') + 1, column = offset - before.rfind('\n');
  llvm::errs() << formatError({message.str(), source.getBufferIdentifier().str(), line, column});
  return failure();
}

/// Not from getrusage, whose peak starts at that of the parent process.
size_t residentBytes() {
  size_t mapped = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * llvm::sys::Process::getPageSizeEstimate();
}

std::atomic<bool> isLimited = true;

/// The passes that take a memory limit from the user end this one.
struct ProofsEndTheLimit : PassInstrumentation {
  void runBeforePass(Pass *pass, Operation *) override {
    if (pass->getArgument() == "mask-prove")
      isLimited = false;
  }
};

/// Prints an error for brackets that are nested too deep, and for bytecode.
LogicalResult checkText(llvm::MemoryBufferRef source) {
  // Upstream's reader trusts its input, and may crash on a damaged file.
  if (isBytecode(source))
    return refuse(source, 0, "this is MLIR bytecode, and maskc reads only text");
  if (std::optional<size_t> offset = findTooDeep(source.getBuffer()))
    return refuse(source, *offset, "brackets may be nested " + Twine(kMaxBrackets) + " deep");
  return success();
}

/// Runs `work`, and ends the process with an error if that takes too much memory. Its stack is
/// larger than the limit, so no recursion can overflow it.
void runWithinMemoryLimit(function_ref<void()> work) {
  // Formatted while there is still memory for that.
  static const std::string refusal =
      formatError({"this source takes more memory to compile than the limit of 900 MiB; lower the "
                   "order, or keep its loops as loops"});
  auto giveUp = [](auto...) {
    llvm::errs() << refusal;
    std::_Exit(EXIT_FAILURE);
  };
  llvm::install_bad_alloc_error_handler(giveUp);
  std::packaged_task<void()> task(work);
  std::future<void> done = task.get_future();
  llvm::thread worker(kStackBytes, std::move(task));
  while (done.wait_for(std::chrono::milliseconds(10)) == std::future_status::timeout)
    if (isLimited && residentBytes() > kLimitBytes)
      giveUp();
  worker.join();
}

/// MlirOptMain makes its own context, whose diagnostics no other handler gets to see.
LogicalResult runWithJSON(std::unique_ptr<llvm::MemoryBuffer> input, DialectRegistry &dialects,
                          const MlirOptMainConfig &config) {
  MLIRContext context(dialects, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([](Diagnostic &diagnostic) { printAsJSON(diagnostic); });
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(input), {});
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  auto passes = PassManager::on<ModuleOp>(&context, PassManager::Nesting::Implicit);
  return success(module && succeeded(applyPassManagerCLOptions(passes)) &&
                 succeeded(config.setupPassPipeline(passes)) && succeeded(passes.run(*module)));
}

LogicalResult run(StringRef inputPath, StringRef outputPath, DialectRegistry &dialects) {
  const MlirOptMainConfig asked = MlirOptMainConfig::createFromCLOptions();
  MlirOptMainConfig config = asked;
  config.setPassPipelineSetupFn([&](PassManager &passes) {
    passes.addInstrumentation(std::make_unique<ProofsEndTheLimit>());
    return asked.setupPassPipeline(passes);
  });
  std::string error;
  bool onlyLists = config.shouldShowDialects() || config.shouldListPasses();
  auto input = onlyLists ? llvm::MemoryBuffer::getMemBuffer("") : openInputFile(inputPath, &error);
  auto output = input ? openOutputFile(outputPath, &error) : nullptr;
  if (!output) {
    llvm::errs() << formatError({error});
    return failure();
  }
  if (failed(checkText(*input)) ||
      failed(wantsJSON ? runWithJSON(std::move(input), dialects, config)
                       : MlirOptMain(output->os(), std::move(input), dialects, config)))
    return failure();
  output->keep();
  return success();
}

/// LLVM's streams treat a failed write as fatal. It is no fault of the source, nor of maskc.
void reportFatal(void *, const char *text, bool) {
  StringRef reason = text;
  bool isWrite = reason.consume_front("IO failure on output stream: ");
  llvm::errs() << formatError({reason.str()});
  std::_Exit(isWrite ? EX_IOERR : EX_SOFTWARE);
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM started(argc, argv);
  DialectRegistry dialects;
  dialects.insert<mask::MaskDialect, m4::M4Dialect, arith::ArithDialect, emitc::EmitCDialect,
                  func::FuncDialect, memref::MemRefDialect, scf::SCFDialect>();
  registerPassesAndPipelines();
  registerCanonicalizerPass();
  registerCSEPass();
  auto [input, output] = registerAndParseCLIOptions(argc, argv, "The passes of maskc\n", dialects);
  if (wantsJSON)
    llvm::install_fatal_error_handler(reportFatal);
  LogicalResult result = failure();
  runWithinMemoryLimit([&] { result = run(input, output, dialects); });
  return asMainReturnCode(result);
}
