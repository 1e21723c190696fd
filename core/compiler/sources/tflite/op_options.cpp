#include "core/compiler/sources/tflite/op_options.h"

#include <map>

#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::tflite {
namespace {

/// In the order of their codes.
constexpr std::string_view kBuiltinNames =
    "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE "
    "EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D "
    "LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 "
    "RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS "
    "SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER "
    "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE "
    "UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT "
    "LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG "
    "PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE "
    "EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD "
    "REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV "
    "REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU "
    "SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N GATHER_ND COS WHERE "
    "RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE "
    "NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM "
    "BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D "
    "IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL "
    "CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS "
    "RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE "
    "RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 "
    "UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD "
    "STABLEHLO_DIVIDE STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP "
    "STABLEHLO_CONCATENATE STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE "
    "STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE "
    "STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_MINIMUM STABLEHLO_NEGATE "
    "STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT STABLEHLO_SELECT "
    "STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT "
    "STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA "
    "STABLEHLO_DOT_GENERAL STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE "
    "STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW "
    "STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE ";

struct Option {
  enum class Is : uint8_t { Integer, Byte, Real, Integers, Text, Padding, Activation };

  std::string_view name;
  Is is = Is::Integer;
  int32_t fallback = 0;
};

using Is = Option::Is;
constexpr Option kPadding{"padding", Is::Padding};
constexpr Option kActivation{"fused_activation_function", Is::Activation};
constexpr Option kStrideW{"stride_w"};
constexpr Option kStrideH{"stride_h"};
constexpr Option kDilationW{"dilation_w_factor", Is::Integer, 1};
constexpr Option kDilationH{"dilation_h_factor", Is::Integer, 1};
constexpr Option kAsymmetric{"asymmetric_quantize_inputs", Is::Byte};
constexpr Option kAlignCorners{"align_corners", Is::Byte};
constexpr Option kHalfPixel{"half_pixel_centers", Is::Byte};
constexpr Option kSkipped;

/// By the tag of their union, and then in the order of their fields. The second union's tags count
/// from 1000.
const std::map<int, std::vector<Option>>& optionTables() {
  static const std::map<int, std::vector<Option>> tables{
      {1, {kPadding, kStrideW, kStrideH, kActivation, kDilationW, kDilationH}},
      {2,
       {kPadding, kStrideW, kStrideH, {"depth_multiplier"}, kActivation, kDilationW, kDilationH}},
      {5, {kPadding, kStrideW, kStrideH, {"filter_width"}, {"filter_height"}, kActivation}},
      {6, {{"rank"}, kActivation, kAsymmetric}},
      {8, {kActivation, {"weights_format", Is::Byte}, {"keep_num_dims", Is::Byte}, kAsymmetric}},
      {9, {{"beta", Is::Real}}},
      {10, {{"axis"}, kActivation}},
      {11, {kActivation}},
      {12, {kActivation}},
      {13, {{"radius"}, {"bias", Is::Real}, {"alpha", Is::Real}, {"beta", Is::Real}}},
      {15, {kSkipped, kSkipped, kAlignCorners, kHalfPixel}},
      {17, {{"new_shape", Is::Integers}}},
      {19, {{"block_size"}}},
      {21, {kActivation}},
      {23, {{"axis"}, {"batch_dims"}}},
      {27, {{"keep_dims", Is::Byte}}},
      {28, {kActivation}},
      {29, {kActivation}},
      {30, {{"squeeze_dims", Is::Integers}}},
      {32,
       {{"begin_mask"},
        {"end_mask"},
        {"ellipsis_mask"},
        {"new_axis_mask"},
        {"shrink_axis_mask"},
        {"offset", Is::Byte}}},
      {35, {{"num_splits"}}},
      {49, {kPadding, kStrideW, kStrideH, kActivation}},
      {59, {{"values_count"}, {"axis"}}},
      {61, {{"axis"}}},
      {64, {{"num"}, {"axis"}}},
      {71,
       {kActivation,
        {"cell_clip", Is::Real},
        {"proj_clip", Is::Real},
        {"time_major", Is::Byte},
        kAsymmetric,
        {"diagonal_recurrent_tensors", Is::Byte}}},
      {74, {kAlignCorners, kHalfPixel}},
      {75, {{"alpha", Is::Real}}},
      {77, {{"mode", Is::Byte}}},
      {79, {{"num_splits"}}},
      {92, {{"then_subgraph_index"}, {"else_subgraph_index"}}},
      {93, {{"cond_subgraph_index"}, {"body_subgraph_index"}}},
      {94, {{"block_size"}}},
      {101, {{"adj_x", Is::Byte}, {"adj_y", Is::Byte}, kAsymmetric}},
      {102, {{"exclusive", Is::Byte}, {"reverse", Is::Byte}}},
      {103, {{"init_subgraph_index"}}},
      {106,
       {kPadding,
        {"stride_d"},
        kStrideW,
        kStrideH,
        kActivation,
        {"dilation_d_factor", Is::Integer, 1},
        kDilationW,
        kDilationH}},
      {111, {{"container", Is::Text}, {"shared_name", Is::Text}}},
      {116, {{"approximate", Is::Byte}}},
      {1021, {{"name", Is::Text}, {"decomposition_subgraph_index"}}},
  };
  return tables;
}

std::string wordFor(int code, const std::vector<std::string_view>& words) {
  return code >= 0 && code < std::ssize(words) ? std::string(words[code]) : cat(code);
}

Attribute valueOf(const FlatTable& options, int field, const Option& option) {
  switch (option.is) {
    case Is::Integer:
      return int64_t{options.scalar<int32_t>(field, option.fallback)};
    case Is::Byte:
      return int64_t{options.scalar<uint8_t>(field)};
    case Is::Real:
      return double{options.scalar<float>(field)};
    case Is::Text:
      return options.text(field);
    case Is::Padding:
      return wordFor(options.scalar<uint8_t>(field), {"SAME", "VALID"});
    case Is::Activation:
      return wordFor(options.scalar<uint8_t>(field),
                     {"NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"});
    case Is::Integers:
      break;
  }
  const std::vector<int32_t> numbers = options.numbers<int32_t>(field);
  return Shape(numbers.begin(), numbers.end());
}

}  // namespace

std::string builtinName(int32_t code) {
  static const std::vector<std::string_view> names = dumps::splitList(kBuiltinNames, ' ');
  return code >= 0 && code < std::ssize(names) ? std::string(names[code]) : "";
}

Attributes optionsOf(const FlatTable& op) {
  constexpr int kTag = 3;
  constexpr int kOptions = 4;
  constexpr int kSecondTag = 11;
  constexpr int kSecondOptions = 12;
  const int tag = op.scalar<uint8_t>(kTag);
  const auto known = optionTables().find(tag != 0 ? tag : 1000 + op.scalar<uint8_t>(kSecondTag));
  if (known == optionTables().end()) return {};
  const FlatTable options = op.table(tag != 0 ? kOptions : kSecondOptions);
  Attributes attributes;
  for (int field = 0; const Option& option : known->second) {
    if (!option.name.empty()) attributes.set(option.name, valueOf(options, field, option));
    ++field;
  }
  if (attributes.text(kActivation.name) == "NONE") attributes.erase(kActivation.name);
  return attributes;
}

}  // namespace irscope::tflite
