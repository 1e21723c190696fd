#include "core/compiler/ops/family.h"

#include <array>
#include <unordered_map>

namespace irscope {
namespace {

struct Members {
  Family family;
  std::string_view name;
  /// Separated by spaces.
  std::string_view ops;
};

/// In the order of the enumeration.
constexpr std::array<Members, 13> kFamilies{{
    {Family::Convolution, "convolution",
     "Conv ConvTranspose ConvInteger QLinearConv DeformConv FusedConv NhwcConv"},
    {Family::Matrix, "matrix",
     "MatMul Gemm Einsum MatMulInteger QLinearMatMul QGemm MatMulNBits FusedMatMul FusedGemm "
     "Attention MultiHeadAttention GroupQueryAttention RNN GRU LSTM"},
    {Family::Activation, "activation",
     "Relu LeakyRelu PRelu Sigmoid HardSigmoid HardSwish Swish Tanh Clip Elu Selu Celu Gelu Mish "
     "FastGelu BiasGelu QuickGelu Softplus Softsign ThresholdedRelu Softmax LogSoftmax Hardmax "
     "QLinearSoftmax QLinearSigmoid QLinearLeakyRelu Shrink"},
    {Family::Normalization, "normalization",
     "BatchNormalization InstanceNormalization LayerNormalization GroupNormalization LRN "
     "RMSNormalization LpNormalization MeanVarianceNormalization SimplifiedLayerNormalization "
     "SkipLayerNormalization SkipSimplifiedLayerNormalization"},
    {Family::Pooling, "pooling",
     "MaxPool AveragePool LpPool GlobalAveragePool GlobalMaxPool GlobalLpPool MaxUnpool RoiAlign "
     "MaxRoiPool QLinearAveragePool QLinearGlobalAveragePool Resize GridSample"},
    {Family::Elementwise, "elementwise",
     "Add Sub Mul Div Pow Mod Neg Abs Sqrt Reciprocal Exp Log Erf Sin Cos Tan Asin Acos Atan Sinh "
     "Cosh Asinh Acosh Atanh Floor Ceil Round Sign Min Max Sum Mean Equal Less LessOrEqual Greater "
     "GreaterOrEqual And Or Xor Not Where IsNaN IsInf BitShift BitwiseAnd BitwiseOr BitwiseXor "
     "BitwiseNot QLinearAdd QLinearMul RotaryEmbedding"},
    {Family::Reduction, "reduction",
     "ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogSum "
     "ReduceLogSumExp ReduceSumSquare ArgMax ArgMin CumSum TopK NonZero NonMaxSuppression Unique"},
    {Family::Movement, "movement",
     "Reshape Flatten Squeeze Unsqueeze Transpose Concat Split Slice Pad Tile Expand Gather "
     "GatherElements GatherND ScatterElements ScatterND Compress DepthToSpace SpaceToDepth Trilu "
     "Identity Dropout ReverseSequence QLinearConcat"},
    {Family::Shape, "shape", "Shape Size ConstantOfShape Range EyeLike OneHot"},
    {Family::Quantization, "quantization",
     "QuantizeLinear DequantizeLinear DynamicQuantizeLinear Cast CastLike"},
    {Family::Control, "control",
     "If Loop Scan SequenceConstruct SequenceEmpty SequenceAt SequenceInsert SequenceErase "
     "SequenceLength SequenceMap SplitToSequence ConcatFromSequence"},
    {Family::Memory, "memory", ""},
    {Family::Other, "other", ""},
}};

std::unordered_map<std::string_view, Family> indexFamilies() {
  std::unordered_map<std::string_view, Family> index;
  for (const Members& members : kFamilies) {
    for (std::string_view rest = members.ops; !rest.empty();) {
      const std::string_view op = rest.substr(0, rest.find(' '));
      index.emplace(op, members.family);
      rest.remove_prefix(std::min(op.size() + 1, rest.size()));
    }
  }
  return index;
}

}  // namespace

std::string_view nameOf(Family family) { return kFamilies[static_cast<size_t>(family)].name; }

Family familyOf(const Node& node) {
  static const auto index = indexFamilies();
  // Contrib ops have no kind, but are named in the same spirit.
  if (const auto found = index.find(node.kind.empty() ? node.op : node.kind); found != index.end())
    return found->second;
  if (node.op.find("alloc") != std::string::npos) return Family::Memory;
  return node.callee.empty() ? Family::Other : Family::Control;
}

bool isControlFlow(std::string_view kind) {
  return kind == "If" || kind == "Loop" || kind == "Scan";
}

bool isRandom(const Node& node) {
  return node.kind.starts_with("Random") || node.is("Bernoulli") || node.is("Multinomial");
}

}  // namespace irscope
