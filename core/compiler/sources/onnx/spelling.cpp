#include "core/compiler/sources/onnx/spelling.h"

#include <onnx/checker.h>
#include <onnx/defs/schema.h>

#include <algorithm>

#include "core/compiler/ir/rewriter.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/standard/defaults.h"
#include "core/support/error.h"
#include "core/support/text.h"

namespace irscope {
namespace {

const onnx::OpSchema* schemaIn(const std::string& op, int64_t opset) {
  return onnx::OpSchemaRegistry::Schema(op, static_cast<int>(std::min<int64_t>(opset, INT32_MAX)));
}

bool isExperimental(const std::string& op) {
  onnx::NodeProto proto;
  proto.set_op_type(op);
  return onnx::checker::check_is_experimental_op(proto);
}

/// "tensor(float)"; empty where the type is not known.
std::string typeNameOf(const Type& type) {
  if (type.dtype == DType::Unknown ||
      (type.kind != TypeKind::Tensor && type.kind != TypeKind::Sequence))
    return {};
  // Exports compute bf16 in f32.
  const DType dtype = type.dtype == DType::BF16 ? DType::F32 : type.dtype;
  const std::string tensor =
      cat("tensor(", lowercase(onnx::TensorProto::DataType_Name(static_cast<int>(dtype))), ')');
  return type.kind == TypeKind::Sequence ? cat("seq(", tensor, ')') : tensor;
}

class Speller {
 public:
  Speller(Rewriter& rewriter, Node& node, int opset, int64_t declared)
      : rewriter_(rewriter),
        node_(node),
        attributes_(node.attributes),
        opset_(opset),
        declared_(declared) {}

  void run() {
    const onnx::OpSchema* own = schemaIn(node_.op, declared_);
    // ONNX Runtime keeps some ops of its own in the default domain.
    const bool isForeign =
        !own && (opset_ == declared_ || !onnx::OpSchemaRegistry::Schema(node_.op));
    if (node_.kind.empty() && !isChannelsLastOp(node_) && own != schemaIn(node_.op, opset_))
      refuse("irscope knows its meaning only in opset ", declared_);
    if (isExperimental(node_.op) && opset_ != declared_) refuse("ONNX has withdrawn this op");
    if ((node_.kind.empty() && !isChannelsLastOp(node_)) || (isForeign && !isRenamed())) return;

    stated_ = attributesWithoutDefaults(node_);
    spellResize();
    moveOperandsToAttributes();
    restateDefaults();
    checkModes();
    while (!node_.operands.empty() && !node_.operands.back()) node_.operands.pop_back();
    if (before("ScatterElements", 11)) node_.op = "Scatter";
    checkAgainstSchema();
  }

 private:
  template <typename... Parts>
  [[noreturn]] void refuse(const Parts&... why) const {
    fail(describe(rewriter_.node(node_.id)), " cannot be written in opset ", opset_, ": ", why...);
  }

  bool before(std::string_view op, int opset) const { return node_.op == op && opset_ < opset; }
  bool isRenamed() const { return before("Resize", 10) || before("ScatterElements", 11); }

  /// Takes an operand away. Empty if there is none.
  Tensor take(size_t operand, std::string_view what) {
    if (!node_.operand(operand)) return {};
    Tensor data = knownData(rewriter_, std::exchange(node_.operands[operand], {}));
    if (!data) refuse("its ", what, " must be constant there");
    return data;
  }
  void moveInts(size_t operand, std::string_view name) {
    if (const Tensor data = take(operand, name); data.size() > 0)
      attributes_.set(name, data.toInts());
  }
  void moveInt(size_t operand, std::string_view name) {
    if (const Tensor data = take(operand, name); data.size() > 0)
      attributes_.set(name, data.toInts()[0]);
  }
  void moveReal(size_t operand, std::string_view name) {
    if (const Tensor data = take(operand, name); data.size() > 0) attributes_.set(name, data.at(0));
  }
  static bool isAll(const std::vector<int64_t>& values, int64_t value) {
    return std::ranges::count(values, value) == std::ssize(values);
  }

  void moveOperandsToAttributes() {
    if (before("Split", 13)) moveInts(1, "split");
    if (before("Squeeze", 13) || before("Unsqueeze", 13) || before("ReduceSum", 13) ||
        (node_.op.starts_with("Reduce") && node_.op != "ReduceSum" && opset_ < 18)) {
      moveInts(1, "axes");
      if (attributes_.has("axes")) attributes_.erase("noop_with_empty_axes");
    }
    if (before("TopK", 10)) moveInt(1, "k");
    if (before("DFT", 20)) {
      const Dims* dims = rewriter_.dims(node_.operand(0));
      attributes_.set("axis", dims ? std::ssize(*dims) - 2 : -2);
      moveInt(2, "axis");
    }
    if (before("Dropout", 12)) {
      moveReal(1, "ratio");
      if (const Tensor trains = take(2, "mode"); trains.size() > 0 && trains.at(0) != 0)
        refuse("it is in training mode");
      // ONNX Runtime fills the mask of the older op with false.
      if (declared_ >= 12 && node_.results.size() > 1 && rewriter_.useCount(node_.result(1)) > 0)
        refuse("its mask has no defined value there");
      attributes_.erase("seed");
    }
    if (before("Slice", 10)) {
      moveInts(1, "starts");
      moveInts(2, "ends");
      moveInts(3, "axes");
      if (const Tensor steps = take(4, "steps"); steps && !isAll(steps.toInts(), 1))
        refuse("it has steps");
    }
    if (before("Pad", 11)) {
      moveInts(1, "pads");
      moveReal(2, "value");
    }
    if (before("Clip", 11)) {
      moveReal(1, "min");
      moveReal(2, "max");
    }
  }

  void restateDefaults() {
    if (opset_ < 13 && (node_.op.ends_with("Softmax") || node_.op == "Hardmax")) {
      const Dims* dims = rewriter_.dims(node_.operand(0));
      const int64_t last = dims ? std::ssize(*dims) - 1 : -1;
      const int64_t axis = attributes_.integer("axis", -1);
      if (!attributes_.has("flatten") && axis != -1 && axis != last)
        refuse("the rank of its operand is not known");
      attributes_.set("axis", axis == -1 && opset_ < 11 ? last : axis);
      attributes_.erase("flatten");
    }
    if (node_.op == "Split" && opset_ >= 18 && !node_.operand(1))
      attributes_.set("num_outputs", std::ssize(node_.results));
    if (before("RoiAlign", 16)) {
      if (attributes_.text("coordinate_transformation_mode") != "output_half_pixel")
        refuse("it shifts its boxes by half a pixel");
      attributes_.erase("coordinate_transformation_mode");
    }
    if (const std::string mode = before("GridSample", 20) ? attributes_.text("mode") : "";
        mode == "linear" || mode == "cubic")
      attributes_.set("mode", "bi" + mode);
    if (before("QuantizeLinear", 13) || before("DequantizeLinear", 13)) {
      const auto scale = rewriter_.type(node_.operand(1)).staticShape();
      if (scale && elementCount(*scale) != 1) refuse("it has a scale for each channel");
      attributes_.erase("axis");
    }
  }

  /// Values of attributes that came later than the attributes.
  void checkModes() const {
    const auto check = [&](bool applies, std::string_view name, std::string_view value) {
      if (applies && attributes_.text(name) == value) refuse("it has no ", name, " '", value, '\'');
    };
    check(before("Pad", 19), "mode", "wrap");
    check(before("Resize", 19), "coordinate_transformation_mode", "half_pixel_symmetric");
    check(node_.op == "Resize" && opset_ >= 13 && declared_ < 13, "coordinate_transformation_mode",
          "tf_half_pixel_for_nn");
    for (const char* extreme : {"min", "max"})
      check(before("ScatterND", 18) || before("ScatterElements", 18), "reduction", extreme);
  }

  void spellResize() {
    if (node_.op != "Resize") return;
    node_.operands.resize(4);
    for (size_t i = 1; i < 4; ++i) {
      Value& operand = node_.operands[i];
      // Opset 11 wants empty tensors where later ones want none.
      if (operand && (opset_ >= 13 || opset_ < 11) && rewriter_.type(operand).byteSize() == 0)
        operand = {};
      if (!operand && i < 3 && opset_ >= 11 && opset_ < 13)
        operand = rewriter_.insertConstant(node_.id, Tensor(DType::F32, {0}), node_.name + ".none");
    }
    if (opset_ >= 11) return;
    if (declared_ >= 11 || node_.operand(3)) refuse("it has sizes, or another way to round");
    node_.operands = {node_.operand(0), node_.operand(2)};
    attributes_.erase("coordinate_transformation_mode");
    attributes_.erase("nearest_mode");
    if (opset_ < 10) node_.op = "Upsample";
    if (opset_ < 9) attributes_.set("scales", take(1, "scales").toDoubles());
  }

  bool isIdle(const std::string& attribute) const {
    if (attribute == "dilations") return isAll(attributes_.integers(attribute), 1);
    if (attribute == "saturate" || attribute == "round_mode")
      return isNumeric(node_.results[0].type.dtype);
    if (attribute == "output_dtype") return node_.op == "QuantizeLinear" && node_.operand(2);
    return !stated_.has(attribute);
  }

  void checkAgainstSchema() {
    const onnx::OpSchema* schema = schemaIn(node_.op, opset_);
    if (!schema || schema->Deprecated())
      refuse("it has no such op, and irscope cannot write this one out in others");
    const bool isAsWritten = opset_ == declared_ && node_.sources.empty();
    for (const auto& [name, value] : Attributes(attributes_)) {
      if (schema->attributes().contains(name) || name == "flatten" ||
          (name == "layout" && isChannelsLastOp(node_)))
        continue;
      if (isIdle(name))
        attributes_.erase(name);
      else if (!isAsWritten)
        refuse("it has no attribute ", name, ", which here is ", toString(value));
    }
    // A remedy widens a quantiser in place, so one that is as written may have a newer type.
    if (isAsWritten && !node_.is("QuantizeLinear") && !node_.is("DequantizeLinear")) return;
    if (std::ssize(node_.operands) > schema->max_input() ||
        std::ssize(node_.operands) < schema->min_input())
      refuse("it cannot have ", counted(std::ssize(node_.operands), "operand"));
    for (size_t i = 0; i < node_.operands.size(); ++i) {
      const std::string type =
          node_.operands[i] ? typeNameOf(rewriter_.type(node_.operands[i])) : "";
      const auto& formal = schema->inputs()[std::min(i, schema->inputs().size() - 1)];
      if (!type.empty() && std::ranges::none_of(formal.GetTypes(),
                                                [&](onnx::DataType name) { return *name == type; }))
        refuse("it does not take ", type);
      if (!type.empty() && opset_ < 13 && rewriter_.type(node_.operands[i]).dtype == DType::BF16)
        refuse("it has no bf16");
    }
  }

  Rewriter& rewriter_;
  Node& node_;
  Attributes& attributes_;
  /// Those that differ from today's defaults.
  Attributes stated_;
  int opset_;
  int64_t declared_;
};

}  // namespace

ModulePtr spelledIn(const ModulePtr& module, int opset) {
  const auto& opsets = module->info().opsets;
  const int64_t declared = opsets.contains("") ? opsets.at("") : opset;
  Rewriter rewriter(module);
  for (const Node* node : module->allNodes()) {
    const bool isStandard = node->domain.empty() || isChannelsLastOp(*node);
    if (!node->isOp() || !isStandard || !node->callee.empty() || !rewriter.find(node->id)) continue;
    rewriter.transact("spell", {node->id}, [&] {
      Node spelled = *node;
      Speller(rewriter, spelled, opset, declared).run();
      if (spelled.op == node->op && spelled.operands == node->operands &&
          spelled.attributes == node->attributes)
        return;
      rewriter.update(node->id, [&](Node& written) {
        written.op = spelled.op;
        written.operands = spelled.operands;
        written.attributes = spelled.attributes;
        // The definitions are of today's forms.
        if (!isChannelsLastOp(written)) written.def = nullptr;
      });
      for (const Value operand : node->operands) rewriter.eraseIfUnused(operand.node);
    });
  }
  return rewriter.finish().module;
}

bool keepsOldMeaning(const Node& node) {
  if (!node.isOp() || !node.domain.empty() || !node.callee.empty()) return false;
  return node.kind.empty() || (!node.def && isExperimental(node.op));
}

Tensor knownData(const NodeTable& table, Value value) {
  if (!value) return {};
  const Node* producer = &table.producer(value);
  if (producer->role == Role::Parameter && table.info().defaults.contains(producer->id)) return {};
  if (producer->data) return producer->data;
  const auto& contents = table.type(value).contents;
  return contents ? contents->exact : Tensor();
}

}  // namespace irscope
