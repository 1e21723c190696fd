#include "core/compiler/sources/onnx/export.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <set>
#include <unordered_map>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/standard/export_opset.h"
#include "core/compiler/ops/standard/protos.h"
#include "core/compiler/sources/onnx/checker.h"
#include "core/compiler/sources/onnx/envelope.h"
#include "core/compiler/sources/onnx/export_expansions.h"
#include "core/compiler/sources/onnx/spelling.h"
#include "core/platform/files.h"
#include "core/support/error.h"

namespace irscope {
namespace {

std::string domainOf(const Node& function) {
  return function.domain.empty() ? "local" : function.domain;
}

/// The inferred type where it says enough, else what the file declared.
const Type& bestType(const Result& result) {
  const bool complete = result.type.dims && result.type.dtype != DType::Unknown;
  return complete || !result.declared ? result.type : *result.declared;
}

/// No inferred shape: ONNX Runtime would hold it against branches that never run.
Type typeInRegion(const Result& result) {
  return result.declared ? *result.declared
                         : Type{.kind = result.type.kind, .dtype = result.type.dtype};
}

/// Writes one model. ONNX wants each name defined once, in whatever scope.
class Exporter {
 public:
  /// With a `dataFile`, large initializers refer to that, and `externalData` is what it must hold.
  explicit Exporter(const Module& module, SaveOptions options = {}, std::string dataFile = {})
      : module_(module), options_(std::move(options)), dataFile_(std::move(dataFile)) {
    if (options_.opset) envelope_.emplace(module);
  }

  int64_t irVersion() const { return model_.ir_version(); }

  const std::vector<std::string_view>& externalData() const { return external_.pieces; }

  std::string entry(const Node& function) {
    const Block& block = function.body();
    const std::vector<Value> results = module_.resultsOf(block);
    const auto outputs = module_.node(block.nodes.back()).attributes.texts("names");
    graph().set_name(function.name.empty() ? "main" : function.name);
    for (const NodeId id : block.arguments) {
      describeValue(*graph().add_input(), name({id, 0}), bestType(module_.node(id).results[0]));
    }
    for (size_t i = 0; i < results.size(); ++i) reserveOutput(outputs[i], results[i]);

    // Users ask for these by name, so they choose before the values in regions.
    const std::vector<const Node*> nodes = module_.ungrouped(block);
    std::set<std::string> computed;
    for (const Node* node : nodes) {
      for (const std::string& result : resultNames(*node)) computed.insert(result);
    }
    for (const Node* node : nodes) {
      if (node->isOp()) addOp(*graph().mutable_node(), *node);
      if (holdsData(*node)) addWeights(*node);
    }

    std::set<std::string> listed;
    for (size_t i = 0; i < results.size(); ++i) {
      const std::string& source = name(results[i]);
      if (listed.insert(outputs[i]).second && source != outputs[i]) {
        addPlain(*graph().mutable_node(), "Identity", {source}, outputs[i]);
      }
      describeValue(*graph().add_output(), outputs[i], bestType(resultOf(results[i])));
    }
    if (envelope_) describeInnerValues(nodes, listed);
    for (const std::string& extra : options_.extraOutputs) {
      if (computed.contains(extra) && listed.insert(extra).second) {
        graph().add_output()->set_name(extra);
      }
    }
    return finish();
  }

  std::string single(const Node& node, std::span<const NodeInput> inputs) {
    graph().set_name("node");
    if (keepsOldMeaning(node)) oldOpset_ = declaredOpset("");
    for (const NodeInput& input : inputs) {
      const std::string& inputName = name(input.value);
      if (input.constant) {
        addInitializer(inputName, input.constant);
      } else if (input.isEmptySequence) {
        onnx::NodeProto& empty = addPlain(*graph().mutable_node(), "SequenceEmpty", {}, inputName);
        writeAttribute(*empty.add_attribute(), "dtype", static_cast<int64_t>(input.type.dtype));
      } else {
        describeValue(*graph().add_input(), inputName, input.type);
      }
    }
    addOp(*graph().mutable_node(), node);
    for (const std::string& result : resultNames(node)) {
      if (!result.empty()) graph().add_output()->set_name(result);
    }
    return finish();
  }

 private:
  onnx::GraphProto& graph() { return *model_.mutable_graph(); }

  const Result& resultOf(Value value) const {
    value = module_.throughGroups(value);
    return module_.producer(value).results[value.index];
  }

  std::string freshName(const std::string& wanted) {
    return uniqueName(taken_, wanted.empty() ? "value" : wanted);
  }

  /// Counts on from the last suffix, so that many equal names stay linear.
  static std::string uniqueName(std::unordered_map<std::string, int>& taken,
                                const std::string& wanted) {
    std::string candidate = wanted;
    while (!taken.emplace(candidate, 0).second) candidate = cat(wanted, '_', ++taken[wanted]);
    return candidate;
  }

  const std::string& name(Value value) {
    std::string& known = names_[value ? module_.throughGroups(value) : value];
    if (value && known.empty()) known = freshName(resultOf(value).name);
    return known;
  }

  void reserveOutput(const std::string& output, Value value) {
    if (taken_.emplace(output, 0).second && resultOf(value).name == output) {
      names_.emplace(module_.throughGroups(value), output);
    }
  }

  std::vector<std::string> resultNames(const Node& node) {
    std::vector<std::string> results(node.results.size());
    for (uint32_t i = 0; i < results.size(); ++i) {
      if (!node.results[i].name.empty()) results[i] = name(node.result(i));
    }
    while (!results.empty() && results.back().empty()) results.pop_back();
    return results;
  }

  void addWeights(const Node& node) {
    onnx::TensorProto& tensor = addInitializer(name(node.result()), dataOf(node));
    if (!envelope_) return;
    writeNotes(tensor, node.notes);
    const bool isDefault =
        node.role == Role::Parameter && module_.info().defaults.contains(node.id);
    if (isDefault || userIrVersion() < 4)
      describeValue(*graph().add_input(), tensor.name(), Type::shapedLike(node.data));
  }

  /// No tool can infer what comes out of an op that it does not know.
  void describeInnerValues(const std::vector<const Node*>& nodes,
                           const std::set<std::string>& outputs) {
    for (const Node* node : nodes) {
      for (uint32_t i = 0; node->isOp() && i < node->results.size(); ++i) {
        const Result& result = node->results[i];
        if (result.name.empty() || outputs.contains(name(node->result(i)))) continue;
        if (envelope_->describes(result.name) ||
            (result.declared && !node->domain.empty() && !isChannelsLastOp(*node)))
          describeValue(*graph().add_value_info(), name(node->result(i)), bestType(result));
      }
    }
  }

  int64_t userIrVersion() const {
    const bool isOwn = *options_.opset == declaredOpset("") && envelope_->irVersion() > 0;
    constexpr int64_t kWithFunctions = 8;
    if (isOwn) return envelope_->irVersion();
    return std::max(irVersionOf(*options_.opset),
                    module_.root().body().nodes.size() > 1 ? kWithFunctions : 0);
  }

  onnx::TensorProto& addInitializer(const std::string& valueName, const Tensor& data) {
    onnx::TensorProto& tensor = *graph().add_initializer();
    tensor.set_name(valueName);
    constexpr size_t kLeastExternal = 1024;  // Shape inference reads the small ones.
    if (dataFile_.empty() || data.byteSize() < kLeastExternal)
      writeTensor(tensor, data);
    else
      writeExternalTensor(tensor, data, dataFile_, external_);
    return tensor;
  }

  void addOp(NodeList& nodes, const Node& node) {
    onnx::NodeProto proto;
    proto.set_name(uniqueName(takenByNodes_, node.name));
    if (envelope_) writeNotes(proto, node.notes);
    for (const Value operand : node.operands) proto.add_input(name(operand));
    for (const std::string& result : resultNames(node)) proto.add_output(result);
    if (node.callee.empty()) {
      describeOp(proto, node);
    } else {
      describeCall(proto, node);
    }
    if (!proto.domain().empty()) domains_.insert(proto.domain());
    appendExpanded(nodes, std::move(proto), module_, node, options_,
                   [&](const std::string& wanted) { return freshName(wanted); });
  }

  void describeOp(onnx::NodeProto& proto, const Node& node) {
    proto.set_op_type(node.op);
    proto.set_domain(isChannelsLastOp(node) ? "" : node.domain);
    if (proto.domain().empty()) standardOps_.push_back(&node);
    for (const auto& [key, value] : node.attributes) {
      writeAttribute(*proto.add_attribute(), key, value);
    }
    for (const Region& region : node.regions) {
      onnx::AttributeProto& attribute = *proto.add_attribute();
      attribute.set_name(region.name);
      attribute.set_type(onnx::AttributeProto::GRAPH);
      writeRegion(*attribute.mutable_g(), region);
    }
  }

  /// Functions are specialised per call, so a call needs no attributes.
  void describeCall(onnx::NodeProto& proto, const Node& call) {
    if (functions_.empty()) {
      for (const Node* function : module_.functions()) functions_[function->name] = function;
    }
    const auto found = functions_.find(call.callee);
    if (found == functions_.end())
      fail(describe(call), " calls '", call.callee, "', which is missing");
    proto.set_op_type(call.callee);
    proto.set_domain(domainOf(*found->second));
    if (calledNames_.insert(call.callee).second) called_.push_back(found->second);
  }

  /// Gives the names of the block's results. Each is the output of a node of its own.
  std::vector<std::string> writeBody(NodeList& nodes, const Block& block) {
    std::set<Value> unclaimed;
    for (const Node* node : module_.ungrouped(block)) {
      if (holdsData(*node)) {
        onnx::NodeProto& constant = addPlain(nodes, "Constant", {}, name(node->result()));
        writeAttribute(*constant.add_attribute(), "value", dataOf(*node));
      } else if (node->isOp()) {
        addOp(nodes, *node);
        for (uint32_t i = 0; i < node->results.size(); ++i) unclaimed.insert(node->result(i));
      }
    }
    std::vector<std::string> outputs;
    for (const Value value : module_.resultsOf(block)) {
      if (unclaimed.erase(module_.throughGroups(value)) > 0) {
        outputs.push_back(name(value));
      } else {
        outputs.push_back(freshName(name(value)));
        addPlain(nodes, "Identity", {name(value)}, outputs.back());
      }
    }
    return outputs;
  }

  void writeRegion(onnx::GraphProto& proto, const Region& region) {
    const Block& block = region.blocks.front();
    proto.set_name(region.name);
    for (const NodeId id : block.arguments) {
      describeValue(*proto.add_input(), name({id, 0}), typeInRegion(resultOf({id, 0})));
    }
    const std::vector<std::string> outputs = writeBody(*proto.mutable_node(), block);
    const std::vector<Value> results = module_.resultsOf(block);
    for (size_t i = 0; i < results.size(); ++i) {
      describeValue(*proto.add_output(), outputs[i], typeInRegion(resultOf(results[i])));
    }
  }

  void writeFunction(onnx::FunctionProto& proto, const Node& function) {
    proto.set_name(function.name);
    proto.set_domain(domainOf(function));
    if (envelope_) writeNotes(proto, function.notes);
    for (const NodeId id : function.body().arguments) proto.add_input(name({id, 0}));
    for (const std::string& output : writeBody(*proto.mutable_node(), function.body())) {
      proto.add_output(output);
    }
  }

  int64_t declaredOpset(const std::string& domain) const {
    const auto& declared = module_.info().opsets;
    return declared.contains(domain) ? declared.at(domain) : 1;
  }

  template <typename Proto>
  void importOpsets(Proto& proto, int64_t standard) const {
    proto.add_opset_import()->set_version(standard);
    for (const std::string& domain : domains_) {
      onnx::OperatorSetIdProto& opset = *proto.add_opset_import();
      opset.set_domain(domain);
      opset.set_version(declaredOpset(domain));
    }
  }

  std::string finish() {
    while (!called_.empty()) {
      const Node* function = called_.back();
      called_.pop_back();
      writeFunction(*model_.add_functions(), *function);
    }
    const int64_t opset = options_.opset
                              ? *options_.opset
                              : oldOpset_.value_or(exportOpsetFor(standardOps_, declaredOpset("")));
    for (onnx::FunctionProto& function : *model_.mutable_functions()) importOpsets(function, opset);
    importOpsets(model_, opset);
    model_.set_ir_version(envelope_ ? userIrVersion() : kExportIrVersion);
    model_.set_producer_name("irscope");
    if (envelope_) envelope_->wrap(model_);
    if (const std::string fault = options_.original.empty() ? "" : checkerFaultOf(model_);
        !fault.empty() && passesChecker(options_.original))
      fail(
          "ONNX's checker accepts the original but would reject the export, so nothing was "
          "written: ",
          fault);
    if (model_.ByteSizeLong() > INT_MAX) {
      fail("the model takes ", byteSize(model_.ByteSizeLong()), ", and an ONNX file holds 2 GiB");
    }
    return model_.SerializeAsString();
  }

  const Module& module_;
  SaveOptions options_;
  std::optional<Envelope> envelope_;
  std::optional<int64_t> oldOpset_;
  std::string dataFile_;
  ExternalData external_;
  onnx::ModelProto model_;
  std::unordered_map<Value, std::string> names_;
  std::unordered_map<std::string, int> taken_;
  std::unordered_map<std::string, int> takenByNodes_;
  std::set<std::string> domains_;
  std::vector<const Node*> standardOps_;
  std::unordered_map<std::string, const Node*> functions_;
  std::set<std::string> calledNames_;
  /// Those that are still to be written.
  std::vector<const Node*> called_;
};

ModulePtr exportable(const ModulePtr& module) {
  if (module->isDump()) fail("only a model can be exported as ONNX, not a dump");
  return withTypes(module);
}

}  // namespace

std::string exportOnnx(const ModulePtr& module, const std::vector<std::string>& extraOutputs) {
  const ModulePtr typed = exportable(module);
  const SaveOptions options{.extraOutputs = extraOutputs};
  return Exporter(*typed, options).entry(*typed->entry());
}

int64_t saveOnnx(const ModulePtr& module, const std::string& path, const SaveOptions& options) {
  namespace fs = std::filesystem;
  const ModulePtr typed = exportable(module);
  const int64_t bytes = weightBytesOf(*typed);
  const fs::path dataPath = bytes > options.mostInlineBytes ? path + ".data" : "";
  if (!dataPath.empty() && pathExists(dataPath) && !pathExists(path))
    fail(dataPath.string(), ": exists, and the weights would replace it; choose another name");

  Exporter exporter(*typed, options, dataPath.filename());
  const std::string model = exporter.entry(*typed->entry());
  failIfFilesAreCut();
  if (!dataPath.empty()) writeFileAtomically(dataPath, exporter.externalData());
  writeFileAtomically(path, model);
  return exporter.irVersion();
}

std::string exportNode(const Module& module, const Node& node, std::span<const NodeInput> inputs) {
  return Exporter(module).single(node, inputs);
}

std::string withExtraOutputs(std::string_view model, const std::vector<std::string>& names) {
  onnx::ModelProto proto;
  if (!proto.ParseFromString(model)) fail("the file is not a binary ONNX model");
  std::set<std::string> unlisted;
  for (const onnx::NodeProto& node : proto.graph().node()) {
    unlisted.insert(node.output().begin(), node.output().end());
  }
  for (const onnx::ValueInfoProto& output : proto.graph().output()) unlisted.erase(output.name());
  for (const std::string& name : names) {
    if (unlisted.erase(name) > 0) proto.mutable_graph()->add_output()->set_name(name);
  }
  return proto.SerializeAsString();
}

}  // namespace irscope
