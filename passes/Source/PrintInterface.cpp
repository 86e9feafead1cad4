//===- PrintInterface.cpp - Tell the driver what was built ----------------===//
// Requires: mask-wrap-entry has run. The stack bound is there once m4-lay-out-frame has too.

#include "dialect/M4/M4.h"
#include "dialect/Mask/Mask.h"
#include "passes/Passes.h"
#include "passes/Support/Output.h"
#include "llvm/Support/JSON.h"

namespace maskc {
#define GEN_PASS_DEF_PRINTINTERFACE
#include "passes/Passes.h.inc"

namespace {
namespace json = llvm::json;

json::Value toJson(Attribute attribute) {
  return TypeSwitch<Attribute, json::Value>(attribute)
      .Case([](StringAttr text) { return json::isUTF8(text) ? text.str() : json::fixUTF8(text); })
      .Case([](IntegerAttr number) { return number.getValue().getSExtValue(); })
      .Case([](ArrayAttr items) { return json::Array(llvm::map_to_vector(items, toJson)); })
      .Case([](DictionaryAttr fields) {
        json::Object object;
        for (NamedAttribute field : fields)
          object[field.getName().str()] = toJson(field.getValue());
        return object;
      })
      .Default([](Attribute) { return nullptr; });
}

struct PrintInterface : impl::PrintInterfaceBase<PrintInterface> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto write = [&](raw_ostream &os) -> LogicalResult {
      auto described = module->getAttrOfType<DictionaryAttr>(mask::kInterfaceAttr);
      if (!described)
        return emitError(module.getLoc(), "there is no entry: run mask-wrap-entry first");
      NamedAttrList fields(described);
      if (Attribute stack = module->getAttr(m4::kStackAttr))
        fields.set("stack_bytes", stack);
      os << llvm::formatv("{0:2}\n", toJson(fields.getDictionary(&getContext())));
      return success();
    };
    if (failed(writeFile(module, output, write)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace maskc
