#include "core/compiler/sources/onnx/import.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/standard/protos.h"
#include "core/compiler/ops/standard/schemas.h"
#include "core/compiler/sources/onnx/authors.h"
#include "core/compiler/sources/onnx/envelope.h"
#include "core/compiler/sources/onnx/limits.h"
#include "core/compiler/sources/onnx/model_file.h"
#include "core/compiler/sources/onnx/proto_reader.h"
#include "core/compiler/sources/onnx/upgrade.h"
#include "core/support/topological_order.h"

namespace irscope {
namespace {

using NodeProtos = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

std::string domainOf(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

/// Exporters write these for dims that have nothing to do with each other.
bool isPlaceholder(const std::string& name) {
  return name.empty() || name == "None" || name == "none" || name == "-1" || name == "*" ||
         name == "unk" || name == "unknown" || name == "dynamic" || name.find('?') != name.npos;
}

Type readInputType(const onnx::ValueInfoProto& input, NodeId node) {
  std::string stem = input.name();
  std::ranges::replace_if(stem, [](unsigned char c) { return !std::isalnum(c); }, '_');
  if (stem.empty() || std::isdigit(static_cast<unsigned char>(stem[0]))) stem.insert(0, "input_");
  Type type = readType(input.type(), [&](const std::string& name, size_t axis) {
    return Dim::symbol(isPlaceholder(name) ? cat(stem, "_dim", axis) : name);
  });
  if (!type.isTyped()) type = Type::unranked(DType::Unknown);
  if (type.rankOrigin)
    type.rankOrigin = std::make_shared<Origin>(node, Cause::Input, "the model gives it no shape");
  return type;
}

Tensor constantData(const Attributes& attributes) {
  if (attributes.empty()) return {};
  const auto& [name, value] = *attributes.begin();
  if (const auto* tensor = std::get_if<Tensor>(&value)) return *tensor;
  if (name == "value_int") return Tensor::ofInts({attributes.integer(name)}).reshaped({});
  if (name == "value_ints") return Tensor::ofInts(attributes.integers(name));
  if (name == "value_float") return Tensor::scalar(DType::F32, attributes.real(name));
  if (name != "value_floats") return {};
  const std::vector<double> reals = attributes.reals(name);
  return Tensor::fromDoubles(DType::F32, {std::ssize(reals)}, reals);
}

/// What the graphs of one function share.
struct FunctionContext {
  int64_t opset = 1;
  /// The call's attributes, which the body refers to by name.
  std::map<std::string, const onnx::AttributeProto*> attributes;
  /// Sibling graphs may reuse a name, but a pass can move both into one graph.
  absl::flat_hash_set<std::string> names;
  /// Those of the file, in its subgraphs too.
  std::vector<NodeId> nodes;
  /// How deep it nests, and how many nodes it has, with its calls replaced by their bodies.
  size_t depth = 0;
  size_t size = 0;
};

/// A function for one set of attributes.
struct Specialization {
  /// Empty while its body is being read.
  std::string name;
  size_t depth = 0;
  size_t size = 0;
};

/// One graph, while it is read.
struct Scope {
  FunctionContext& function;
  Scope* outer = nullptr;
  size_t depth = outer ? outer->depth + 1 : 0;
  absl::flat_hash_map<std::string, Value> values;
  Block block;
  /// What the node that is being read uses of this graph, in its subgraphs too.
  std::vector<NodeId> used;
  /// The ops that its upgrade puts ahead of it.
  std::vector<NodeId> helpers;
};

class Importer {
 public:
  Importer(onnx::ModelProto& model, const std::string& path, OutsideData outside)
      : model_(model), tensors_(path, outside) {}

  ModulePtr run() {
    for (const auto& opset : model_.opset_import()) {
      int64_t& version = info_.opsets[domainOf(opset.domain())];
      if (version != 0 && version != opset.version())
        note(NodeId::None, cat("The model imports the opsets ", version, " and ", opset.version(),
                               " of one domain; the newer one counts."));
      version = std::max(version, opset.version());
    }
    for (const auto& function : model_.functions())
      functions_[cat(domainOf(function.domain()), ':', function.name(), ':', function.overload())] =
          &function;

    if (!model_.producer_name().empty())
      info_.producer = cat(model_.producer_name(), model_.producer_version().empty() ? "" : " ",
                           model_.producer_version());
    info_.envelope = std::make_shared<std::string>(envelopeOf(model_));
    Node& root = builder_.add(Role::Module, "module");
    Node& main = builder_.add(Role::Function, "func", "main");
    FunctionContext context{.opset = info_.opsets.contains("") ? info_.opsets[""] : 1};
    main.regions.push_back({"body", {readGraph(*model_.mutable_graph(), context, nullptr)}});
    readFunctions_.insert(readFunctions_.begin(), main.id);
    root.regions.push_back({"body", {Block{.nodes = readFunctions_}}});
    info_.entry = main.id;
    info_.dataFiles = tensors_.paths();
    findAuthors(model_.graph(), context.nodes, builder_);
    return withTypedBounds(builder_.finish(root.id, std::move(info_)), untyped_);
  }

 private:
  /// A fault that many nodes share is told once.
  void note(NodeId node, const std::string& message, const std::string& kind = {}) {
    if (noted_.insert(kind.empty() ? message : kind).second)
      info_.diagnostics.push_back({.node = node, .message = message});
  }

  static void grow(Scope& scope, size_t depth, size_t size) {
    scope.function.depth = std::max(scope.function.depth, scope.depth + depth);
    scope.function.size += size;
    if (scope.function.depth > kMaxModelNesting)
      fail("its graphs and calls nest over ", kMaxModelNesting, " deep");
    if (scope.function.size > kMaxInlinedNodes)
      fail("with its calls inlined, it has over ", kMaxInlinedNodes, " nodes");
  }

  /// Counts the importer's own recursion, which `grow` learns of only on the way back.
  void descend() {
    if (++nesting_ > kMaxModelNesting)
      fail("its graphs and calls nest over ", kMaxModelNesting, " deep");
  }

  Block readGraph(onnx::GraphProto& graph, FunctionContext& function, Scope* outer) {
    Scope scope{.function = function, .outer = outer};
    scope.values.reserve(graph.initializer_size() + graph.node_size());
    function.names.reserve(scope.values.capacity());
    for (onnx::TensorProto& initializer : *graph.mutable_initializer())
      readInitializer(initializer, scope);
    for (const onnx::SparseTensorProto& sparse : graph.sparse_initializer()) {
      Node& node = addParameter(sparse.values().name(), scope);
      node.data = tensors_.densify(sparse);
      node.results[0].type = Type::shapedLike(node.data);
    }
    for (const onnx::ValueInfoProto& input : graph.input()) {
      if (const auto given = scope.values.find(input.name()); given != scope.values.end()) {
        // Before IR 4 every initializer had to be listed, so that says nothing.
        if (!outer && model_.ir_version() >= 4) info_.defaults.insert(given->second.node);
        continue;
      }
      Node& argument = addArgument(input.name(), scope);
      if (!outer) argument.results[0].type = readInputType(input, argument.id);
      if (!outer && floatType_ == DType::Unknown && isFloat(argument.results[0].type.dtype))
        floatType_ = argument.results[0].type.dtype;
    }
    const std::vector<NodeId> nodes = declareNodes(graph.node(), scope);
    for (const auto* list : {&graph.value_info(), &graph.output(), &graph.input()})
      for (const onnx::ValueInfoProto& stored : *list) noteStoredType(stored, scope);
    readNodes(graph.node(), nodes, scope);

    std::vector<std::string> outputs;
    for (const onnx::ValueInfoProto& output : graph.output()) outputs.push_back(output.name());
    return terminate(outputs, scope);
  }

  /// A function is read once for each set of attributes, so that its body refers to none.
  const Specialization& readFunction(const onnx::FunctionProto& proto, const onnx::NodeProto& call,
                                     const FunctionContext& caller) {
    FunctionContext context{.opset = caller.opset};
    for (const auto& opset : proto.opset_import())
      if (domainOf(opset.domain()).empty()) context.opset = opset.version();
    for (const auto& fallback : proto.attribute_proto())
      context.attributes[fallback.name()] = &fallback;
    for (const auto& given : call.attribute())
      if (const auto* value = resolve(given, caller)) context.attributes[given.name()] = value;
    std::string key = cat(proto.domain(), ':', proto.name(), ':', proto.overload());
    for (const auto& [name, value] : context.attributes) key += name + value->SerializeAsString();

    const auto [entry, isNew] = specializations_.try_emplace(key);
    if (!isNew && entry->second.name.empty()) fail("the function ", proto.name(), " calls itself");
    if (!isNew) return entry->second;
    descend();

    Scope scope{.function = context};
    for (const std::string& input : proto.input()) addArgument(input, scope);
    readNodes(proto.node(), declareNodes(proto.node(), scope), scope);
    Node& function = builder_.add(Role::Function, "func", uniqueName(proto.name(), functionNames_));
    function.domain = proto.domain();
    function.notes = readNotes(proto);
    function.regions.push_back(
        {"body", {terminate({proto.output().begin(), proto.output().end()}, scope)}});
    readFunctions_.push_back(function.id);
    --nesting_;
    return entry->second = {function.name, context.depth, context.size};
  }

  std::string uniqueName(std::string name, absl::flat_hash_set<std::string>& taken) {
    while (!taken.insert(name).second) name += cat('_', ++serial_);
    return name;
  }

  void define(Node& node, const std::string& name, Scope& scope) {
    if (!name.empty() && !scope.values.try_emplace(name, node.result(node.results.size())).second)
      fail("the tensor '", name, "' is defined twice");
    node.results.push_back({.name = name.empty() ? name : uniqueName(name, scope.function.names)});
  }

  Value lookUp(const std::string& name, Scope& scope) {
    for (Scope* searched = &scope; searched; searched = searched->outer) {
      if (const auto found = searched->values.find(name); found != searched->values.end()) {
        searched->used.push_back(found->second.node);
        return found->second;
      }
    }
    fail("nothing computes the tensor '", name, '\'');
  }

  Node& addArgument(const std::string& name, Scope& scope) {
    Node& argument = builder_.add(Role::Argument, "Input", name);
    define(argument, name, scope);
    scope.block.arguments.push_back(argument.id);
    return argument;
  }

  Node& addParameter(const std::string& name, Scope& scope) {
    supersedeConstant(name, scope);
    Node& node = builder_.add(Role::Parameter, "Parameter", name);
    define(node, name, scope);
    scope.block.nodes.push_back(node.id);
    return node;
  }

  void readInitializer(onnx::TensorProto& proto, Scope& scope) {
    Node& node = addParameter(proto.name(), scope);
    node.notes = readNotes(proto);
    if (proto.data_type() == onnx::TensorProto::STRING) {
      onnx::AttributeProto value;
      value.set_name("value");
      value.set_type(onnx::AttributeProto::TENSOR);
      *value.mutable_t() = proto;
      node.role = Role::Op;
      node.op = node.kind = "Constant";
      node.attributes.set("value", tensors_.read(value));
      return;
    }
    readWeights(proto, node);
  }

  void readWeights(onnx::TensorProto& proto, Node& node) {
    try {
      node.data = tensors_.take(proto);
    } catch (const ExternalDataError& error) {
      note(node.id, cat("Weights are missing, so the model cannot run: ", error.what(), '.'));
    }
    node.results[0].type =
        Type::tensor(dtypeFromOnnx(proto.data_type()), {proto.dims().begin(), proto.dims().end()});
  }

  void noteStoredType(const onnx::ValueInfoProto& stored, Scope& scope) {
    const auto found = scope.values.find(stored.name());
    const Type type = readType(stored.type(), [](const std::string& name, size_t) {
      return isPlaceholder(name) ? Dim::unknown() : Dim::symbol(name);
    });
    if (found != scope.values.end() && type.isTyped())
      builder_.at(found->second.node).results[found->second.index].declared =
          std::make_shared<Type>(type);
  }

  /// Scripts that patch a model leave two constants of one name. ONNX Runtime takes the last.
  void supersedeConstant(const std::string& name, Scope& scope) {
    const auto defined = scope.values.find(name);
    if (defined == scope.values.end()) return;
    Node& earlier = builder_.at(defined->second.node);
    if (earlier.op != "Constant" && earlier.role != Role::Parameter) return;
    note(earlier.id, cat("The constant '", name,
                         "' is defined twice; the later one counts, as in ONNX Runtime."));
    scope.function.names.erase(
        std::exchange(earlier.results[0].name, uniqueName(name, scope.function.names)));
    scope.values.erase(defined);
  }

  /// Results come first, because a file's nodes need not be in order.
  std::vector<NodeId> declareNodes(const NodeProtos& protos, Scope& scope) {
    std::vector<NodeId> nodes;
    for (const onnx::NodeProto& proto : protos) {
      Node& node = builder_.add(Role::Op, proto.op_type(), proto.name());
      node.domain = domainOf(proto.domain());
      node.notes = readNotes(proto);
      info_.hasUnnamedOps |= node.name.empty() && node.op != "Constant";
      if (node.op == "Constant" && proto.output_size() == 1)
        supersedeConstant(proto.output(0), scope);
      for (const std::string& output : proto.output()) {
        define(node, output, scope);
        if (node.name.empty()) node.name = output;
      }
      nodes.push_back(node.id);
      scope.function.nodes.push_back(node.id);
    }
    return nodes;
  }

  void readNodes(const NodeProtos& protos, const std::vector<NodeId>& nodes, Scope& scope) {
    grow(scope, 0, nodes.size());
    // `declareNodes` gave them consecutive ids.
    std::vector<std::vector<size_t>> needs(nodes.size());
    std::map<size_t, std::vector<NodeId>> helpers;
    const size_t level = nesting_;
    for (size_t i = 0; i < nodes.size(); ++i) {
      Node& node = builder_.at(nodes[i]);
      try {
        readNode(protos[static_cast<int>(i)], node, scope);
      } catch (const Error& error) {
        // The way down to a fault in a subgraph can be long: its first steps are enough.
        constexpr size_t kStepsNamed = 3;
        if (level >= kStepsNamed) throw;
        fail(describe(node), ": ", error.what());
      }
      if (!scope.helpers.empty()) helpers[i] = std::exchange(scope.helpers, {});
      for (const NodeId used : std::exchange(scope.used, {}))
        if (used >= nodes.front()) needs[i].push_back(indexOf(used) - indexOf(nodes.front()));
    }
    const TopologicalOrder sorted = sortTopologically(needs);
    if (sorted.cycle)
      fail("the graph has a cycle through ", describe(builder_.at(nodes[*sorted.cycle])));
    for (const size_t index : sorted.order) {
      if (const auto own = helpers.find(index); own != helpers.end())
        std::ranges::copy(own->second, std::back_inserter(scope.block.nodes));
      scope.block.nodes.push_back(nodes[index]);
    }
  }

  static const onnx::AttributeProto* resolve(const onnx::AttributeProto& attribute,
                                             const FunctionContext& function) {
    if (attribute.ref_attr_name().empty()) return &attribute;
    const auto found = function.attributes.find(attribute.ref_attr_name());
    return found == function.attributes.end() ? nullptr : found->second;
  }

  void readNode(const onnx::NodeProto& proto, Node& node, Scope& scope) {
    for (const std::string& input : proto.input())
      node.operands.push_back(input.empty() ? Value{} : lookUp(input, scope));
    const auto callee = functions_.find(cat(node.domain, ':', node.op, ':', proto.overload()));
    if (callee != functions_.end()) {
      const Specialization& called = readFunction(*callee->second, proto, scope.function);
      node.callee = called.name;
      return grow(scope, called.depth + 1, called.size);
    }
    // Functions have opsets and attributes of their own.
    if (const std::string fault = nesting_ == scope.depth ? faultOf(proto, info_.opsets) : "";
        !fault.empty())
      note(node.id, cat("ONNX's checker rejects ", describe(node), ": ", fault, '.'),
           cat(node.op, fault));
    if (node.domain.empty() && node.op == "Constant" && node.results.size() == 1 &&
        proto.attribute_size() == 1 &&
        proto.attribute(0).t().data_location() == onnx::TensorProto::EXTERNAL) {
      onnx::TensorProto external = proto.attribute(0).t();
      readWeights(external, node);
      node.role = node.data ? Role::Constant : Role::Parameter;
      if (node.data) node.results[0].type = Type::of(node.data);
      return;
    }
    for (const onnx::AttributeProto& written : proto.attribute()) {
      const onnx::AttributeProto* attribute = resolve(written, scope.function);
      if (attribute && attribute->has_g()) {
        descend();
        onnx::GraphProto graph = attribute->g();
        node.regions.push_back({written.name(), {readGraph(graph, scope.function, &scope)}});
        --nesting_;
      } else if (attribute) {
        node.attributes.set(written.name(), tensors_.read(*attribute));
      }
    }
    if (node.domain.empty() && node.op == "Constant" && node.results.size() == 1)
      node.data = constantData(node.attributes);
    if (node.data) {
      node.role = Role::Constant;
      node.attributes = {};
      node.results[0].type = Type::of(node.data);
    } else if (!node.domain.empty() || upgradeNode(node, upgradeContext(node, scope))) {
      node.def = findOp(node.domain, node.op);
      if (node.domain.empty()) node.kind = node.op;
    }
  }

  UpgradeContext upgradeContext(const Node& node, Scope& scope) {
    const auto stored = node.results.empty() ? nullptr : node.results[0].declared;
    const DType floatType = stored && isFloat(stored->dtype) ? stored->dtype : floatType_;
    const auto add = [this, &node, &scope](Role role, std::string_view op,
                                           std::string_view suffix) -> Node& {
      const std::string name = uniqueName(cat(node.name, '.', suffix), scope.function.names);
      Node& added = builder_.add(role, std::string(op), name);
      added.results.push_back({.name = name});
      return added;
    };
    return {
        .opset = scope.function.opset,
        .floatType = isFloat(floatType) ? floatType : DType::F32,
        .addConstant =
            [add, &scope](Tensor data, std::string_view role) {
              Node& constant = add(Role::Constant, "Constant", role);
              constant.results[0].type = Type::of(data);
              constant.data = std::move(data);
              scope.block.nodes.push_back(constant.id);
              return constant.result();
            },
        .addOp =
            [add, &scope](std::string_view kind, std::vector<Value> operands,
                          Attributes attributes) {
              Node& op = add(Role::Op, kind, kind);
              op.kind = kind;
              op.def = findOp("", kind);
              op.operands = std::move(operands);
              op.attributes = std::move(attributes);
              scope.helpers.push_back(op.id);
              return op.result();
            },
        .dataOf = [this](Value value) { return value ? builder_.at(value.node).data : Tensor(); },
        .untyped = &untyped_};
  }

  Block terminate(const std::vector<std::string>& outputs, Scope& scope) {
    Node& terminator = builder_.add(Role::Terminator, scope.outer ? "yield" : "return");
    for (const std::string& output : outputs) terminator.operands.push_back(lookUp(output, scope));
    terminator.attributes.set("names", outputs);
    scope.block.nodes.push_back(terminator.id);
    return std::move(scope.block);
  }

  onnx::ModelProto& model_;
  TensorReader tensors_;
  ModuleBuilder builder_;
  ModuleInfo info_;
  /// That of the first float input.
  DType floatType_ = DType::Unknown;
  std::map<std::string, const onnx::FunctionProto*> functions_;
  std::map<std::string, Specialization> specializations_;
  absl::flat_hash_set<std::string> noted_;
  absl::flat_hash_set<std::string> functionNames_{"main"};
  std::vector<NodeId> readFunctions_;
  std::vector<UntypedBound> untyped_;
  size_t nesting_ = 0;
  size_t serial_ = 0;
};

}  // namespace

ModulePtr importModel(onnx::ModelProto& model, const std::string& path, OutsideData outside) {
  return Importer(model, path, outside).run();
}

namespace {

ModulePtr importBytes(std::string_view bytes, const std::string& path, OutsideData outside,
                      const MappedFile* source) try {
  onnx::ModelProto model;
  parseModel(bytes, model, source);
  return importModel(model, path, outside);
} catch (const Error& error) {
  fail(path, ": ", error.what());
} catch (const std::bad_alloc&) {
  fail(path, ": the model does not fit in memory");
}

}  // namespace

ModulePtr importOnnx(const std::string& path, OutsideData outside) {
  const auto file = MappedFile::open(path);
  return importBytes(file->bytes(), path, outside, file.get());
}

ModulePtr importOnnxBytes(std::string_view bytes, const std::string& path, OutsideData outside) {
  return importBytes(bytes, path, outside, nullptr);
}

}  // namespace irscope
