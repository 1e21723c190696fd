#include "core/compiler/sources/onnx/upgrade.h"

#include <algorithm>

namespace irscope {
namespace {

class Upgrader {
 public:
  Upgrader(Node& node, const UpgradeContext& context)
      : node_(node), attributes_(node.attributes), context_(context) {}

  bool run() {
    if (hasNoCurrentForm()) return false;
    if (context_.opset < 9)
      for (const char* name :
           {"consumed_inputs", "is_test", "broadcast", "spatial", "output_sequence"})
        attributes_.erase(name);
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
    const bool broadcastsFromAxis =
        attributes_.integer("broadcast") != 0 && attributes_.has("axis");
    const bool normalizesOddly = attributes_.integer("spatial", 1) == 0 || node_.results.size() > 1;
    return broadcastsFromAxis || before("Scan", 9) || before("GroupNormalization", 21) ||
           before("PRelu", 7) || before("Upsample", 7) ||
           (before("BatchNormalization", 14) && normalizesOddly);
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
      moveReal("value", 2, context_.floatType);
    }
    if (before("Clip", 11)) {
      moveReal("min", 1, context_.floatType);
      moveReal("max", 2, context_.floatType);
    }
  }

  void keepOldDefaults() {
    if (before("Split", 18) && !node_.operand(1))
      attributes_.set("num_outputs", std::ssize(node_.results));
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
    const bool shrinks =
        scales && std::ranges::any_of(scales.toDoubles(), [](double scale) { return scale < 1; });
    node_.op = "Resize";
    node_.operands = {node_.operand(0), Value{}, node_.operand(1)};
    if (attributes_.text("mode") == "bilinear") attributes_.set("mode", "linear");
    attributes_.set("coordinate_transformation_mode", "asymmetric");
    attributes_.set("nearest_mode", shrinks ? "ceil" : "floor");
  }

  Node& node_;
  Attributes& attributes_;
  const UpgradeContext& context_;
};

}  // namespace

bool upgradeNode(Node& node, const UpgradeContext& context) {
  return Upgrader(node, context).run();
}

}  // namespace irscope
