#include "core/compiler/sources/onnx/export_expansions.h"

#include "core/compiler/analysis/validity.h"
#include "core/compiler/ir/lookup.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/family.h"
#include "core/compiler/ops/interpolation.h"
#include "core/compiler/ops/standard/export_opset.h"
#include "core/compiler/ops/standard/protos.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// One op, and the nodes that are put ahead of it and behind it.
class Sandwich {
 public:
  Sandwich(NodeList& nodes, onnx::NodeProto op, const NameMaker& freshName)
      : nodes_(nodes), op_(std::move(op)), freshName_(freshName) {}

  const onnx::NodeProto& op() const { return op_; }

  void addAttribute(const std::string& name, const Attribute& value) {
    writeAttribute(*op_.add_attribute(), name, value);
  }

  void dropAttribute(std::string_view name) {
    auto& attributes = *op_.mutable_attribute();
    const auto isNamed = [&](const onnx::AttributeProto& a) { return a.name() == name; };
    attributes.erase(std::remove_if(attributes.begin(), attributes.end(), isNamed),
                     attributes.end());
  }

  /// A value from an operand as it now stands.
  std::string derive(int operand, const std::string& kind, const Attributes& attributes = {}) {
    std::string name = freshName_(cat(op_.name(), '/', kind, operand));
    write(addPlain(nodes_, kind, {op_.input(operand)}, name), attributes);
    return name;
  }

  void before(int operand, const std::string& kind, const Attributes& attributes) {
    op_.set_input(operand, derive(operand, kind, attributes));
  }

  /// Passes an operand through a Reshape to its own shape, whose rank inference cannot tell.
  void hideShape(int operand) {
    const auto add = [&](const char* kind,
                         const std::vector<std::string>& inputs) -> onnx::NodeProto& {
      return addPlain(nodes_, kind, inputs, freshName_(cat(op_.name(), '/', kind, operand)));
    };
    const std::string shape = derive(operand, "Shape");
    const std::string all = add("Equal", {shape, shape}).output(0);
    const std::string hidden = add("Compress", {shape, all}).output(0);
    op_.set_input(operand, add("Reshape", {op_.input(operand), hidden}).output(0));
  }

  onnx::NodeProto& after(int result, const std::string& kind, const Attributes& attributes) {
    const std::string raw = freshName_(cat(op_.output(result), "/before", kind));
    onnx::NodeProto& node = addPlain(behind_, kind, {raw}, op_.output(result));
    write(node, attributes);
    op_.set_output(result, raw);
    return node;
  }

  void finish() {
    nodes_.Add(std::move(op_));
    for (int i = behind_.size(); i-- > 0;) nodes_.Add(std::move(behind_[i]));
  }

 private:
  static void write(onnx::NodeProto& node, const Attributes& attributes) {
    for (const auto& [name, value] : attributes) writeAttribute(*node.add_attribute(), name, value);
  }

  NodeList& nodes_;
  onnx::NodeProto op_;
  const NameMaker& freshName_;
  /// The outermost first.
  NodeList behind_;
};

void widenBf16(Sandwich& sandwich, const Module& module, const Node& node) {
  if (standardKind(node).empty() || familyOf(node) == Family::Control ||
      familyOf(node) == Family::Quantization)
    return;
  const auto isBf16 = [&](Value value) {
    return value && module.type(value).kind == TypeKind::Tensor &&
           module.type(value).dtype == DType::BF16;
  };
  const auto to = [](DType dtype) { return Attributes{{"to", static_cast<int64_t>(dtype)}}; };
  if (std::ranges::none_of(node.operands, isBf16)) return;
  for (int i = 0; i < sandwich.op().input_size(); ++i)
    if (isBf16(node.operand(i))) sandwich.before(i, "Cast", to(DType::F32));
  for (int i = 0; i < sandwich.op().output_size(); ++i)
    if (isBf16(node.result(i))) sandwich.after(i, "Cast", to(DType::BF16));
}

/// Pinned sizes can break a branch that is never taken with them, and ONNX Runtime would refuse the
/// whole model for it. This way the node fails only if it runs.
void deferFailure(Sandwich& sandwich, const Module& module, const Node& node) {
  if (!ownerOf(module, node.id).is("If") || resultTypesIfValid(module, node)) return;
  for (int i = 0; i < sandwich.op().input_size(); ++i)
    if (node.operand(i) && module.type(node.operand(i)).kind == TypeKind::Tensor &&
        !module.constant(node.operand(i)))
      sandwich.hideShape(i);
}

void turnChannelsFirst(Sandwich& sandwich) {
  sandwich.dropAttribute("layout");
  sandwich.before(0, "Transpose", {{"perm", kToNchw}});
  sandwich.after(0, "Transpose", {{"perm", kToNhwc}});
}

/// Softmax and its kin before opset 13 worked on the input flattened to a matrix.
void flattenAround(Sandwich& sandwich, const Node& node, int opset) {
  sandwich.dropAttribute("flatten");
  sandwich.dropAttribute("axis");
  const std::string shape = sandwich.derive(0, "Shape");
  sandwich.before(0, "Flatten", {{"axis", node.attributes.integer("axis", 1)}});
  sandwich.after(0, "Reshape", opset < 14 ? Attributes{} : Attributes{{"allowzero", int64_t{1}}})
      .add_input(shape);
}

}  // namespace

onnx::NodeProto& addPlain(NodeList& nodes, const std::string& op,
                          const std::vector<std::string>& inputs, const std::string& output) {
  onnx::NodeProto& node = *nodes.Add();
  node.set_op_type(op);
  node.mutable_input()->Add(inputs.begin(), inputs.end());
  node.add_output(output);
  return node;
}

void appendExpanded(NodeList& nodes, onnx::NodeProto proto, const Module& module, const Node& node,
                    const SaveOptions& options, const NameMaker& freshName) {
  Sandwich sandwich(nodes, std::move(proto), freshName);
  if (sandwich.op().input_size() > 0 && sandwich.op().output_size() > 0 && node.callee.empty()) {
    deferFailure(sandwich, module, node);
    if (!options.keepsBf16Ops) widenBf16(sandwich, module, node);
    if (isChannelsLastOp(node)) turnChannelsFirst(sandwich);
    if (node.domain.empty() && node.attributes.has("flatten"))
      flattenAround(sandwich, node, options.opset.value_or(kExportOpset));
    if (node.is("Resize") && node.attributes.text("nearest_mode") == kRoundingByScale)
      fail(describe(node),
           " rounds as only opset 10 can, so it must be exported in a chosen opset");
    if (!options.opset && node.is("Split") && !node.operand(1) &&
        !node.attributes.has("num_outputs"))
      sandwich.addAttribute("num_outputs", std::ssize(node.results));
  }
  sandwich.finish();
}

}  // namespace irscope
