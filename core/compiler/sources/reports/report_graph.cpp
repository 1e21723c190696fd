#include "core/compiler/sources/reports/report_graph.h"

#include <set>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/ops/standard/onnx_inference.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/error.h"
#include "core/support/topological_order.h"

namespace irscope::reports {
namespace {

/// The ONNX op that a kernel is mainly, so that it gets that op's colour.
std::string kindOfLayer(const std::string& op) {
  if (isStandardOp(op)) return op;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kStems{
      {{"conv", "Conv"},
       {"pool", "MaxPool"},
       {"concat", "Concat"},
       {"matmul", "MatMul"},
       {"gemm", "Gemm"},
       {"fullyconnected", "Gemm"},
       {"softmax", "Softmax"},
       {"slice", "Slice"},
       {"resize", "Resize"}}};
  const std::string name = lowercase(op);
  for (const auto& [stem, kind] : kStems)
    if (dumps::contains(name, stem) && !dumps::contains(name, "convert")) return std::string(kind);
  return {};
}

Attributes attributesOf(const ReportedLayer& layer) {
  Attributes attributes;
  for (const auto& [key, text] : {std::pair{"device", &layer.device},
                                  {"precision", &layer.precision},
                                  {"reason", &layer.reason}})
    if (!text->empty()) attributes.set(key, *text);
  if (layer.milliseconds) attributes.set("milliseconds", *layer.milliseconds);
  if (layer.cycles) attributes.set("cycles", *layer.cycles);
  return attributes;
}

class GraphMaker {
 public:
  explicit GraphMaker(const ToolReport& report)
      : layers_(report.layers), listsWeights_(report.namesResults), needs_(layers_.size()) {}

  ReportGraph run(size_t firstId) && {
    for (size_t id = 1; id < firstId; ++id) builder_.add(Role::Structure, {});
    Node& root = builder_.add(Role::Module, "module");
    Node& function = builder_.add(Role::Function, "func", "main");
    for (const ReportedLayer& layer : layers_) addOp(layer);
    for (size_t i = 0; i < layers_.size(); ++i) link(i);
    const auto sorted = sortTopologically(needs_);
    if (sorted.cycle) fail("the layer '", layers_[*sorted.cycle].name, "' depends on itself");
    for (const size_t i : sorted.order) body_.nodes.push_back(graph_.layers[i]);

    Node& end = builder_.add(Role::Terminator, "return");
    for (const auto& [name, writers] : writers_)
      if (!read_.contains(name)) end.operands.push_back(writers.back().second);
    body_.nodes.push_back(end.id);
    function.regions = {{"body", {std::move(body_)}}};
    root.regions = {{"", {{.nodes = {function.id}}}}};
    graph_.module =
        builder_.finish(root.id, {.isDump = true, .entry = function.id, .inferred = true});
    return std::move(graph_);
  }

 private:
  void addOp(const ReportedLayer& layer) {
    const size_t index = graph_.layers.size();
    Node& node = builder_.add(Role::Op, layer.op.empty() ? "Layer" : layer.op,
                              layer.name.empty() ? cat("layer ", index) : layer.name);
    node.kind = kindOfLayer(layer.op);
    node.attributes = attributesOf(layer);
    for (const ReportedTensor& output :
         layer.outputs.empty() ? std::vector<ReportedTensor>(1) : layer.outputs) {
      if (!output.name.empty())
        writers_[output.name].emplace_back(index, node.result(node.results.size()));
      node.results.push_back({output.name.empty() ? node.name : output.name, output.type});
    }
    graph_.layers.push_back(node.id);
  }

  /// Several layers may write one tensor, as the parts of a Concat do.
  void link(size_t index) {
    Node& node = builder_.at(graph_.layers[index]);
    for (const ReportedTensor& input : layers_[index].inputs) {
      if (input.name.empty()) continue;
      read_.insert(input.name);
      const auto written = writers_.find(input.name);
      if (written == writers_.end()) {
        node.operands.push_back(argumentFor(input));
        continue;
      }
      for (const auto& [writer, value] : written->second) {
        if (writer == index || (writer > index && written->second.size() > 1)) continue;
        node.operands.push_back(value);
        needs_[index].push_back(writer);
      }
    }
    // A kernel lists no weights, and what is added to its result must not be taken for them.
    if (!listsWeights_ && isHeavy(node) && node.operands.size() > 1)
      node.operands.insert(node.operands.begin() + 1, Value{});
  }

  Value argumentFor(const ReportedTensor& tensor) {
    Value& value = arguments_[tensor.name];
    if (value) return value;
    Node& argument = builder_.add(Role::Argument, "Input", tensor.name);
    argument.results.push_back({tensor.name, tensor.type});
    body_.arguments.push_back(argument.id);
    return value = argument.result();
  }

  const std::vector<ReportedLayer>& layers_;
  bool listsWeights_;
  /// For each layer, those that it reads.
  std::vector<std::vector<size_t>> needs_;
  ModuleBuilder builder_;
  Block body_;
  ReportGraph graph_;
  std::map<std::string, std::vector<std::pair<size_t, Value>>> writers_;
  std::map<std::string, Value> arguments_;
  std::set<std::string> read_;
};

}  // namespace

ReportGraph graphOf(const ToolReport& report, size_t firstId) {
  return GraphMaker(report).run(firstId);
}

}  // namespace irscope::reports
