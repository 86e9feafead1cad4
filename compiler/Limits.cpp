//===- Limits.cpp - One error for a source that is too deep or too large --===//

#include "compiler/Limits.h"

#include "compiler/Diagnostics.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/thread.h"

#include <fstream>
#include <future>

using namespace maskc;

namespace {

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

struct ProofsEndTheLimit : PassInstrumentation {
  void runBeforePass(Pass *pass, Operation *) override {
    if (pass->getArgument() == "mask-prove")
      isLimited = false;
  }
};

} // namespace

LogicalResult maskc::checkText(llvm::MemoryBufferRef source) {
  // Upstream's reader trusts its input, and may crash on a damaged file.
  if (isBytecode(source))
    return refuse(source, 0, "this is MLIR bytecode, and maskc reads only text");
  if (std::optional<size_t> offset = findTooDeep(source.getBuffer()))
    return refuse(source, *offset, "brackets may be nested " + Twine(kMaxBrackets) + " deep");
  return success();
}

void maskc::runWithinMemoryLimit(function_ref<void()> work) {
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

void maskc::leaveMemoryToProofs(PassManager &passes) {
  passes.addInstrumentation(std::make_unique<ProofsEndTheLimit>());
}
