#include "core/compiler/sources/tflite/reader.h"

#include <algorithm>
#include <unordered_set>

#include "core/compiler/sources/conversion/authors.h"
#include "core/compiler/sources/tflite/conversions.h"
#include "core/compiler/sources/tflite/op_options.h"
#include "core/compiler/sources/tflite/tensors.h"
#include "core/compiler/sources/tflite/torch_names.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::tflite {
namespace {

// The fields of a model.
constexpr int kVersion = 0;
constexpr int kOpCodes = 1;
constexpr int kSubgraphs = 2;
constexpr int kDescription = 3;
constexpr int kSignatures = 7;
// The fields of a subgraph.
constexpr int kTensors = 0;
constexpr int kGraphInputs = 1;
constexpr int kGraphOutputs = 2;
constexpr int kOps = 3;
// The fields of an operator.
constexpr int kOpCode = 0;
constexpr int kOpInputs = 1;
constexpr int kOpOutputs = 2;

constexpr uint32_t kSchemaVersion = 3;

/// One use of a subgraph, while it is read.
struct Subgraph {
  FlatTable table;
  std::vector<FlatTable> tensors;
  std::vector<std::string> names;
  Values values;
  Block block;
};

class ModelReader {
 public:
  explicit ModelReader(const ModelBytes& file)
      : flat_(file.bytes), model_(FlatTable::rootOf(flat_)), tensors_(file, model_) {}

  ModulePtr run() {
    if (const auto version = model_.scalar<uint32_t>(kVersion); version != kSchemaVersion)
      fail("its schema has version ", version, ", and irscope reads version ", kSchemaVersion);
    opCodes_ = model_.tables(kOpCodes);
    subgraphs_ = model_.tables(kSubgraphs);
    if (subgraphs_.empty()) fail("it has no subgraph");

    Block functions{.nodes = readSignatures()};
    info_.entry = functions.nodes.front();
    info_.dialect = dialect().facts().domain;
    info_.awaitsConversion = true;
    info_.producer = producer();
    if (functions.nodes.size() > 1)
      note(NodeId::None,
           cat("The file has ", functions.nodes.size(),
               " signatures, of which --signature chooses one: ",
               listed(functions.nodes, 8, [&](NodeId id) { return builder_.at(id).name; }), '.'));
    authors_.finish();
    Node& root = builder_.add(Role::Module, "module");
    root.regions.push_back({"body", {std::move(functions)}});
    return builder_.finish(root.id, std::move(info_));
  }

 private:
  std::string producer() const {
    const std::string said = model_.text(kDescription).substr(0, 100);
    return said.empty() ? "" : cat("a converter that signs \"", said, '"');
  }

  void note(NodeId node, std::string message) {
    if (noted_.insert(message).second)
      info_.diagnostics.push_back({.node = node, .message = std::move(message)});
  }

  /// LiteRT's own choice, subgraph 0, comes first.
  std::vector<NodeId> readSignatures() {
    constexpr int kInputMaps = 0;
    constexpr int kOutputMaps = 1;
    constexpr int kKey = 2;
    constexpr int kSubgraph = 4;
    std::map<uint32_t, std::optional<FlatTable>> bySubgraph{{0, std::nullopt}};
    for (const FlatTable& signature : model_.tables(kSignatures))
      if (auto& known = bySubgraph[signature.scalar<uint32_t>(kSubgraph)]; !known)
        known = signature;
    std::vector<NodeId> functions;
    for (const auto& [index, signature] : bySubgraph) {
      taken_.clear();
      Subgraph graph = open(index);
      for (const int field : signature ? Shape{kInputMaps, kOutputMaps} : Shape{})
        for (const FlatTable& map : signature->tables(field))
          info_.aliases.emplace(
              entryAt<std::string>(graph.names, map.scalar<uint32_t>(1), "the tensor"),
              map.text(0));
      const std::string key = signature ? signature->text(kKey) : "";
      Node& function = builder_.add(Role::Function, "func", key.empty() ? "main" : key);
      for (const int32_t input : graph.table.numbers<int32_t>(kGraphInputs)) addInput(graph, input);
      function.regions.push_back({"body", {readBody(graph, "return")}});
      functions.push_back(function.id);
    }
    return functions;
  }

  Subgraph open(int64_t index) {
    const auto& table = entryAt<FlatTable>(subgraphs_, index, "the subgraph");
    Subgraph graph{table, table.tables(kTensors)};
    graph.values.resize(graph.tensors.size());
    for (const FlatTable& tensor : graph.tensors) {
      const std::string name = TensorReader::nameOf(tensor);
      graph.names.push_back(name.empty() || taken_.contains(name)
                                ? unusedName(cat(name, '#', graph.names.size()))
                                : unusedName(name));
    }
    return graph;
  }

  std::string unusedName(std::string name) {
    while (!taken_.insert(name).second) name += cat('#', taken_.size());
    return name;
  }

  Node& add(Role role, std::string op) {
    if (++nodeCount_ > kMaxReadNodes) fail("it has over ", kMaxReadNodes, " nodes");
    return builder_.add(role, std::move(op));
  }

  /// Makes a tensor the next result of a node.
  void define(Subgraph& graph, int64_t index, Node& node) {
    const auto& tensor = entryAt<FlatTable>(graph.tensors, index, "the tensor");
    const std::string name =
        graph.values[index] ? unusedName(graph.names[index]) : graph.names[index];
    graph.values[index] = node.result(node.results.size());
    if (node.results.empty()) node.name = name;
    blaming(cat("the tensor '", name, '\''), [&] {
      if (const auto grid = tensors_.gridOf(tensor, graph.tensors))
        grid->writeTo(node, node.results.size());
      node.results.push_back(
          {.name = name, .declared = std::make_shared<Type>(TensorReader::typeOf(tensor))});
    });
  }

  Result& addArgument(Subgraph& graph, int64_t index) {
    Node& argument = add(Role::Argument, "Input");
    define(graph, index, argument);
    graph.block.arguments.push_back(argument.id);
    Result& result = argument.results[0];
    // LiteRT takes an input without a shape for a scalar.
    result.type = Type::tensor(result.declared->dtype, result.declared->dims.value_or(Dims{}));
    return result;
  }

  void addInput(Subgraph& graph, int64_t index) {
    Result& input = addArgument(graph, index);
    const auto alias = info_.aliases.find(input.name);
    std::string stem = alias == info_.aliases.end() ? input.name : alias->second;
    std::ranges::replace_if(stem, [](char c) { return !dumps::isWordChar(c); }, '_');
    if (!dumps::isLetter(dumps::charAt(stem, 0))) stem.insert(0, "input_");
    for (size_t axis = 0; Dim& dim : *input.type.dims) {
      if (!dim.isStatic()) dim = Dim::symbol(cat(stem, "_dim", axis));
      ++axis;
    }
  }

  /// A tensor that nothing has computed by now is weights, a state, or scratch space.
  Value valueOf(Subgraph& graph, int64_t index) {
    const auto& tensor = entryAt<FlatTable>(graph.tensors, index, "the tensor");
    if (graph.values[index]) return graph.values[index];
    Node& node = add(Role::Constant, "Constant");
    define(graph, index, node);
    graph.block.nodes.push_back(node.id);
    node.data =
        blaming(cat("the tensor '", node.name, '\''), [&] { return tensors_.dataOf(tensor); });
    node.results[0].type = node.data ? Type::of(node.data) : *node.results[0].declared;
    if (TensorReader::isState(tensor)) node.attributes.set("is_variable", int64_t{1});
    if (node.data) return node.result();
    node.role = Role::Parameter;
    node.op = "Parameter";
    if (TensorReader::isInOtherFile(tensor))
      note(node.id,
           "Weights are in another file, which irscope does not read, so the model cannot run.");
    return node.result();
  }

  Block readBody(Subgraph& graph, std::string terminatorOp) {
    for (size_t index = 0; const FlatTable& op : graph.table.tables(kOps)) {
      try {
        readOp(graph, op, index);
      } catch (const Error& error) {
        if (depth_ > 2) throw;
        fail("operator ", index, ": ", error.what());
      }
      ++index;
    }
    Node& terminator = add(Role::Terminator, std::move(terminatorOp));
    std::vector<std::string> names;
    for (const int32_t output : graph.table.numbers<int32_t>(kGraphOutputs)) {
      terminator.operands.push_back(valueOf(graph, output));
      names.push_back(graph.names[output]);
    }
    terminator.attributes.set("names", names);
    graph.block.nodes.push_back(terminator.id);
    return std::move(graph.block);
  }

  void nameOp(Node& node, const FlatTable& op) {
    constexpr int kOldCode = 0;
    constexpr int kCustomCode = 1;
    constexpr int kCode = 3;
    const auto& code = entryAt<FlatTable>(opCodes_, op.scalar<uint32_t>(kOpCode), "the op code");
    const int32_t number =
        std::max<int32_t>(code.scalar<int8_t>(kOldCode), code.scalar<int32_t>(kCode));
    node.op = builtinName(number);
    if (node.op == "CUSTOM") {
      node.attributes.set(kCustomMark, int64_t{1});
      if (std::string own = code.text(kCustomCode); !own.empty()) node.op = std::move(own);
    } else if (node.op.empty()) {
      node.op = cat("BUILTIN_", number);
      note(node.id, cat("The op code ", number, " is of a newer schema than irscope knows."));
    }
  }

  void readOp(Subgraph& graph, const FlatTable& op, size_t index) {
    Values operands;
    for (const int32_t input : op.numbers<int32_t>(kOpInputs))
      operands.push_back(input == -1 ? Value{} : valueOf(graph, input));
    Node& node = add(Role::Op, "");
    node.operands = std::move(operands);
    node.attributes = optionsOf(op);
    nameOp(node, op);
    dialect().adopt(node);
    for (const int32_t output : op.numbers<int32_t>(kOpOutputs)) define(graph, output, node);
    if (node.name.empty()) node.name = unusedName(lowercase(node.op));
    if (!node.attributes.has(kCustomMark)) readRegions(node);
    const std::string scopes =
        torchScopesIn(node.name, dumps::contains(node.op, "CONV") || node.op == "FULLY_CONNECTED");
    if (scopes.empty()) {
      authors_.addByName(node);
    } else {
      // An op has no name but its tensor's, which here is a paragraph.
      node.name = unusedName(cat(lowercase(node.op), '_', index));
      authors_.add(node, scopes);
    }
    graph.block.nodes.push_back(node.id);
  }

  void readRegions(Node& node) {
    const size_t count = node.results.size();
    const std::span<const Value> operands = node.operands;
    if (node.op == "IF" && !operands.empty()) {
      readRegion(node, "then_branch", "then_subgraph_index", operands.subspan(1), count);
      readRegion(node, "else_branch", "else_subgraph_index", operands.subspan(1), count);
    } else if (node.op == "WHILE") {
      if (operands.size() != count) fail("a WHILE has as many results as operands");
      readRegion(node, "cond", "cond_subgraph_index", operands, 1);
      readRegion(node, "body", "body_subgraph_index", operands, count);
    } else if (node.op == "CALL_ONCE") {
      readRegion(node, "init", "init_subgraph_index", {}, count);
    } else if (node.op == "STABLEHLO_COMPOSITE") {
      readRegion(node, "decomposition", "decomposition_subgraph_index", operands, count);
    }
  }

  /// Only the regions of a loop have arguments; the others read the operands themselves.
  void readRegion(Node& node, std::string name, std::string_view option,
                  std::span<const Value> operands, size_t resultCount) {
    if (++depth_ > kMaxRegionNesting)
      fail("its subgraphs call themselves, or nest over ", kMaxRegionNesting, " deep");
    Subgraph graph = open(node.attributes.integer(option, -1));
    const std::vector<int32_t> inputs = graph.table.numbers<int32_t>(kGraphInputs);
    if (inputs.size() != operands.size() || std::ranges::count(node.operands, Value{}) > 0 ||
        graph.table.numbers<int32_t>(kGraphOutputs).size() != resultCount)
      fail("the ", name, " of its ", node.op, " does not match its operands and results");
    for (size_t i = 0; i < inputs.size(); ++i) {
      entryAt<FlatTable>(graph.tensors, inputs[i], "the tensor");
      if (node.op == "WHILE")
        addArgument(graph, inputs[i]);
      else
        graph.values[inputs[i]] = operands[i];
    }
    node.regions.push_back({std::move(name), {readBody(graph, "yield")}});
    --depth_;
  }

  FlatFile flat_;
  FlatTable model_;
  TensorReader tensors_;
  std::vector<FlatTable> opCodes_;
  std::vector<FlatTable> subgraphs_;
  ModuleBuilder builder_;
  ModuleInfo info_;
  Authors authors_;
  /// The names of tensors in the function that is being read.
  std::unordered_set<std::string> taken_;
  std::set<std::string> noted_;
  size_t nodeCount_ = 0;
  size_t depth_ = 0;
};

}  // namespace

ModulePtr readModel(const ModelBytes& file) { return ModelReader(file).run(); }

}  // namespace irscope::tflite
