#include <unordered_map>

#include "core/compiler/sources/logs/op_kinds/op_kinds.h"
#include "core/compiler/sources/logs/op_kinds/op_view.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {
namespace {

/// Each ONNX op with the names that it has elsewhere, without their dialect. Its own name, in any
/// case and with or without underscores, need not be listed. A name with a dialect, where two
/// dialects mean different things by a word, is tried first; "hlo" stands for all of that family.
constexpr std::string_view kNames = R"(
Abs absf absi
Acos
Add addf addi iadd add_v2 bias_add
And logical_and andi
ArgMax
ArgMin
Asin
Atan
Attention scaled_dot_product_attention scaled_dot_product_flash_attention scaled_dot_product_flash_attention_for_cpu scaled_dot_product_efficient_attention
AveragePool avg_pool avg_pool1d avg_pool2d avg_pool3d average_pool_2d adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d
BatchNormalization batch_norm batch_norm_inference native_batch_norm fused_batch_norm fused_batch_norm_v3 native_batch_norm_legit_no_training native_batch_norm_legit native_batch_norm_legit_functional
Cast convert_element_type astype convert cast_like to _to_copy extf truncf sitofp fptosi
Ceil
Clip clamp hardtanh relu6
Concat concatenate cat concat_v2 concatenation
ConstantOfShape full zeros ones full_like zeros_like ones_like fill
Conv conv1d conv2d conv3d convolution _convolution depthwise_conv2d depthwise_conv2d_native contrib_conv2d_nchwc contrib_depthwise_conv2d_nchwc
ConvTranspose conv1d_transpose conv2d_transpose conv3d_transpose conv_transpose1d conv_transpose2d conv_transpose3d transpose_conv2d transpose_conv
Cos cosine
Cosh
CumSum
DepthToSpace
DequantizeLinear dequantize uniform_dequantize
Div truediv divide divf real_div true_divide
Dropout
Einsum
Elu
Equal eq
Erf
Exp exponential
Expand expand_as broadcast broadcast_to broadcast_to_like broadcast_in_dim dynamic_broadcast_in_dim
Flatten batch_flatten
Floor
Gather aten.select aten.index take embedding index_select gather_v2 torch_index_select adv_index
GatherElements relay.gather aten.gather
GatherND
Gelu gelu_tanh
Gemm dense linear addmm fully_connected contrib_dense_pack
GlobalAveragePool global_avg_pool2d
GlobalMaxPool global_max_pool2d
Greater gt
GreaterOrEqual greater_equal ge
GroupNormalization group_norm native_group_norm
HardSigmoid
HardSwish
Identity alias detach copy clone contiguous
If conditional cond_if aten.cond
InstanceNormalization instance_norm
IsInf
IsNaN
LRN
LayerNormalization layer_norm native_layer_norm
LeakyRelu
Less lt
LessOrEqual less_equal le
Log
LogSoftmax _log_softmax
Loop while for while_loop
MatMul batch_matmul dot dot_general mm bmm matvec vecmat batch_matmul_v2
Max maxsi maxui maximum maximumf maxf maxnumf
MaxPool max_pool1d max_pool2d max_pool3d max_pool2d_with_indices adaptive_max_pool2d low_memory_max_pool_with_offsets
Min minsi minui minimum minimumf minf minnumf
Mod remainder floor_mod
Mul imul multiply mulf muli
Neg negative negate negf
NonMaxSuppression nms all_class_non_max_suppression non_max_suppression_v3 non_max_suppression_v4 non_max_suppression_v5
NonZero argwhere tf.where tfl.where
Not logical_not
OneHot
Or logical_or ori
PRelu
Pad mirror_pad constant_pad_nd pad_v2 dynamic_pad reflection_pad2d
Pow power powf
QuantizeLinear quantize uniform_quantize
Range arange iota dynamic_iota
Reciprocal
ReduceMax relay.max relax.max aten.max tf.max amax
ReduceMean mean
ReduceMin relay.min relax.min aten.min tf.min amin
ReduceProd prod reduce_product
ReduceSum sum
Relu
Reshape view _unsafe_view reshape_like dynamic_reshape collapse_shape expand_shape tensor_collapse_shape tensor_expand_shape
Resize interpolate resize1d resize2d resize3d upsampling upsample_nearest2d upsample_bilinear2d resize_bilinear resize_nearest_neighbor
RoiAlign
Round round_nearest_even
ScatterElements scatter
ScatterND hlo.scatter
Selu
Shape shape_of
Sigmoid logistic
Sign
Sin sine
Sinh
Size ndarray_size numel
Slice strided_slice dynamic_strided_slice slice_like dynamic_slice real_dynamic_slice extract_slice
Softmax safe_softmax _softmax fast_softmax
Softplus
SpaceToDepth
Split chunk split_with_sizes
Sqrt
Squeeze
Sub isub subtract subf subi
Swish silu
Tan
Tanh
Tile aten.repeat
TopK topk_v2
Transpose permute permute_dims layout_transform t
Trilu tril triu
Unique unique2 unique_dim unique_consecutive
Unsqueeze expand_dims
Where select select_v2
Xor logical_xor
)";

/// In lower case and without underscores, so that "LeakyRelu" and "leaky_relu" are one.
std::string folded(std::string_view name) {
  std::string result;
  for (const char c : name)
    if (c != '_' && c != '-') result += isUpper(c) ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string_view lookUp(std::string_view dialect, std::string_view name) {
  static const auto kinds = [] {
    std::unordered_map<std::string, std::string_view> table;
    for (const std::string_view row : splitList(kNames, '\n'))
      for (const std::string_view word : splitList(row, ' '))
        table[folded(word)] = before(row, " ");
    return table;
  }();
  auto kind = kinds.find(folded(dialect) + '.' + folded(name));
  if (kind == kinds.end()) kind = kinds.find(folded(name));
  return kind == kinds.end() ? std::string_view() : kind->second;
}

/// Linalg's names go on to spell out layouts: "conv_2d_nhwc_hwcf".
std::string_view kindOfLinalgOp(std::string_view name) {
  if (startsWithAny(name, {"conv_", "depthwise_conv_"})) return "Conv";
  if (name.starts_with("pooling_")) return contains(name, "_max") ? "MaxPool" : "";
  if (contains(name, "matmul") || name == "mmt4d") return "MatMul";
  return lookUp("linalg", name == "pad_tensor" ? "pad" : name);
}

std::string_view kindOfMlirOp(std::string_view op) {
  const std::string_view dialect = before(op, ".");
  const std::string_view name = after(op, ".");
  if (dialect == "onnx") return name == "MaxPoolSingleOut" ? "MaxPool" : name;
  if (dialect == "linalg") return kindOfLinalgOp(name);
  if (dialect == "chlo" && name.starts_with("broadcast_")) return lookUp("hlo", after(name, "_"));
  if (dialect.ends_with("hlo")) return lookUp("hlo", name);
  if (op == "tt.dot") return "MatMul";
  if (op.starts_with("torch.aten.")) return lookUp("aten", before(after(name, "."), "."));
  if (op.starts_with("torch.prim.")) return lookUp("prim", after(name, "."));
  if (isAnyOf(op, {"scf.if", "scf.for", "scf.while", "affine.if", "affine.for", "tensor.pad",
                   "tensor.concat", "tensor.reshape", "tensor.collapse_shape",
                   "tensor.expand_shape", "tensor.extract_slice", "shape.shape_of"}) ||
      isAnyOf(dialect, {"tosa", "tf", "tfl", "ttir", "ttnn", "arith", "math"}))
    return lookUp(dialect, name);
  return {};
}

}  // namespace

std::string_view kindOfOp(std::string_view op, Format format) {
  switch (format) {
    case Format::Relay:
      return startsWithAny(op, {"memory.", "vm."}) ? "" : lookUp("relay", lastComponent(op));
    case Format::Relax:
      return startsWithAny(op, {"T.", "R.memory.", "R.vm."}) ? ""
                                                             : lookUp("relax", lastComponent(op));
    case Format::Mlir:
      return kindOfMlirOp(op);
    case Format::Fx:
    case Format::TorchScript:
      return op.starts_with("onnx::") ? after(op, "::") : lookUp("aten", baseNameOf(op, format));
    case Format::Hlo:
      return lookUp("hlo", op);
    default:
      return {};
  }
}

}  // namespace irscope::dumps
