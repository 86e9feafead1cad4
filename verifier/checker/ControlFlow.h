//===- ControlFlow.h - The order of the instructions, and their loops -----===//

#pragma once

#include "verifier/checker/Program.h"

namespace maskc::checker {

/// Gives each instruction its `rank` and `loopEnd`, by a weak topological order (Bourdoncle, 1993):
/// a jump leads to a higher rank, unless it leads to the head of a loop that it is in, and the
/// ranks of a loop follow its head's without a gap. A call counts as a step to the next
/// instruction.
void rankInstructions(Program &program);

/// Gives each ranked instruction its `live`, taking calls to keep the AAPCS. That only spares the
/// work of relating dead values to others, so it may be wrong.
void findLiveRegisters(Program &program);

/// Gives each ranked instruction its `liveFlags`. The circuit of a flag that nothing reads would
/// only hide the idioms that the proofs look for.
void findLiveFlags(Program &program);

} // namespace maskc::checker
