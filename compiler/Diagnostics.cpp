//===- Diagnostics.cpp - Errors, notes and remarks, as text or as JSON ----===//

#include "compiler/Diagnostics.h"

using namespace maskc;

static llvm::cl::opt<bool>
    json("json-diagnostics",
         llvm::cl::desc("Write each diagnostic as a line of JSON, and do not print the IR"));

bool maskc::wantsJSON() { return json; }

static std::string lineOf(const Message &message, StringRef severity) {
  return llvm::formatv("{0}\n", llvm::json::Value(message.toJSON(severity)));
}

std::string maskc::formatError(const Message &error) {
  if (json)
    return lineOf(error, "error");
  std::string place = llvm::formatv("{0}:{1}:{2}: ", error.file, error.line, error.column);
  return (error.line ? place : "") + "error: " + error.text + "\n";
}

void maskc::printAsJSON(Diagnostic &diagnostic) {
  // In the order of DiagnosticSeverity.
  constexpr std::array kSeverities{"note", "warning", "error", "remark"};
  Message message{diagnostic.str()};
  if (auto place = diagnostic.getLocation()->findInstanceOf<FileLineColRange>())
    message = {message.text, place.getFilename().str(), place.getStartLine(),
               place.getStartColumn()};
  llvm::errs() << lineOf(message, kSeverities[static_cast<size_t>(diagnostic.getSeverity())]);
  llvm::for_each(diagnostic.getNotes(), printAsJSON);
}
