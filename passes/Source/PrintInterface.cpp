//===- PrintInterface.cpp - Tell the driver what was built ----------------===//

#include "dialect/M4/M4.h"
#include "dialect/Mask/Mask.h"
#include "passes/Passes.h"
#include "passes/Utils/Output.h"
#include "support/Diagnostic.h"

namespace maskc {
#define GEN_PASS_DEF_PRINTINTERFACE
#include "passes/Passes.h.inc"

namespace {
namespace json = llvm::json;

void print(json::OStream &out, Attribute attribute) {
  TypeSwitch<Attribute>(attribute)
      .Case([&](StringAttr text) { out.value(jsonText(text)); })
      .Case([&](BoolAttr flag) { out.value(flag.getValue()); })
      .Case([&](IntegerAttr number) {
        // A json::Value cannot hold the modulus 2^64.
        out.rawValue([&](raw_ostream &os) { os << number.getValue(); });
      })
      .Case([&](ArrayAttr items) {
        out.array([&] {
          for (Attribute item : items)
            print(out, item);
        });
      })
      .Case([&](DictionaryAttr fields) {
        out.object([&] {
          for (NamedAttribute field : fields) {
            out.attributeBegin(field.getName());
            print(out, field.getValue());
            out.attributeEnd();
          }
        });
      })
      .Default([&](Attribute) { out.value(nullptr); });
}

struct PrintInterface : impl::PrintInterfaceBase<PrintInterface> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto write = [&](raw_ostream &os) -> LogicalResult {
      auto described = mask::kInterfaceAttr.of(module);
      if (!described)
        return emitError(module.getLoc(), "there is no entry: run mask-wrap-entry first");
      NamedAttrList fields(described);
      if (IntegerAttr stack = m4::kStackBytesAttr.of(module))
        fields.set("stack_bytes", stack);
      if (IntegerAttr cycles = m4::kMaskedCyclesAttr.of(module))
        fields.set("masked_cycles", cycles);
      json::OStream out(os, /*IndentSize=*/2);
      print(out, fields.getDictionary(&getContext()));
      os << '\n';
      return success();
    };
    if (failed(writeFile(module, output, write)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace maskc
