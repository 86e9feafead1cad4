//===- WrapEntry.cpp - Add the function that firmware calls ---------------===//

#include "passes/Analysis/Effects.h"
#include "passes/Analysis/Lengths.h"
#include "passes/Analysis/Names.h"
#include "passes/Passes.h"
#include "passes/Utils/WordBuilder.h"
#include "support/Spelling.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

namespace maskc {
#define GEN_PASS_DEF_WRAPENTRY
#include "passes/Passes.h.inc"

namespace {
using namespace mask;

constexpr unsigned kMaxArguments = 64;

struct Argument {
  std::string name;
  Direction direction;
  MemRefType array;
  /// Its position among the gadget's results, and then the gadget's arguments.
  unsigned position;
  bool isKept;
  /// The name of the argument that is its length, if one is.
  std::string length;
};

std::string identifierFrom(StringRef text) {
  std::string identifier = text.str();
  std::ranges::replace_if(identifier, [](char c) { return !llvm::isAlnum(c); }, '_');
  return identifier;
}

FailureOr<func::FuncOp> findGadget(ModuleOp module, StringRef name) {
  SmallVector<func::FuncOp> found;
  SmallVector<StringRef> names;
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    names.push_back(function.getName());
    if (name.empty() ? function.isPublic() : function.getName() == name)
      found.push_back(function);
  }
  if (found.size() == 1)
    return found.front();
  InFlightDiagnostic error = emitError(module.getLoc());
  if (names.empty())
    return error << "this source has no function";
  if (!name.empty())
    return error << "unknown function '" << name << "'" << adviceOn(name, names);
  return error << "say which function to build, as FILE:FUNCTION; choose from "
               << llvm::join(names, ", ");
}

FailureOr<SmallVector<Argument>> argumentsOf(func::FuncOp gadget, unsigned count) {
  if (isUnmasked(gadget))
    return gadget.emitError("an unmasked function cannot be the entry; build it at order 0");
  SmallVector<Argument> arguments;
  llvm::StringSet<> names;
  unsigned results = gadget.getNumResults();
  for (unsigned position = 0; position < results + gadget.getNumArguments(); ++position) {
    bool isResult = position < results;
    unsigned index = isResult ? position : position - results;
    Type type = (isResult ? gadget.getResultTypes() : gadget.getArgumentTypes())[index];
    auto declared =
        isResult ? gadget.getResultAttrOfType<StringAttr>(index, kNameAttr.name) : nullptr;
    std::string name = !isResult  ? nameOfArgument(gadget, index)
                       : declared ? declared.str()
                                  : "out" + llvm::utostr(index);
    Direction direction = isResult ? Direction::Out : directionOf(gadget.getArgument(index));
    auto refuse = [&] { return gadget.emitError() << "argument '" << name << "' "; };

    auto array = dyn_cast<MemRefType>(type);
    if (!sharingIn(type) && (isSecret(type) || !(array || type.isInteger(32))))
      return refuse() << "must be a sharing, an i32 or an array, but is " << type;
    if (!names.insert(name).second)
      return refuse() << "is named twice";
    if (array && count != 1)
      return refuse() << "is an array, and only a gadget on scalars takes a count";
    if (!array && !isResult && direction != Direction::In)
      return refuse() << "is a scalar, so it cannot be an output; return it instead";
    if (array && direction == Direction::Out && !mayWrite(gadget.getArgument(index)))
      return refuse() << "is an output, but is never written";
    bool isKept = !isResult && gadget.getArgAttr(index, kKeptAttr.name);
    if (isKept && direction != Direction::InOut)
      return refuse() << "is kept, so it must be inout";
    arguments.push_back(
        {name, direction, array ? array : MemRefType::get({count}, type), position, isKept});
    if (Value length = isResult ? nullptr : lengthOf(gadget.getArgument(index)))
      arguments.back().length = nameOfArgument(gadget, cast<BlockArgument>(length).getArgNumber());
  }
  if (arguments.empty() || arguments.size() > kMaxArguments)
    return gadget.emitError() << "a gadget has 1 to " << kMaxArguments
                              << " arguments and results, but got " << arguments.size();
  std::stable_partition(arguments.begin(), arguments.end(), [](const Argument &argument) {
    return argument.direction == Direction::Out;
  });
  return arguments;
}

Attribute describe(Builder &builder, const Argument &argument) {
  NamedAttrList fields;
  auto text = [&](StringRef key, StringRef value) {
    fields.set(key, builder.getStringAttr(value));
  };
  auto number = [&](StringRef key, int64_t n) { fields.set(key, builder.getI64IntegerAttr(n)); };
  Type element = argument.array.getElementType();
  text("name", argument.name);
  text("direction", stringifyDirection(argument.direction));
  if (argument.isKept)
    fields.set("kept", builder.getBoolAttr(true));
  if (isa<Mod2kType, ModQType>(element)) {
    text("encoding", "arithmetic");
    APInt modulus = modulusOf(element)
                        ? APInt(64, *modulusOf(element))
                        : APInt::getOneBitSet(isWide(element) ? 128 : 64, bitsOf(element));
    fields.set("modulus",
               builder.getIntegerAttr(builder.getIntegerType(modulus.getBitWidth()), modulus));
  } else {
    text("encoding", isSecret(element) ? "boolean" : "public");
    number("bits", bitsOf(element));
  }
  number("shares", rowCount(argument.array));
  number("element_bytes", elementBytes(argument.array));
  if (argument.array.hasStaticShape()) {
    number("count", argument.array.getNumElements());
    number("stride_bytes", strideBytes(argument.array));
  } else {
    text("count_from", argument.length);
  }
  return fields.getDictionary(builder.getContext());
}

/// Drops the symbols that `gadget` does not reach, and renames the rest.
void adoptSymbols(ModuleOp module, func::FuncOp gadget, StringRef entryName) {
  SymbolTable symbols(module);
  llvm::SetVector<Operation *> reached;
  reached.insert(gadget);
  for (size_t next = 0; next < reached.size(); ++next) {
    SymbolTable::UseRange uses = *SymbolTable::getSymbolUses(reached[next]);
    for (const SymbolTable::SymbolUse &use : uses)
      if (Operation *symbol = symbols.lookup(use.getSymbolRef().getRootReference()))
        reached.insert(symbol);
  }
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (!reached.contains(&op))
      op.erase();

  DenseMap<Attribute, StringAttr> renamed;
  for (auto [number, symbol] : llvm::enumerate(reached)) {
    StringAttr old = SymbolTable::getSymbolName(symbol);
    renamed[old] = StringAttr::get(module.getContext(),
                                   entryName + "_" + Twine(number) + "_" + identifierFrom(old));
    SymbolTable::setSymbolName(symbol, renamed[old]);
    SymbolTable::setSymbolVisibility(symbol, SymbolTable::Visibility::Private);
    kEntryAttr.remove(symbol);
  }
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FlatSymbolRefAttr use) {
    StringAttr name = renamed.lookup(use.getAttr());
    return name ? FlatSymbolRefAttr::get(name) : use;
  });
  replacer.recursivelyReplaceElementsIn(module);
}

/// A gadget on scalars runs once for each element; one that takes an array runs once.
void buildBody(func::FuncOp entry, func::FuncOp gadget, ArrayRef<Argument> arguments,
               unsigned count) {
  Block *block = entry.addEntryBlock();
  WordBuilder b(entry);
  b.setInsertionPointToEnd(block);
  b.setInsertionPoint(func::ReturnOp::create(b));
  Values arrays(arguments.size());
  for (auto [argument, array] : llvm::zip(arguments, block->getArguments())) {
    arrays[argument.position] = array;
    // Diagnostics call a value by the name of its location.
    array.setLoc(NameLoc::get(b.getStringAttr(argument.name), gadget.getLoc()));
  }

  Value element = b.index(0);
  if (llvm::none_of(gadget.getArgumentTypes(), llvm::IsaPred<MemRefType>)) {
    auto loop = scf::ForOp::create(b, element, b.index(count), b.index(1));
    element = loop.getInductionVar();
    b.setInsertionPointToStart(loop.getBody());
  }
  Values inputs;
  for (auto [type, array] :
       llvm::zip(gadget.getArgumentTypes(), llvm::drop_begin(arrays, gadget.getNumResults())))
    inputs.push_back(
        isa<MemRefType>(type) ? array : memref::LoadOp::create(b, array.getLoc(), array, element));
  auto call = func::CallOp::create(b, gadget, inputs);
  for (auto [result, array] : llvm::zip(call.getResults(), arrays))
    memref::StoreOp::create(b, result, array, element);
}

bool mayBeSliced(ModuleOp module) {
  return anyOpIn(module, [](Operation *op) { return kPlainAttr.isOn(op) || kSlicedAttr.isOn(op); });
}

/// The conversions that take a secret to be below q, where its width does not show that.
SmallVector<ConvertOp> assumingConversionsIn(ModuleOp module) {
  SmallVector<ConvertOp> found;
  module.walk([&](ConvertOp op) {
    if (op.getReduced() && op.getInput().getType().getBits() >= op.getType().getBits())
      found.push_back(op);
  });
  return found;
}

SmallVector<Attribute> assumptionsOf(ModuleOp module, ArrayRef<Argument> arguments) {
  llvm::SetVector<Attribute> assumptions;
  auto assume = [&](const Twine &text) {
    assumptions.insert(StringAttr::get(module.getContext(), text));
  };
  for (ConvertOp op : assumingConversionsIn(module)) {
    std::string where;
    if (FileLineColRange place = placeOf(op.getLoc()))
      where = llvm::formatv(" at {0}:{1}", llvm::sys::path::filename(place.getFilename()),
                            place.getStartLine());
    assume("what is converted" + where + " is below " + Twine(*modulusOf(op.getType())));
  }
  auto kept = llvm::make_filter_range(arguments, std::mem_fn(&Argument::isKept));
  if (!kept.empty())
    assume("what a failure leaves in " +
           llvm::join(llvm::map_range(kept, std::mem_fn(&Argument::name)), " and ") +
           " counts as probed inside the gadget, not as an output");
  return SmallVector<Attribute>(assumptions.getArrayRef());
}

/// For order 0, where no proof lists them.
SmallVector<Attribute> declassificationsIn(ModuleOp module) {
  Builder b(module);
  llvm::SetVector<Attribute> places;
  module.walk([&](DeclassifyOp op) {
    if (auto place = placeOf(op.getLoc()); place && !isUnmasked(op))
      places.insert(b.getDictionaryAttr({{"file", place.getFilename()},
                                         {"line", b.getI64IntegerAttr(place.getStartLine())},
                                         {"column", b.getI64IntegerAttr(place.getStartColumn())}}));
  });
  return SmallVector<Attribute>(places.getArrayRef());
}

SmallVector<Attribute> hidingIn(ModuleOp module) {
  SmallVector<Attribute> names;
  if (anyOpIn(module, [](ButterflyOp op) { return op.isMasked(); }))
    names.push_back(StringAttr::get(module.getContext(), "twiddle masking"));
  if (anyOpIn(module, [](TransformOp op) { return op.getShuffle() != Shuffle::None; }))
    names.push_back(StringAttr::get(module.getContext(), "shuffling"));
  return names;
}

bool isDrawn(Operation *op) {
  return isa<PackOp>(op) && llvm::all_of(op->getOperands(), [](Value word) {
           auto resize = word.getDefiningOp<WordResizeOp>();
           Value drawn = resize ? resize.getInput() : word;
           return word.hasOneUse() && drawn.hasOneUse() && drawn.getDefiningOp<RandomOp>();
         });
}

/// Whether `op` only masks or shifts Boolean shares by constants, as wide constants are traced.
bool isLinear(SharewiseOp op) {
  auto isLinearStep = [](Operation &step) {
    return isa<ConstantOp, arith::ConstantOp, YieldOp>(step) ||
           (isa<WordAndOp, WordShlOp, WordShrOp>(step) && constantOf(step.getOperand(1))) ||
           (isa<WordResizeOp>(step) && !cast<WordResizeOp>(step).getModulus());
  };
  return llvm::all_of(operandsAndResultsOf(op),
                      [](Value value) { return isa<BoolType>(value.getType()); }) &&
         llvm::all_of(*op.getBody(), isLinearStep);
}

bool mayMixInMasks(Operation *op) {
  auto region = dyn_cast<SharewiseOp>(op);
  return region ? !isLinear(region) : isa<IsolateOp, RowOp>(op);
}

/// Follows the values and arrays that `isSource` gives, whatever the order of the operations.
bool reachesDeclassify(ModuleOp module, function_ref<bool(Operation *)> isSource) {
  SymbolTableCollection symbols;
  SymbolUserMap callers(symbols, module);
  llvm::SetVector<Value> reached;
  auto reachAllOf = [&](Operation *op) {
    reached.insert_range(op->getResults());
    if (!isa<memref::LoadOp, LoadWordOp>(op))
      reached.insert_range(llvm::make_filter_range(
          op->getOperands(), [](Value operand) { return isa<MemRefType>(operand.getType()); }));
    if (auto loop = dyn_cast<scf::ForOp>(op))
      reached.insert_range(loop.getRegionIterArgs());
  };
  module.walk([&](Operation *op) {
    if (isSource(op) && !isUnmasked(op))
      reachAllOf(op);
  });
  for (size_t next = 0; next < reached.size(); ++next) {
    Value value = reached[next];
    // An array has other names: in the callers, and before a pin.
    if (isa<MemRefType>(value.getType())) {
      auto argument = dyn_cast<BlockArgument>(value);
      if (argument && isa<func::FuncOp>(argument.getOwner()->getParentOp()))
        for (Operation *call : callers.getUsers(argument.getOwner()->getParentOp()))
          reached.insert(call->getOperand(argument.getArgNumber()));
      else if (!argument)
        reachAllOf(value.getDefiningOp());
    }
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      if (isa<DeclassifyOp>(user))
        return true;
      if (func::FuncOp callee = calleeOf(user, &symbols))
        reached.insert(callee.getArgument(use.getOperandNumber()));
      else if (isa<func::ReturnOp>(user))
        for (Operation *caller : callers.getUsers(user->getParentOp()))
          reached.insert(caller->getResult(use.getOperandNumber()));
      else
        reachAllOf(user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user);
    }
  }
  return false;
}

/// Empty if each declassified value is a function of the entry's secrets. Otherwise "drawn" if one
/// may come from a sharing of nothing but random words, which is a new secret, and else "shares":
/// it comes from work on single shares, which may or may not keep a secret apart from its masks.
/// It is "leaves" instead if all that work is in leaves.
StringRef doubtfulOriginOfDeclassified(ModuleOp module) {
  if (reachesDeclassify(module, isDrawn))
    return "drawn";
  if (reachesDeclassify(module, mayMixInMasks))
    return "shares";
  // Every other operation gives a sharing whose secret is a function of its operands' secrets.
  return reachesDeclassify(module, llvm::IsaPred<PackOp>) ? "leaves" : "";
}

struct WrapEntry : impl::WrapEntryBase<WrapEntry> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireBodies(module)))
      return signalPassFailure();
    FailureOr<func::FuncOp> gadget = findGadget(module, function);
    if (failed(gadget))
      return signalPassFailure();
    std::string entryName = identifierFrom(name.empty() ? gadget->getName() : name);
    if (entryName.empty() || llvm::isDigit(entryName.front()) || count == 0 ||
        count > kMaxElements) {
      gadget->emitError()
          << "the entry needs a name that starts with a letter, and a count from 1 to "
          << kMaxElements;
      return signalPassFailure();
    }
    unsigned values = once && !mayBeSliced(module) ? 1 : count.getValue();
    FailureOr<SmallVector<Argument>> arguments = argumentsOf(*gadget, values);
    if (failed(arguments))
      return signalPassFailure();
    for (func::FuncOp callee : module.getOps<func::FuncOp>())
      if (llvm::is_contained(subroutines, identifierFrom(callee.getName())))
        callee.setNoInline(true);
    adoptSymbols(module, *gadget, entryName);
    // A proof would trust `exact`, while the compiled code would keep the bits that do not fit.
    module.walk([](WordResizeOp resize) { resize.setExact(false); });

    auto b = OpBuilder::atBlockEnd(module.getBody());
    SmallVector<Type> types;
    SmallVector<Attribute> descriptions;
    for (const Argument &argument : *arguments) {
      types.push_back(argument.array);
      descriptions.push_back(describe(b, argument));
    }
    auto entry = func::FuncOp::create(b, gadget->getLoc(), entryName, b.getFunctionType(types, {}));
    kEntryAttr.set(entry);
    for (auto [index, argument] : llvm::enumerate(*arguments)) {
      entry.setArgAttr(index, kDirectionAttr.name,
                       b.getStringAttr(stringifyDirection(argument.direction)));
      if (argument.isKept)
        entry.setArgAttr(index, kKeptAttr.name, b.getUnitAttr());
      for (auto [position, other] : llvm::enumerate(*arguments))
        if (other.name == argument.length)
          entry.setArgAttr(index, kLengthAttr.name, b.getI64IntegerAttr(position));
    }
    buildBody(entry, *gadget, *arguments, values);
    kInterfaceAttr.set(
        module,
        b.getDictionaryAttr({{"entry", b.getStringAttr(entryName)},
                             {"claim", b.getStringAttr(stringifyClaim(claimOf(*gadget)))},
                             {"assumptions", b.getArrayAttr(assumptionsOf(module, *arguments))},
                             {"hiding", b.getArrayAttr(hidingIn(module))},
                             {"arguments", b.getArrayAttr(descriptions)}}));
    if (SmallVector<Attribute> places = declassificationsIn(module); !places.empty())
      setInterfaceField(module, "declassified", b.getArrayAttr(places));
    llvm::SetVector<int64_t> moduli;
    for (ConvertOp op : assumingConversionsIn(module))
      moduli.insert(*modulusOf(op.getType()));
    if (!moduli.empty())
      setInterfaceField(module, "assumed_moduli", b.getI64ArrayAttr(moduli.getArrayRef()));
    if (StringRef origin = doubtfulOriginOfDeclassified(module); !origin.empty())
      setInterfaceField(module, "declassifies_from", b.getStringAttr(origin));
  }
};

} // namespace
} // namespace maskc
