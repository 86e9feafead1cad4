//===- CheckText.cpp - What must hold before a source is parsed -----------===//

#include "compiler/CheckText.h"

#include "mlir/Bytecode/BytecodeReader.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace maskc;

namespace {

constexpr size_t kMaxBrackets = 256;
constexpr rlim_t kReaderBytes = rlim_t(1900) << 20; // the stack of 1 GiB counts too
constexpr unsigned kReaderSeconds = 10;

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

/// Upstream's reader trusts its input, so a child process tries it first.
bool crashesReader(llvm::MemoryBufferRef bytecode, DialectRegistry &dialects) {
  pid_t child = fork();
  if (child == 0) {
    close(STDERR_FILENO);
    rlimit memory{kReaderBytes, kReaderBytes}, none{0, 0};
    setrlimit(RLIMIT_DATA, &memory);
    setrlimit(RLIMIT_CORE, &none);
    alarm(kReaderSeconds);
    MLIRContext context(dialects, MLIRContext::Threading::DISABLED);
    context.allowUnregisteredDialects();
    Block block;
    std::ignore = readBytecodeFile(bytecode, &block, ParserConfig(&context));
    for (Operation &op : block)
      op.print(llvm::nulls());
    block.clear();
    _exit(EXIT_SUCCESS);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status != 0;
}

LogicalResult refuse(llvm::MemoryBufferRef source, size_t offset, const Twine &message) {
  StringRef before = source.getBuffer().take_front(offset);
  llvm::errs() << source.getBufferIdentifier() << ':' << before.count('\n') + 1 << ':'
               << offset - before.rfind('\n') << ": error: " << message << '\n';
  return failure();
}

} // namespace

LogicalResult maskc::checkText(llvm::MemoryBufferRef source, DialectRegistry &dialects) {
  if (isBytecode(source))
    return crashesReader(source, dialects) ? refuse(source, 0, "this bytecode is damaged")
                                           : success();
  if (std::optional<size_t> offset = findTooDeep(source.getBuffer()))
    return refuse(source, *offset, "brackets may be nested " + Twine(kMaxBrackets) + " deep");
  return success();
}
