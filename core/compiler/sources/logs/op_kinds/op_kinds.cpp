#include "core/compiler/sources/logs/op_kinds/op_kinds.h"

#include <algorithm>
#include <numeric>

#include "core/compiler/ops/standard/onnx_inference.h"
#include "core/compiler/sources/logs/op_kinds/linalg_generic.h"
#include "core/compiler/sources/logs/op_kinds/op_view.h"
#include "core/compiler/sources/logs/op_kinds/op_windows.h"
#include "core/compiler/syntax/literals.h"
#include "core/support/text.h"

namespace irscope::dumps {
namespace {

/// The kind of an HLO `reduce` or `reduce_window` lies in the op that it applies.
std::string_view kindOfReduction(OpView& op) {
  const std::string syntax = op.text({"syntax"});
  std::string_view applied = before(after(syntax, "applies "), " ");
  if (!op.node.regions.empty() && op.node.body().nodes.size() == 2)
    applied = op.nodes.at(op.node.body().nodes[0]).op;
  const std::string_view kind = kindOfOp(applied, op.format);
  if (op.name() == "reduce_window") return kind == "Max" ? "MaxPool" : "";
  if (kind == "Add") return "ReduceSum";
  if (kind == "Mul") return "ReduceProd";
  return kind == "Max" ? "ReduceMax" : kind == "Min" ? "ReduceMin" : "";
}

std::string kindOf(OpView& op) {
  const Node& node = op.node;
  if (node.op == "linalg.generic") return describeGeneric(op);
  // Arithmetic on sizes is no layer.
  if (op.isOfPyTorch() && !node.results.empty() && node.results[0].type.kind == TypeKind::Other &&
      !contains(node.results[0].type.text, "Tensor") && !node.op.starts_with("prim::"))
    return {};
  if (op.isHlo() && isAnyOf(op.name(), {"reduce", "reduce_window"}))
    return std::string(kindOfReduction(op));
  if (op.name() == "custom_call" && endsWithAny(node.callee, {"non_zero", "nonzero"}))
    return "NonZero";
  // Scalar arithmetic is the inside of a kernel, not a layer.
  if (startsWithAny(node.op, {"arith.", "math."}) && op.resultDims().value_or(Dims{}).empty())
    return {};
  const std::string_view kind = kindOfOp(node.op, op.format);
  if (op.isOnnx()) return std::string(isStandardOp(std::string(kind)) ? kind : "");
  if (op.name().starts_with("adaptive_") && kind.ends_with("Pool")) {
    const auto size = op.isTorch() ? op.operandIntegers(1) : op.integers({"output_size"});
    const bool isGlobal = size && std::ranges::all_of(*size, [](int64_t n) { return n == 1; });
    if (isGlobal) return std::string("Global").append(kind);
  }
  if (kind == "Conv" && op.isTorch() && op.operandIntegers(6) == Integers{1} &&
      op.argumentCount() > 8)
    return "ConvTranspose";
  if (!kind.starts_with("ReduceM")) return std::string(kind);
  return std::string(node.op.ends_with(".other") ||
                             (op.isOfPyTorch() && op.operandDims(1) && !op.name().starts_with('a'))
                         ? kind.substr(6)
                         : kind);
}

void translateReduction(OpView& op) {
  if (op.isOnnx()) return;
  auto axes = op.integers({"axes", "axis", "dimensions", "dim"});
  if (!axes && (op.isTorch() || op.node.op.starts_with("tf"))) axes = op.operandIntegers(1);
  const auto dims = op.operandDims(0);
  if (axes && dims && op.integers({"exclude"}) == Integers{1}) {
    Integers kept(dims->size());
    std::iota(kept.begin(), kept.end(), 0);
    std::erase_if(kept, [&](int64_t axis) {
      return std::ranges::count(*axes, axis) || std::ranges::count(*axes, axis - std::ssize(*dims));
    });
    axes = kept;
  }
  op.node.attributes.erase("axis");
  op.set("axes", axes);
  auto keeps = op.integers({"keepdims", "keep_dims", "keepdim"});
  if (!keeps && op.isTorch()) keeps = op.operandIntegers(2);
  if (op.node.op.starts_with("tosa.")) keeps = Integers{1};
  op.set("keepdims", keeps.value_or(Integers{0}));
}

/// "NCHW" to "NHWC". A layout that splits an axis, such as "NCHW8c", is no permutation.
std::optional<Integers> permutationBetween(const std::string& from, const std::string& to) {
  if (from.empty() || !std::ranges::is_permutation(from, to)) return std::nullopt;
  Integers perm;
  for (const char axis : to) perm.push_back(static_cast<int64_t>(from.find(axis)));
  return perm;
}

void translateTranspose(OpView& op) {
  auto perm = op.integers({"perm", "axes", "permutation", "dims", "dimensions", "perms"});
  if (!perm && op.name() != "int" && !(op.isOfPyTorch() && op.name() != "permute") &&
      !op.node.op.starts_with("linalg."))
    perm = op.operandIntegers(1);
  if (op.name() == "layout_transform")
    perm = permutationBetween(op.text({"src_layout"}), op.text({"dst_layout"}));
  op.set("perm", perm);
}

void translateClip(OpView& op) {
  std::vector<Value>& operands = op.node.operands;
  if (op.isHlo() && operands.size() == 3) std::swap(operands[0], operands[1]);
  const bool isRelu6 = endsWithAny(op.node.op, {"relu6", "Relu6"});
  auto least = op.real({"a_min", "min_fp", "min_val", "min"});
  auto most = op.real({"a_max", "max_fp", "max_val", "max"});
  op.setReal("min", isRelu6 ? 0 : least ? least : op.operandReal(1));
  op.setReal("max", isRelu6 ? 6 : most ? most : op.operandReal(2));
}

void translateResize(OpView& op) {
  std::string mode = op.text({"method", "mode"});
  if (mode.empty())
    mode = op.name().starts_with("resize") && op.format != Format::Mlir ? "linear" : op.node.op;
  if (op.name() == "upsampling" && mode == op.node.op) mode = "nearest";
  mode = lowercase(mode);
  for (const std::string_view ours : {"nearest", "linear", "cubic"})
    if (contains(mode, ours)) op.node.attributes.set("mode", std::string(ours));
  if (op.isChannelsLast()) op.node.attributes.set("layout", std::string("NHWC"));
}

/// Pairs of (before, after) for each axis become all the befores, then all the afters.
void translatePad(OpView& op) {
  std::optional<Integers> pads;
  if (const auto pairs = op.integers({"pad_width"})) pads = beginsThenEnds(*pairs);
  const auto low = op.integers({"edge_padding_low", "low"});
  const auto high = op.integers({"edge_padding_high", "high"});
  if (low && high) {
    pads = low;
    pads->insert(pads->end(), high->begin(), high->end());
  }
  op.set("pads", pads);
  const std::string mode = op.text({"pad_mode"});
  if (!mode.empty()) op.node.attributes.set("mode", mode == "replicate" ? "edge" : mode);
  if (isAnyOf(op.name(), {"mirror_pad", "MirrorPad", "reflection_pad2d"}))
    op.node.attributes.set("mode", std::string("reflect"));
}

/// The axis of an op that has one, with the default of the op's own IR.
void translateAxis(OpView& op) {
  auto axis = op.integers({"axis", "dim", "dimension", "dimensions"});
  if (!axis && op.isTorch()) axis = op.operandIntegers(1);
  if (!axis && op.format == Format::Relay && op.node.kind == "Concat") axis = Integers{0};
  const bool isList = op.node.kind == "Squeeze" || op.node.kind == "Unsqueeze";
  if (isList) op.node.attributes.erase("axis");
  op.set(isList ? "axes" : "axis", axis);
}

void translate(OpView& op) {
  const std::string& kind = op.node.kind;
  const bool hasWindow = isAnyOf(kind, {"Conv", "ConvTranspose", "MaxPool", "AveragePool"});
  if (hasWindow) return translateWindow(op);
  if (kind.starts_with("Reduce")) return translateReduction(op);
  if (kind == "Transpose") return translateTranspose(op);
  if (kind == "Clip") return translateClip(op);
  if (kind == "Resize") return translateResize(op);
  if (kind == "Pad") return translatePad(op);
  if (isAnyOf(kind, {"Concat", "Softmax", "LogSoftmax", "Squeeze", "Unsqueeze", "Split"}))
    return translateAxis(op);
  if (kind.starts_with("Global") && op.isChannelsLast())
    op.node.attributes.set("layout", std::string("NHWC"));
  if (kind == "Gemm" && !op.isOnnx() && op.name() != "addmm") op.set("transB", Integers{1});
  if (op.name() == "addmm" && op.node.operands.size() >= 3)
    std::rotate(op.node.operands.begin(), op.node.operands.begin() + 1,
                op.node.operands.begin() + 3);
  if (kind == "LeakyRelu" && op.isTorch()) op.setReal("alpha", op.operandReal(1));
  if (kind == "Cast" && !op.node.results.empty()) {
    DType dtype = op.node.results[0].type.dtype;
    if (dtype == DType::Unknown) dtype = parseElementType(op.text({"dtype"}));
    if (dtype != DType::Unknown) op.set("to", Integers{static_cast<int64_t>(dtype)});
  }
}

/// Whoever reads an attribute by ONNX's name expects ONNX's type. One that cannot take that type is
/// kept under another name.
void conform(OpView& op) {
  const auto convert = [&](Words names, const auto& converted) {
    for (const std::string_view name : names) {
      if (!op.node.attributes.has(name)) continue;
      if (const std::optional<Attribute> value = converted(name)) {
        op.node.attributes.set(name, *value);
      } else {
        op.node.attributes.set(std::string(name) + "_printed",
                               Attribute(*op.node.attributes.find(name)));
        op.node.attributes.erase(name);
      }
    }
  };
  using Converted = std::optional<Attribute>;
  convert({"kernel_shape", "strides", "dilations", "pads", "axes", "perm", "output_padding"},
          [&](std::string_view name) -> Converted { return op.integers({name}); });
  convert({"axis", "group", "keepdims", "to", "ceil_mode", "count_include_pad", "transA", "transB",
           "channels_in", "channels_out", "k"},
          [&](std::string_view name) -> Converted {
            const auto list = op.integers({name});
            return list && list->size() == 1 ? Converted((*list)[0]) : std::nullopt;
          });
  convert({"alpha", "beta", "epsilon", "min", "max"},
          [&](std::string_view name) -> Converted { return op.real({name}); });
  convert({"mode", "layout", "auto_pad", "coordinate_transformation_mode"},
          [&](std::string_view name) -> Converted {
            const std::string text = op.text({name});
            return text.empty() ? std::nullopt : Converted(text);
          });
}

/// The torch dialect writes an ONNX op as `torch.operator "onnx.Conv"`, with "torch.onnx." ahead of
/// each attribute.
void unwrapOnnxOp(OpView& op) {
  Node& node = op.node;
  const std::string name = op.text({"name", "syntax"});
  const std::string_view onnx =
      leading(name.starts_with('"') ? std::string_view(name).substr(1) : name, isNameChar);
  if (!onnx.starts_with("onnx.")) return;
  node.op = onnx;
  node.attributes.erase("name");
  node.attributes.erase("syntax");
  Attributes plain;
  for (const auto& [name, value] : node.attributes)
    plain.set(name.starts_with("torch.onnx.") ? lastComponent(name) : name, value);
  node.attributes = std::move(plain);
}

}  // namespace

void assignKind(Node& node, ModuleBuilder& nodes, Format format) {
  OpView op{node, nodes, format};
  if (node.op == "torch.operator") unwrapOnnxOp(op);
  node.kind = kindOf(op);
  if (node.kind.empty()) return;
  if (node.kind == "Constant") node.role = Role::Constant;
  if (node.op != "linalg.generic") translate(op);
  conform(op);
}

}  // namespace irscope::dumps
