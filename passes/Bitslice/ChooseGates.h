//===- ChooseGates.h - ISW in place of PINI gates -------------------------===//

#pragma once

#include "passes/Bitslice/Dependencies.h"

namespace maskc::mask {

/// For an entry that claims SNI. Makes the last gates before `output` ISW gates, if it then depends
/// on no input, and they draw fewer further words than a refresh would. Returns whether it has.
bool shieldByIsw(Dependencies &dependencies, Value output, bool explain);

} // namespace maskc::mask
