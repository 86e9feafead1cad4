//===- LLVM.h - The parts of LLVM that most files use ---------------------===//

#pragma once

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/LogicalResult.h"
#include "llvm/Support/MathExtras.h"

#include <map>
#include <optional>

// Not DenseMap, DenseSet and function_ref: MLIR's aliases of those names would be ambiguous.
namespace maskc {

using llvm::ArrayRef, llvm::MutableArrayRef, llvm::SmallVector, llvm::SmallVectorImpl;
using llvm::failed, llvm::failure, llvm::LogicalResult, llvm::succeeded, llvm::success;
using llvm::raw_ostream, llvm::StringRef, llvm::Twine;

/// `names` has one for each value of the enum, in order.
template <typename Enum>
std::optional<Enum> enumNamed(ArrayRef<StringRef> names, StringRef name) {
  size_t number = llvm::find(names, name) - names.begin();
  return number < names.size() ? std::optional(static_cast<Enum>(number)) : std::nullopt;
}

} // namespace maskc
