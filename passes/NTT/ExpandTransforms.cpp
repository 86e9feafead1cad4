//===- ExpandTransforms.cpp - From butterflies to sharewise loops ---------===//

#include "passes/Analysis/Access.h"
#include "passes/Analysis/Effects.h"
#include "passes/NTT/LayerLoops.h"
#include "passes/Passes.h"
#include "passes/Utils/Residues.h"

namespace maskc {
#define GEN_PASS_DEF_EXPANDTRANSFORMS
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

/// A shuffled store cannot zero its word first, since the checker could not tell that it did. So
/// the output starts with nothing in it that a share may not overwrite. Returns the array to start
/// from.
Value prepareOutput(TransformBuilder &b, Value output, Value input) {
  if (output == input)
    return output;
  if (!mayAlias(output, input)) {
    WipeOp::create(b, output, IntegerAttr());
    return input;
  }
  b.repeat(cast<MemRefType>(input.getType()).getNumElements(), [&](Value number) {
    Value index = arith::IndexCastOp::create(b, b.getIndexType(), number);
    memref::StoreOp::create(b, memref::LoadOp::create(b, input, index), output, index);
  });
  return output;
}

void expand(TransformBuilder &b, TransformOp transform, const Layers &layers) {
  llvm::SmallSetVector<Value, 2> arrays;
  arrays.insert(prepareOutput(b, transform.getOutput(), transform.getInput()));
  arrays.insert(transform.getOutput());
  auto region = SharewiseOp::create(b, TypeRange(), arrays.getArrayRef());
  region.setApart(true);
  b.setInsertionPointToEnd(region.getBody());
  b.setInsertionPoint(YieldOp::create(b));
  buildLayerLoops(b, transform, layers, region.getShareArguments().front(),
                  region.getShareArguments().back());
  transform.erase();
}

struct ExpandTransforms : impl::ExpandTransformsBase<ExpandTransforms> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<TransformOp> transforms;
    module.walk<WalkOrder::PreOrder>([&](TransformOp transform) {
      transforms.push_back(transform);
      return WalkResult::skip();
    });
    SymbolTable symbols(module);
    func::FuncOp entry = entryOf(module);
    std::string tableName = ((entry ? entry.getName() : "transform") + "_twiddles").str();
    for (TransformOp transform : transforms) {
      FailureOr<Layers> layers = layersOf(transform);
      if (failed(layers))
        return signalPassFailure();
      if (llvm::is_contained({Shuffle::Full, Shuffle::Group}, transform.getShuffle()))
        setInterfaceField(module, "shuffle_bias",
                          StringAttr::get(&getContext(), "2^-" + Twine(kBiasBits)));
      TransformBuilder b(transform, symbols, tableName);
      expand(b, transform, *layers);
    }
  }
};

} // namespace
} // namespace maskc
