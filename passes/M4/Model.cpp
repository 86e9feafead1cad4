//===- Model.cpp - Reads a leakage model ----------------------------------===//

#include "passes/M4/Model.h"

#include "passes/Support/Spelling.h"
#include "llvm/Support/MemoryBuffer.h"
#include <toml++/toml.h>

using namespace maskc;
using namespace maskc::m4;

namespace {

constexpr int64_t kFormat = 1;
constexpr size_t kMaxStates = 64;
constexpr std::array<StringRef, kPorts> kPortNames{
    "first", "second", "third", "shifted", "result", "old", "base", "index", "data", "address"};

/// Only a load may expose the old value of its register, since a clear of it then comes first.
SmallVector<Port> portsOf(Kind kind) {
  using enum Port;
  switch (kind) {
  case Kind::Constant:
    return {Result};
  case Kind::Move:
    return {Second, Shifted, Result};
  case Kind::ALU:
  case Kind::Compare:
    return {First, Second, Shifted, Result};
  case Kind::Shift:
    return {First, Second, Result};
  case Kind::Extract:
    return {First, Result};
  case Kind::Multiply:
    return {First, Second, Third, Result};
  case Kind::Load:
    return {Base, Index, Shifted, Address, Data, Result, Old};
  case Kind::Store:
    return {Base, Index, Shifted, Address, Data};
  }
  llvm_unreachable("unknown kind");
}

class Reader {
public:
  Reader(MLIRContext *context, StringRef path) : context(context), path(path) {}

  InFlightDiagnostic errorAt(const toml::source_region &place) {
    return emitError(FileLineColLoc::get(context, path, place.begin.line, place.begin.column));
  }

  LogicalResult read(const toml::table &file) {
    if (file["format"].value_exact<int64_t>() != kFormat)
      return errorAt(file.source()) << "a model must say format = " << kFormat;
    if (failed(checkKeys(file, {"format", "name", "leaks", "state"})))
      return failure();
    model.name = file["name"].value_or(std::string());
    if (model.name.empty())
      return errorAt(file.source()) << "a model needs a name";
    if (const toml::node *leaks = file.get("leaks"); leaks && failed(readLeaks(*leaks)))
      return failure();
    const toml::node *states = file.get("state");
    if (states && failed(readStates(*states)))
      return failure();
    if (!model.registers && !model.memory && !model.neighbours &&
        llvm::none_of(model.effects, std::mem_fn(&Model::Effect::changes)))
      return errorAt(file.source())
             << "nothing leaks in this model, so any code would pass for hardened; give it a "
                "[state.NAME] that something writes, or registers = true under [leaks]";
    return success();
  }

  Model model;

private:
  LogicalResult checkKeys(const toml::node &node, ArrayRef<StringRef> known) {
    if (!node.is_table())
      return errorAt(node.source()) << "expected a table with " << llvm::join(known, ", ");
    for (const auto &[key, value] : *node.as_table())
      if (!llvm::is_contained(known, StringRef(key.str())))
        return errorAt(key.source())
               << "unknown key '" << StringRef(key.str()) << "'" << adviceOn(key.str(), known);
    return success();
  }

  LogicalResult readLeaks(const toml::node &leaks) {
    constexpr std::array<StringRef, 4> kKeys{"registers", "memory", "branch_shadow", "neighbours"};
    if (failed(checkKeys(leaks, kKeys)))
      return failure();
    for (auto [key, flag] : llvm::zip(kKeys, std::array{&model.registers, &model.memory,
                                                        &model.branchShadow, &model.neighbours})) {
      const toml::node *value = leaks.as_table()->get(std::string_view(key));
      if (value && !value->is_boolean())
        return errorAt(value->source()) << "'" << key << "' must be true or false";
      *flag = value && value->value_or(false);
    }
    return success();
  }

  LogicalResult readStates(const toml::node &states) {
    if (!states.is_table() || states.as_table()->size() > kMaxStates)
      return errorAt(states.source()) << "expected up to " << kMaxStates << " [state.NAME] tables";
    for (const auto &[name, state] : *states.as_table()) {
      size_t earlier = model.effects.size();
      if (failed(readState(name.str(), state)))
        return failure();
      auto isOfFlags = [](const Model::Effect &effect) { return effect.kind == Kind::Compare; };
      model.flags |= model.effects.size() > earlier &&
                     llvm::all_of(llvm::drop_begin(model.effects, earlier), isOfFlags);
    }
    return success();
  }

  LogicalResult readState(std::string_view name, const toml::node &state) {
    // Certain writes come first, so that they never hide what may also reach the state.
    constexpr std::array<StringRef, 3> kLists{"written_by", "disturbed_by", "met_by"};
    if (failed(checkKeys(state, kLists)))
      return failure();
    for (StringRef list : kLists) {
      const toml::node *sources = state.as_table()->get(std::string_view(list));
      if (!sources)
        continue;
      if (!sources->is_array())
        return errorAt(sources->source()) << R"(expected a list such as ["alu.first"])";
      for (const toml::node &source : *sources->as_array())
        if (failed(readEffect(source, list == "written_by", list != "met_by")))
          return failure();
    }
    model.states.emplace_back(name);
    return success();
  }

  LogicalResult readEffect(const toml::node &source, bool certain, bool changes) {
    auto [kindName, portName] = StringRef(source.value_or(std::string_view())).split('.');
    std::optional<Kind> kind = symbolizeKind(kindName);
    const auto *port = llvm::find(kPortNames, portName);
    if (!kind || port == kPortNames.end()) {
      SmallVector<StringRef> kinds;
      for (unsigned number = 0; number <= getMaxEnumValForKind(); ++number)
        kinds.push_back(stringifyKind(static_cast<Kind>(number)));
      return errorAt(source.source())
             << R"(expected "KIND.PORT", such as "alu.first", but got the )"
             << (kind ? "port '" : "kind '") << (kind ? portName : kindName) << "'"
             << (kind ? adviceOn(portName, kPortNames) : adviceOn(kindName, kinds));
    }
    SmallVector<Port> ports = portsOf(*kind);
    if (!llvm::is_contained(ports, static_cast<Port>(port - kPortNames.begin()))) {
      auto nameOf = [](Port own) { return kPortNames[static_cast<size_t>(own)]; };
      return errorAt(source.source())
             << "'" << kindName << "' has no port '" << portName << "'; choose from "
             << llvm::join(llvm::map_range(ports, nameOf), ", ");
    }
    model.effects.push_back({*kind, static_cast<Port>(port - kPortNames.begin()),
                             static_cast<unsigned>(model.states.size()), certain, changes});
    return success();
  }

  MLIRContext *context;
  StringRef path;
};

} // namespace

FailureOr<Model> Model::read(MLIRContext *context, StringRef path) {
  auto text = llvm::MemoryBuffer::getFile(path);
  if (!text)
    return emitError(UnknownLoc::get(context))
           << "cannot read the model '" << path << "': " << text.getError().message();
  Reader reader(context, path);
  toml::parse_result parsed = toml::parse(std::string_view((*text)->getBuffer()));
  if (!parsed)
    return reader.errorAt(parsed.error().source()) << std::string(parsed.error().description());
  if (failed(reader.read(parsed.table())))
    return failure();
  return reader.model;
}
