//===- Diagnostic.h - An error, a note or a remark, as Python reads it ----===//
// compiler/maskc/programs.py has the schema.

#pragma once

#include "support/LLVM.h"

namespace maskc {

/// JSON holds only UTF-8, but a name or a path may hold any bytes.
inline std::string jsonText(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

/// A position is 0 where it is not known.
struct Message {
  std::string text, file;
  unsigned line = 0, column = 0;

  llvm::json::Object toJSON(StringRef severity) const {
    return llvm::json::Object{{"severity", severity},
                              {"message", jsonText(text)},
                              {"file", jsonText(file)},
                              {"line", line},
                              {"column", column}};
  }
};

} // namespace maskc
