//===- MemoryLimit.cpp - An error for a source that is too large ----------===//

#include "compiler/MemoryLimit.h"

#include "mlir/Pass/PassInstrumentation.h"

#include <csignal>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

using namespace maskc;

namespace {

constexpr size_t kLimitBytes = size_t(900) << 20, kStackBytes = size_t(1) << 30;
constexpr llvm::StringLiteral kRefusal =
    "error: this source takes more memory to compile than the limit of 900 MiB; lower the order, "
    "or keep its loops as loops\n";

int statistics = -1;
size_t pageBytes = 0;
function_ref<void()> pendingWork;

[[noreturn]] void refuse() {
  std::ignore = write(STDERR_FILENO, kRefusal.data(), kRefusal.size());
  _exit(EXIT_FAILURE);
}

/// Not by getrusage, whose peak starts at that of the parent process.
void checkResidentPages(int) {
  std::array<char, 64> text{};
  size_t pages = 0;
  if (pread(statistics, text.data(), text.size() - 1, 0) > 0 &&
      !StringRef(text.data()).split(' ').second.split(' ').first.getAsInteger(10, pages) &&
      pages * pageBytes > kLimitBytes)
    refuse();
}

/// By a timer: a second thread would make every allocation take a lock.
void checkEvery(suseconds_t microseconds) {
  itimerval timer{.it_interval = {0, microseconds}, .it_value = {0, microseconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

struct ProofsEndTheLimit : PassInstrumentation {
  void runBeforePass(Pass *pass, Operation *) override {
    if (pass->getArgument() == "mask-prove")
      checkEvery(0);
  }
};

} // namespace

void maskc::runWithinMemoryLimit(function_ref<void()> work) {
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { refuse(); });
  statistics = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  pageBytes = sysconf(_SC_PAGESIZE);
  struct sigaction action{};
  action.sa_handler = checkResidentPages;
  action.sa_flags = SA_RESTART;
  sigaction(SIGPROF, &action, nullptr);
  checkEvery(10'000);

  void *stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  ucontext_t outside, inside;
  if (stack == MAP_FAILED || getcontext(&inside))
    return work();
  // A huge page would have to be zeroed at every start.
  madvise(stack, kStackBytes, MADV_NOHUGEPAGE);
  inside.uc_stack = {.ss_sp = stack, .ss_size = kStackBytes};
  inside.uc_link = &outside;
  pendingWork = work;
  makecontext(&inside, [] { pendingWork(); }, 0);
  swapcontext(&outside, &inside);
}

void maskc::leaveMemoryToProofs(PassManager &passes) {
  passes.addInstrumentation(std::make_unique<ProofsEndTheLimit>());
}
