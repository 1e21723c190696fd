#include "core/compiler/sources/pt2/reader.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "core/compiler/ir/weights.h"
#include "core/compiler/sources/conversion/authors.h"
#include "core/compiler/sources/pt2/archive.h"
#include "core/compiler/sources/pt2/conversions.h"
#include "core/compiler/sources/pt2/sizes.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::pt2 {
namespace {

constexpr int64_t kMajorVersion = 8;
constexpr int64_t kNewestMinorVersion = 20;

/// A union is an object of one member.
std::pair<std::string, const Json&> caseOf(const Json& choice) {
  if (!choice.is_object() || choice.size() != 1) fail("an argument is no object of one member");
  return {choice.begin().key(), choice.begin().value()};
}

const Json& listIn(const Json& object, const char* key) {
  const Json& list = object.at(key);
  if (!list.is_array()) fail("its ", key, " are no list");
  return list;
}

double realOf(const Json& number) {
  if (!number.is_string()) return number;
  return number == "Infinity" ? INFINITY : number == "-Infinity" ? -INFINITY : NAN;
}

/// Empty for a literal.
std::string nameIn(const Json& reference) {
  if (reference.contains("as_tensor")) return reference["as_tensor"].at("name");
  for (const char* key : {"as_sym_int", "as_sym_float", "as_sym_bool", "as_optional_tensor"})
    if (reference.contains(key)) return nameIn(reference[key]);
  return reference.value(reference.contains("name") ? "name" : "as_name", "");
}

/// Of a single number; empty for anything else.
Tensor literalIn(const Json& argument) {
  const auto [kind, value] = caseOf(argument);
  if (kind == "as_int") return Tensor::ofInts({value.get<int64_t>()}).reshaped({});
  if (kind == "as_float") return Tensor::scalar(DType::F64, realOf(value));
  if (kind == "as_bool") return Tensor::scalar(DType::Bool, value.get<bool>() ? 1 : 0);
  return kind.starts_with("as_sym_") && value.is_object() ? literalIn(value) : Tensor();
}

std::optional<Attribute> attributeOf(const std::string& kind, const Json& value) {
  if (kind == "as_bool") return int64_t{value.get<bool>()};
  if (kind == "as_float") return realOf(value);
  if (kind == "as_scalar_type") return std::string(nameOf(dtypeOf(value)));
  if (kind == "as_device") return value.at("type").get<std::string>();
  if (value.is_number_integer()) return value.get<int64_t>();
  if (value.is_string()) return value.get<std::string>();
  if (kind == "as_strings") return value.get<std::vector<std::string>>();
  if (kind == "as_ints") return value.get<Shape>();
  if (kind == "as_bools") {
    const auto truths = value.get<std::vector<bool>>();
    return Shape(truths.begin(), truths.end());
  }
  if (kind != "as_floats") return std::nullopt;
  std::vector<double> reals;
  for (const Json& number : value) reals.push_back(realOf(number));
  return reals;
}

/// From "key,path,class;…". A key or a path may hold commas: "layers.slice(None, 2, None)".
std::string scopesIn(std::string_view moduleStack) {
  std::string scopes;
  for (const std::string_view entry : dumps::splitList(moduleStack, ';')) {
    const std::vector<std::string_view> parts = dumps::splitList(entry);
    if (parts.size() > 1) scopes += cat(parts.size() > 2 ? parts[1] : "", ": ", parts.back(), '/');
  }
  return scopes;
}

/// One graph, while it is read.
struct Graph {
  const Json& json;
  std::unordered_map<std::string, Value> values;
  Block block;
};

class ProgramReader {
 public:
  explicit ProgramReader(const ModelBytes& file) : archive_(file), program_(archive_.program()) {}

  ModulePtr run() {
    checkVersion();
    info_.dialect = dialect().facts().domain;
    info_.awaitsConversion = true;
    info_.producer = cat("PyTorch ", program_.value("torch_version", "").substr(0, 50));
    const Json& module = program_.at("graph_module");
    Graph graph{module.at("graph")};
    for (const Json& spec : listIn(module.at("signature"), "input_specs")) readInput(graph, spec);
    nameDerivedSizes(graph);
    stateRanges();
    stateGuards(graph);
    readNodes(graph);
    std::vector<const Json*> outputs;
    for (const Json& spec : listIn(module.at("signature"), "output_specs"))
      if (spec.contains("user_output")) outputs.push_back(&spec["user_output"].at("arg"));
    authors_.finish();

    Node& main = builder_.add(Role::Function, "func", "main");
    main.regions.push_back({"body", {terminate(graph, outputs, "return")}});
    info_.entry = main.id;
    Node& root = builder_.add(Role::Module, "module");
    root.regions.push_back({"body", {Block{.nodes = {main.id}}}});
    return builder_.finish(root.id, std::move(info_));
  }

 private:
  void checkVersion() {
    const int64_t major = program_.at("schema_version").at("major");
    const int64_t minor = program_.at("schema_version").at("minor");
    if (major != kMajorVersion)
      fail("its schema has version ", major, '.', minor, ", which is ",
           major > kMajorVersion ? "newer" : "older", " than the version ", kMajorVersion,
           " that irscope reads");
    isOfNewerSchema_ = minor > kNewestMinorVersion;
  }

  Node& add(Role role, std::string op, std::string name = {}) {
    if (++nodeCount_ > kMaxReadNodes) fail("it has over ", kMaxReadNodes, " nodes");
    return builder_.add(role, std::move(op), std::move(name));
  }

  static Type declaredType(const Graph& graph, const std::string& name) {
    for (const auto& [table, dtype] : {std::pair{"sym_int_values", DType::I64},
                                       {"sym_bool_values", DType::Bool},
                                       {"sym_float_values", DType::F64}})
      if (graph.json.contains(table) && graph.json[table].contains(name))
        return Type::tensor(dtype, {});
    const Json& tensors = graph.json.at("tensor_values");
    if (!tensors.contains(name)) return Type::unranked(DType::Unknown);
    Dims dims;
    for (const Json& size : listIn(tensors[name], "sizes")) {
      dims.push_back(size.contains("as_int")
                         ? Dim(size["as_int"].get<int64_t>())
                         : parseSize(size.at("as_expr").at("expr_str").get<std::string>())
                               .value_or(Dim::unknown()));
      if (dims.size() > kMaxReadRank || (dims.back().isStatic() && dims.back().value() < 0))
        fail("'", name, "' has a negative size, or over ", kMaxReadRank, " axes");
    }
    return Type::tensor(dtypeOf(tensors[name].at("dtype")), std::move(dims));
  }

  std::string unusedName(std::string name) {
    while (!taken_.insert(name).second) name += cat('_', taken_.size());
    return name;
  }

  Result& define(Graph& graph, const std::string& name, Node& node) {
    graph.values[name] = node.result(node.results.size());
    Result& result = node.results.emplace_back(unusedName(name.empty() ? "unnamed" : name));
    result.declared = std::make_shared<Type>(declaredType(graph, name));
    if (node.name.empty()) node.name = result.name;
    return result;
  }

  void addArgument(Graph& graph, const std::string& name) {
    Node& argument = add(Role::Argument, "Input");
    Result& result = define(graph, name, argument);
    result.type = *result.declared;
    graph.block.arguments.push_back(argument.id);
  }

  Value addLiteral(Graph& graph, Tensor data) {
    Node& node = add(Role::Constant, "Constant", unusedName(cat("literal_", nodeCount_)));
    node.results.push_back({node.name, Type::of(data)});
    node.data = std::move(data);
    graph.block.nodes.push_back(node.id);
    return node.result();
  }

  void readInput(Graph& graph, const Json& spec) {
    const auto [kind, facts] = caseOf(spec);
    if (!facts.contains("arg")) return;
    const std::string name = nameIn(facts["arg"]);
    if (kind == "user_input") return name.empty() ? void() : addArgument(graph, name);
    // It is known by its name in the model, as in an ONNX export.
    const std::string path = facts.value(kind + "_name", name);
    Node& node = add(Role::Constant, "Constant", unusedName(path.empty() ? "unnamed" : path));
    node.data = blaming(cat("the weights '", path, '\''), [&] { return archive_.weights(path); });
    node.results.push_back(
        {node.name, node.data ? Type::of(node.data) : declaredType(graph, name)});
    graph.values[name] = node.result();
    graph.block.nodes.push_back(node.id);
    if (node.data) return;
    node.role = Role::Parameter;
    node.op = "Parameter";
    node.attributes.set(kWhyUnread, "there are no raw bytes, and irscope opens no pickle");
    if (!std::exchange(lacksWeights_, true))
      info_.diagnostics.push_back(
          {.node = node.id,
           .message = cat(
               "Weights are missing, so the model cannot run: the file has no raw bytes for '",
               path,
               "', and irscope opens no pickle. PyTorch 2.9 and later save plain tensors raw.")});
  }

  /// An input's size is a number or a symbol. One that the file gives as 2*s0 gets its own.
  void nameDerivedSizes(const Graph& graph) {
    for (const NodeId id : graph.block.arguments)
      for (const Dim dim : builder_.at(id).results[0].type.dims.value_or(Dims{}))
        if (const auto symbol = symbolOf(dim)) roots_.try_emplace(*symbol, id, dim);
    for (const NodeId id : graph.block.arguments) {
      Result& input = builder_.at(id).results[0];
      for (size_t axis = 0; input.type.dims && axis < input.type.dims->size(); ++axis) {
        Dim& dim = (*input.type.dims)[axis];
        if (dim.isStatic() || symbolOf(dim)) continue;
        const Dim own = Dim::symbol(cat(input.name, "_dim", axis));
        if (!dim.hasUnknown()) stateDerivation(id, own, dim);
        dim = own;
      }
    }
  }

  /// PyTorch allows only a·s + b.
  void stateDerivation(NodeId input, Dim own, Dim formula) {
    const std::vector<std::string> symbols = formula.symbols();
    const Dim offset = formula.substitute(SymbolSizes{{symbols.at(0), 0}});
    const Dim factor = formula.substitute(SymbolSizes{{symbols[0], 1}}) - offset;
    if (!offset.isStatic() || !factor.isStatic() || factor.value() < 1) return;
    const auto [root, isNew] =
        roots_.try_emplace(symbols[0], input, floorDiv(own - offset, factor));
    info_.statedSizes.push_back(
        {input, isNew ? multipleOf(own - offset, factor)
                      : sameSize(own, root->second.second * factor + offset)});
  }

  /// PyTorch writes a least size of 2 where it has assumed none, and lets 0 and 1 pass.
  void stateRanges() {
    for (const auto& [symbol, range] : program_.at("range_constraints").items()) {
      const auto root = roots_.find(symbol);
      if (root == roots_.end()) continue;
      const auto& [input, size] = root->second;
      if (const Json& least = range.at("min_val"); !least.is_null() && least.get<int64_t>() > 2)
        info_.statedSizes.push_back({input, atLeast(size, least.get<int64_t>())});
      if (const Json& most = range.at("max_val");
          !most.is_null() && most.get<int64_t>() < INT32_MAX)
        info_.statedSizes.push_back({input, atMost(size, most.get<int64_t>())});
    }
  }

  /// What else the trace assumed of the inputs' sizes. PyTorch checks it before each run.
  void stateGuards(const Graph& graph) {
    NodeId input = NodeId::None;
    const SizeOfInput sizeOf = [&](const std::string& name, size_t axis) -> std::optional<Dim> {
      const auto value = graph.values.find(name);
      if (value == graph.values.end()) return std::nullopt;
      const Node& node = builder_.at(value->second.node);
      const std::optional<Dims>& dims = node.results[0].type.dims;
      if (node.role != Role::Argument || !dims || axis >= dims->size()) return std::nullopt;
      input = node.id;
      return (*dims)[axis];
    };
    std::vector<StatedSize>& stated = info_.statedSizes;
    for (const Json& guard : program_.value("guards_code", Json::array())) {
      constexpr size_t kMostGuards = 2000;
      if (stated.size() > kMostGuards) break;
      const auto condition = parseGuard(guard.get<std::string>(), sizeOf);
      if (condition && condition->isComparison() &&
          std::ranges::count(stated, *condition, &StatedSize::condition) == 0)
        stated.push_back({input, *condition});
    }
  }

  /// No value for None.
  Value valueOf(Graph& graph, const Json& reference) {
    const std::string name = nameIn(reference);
    if (name.empty()) {
      const Tensor literal = literalIn(reference);
      return literal ? addLiteral(graph, literal) : Value{};
    }
    const auto found = graph.values.find(name);
    if (found == graph.values.end()) fail("nothing computes '", name, '\'');
    return found->second;
  }

  void readNodes(Graph& graph) {
    for (size_t index = 0; const Json& node : listIn(graph.json, "nodes")) {
      try {
        readNode(graph, node);
      } catch (const Json::exception& error) {
        fail("node ", index, " is damaged: ", dumps::after(error.what(), "] "));
      } catch (const Error& error) {
        if (depth_ > 2) throw;
        fail("node ", index, ": ", error.what());
      }
      ++index;
    }
  }

  void readNode(Graph& graph, const Json& json) {
    const std::string target = json.at("target");
    Node& node = add(Role::Op, std::string(dumps::withoutPrefix(target, "torch.ops.")));
    dialect().adopt(node);
    const std::vector<const Json*> bodies = readArguments(graph, json, node);
    for (const Json& output : listIn(json, "outputs")) {
      const auto [kind, value] = caseOf(output);
      for (const Json& each : value.is_array() ? value : Json::array({output}))
        if (const std::string name = nameIn(each); !name.empty()) define(graph, name, node);
    }
    if (json.contains("name") && json["name"].is_string() && depth_ == 0) node.name = json["name"];
    if (node.name.empty()) node.name = unusedName(conversionNameOf(node));
    for (const Json* body : bodies) readRegion(node, *body);
    const Json& metadata = json.at("metadata");
    authors_.add(node, scopesIn(metadata.value("nn_module_stack", "")),
                 metadata.value("stack_trace", ""));
    graph.block.nodes.push_back(node.id);
  }

  /// Gives those that are graphs.
  std::vector<const Json*> readArguments(Graph& graph, const Json& json, Node& node) {
    std::vector<std::string> names;
    std::vector<const Json*> bodies;
    for (size_t place = 0; const Json& input : listIn(json, "inputs")) {
      const std::string written = input.at("name");
      const std::string name = written.empty() ? cat("arg", place) : written;
      ++place;
      const auto addOperand = [&](const Json& reference) {
        node.operands.push_back(valueOf(graph, reference));
        names.push_back(name);
      };
      const auto [kind, value] = caseOf(input.at("arg"));
      if (kind == "as_none") continue;
      if (kind == "as_graph") {
        bodies.push_back(&value.at("graph"));
      } else if (dumps::isAnyOf(kind, {"as_tensors", "as_optional_tensors", "as_sym_ints",
                                       "as_sym_floats", "as_sym_bools"})) {
        for (const Json& element : value) addOperand(element);
      } else if (dumps::startsWithAny(kind, {"as_tensor", "as_optional_tensor", "as_sym_"})) {
        addOperand(input["arg"]);
      } else if (auto attribute = attributeOf(kind, value); attribute && name != kArguments) {
        node.attributes.set(name, std::move(*attribute));
      } else {
        node.attributes.set(kUnread,
                            cat(name, " is ", kind, isOfNewerSchema_ ? ", of a newer schema" : ""));
      }
    }
    if (!names.empty()) node.attributes.set(kArguments, std::move(names));
    return bodies;
  }

  /// Its inputs are the op's last operands. Only those that a loop carries become arguments.
  void readRegion(Node& node, const Json& json) {
    if (++depth_ > kMaxRegionNesting) fail("its graphs nest over ", kMaxRegionNesting, " deep");
    const std::string kind = conversionNameOf(node);
    Graph graph{json};
    const Json& inputs = listIn(json, "inputs");
    const bool isKnown = node.def != nullptr && inputs.size() <= node.operands.size();
    const size_t carried = kind == "higher_order.while_loop" ? node.results.size() : 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Value outer =
          isKnown ? node.operand(node.operands.size() - inputs.size() + i) : Value{};
      if (outer && i >= carried)
        graph.values[nameIn(inputs[i])] = outer;
      else
        addArgument(graph, nameIn(inputs[i]));
    }
    readNodes(graph);
    std::vector<const Json*> outputs;
    for (const Json& output : listIn(json, "outputs")) outputs.push_back(&output);
    const bool isFirst = node.regions.empty();
    const char* name = kind == "higher_order.cond" ? (isFirst ? "then_branch" : "else_branch")
                       : carried > 0 && isFirst    ? "cond"
                                                   : "body";
    node.regions.push_back({name, {terminate(graph, outputs, "yield")}});
    --depth_;
  }

  Block terminate(Graph& graph, const std::vector<const Json*>& outputs, std::string op) {
    Node& terminator = add(Role::Terminator, std::move(op));
    std::vector<std::string> names;
    for (const Json* output : outputs) {
      const Value value = valueOf(graph, *output);
      if (!value) continue;
      terminator.operands.push_back(value);
      names.push_back(builder_.at(value.node).results[value.index].name);
    }
    terminator.attributes.set("names", names);
    graph.block.nodes.push_back(terminator.id);
    return std::move(graph.block);
  }

  Archive archive_;
  const Json& program_;
  ModuleBuilder builder_;
  ModuleInfo info_;
  Authors authors_;
  std::unordered_set<std::string> taken_;
  /// Each of the file's symbols in terms of the inputs' sizes, with the input that has it.
  std::map<std::string, std::pair<NodeId, Dim>> roots_;
  size_t nodeCount_ = 0;
  size_t depth_ = 0;
  bool lacksWeights_ = false;
  bool isOfNewerSchema_ = false;
};

}  // namespace

ModulePtr readProgram(const ModelBytes& file) try {
  return ProgramReader(file).run();
} catch (const Json::exception& error) {
  fail("its JSON is damaged: ", dumps::after(error.what(), "] "));
}

}  // namespace irscope::pt2
