#include "core/toolchains/ort/transformers.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

namespace irscope::ort {
namespace {

constexpr auto kSummaries = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"AttentionFusion", "Joins a BERT or GPT attention block into one Attention op."},
    {"BiasGeluFusion", "Joins an Add and the Gelu after it."},
    {"CastFloat16Transformer", "Puts Casts round the fp16 ops that the CPU computes in fp32."},
    {"CommonSubexpressionElimination", "Computes once what the graph computes twice."},
    {"ConstantFolding", "Evaluates the ops whose operands are all constant."},
    {"ConstantSharing", "Merges small initializers that are equal."},
    {"ConvActivationFusion", "Joins a Conv and its activation into a FusedConv."},
    {"ConvAddActivationFusion", "Joins a Conv, an Add and an activation into a FusedConv."},
    {"DoubleQDQPairsRemover", "Makes one quantise and dequantise pair of two in a row."},
    {"DynamicQuantizeMatMulFusion",
     "Joins a DynamicQuantizeLinear and the integer product that reads it."},
    {"EmbedLayerNormFusion", "Joins the embeddings of a BERT and their layer norm."},
    {"EnsureUniqueDQForNodeUnit", "Gives each reader of a DequantizeLinear a copy of its own."},
    {"FastGeluFusion", "Joins the tanh form of Gelu into one op."},
    {"GeluFusionL1", "Joins the Erf form of Gelu into one op."},
    {"GeluFusionL2", "Joins the Erf form of Gelu into one op."},
    {"GemmActivationFusion", "Joins a Gemm and its activation into a FusedGemm."},
    {"LayerNormFusionL1", "Joins a layer norm that is written out into one op."},
    {"LayerNormFusionL2", "Joins a layer norm that is written out into one op."},
    {"Level1_RuleBasedTransformer",
     "Applies small local rules, such as folding a BatchNormalization into a Conv."},
    {"Level2_RuleBasedTransformer",
     "Applies small local rules, such as dropping a Relu ahead of a quantiser."},
    {"MatMulAddFusion", "Joins a MatMul and an Add into a Gemm."},
    {"MatMulIntegerToFloatFusion", "Joins a MatMulInteger with the scaling of its result."},
    {"MatMulScaleFusion", "Folds a constant factor into a FusedMatMul."},
    {"MatmulTransposeFusion", "Folds a Transpose into a FusedMatMul."},
    {"NchwcTransformer", "Puts the channels in blocks as wide as this processor's vectors."},
    {"NhwcTransformer", "Moves the channels last for the kernels that want them so."},
    {"QDQSelectorActionTransformer",
     "Turns a float op between dequantisers and a quantiser into an integer op."},
    {"QuickGeluFusion", "Joins x·Sigmoid(a·x) into one op."},
    {"ReshapeFusion", "Replaces the computed shape of a Reshape by a constant."},
    {"SimplifiedLayerNormFusion", "Joins an RMS norm that is written out into one op."},
    {"SkipLayerNormFusion", "Joins a residual Add and the layer norm after it."},
    {"TransposeOptimizer", "Pushes Transposes through the graph until they cancel."},
});

}  // namespace

std::vector<Transformer> transformersIn(std::string_view log) {
  constexpr std::string_view kOpening = "] GraphTransformer ";
  constexpr std::string_view kVerdict = " modified: ";
  const auto isNamePart = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::vector<Transformer> found;
  for (size_t at = log.find(kOpening); at != std::string_view::npos; at = log.find(kOpening)) {
    log.remove_prefix(at + kOpening.size());
    const std::string name(log.begin(), std::ranges::find_if_not(log, isNamePart));
    const std::string_view rest = log.substr(name.size());
    if (name.empty() || !rest.starts_with(kVerdict)) continue;
    const bool modifies = rest.substr(kVerdict.size()).starts_with('1');
    const auto known = std::ranges::find(found, name, &Transformer::name);
    if (known != found.end() && (known->modifies || !modifies)) continue;
    if (known != found.end()) found.erase(known);
    found.push_back({name, modifies});
  }
  return found;
}

bool alwaysRuns(std::string_view transformer) {
  return transformer == "EnsureUniqueDQForNodeUnit" || transformer == "CastFloat16Transformer" ||
         transformer == "RemoveDuplicateCastTransformer" || transformer == "MemcpyTransformer";
}

std::vector<std::string> rulesOf(std::string_view transformer) {
  if (transformer == "Level2_RuleBasedTransformer")
    return {"ClipQuantRewrite", "ReluQuantRewrite", "GemmTransposeFusion"};
  if (transformer != "Level1_RuleBasedTransformer") return {};
  return {"EliminateIdentity",
          "EliminateSlice",
          "UnsqueezeElimination",
          "EliminateDropout",
          "ExpandElimination",
          "CastElimination",
          "CastChainElimination",
          "PreShapeNodeElimination",
          "NoopElimination",
          "DivMulFusion",
          "FuseReluClip",
          "GemmSumFusion",
          "GemmTransposeFusion",
          "NotWhereFusion",
          "ConvAddFusion",
          "ConvMulFusion",
          "ConvBNFusion",
          "Pad_Fusion",
          "MatMul_BatchNormalization_Fusion",
          "LabelEncoderFusion"};
}

std::string summaryOf(std::string_view transformer) {
  const auto found =
      std::ranges::find(kSummaries, transformer, [](const auto& entry) { return entry.first; });
  return std::string(found == kSummaries.end() ? "A transformer of ONNX Runtime." : found->second);
}

}  // namespace irscope::ort
