//===- Model.cpp - Reads a leakage model ----------------------------------===//

#include "verifier/model/Model.h"

#include "support/Spelling.h"
#include "llvm/Support/MemoryBuffer.h"
#include <toml++/toml.h>

using namespace maskc;
using namespace maskc::leakage;

namespace {

constexpr int64_t kFormat = 1;
constexpr size_t kMaxStates = 64, kMaxName = 64;

SmallVector<Port> portsOf(Kind kind) {
  using enum Port;
  switch (kind) {
  case Kind::Constant:
    return {Result, Old};
  case Kind::Move:
    return {Second, Shifted, Result, Old};
  case Kind::ALU:
  case Kind::Compare:
    return {First, Second, Shifted, Result};
  case Kind::Shift:
    return {First, Second, Result};
  case Kind::Extract:
    return {First, Result, Old};
  case Kind::Multiply:
    return {First, Second, Third, Result};
  case Kind::Load:
    return {Base, Index, Shifted, Address, Data, Result, Old};
  case Kind::Store:
    return {Base, Index, Shifted, Address, Data};
  }
  llvm_unreachable("unknown kind");
}

/// Whether the value comes straight from the register file.
bool isRead(Kind kind, Port port) {
  using enum Port;
  return port == Data ? kind == Kind::Store
                      : kind != Kind::Constant &&
                            llvm::is_contained({First, Second, Third, Base, Index, Old}, port);
}

class Reader {
public:
  explicit Reader(Message &error) : error(error) {}

  template <typename... Parts>
  LogicalResult fail(const toml::source_region &place, const Parts &...parts) {
    llvm::raw_string_ostream os(error.text);
    (os << ... << parts);
    error.line = place.begin.line;
    error.column = place.begin.column;
    return failure();
  }

  LogicalResult read(const toml::table &file) {
    if (file["format"].value_exact<int64_t>() != kFormat)
      return fail(file.source(), "a model must say format = ", kFormat);
    if (failed(checkKeys(file, {"format", "name", "leaks", "state"})))
      return failure();
    model.name = file["name"].value_or(std::string());
    auto isAllowed = [](char c) { return llvm::isAlnum(c) || StringRef("_.+-").contains(c); };
    const toml::node &name = file.contains("name") ? *file.get("name") : file;
    if (model.name.empty() || model.name.size() > kMaxName || !llvm::all_of(model.name, isAllowed))
      return fail(name.source(), "a model needs a name of up to ", kMaxName,
                  R"( letters, digits and "_.+-", such as name = "my-m4")");
    model.nameLine = name.source().begin.line;
    if (const toml::node *leaks = file.get("leaks"); leaks && failed(readLeaks(*leaks)))
      return failure();
    const toml::node *states = file.get("state");
    if (states && failed(readStates(*states)))
      return failure();
    if (!model.registers && !model.memory && !model.neighbours && model.reads.empty() &&
        llvm::none_of(model.effects, std::mem_fn(&Model::Effect::changes)))
      return fail(file.source(),
                  "nothing leaks in this model, so any code would pass for hardened; give it a "
                  "[state.NAME] that something writes, or registers = true under [leaks]");
    return success();
  }

  Model model;

private:
  LogicalResult checkKeys(const toml::node &node, ArrayRef<StringRef> known) {
    if (!node.is_table())
      return fail(node.source(), "expected a table with ", llvm::join(known, ", "));
    for (const auto &[key, value] : *node.as_table())
      if (!llvm::is_contained(known, StringRef(key.str())))
        return fail(key.source(), "unknown key '", StringRef(key.str()), "'",
                    adviceOn(key.str(), known));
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
        return fail(value->source(), "'", key, "' must be true or false");
      *flag = value && value->value_or(false);
    }
    return success();
  }

  LogicalResult readStates(const toml::node &states) {
    if (!states.is_table() || states.as_table()->size() > kMaxStates)
      return fail(states.source(), "expected up to ", kMaxStates, " [state.NAME] tables");
    for (const auto &[name, state] : *states.as_table()) {
      size_t earlier = model.effects.size();
      model.statePlaces.emplace_back(name.source().begin.line, name.source().begin.column);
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
    constexpr std::array<StringRef, 4> kLists{"written_by", "disturbed_by", "met_by", "read_by"};
    if (failed(checkKeys(state, kLists)))
      return failure();
    if (state.as_table()->contains("read_by") && state.as_table()->size() > 1)
      return fail(state.source(), "a state with read_by is a read port, and has no other list");
    for (StringRef list : kLists) {
      const toml::node *sources = state.as_table()->get(std::string_view(list));
      if (!sources)
        continue;
      if (!sources->is_array())
        return fail(sources->source(), R"(expected a list such as ["alu.first"])");
      for (const toml::node &source : *sources->as_array())
        if (failed(readEffect(source, list)))
          return failure();
    }
    model.states.emplace_back(name);
    return success();
  }

  LogicalResult readEffect(const toml::node &source, StringRef list) {
    auto [kindName, portName] = StringRef(source.value_or(std::string_view())).split('.');
    std::optional<Kind> kind = enumNamed<Kind>(kKindNames, kindName);
    std::optional<Port> port = enumNamed<Port>(kPortNames, portName);
    if (!kind || !port) {
      return fail(source.source(), R"(expected "KIND.PORT", such as "alu.first", but got the )",
                  (kind ? "port '" : "kind '"), (kind ? portName : kindName), "'",
                  (kind ? adviceOn(portName, kPortNames) : adviceOn(kindName, kKindNames)));
    }
    SmallVector<Port> ports = portsOf(*kind);
    if (!llvm::is_contained(ports, *port)) {
      auto nameOf = [](Port own) { return kPortNames[static_cast<size_t>(own)]; };
      return fail(source.source(), "'", kindName, "' has no port '", portName, "'; choose from ",
                  llvm::join(llvm::map_range(ports, nameOf), ", "));
    }
    if (list == "read_by" && !isRead(*kind, *port))
      return fail(source.source(), "'", kindName, ".", portName,
                  "' is no register operand, so it passes no read port");
    (list == "read_by" ? model.reads : model.effects)
        .push_back({*kind, *port, static_cast<unsigned>(model.states.size()), list == "written_by",
                    list != "met_by"});
    return success();
  }

  Message &error;
};

} // namespace

std::optional<Model> Model::read(StringRef path, Message &error) {
  auto text = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!text) {
    error.text = ("cannot read the model '" + path + "': " + text.getError().message()).str();
    return std::nullopt;
  }
  error.file = path;
  Reader reader(error);
  toml::parse_result parsed = toml::parse(std::string_view((*text)->getBuffer()));
  LogicalResult result = parsed
                             ? reader.read(parsed.table())
                             : reader.fail(parsed.error().source(),
                                           "cannot read the model: ", parsed.error().description());
  return succeeded(result) ? std::optional(reader.model) : std::nullopt;
}

llvm::json::Value Model::toJSON() const {
  // State by state as in the file, and a certain write last, so that its value stays.
  auto describe = [&](SmallVector<Effect> ordered) {
    std::ranges::stable_sort(ordered, {}, [&](const Effect &effect) {
      return std::tuple(statePlaces[effect.state], effect.changes, effect.certain);
    });
    llvm::json::Array described;
    for (const Effect &effect : ordered)
      described.push_back(llvm::json::Object{{"kind", kKindNames[llvm::to_underlying(effect.kind)]},
                                             {"port", kPortNames[llvm::to_underlying(effect.port)]},
                                             {"state", states[effect.state]},
                                             {"certain", effect.certain},
                                             {"changes", effect.changes}});
    return described;
  };
  return llvm::json::Object{{"name", name},
                            {"name_line", nameLine},
                            {"registers", registers},
                            {"memory", memory},
                            {"branch_shadow", branchShadow},
                            {"neighbours", neighbours},
                            {"effects", describe(effects)},
                            {"reads", describe(reads)}};
}
