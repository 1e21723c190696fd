#include "core/compiler/sources/onnx/upgrade.h"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ops/interpolation.h"

namespace irscope {
namespace {

class Upgrader {
 public:
  Upgrader(Node& node, const UpgradeContext& context)
      : node_(node), attributes_(node.attributes), context_(context) {}

  bool run() {
    if (hasNoCurrentForm()) return false;
    alignOldBroadcast();
    if (context_.opset < 9)
      for (const char* name :
           {"consumed_inputs", "is_test", "broadcast", "spatial", "output_sequence"})
        attributes_.erase(name);
    renameOldAttributes();
    moveAttributesToOperands();
    keepOldDefaults();
    if (node_.op == "Upsample" || before("Resize", 11)) upgradeResize();
    if (node_.op == "Scatter") node_.op = "ScatterElements";
    return true;
  }

 private:
  bool before(std::string_view op, int64_t opset) const {
    return node_.op == op && context_.opset < opset;
  }

  bool hasNoCurrentForm() const {
    const bool normalizesOddly = attributes_.integer("spatial", 1) == 0 || node_.results.size() > 1;
    const auto mask = node_.results.size() > 1 ? node_.results[1].declared : nullptr;
    const bool hasOldMask = before("Dropout", 10) && mask && isFloat(mask->dtype);
    return before("Scan", 9) || before("GroupNormalization", 21) || before("Tile", 6) ||
           before("MeanVarianceNormalization", 9) || hasOldMask ||
           (before("BatchNormalization", 14) && normalizesOddly);
  }

  /// Before opset 7, the second operand lined up from an axis on, and not with the last axes.
  /// Import knows no ranks, so ops append the 1s; fold-constants removes them again.
  void alignOldBroadcast() {
    const bool isFromAxis =
        context_.opset < 7 && attributes_.integer("broadcast") != 0 && attributes_.has("axis");
    if ((!isFromAxis && !before("PRelu", 7)) || !node_.operand(0) || !node_.operand(1)) return;
    const int64_t axis = attributes_.integer("axis", 1);
    attributes_.erase("axis");
    if (context_.dataOf(node_.operand(1)).size() == 1) return;
    const auto op = [&](std::string_view kind, std::vector<Value> operands,
                        Attributes attributes = {}) {
      return context_.addOp(kind, std::move(operands), std::move(attributes));
    };
    const auto number = [&](int64_t value) {
      return context_.addConstant(Tensor::ofInts({value}), "count");
    };
    const Value shape = op("Shape", {node_.operand(1)});
    const Value remaining =
        axis < 0 ? number(-axis)
                 : op("Sub", {op("Shape", {op("Shape", {node_.operand(0)})}), number(axis)});
    const Value missing = op("Max", {op("Sub", {remaining, op("Shape", {shape})}), number(0)});
    const Value ones = op("ConstantOfShape", {missing}, {{"value", Tensor::ofInts({1})}});
    node_.operands[1] =
        op("Reshape", {node_.operand(1), op("Concat", {shape, ones}, {{"axis", int64_t{0}}})});
  }

  void renameOldAttributes() {
    if (before("Pad", 2) && attributes_.has("paddings")) {
      attributes_.set("pads", attributes_.integers("paddings"));
      attributes_.erase("paddings");
    }
    if ((before("LpPool", 2) || before("GlobalLpPool", 2)) && attributes_.has("p"))
      attributes_.set("p", static_cast<int64_t>(std::clamp(attributes_.real("p"), 0.0, 1e9)));
    if (const Attribute* to = attributes_.find("to");
        before("Cast", 6) && to && std::holds_alternative<std::string>(*to)) {
      onnx::TensorProto::DataType code{};
      if (onnx::TensorProto::DataType_Parse(attributes_.text("to"), &code))
        attributes_.set("to", int64_t{code});
    }
    if (before("Upsample", 7) && !attributes_.has("scales")) {
      attributes_.set("scales", std::vector{1.0, 1.0, attributes_.real("height_scale", 1),
                                            attributes_.real("width_scale", 1)});
      attributes_.erase("height_scale");
      attributes_.erase("width_scale");
    }
  }

  void setOperand(size_t index, Tensor data, std::string_view attribute) {
    node_.operands.resize(std::max(node_.operands.size(), index + 1));
    node_.operands[index] = context_.addConstant(std::move(data), attribute);
    attributes_.erase(attribute);
  }
  void moveInts(std::string_view name, size_t operand) {
    if (attributes_.has(name))
      setOperand(operand, Tensor::ofInts(attributes_.integers(name)), name);
  }
  void moveReal(std::string_view name, size_t operand, DType dtype) {
    if (attributes_.has(name))
      setOperand(operand, Tensor::scalar(dtype, attributes_.real(name)), name);
  }

  void moveBound(std::string_view name, size_t operand) {
    if (!attributes_.has(name)) return;
    const double value = attributes_.real(name);
    moveReal(name, operand, context_.floatType);
    context_.untyped->push_back({node_.id, node_.operands[operand].node, value});
  }

  void moveAttributesToOperands() {
    if (before("Reshape", 5)) moveInts("shape", 1);
    if (before("Split", 13)) moveInts("split", 1);
    if (before("Dropout", 12)) moveReal("ratio", 1, DType::F32);
    if (before("TopK", 10)) setOperand(1, Tensor::ofInts({attributes_.integer("k")}), "k");
    if (before("DFT", 20))
      setOperand(2, Tensor::ofInts({attributes_.integer("axis", 1)}).reshaped({}), "axis");
    if (before("Squeeze", 13) || before("Unsqueeze", 13) ||
        (node_.op.starts_with("Reduce") && context_.opset < 18))
      moveInts("axes", 1);
    if (before("Slice", 10)) {
      moveInts("starts", 1);
      moveInts("ends", 2);
      moveInts("axes", 3);
    }
    if (before("Pad", 11)) {
      moveInts("pads", 1);
      if (attributes_.real("value") == 0) attributes_.erase("value");
      moveBound("value", 2);
    }
    if (before("Clip", 11)) {
      moveBound("min", 1);
      moveBound("max", 2);
    }
  }

  void keepOldDefaults() {
    if (before("Concat", 4)) attributes_.set("axis", attributes_.integer("axis", 1));
    if (before("Selu", 6)) {
      attributes_.set("alpha", attributes_.real("alpha", 1.6732F));
      attributes_.set("gamma", attributes_.real("gamma", 1.0507F));
    }
    if (before("RoiAlign", 16))
      attributes_.set("coordinate_transformation_mode", "output_half_pixel");
    if (before("GridSample", 20) && attributes_.text("mode").starts_with("bi"))
      attributes_.set("mode", attributes_.text("mode").substr(2));
    if (before("Softmax", 13) || before("LogSoftmax", 13) || before("Hardmax", 13)) {
      attributes_.set("axis", attributes_.integer("axis", 1));
      if (attributes_.integer("axis") != -1) attributes_.set("flatten", int64_t{1});
    }
  }

  void upgradeResize() {
    if (const auto scales = attributes_.reals("scales"); !scales.empty())
      setOperand(1, Tensor::fromDoubles(DType::F32, {std::ssize(scales)}, scales), "scales");
    const Tensor scales = context_.dataOf(node_.operand(1));
    const auto mayHave = [&](bool (*test)(double)) {
      return !scales || std::ranges::any_of(scales.toDoubles(), test);
    };
    const bool shrinks = node_.op == "Resize" && mayHave([](double scale) { return scale < 1; });
    const bool grows = mayHave([](double scale) { return scale > 1; });
    node_.op = "Resize";
    node_.operands = {node_.operand(0), Value{}, node_.operand(1)};
    if (attributes_.text("mode") == "bilinear") attributes_.set("mode", "linear");
    attributes_.set("coordinate_transformation_mode", "asymmetric");
    attributes_.set(
        "nearest_mode",
        std::string(!shrinks                                                    ? "floor"
                    : grows && attributes_.text("mode", "nearest") == "nearest" ? kRoundingByScale
                                                                                : "ceil"));
  }

  Node& node_;
  Attributes& attributes_;
  const UpgradeContext& context_;
};

}  // namespace

bool upgradeNode(Node& node, const UpgradeContext& context) {
  return Upgrader(node, context).run();
}

ModulePtr withTypedBounds(const ModulePtr& module, const std::vector<UntypedBound>& bounds) {
  if (bounds.empty()) return module;
  const ModulePtr typed = withTypes(module);
  Rewriter rewriter(module);
  for (const auto& [user, constant, value] : bounds) {
    const Node* node = typed->find(user);
    const DType dtype =
        node && node->operand(0) ? typed->type(node->operand(0)).dtype : DType::Unknown;
    if (!isNumeric(dtype) || dtype == module->node(constant).data.dtype()) continue;
    rewriter.transact("type-bound", {}, [&] {
      rewriter.update(constant, [&](Node& bound) {
        bound.data = Tensor::scalar(dtype, value);
        bound.results[0].type = Type::of(bound.data);
      });
    });
  }
  return rewriter.finish().module;
}

}  // namespace irscope
