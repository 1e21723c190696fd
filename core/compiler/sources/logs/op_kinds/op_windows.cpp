#include "core/compiler/sources/logs/op_kinds/op_windows.h"

#include <algorithm>

namespace irscope::dumps {
namespace {

/// One letter an axis: N and C for data, O and I for weights; any other is spatial.
struct Layouts {
  std::string data;
  std::string weights;
  std::string result;
};

/// "[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]", or HLO's "b01f_01io->b01f".
Layouts layoutsFromLabels(std::string_view labels) {
  Layouts layouts;
  std::string* part = &layouts.data;
  for (const char c : labels.substr(labels.starts_with('#') ? labels.find('<') + 1 : 0)) {
    if (c == 'x' || c == '_') part = &layouts.weights;
    if (c == '-') part = &layouts.result;
    const size_t letter = std::string_view("bfio").find(c);
    if (letter != kNowhere || isDigit(c)) *part += isDigit(c) ? 'S' : "NCIO"[letter];
  }
  return layouts;
}

Layouts layoutsOf(const OpView& op, size_t spatialRank) {
  if (op.isHlo() && op.node.kind == "Conv")
    return layoutsFromLabels(op.text({"dim_numbers", "dim_labels", "dimension_numbers"}));
  const std::string spatial(spatialRank, 'S');
  const bool isLast = op.isChannelsLast();
  Layouts layouts{op.text({"data_layout"}), op.text({"kernel_layout"}), op.text({"out_layout"})};
  if (layouts.data.empty()) layouts.data = isLast ? "N" + spatial + "C" : "NC" + spatial;
  if (layouts.result.empty()) layouts.result = layouts.data;
  if (!layouts.weights.empty()) return layouts;

  const std::string& name = op.node.op;
  const bool isDepthwise = contains(name, "epthwise");
  const bool outputsLead = name.starts_with("tfl.") || contains(name, "_fhwc") ||
                           (name.starts_with("tosa.") && !isDepthwise);
  if (op.format != Format::Mlir || !isLast)
    layouts.weights = (contains(name, "_chw") ? "O" : "OI") + spatial;
  else if (outputsLead)
    layouts.weights = "O" + spatial + "I";
  else
    layouts.weights = spatial + (name.ends_with("wc") ? "O" : "IO");
  return layouts;
}

/// The static extents of the axes whose letter is among `letters`, or is not.
std::optional<Integers> extents(const std::optional<Dims>& dims, const std::string& layout,
                                std::string_view letters, bool among) {
  if (!dims || dims->size() != layout.size()) return std::nullopt;
  Integers result;
  for (size_t i = 0; i < layout.size(); ++i) {
    if (contains(letters, layout.substr(i, 1)) != among) continue;
    if (!(*dims)[i].isStatic()) return std::nullopt;
    result.push_back((*dims)[i].value());
  }
  return result;
}

/// HLO's windows and TensorFlow's strides have entries for the batch and the channels too.
std::optional<Integers> spatialPart(std::optional<Integers> list, size_t rank, bool isLast) {
  if (list && list->size() == 1) return Integers(rank, list->front());
  if (!list || list->size() != rank + 2) return list;
  const auto first = list->begin() + (isLast ? 1 : 2);
  return Integers(first, first + static_cast<int64_t>(rank));
}

std::optional<Integers> padsOf(const OpView& op, size_t rank, bool isLast, size_t torchOperand) {
  auto pads = op.integers({"pads", "padding", "pad"});
  if (!pads && op.isTorch()) pads = op.operandIntegers(torchOperand);
  if (!pads) return pads;
  if (op.isHlo() || op.node.op.starts_with("tosa.")) {
    if (pads->size() == 2 * rank + 4) {
      const auto first = pads->begin() + (isLast ? 2 : 4);
      return beginsThenEnds({first, first + 2 * static_cast<int64_t>(rank)});
    }
    return beginsThenEnds(*pads);
  }
  if (pads->size() == 1) return Integers(2 * rank, pads->front());
  if (pads->size() != rank) return pads;
  Integers both = *pads;
  both.insert(both.end(), pads->begin(), pads->end());
  return both;
}

size_t spatialRankOf(const OpView& op) {
  for (const size_t rank : {1, 2, 3})
    if (contains(op.node.op, std::to_string(rank) + "d")) return rank;
  const auto dims = op.operandDims(0) ? op.operandDims(0) : op.resultDims();
  return dims && dims->size() > 2 ? dims->size() - 2 : 2;
}

/// TensorFlow Lite gives each axis an attribute of its own.
std::optional<Integers> pairOf(const OpView& op, std::string_view height, std::string_view width) {
  const auto first = op.integers({height});
  const auto second = op.integers({width});
  if (!first || !second || first->empty() || second->empty()) return std::nullopt;
  return Integers{first->front(), second->front()};
}

void translateConvolution(OpView& op, const Layouts& layouts) {
  const auto channelsIn = extents(op.operandDims(0), layouts.data, "C", true);
  auto channelsOut = extents(op.resultDims(), layouts.result, "C", true);
  auto group = op.integers({"group", "groups", "feature_group_count"});
  if (!group && op.isTorch()) group = op.operandIntegers(op.argumentCount() > 8 ? 8 : 6);
  const bool isDepthwise = contains(op.node.op, "epthwise");
  if (!group) group = isDepthwise ? channelsIn : Integers{1};
  if (!channelsOut) channelsOut = op.integers({"channels"});
  const bool isPlain = op.node.kind == "Conv" && !isDepthwise;
  if (!channelsOut && isPlain) channelsOut = extents(op.operandDims(1), layouts.weights, "O", true);
  op.set("group", group);
  op.set("channels_out", channelsOut);
  op.set("channels_in", channelsIn);

  Integers perGroup = extents(op.operandDims(1), layouts.weights, "I", true).value_or(Integers{});
  if (!channelsIn && isPlain && perGroup.size() == 1 && group && group->size() == 1 &&
      !__builtin_mul_overflow(perGroup[0], group->front(), perGroup.data()))
    op.set("channels_in", perGroup);
}

}  // namespace

void translateWindow(OpView& op) {
  const bool isConvolution = op.node.kind.starts_with("Conv");
  const size_t rank = spatialRankOf(op);
  const Layouts layouts = layoutsOf(op, rank);
  auto kernel = op.integers(
      {"kernel_shape", "kernel_size", "pool_size", "kernel", "ksize", "window_dimensions", "size"});
  // A window over all axes is 1 wide on the channels.
  const bool isLast = layouts.data.ends_with('C') || (kernel && kernel->size() == rank + 2 &&
                                                      kernel->back() == 1 && (*kernel)[1] > 1);
  if (!kernel) kernel = pairOf(op, "filter_height", "filter_width");
  if (!kernel && isConvolution) kernel = extents(op.operandDims(1), layouts.weights, "OI", false);
  if (!kernel && op.node.op.starts_with("linalg.pooling"))
    kernel = extents(op.operandDims(1), std::string(rank, 'S'), "S", true);

  auto strides = op.integers({"strides", "stride", "window_strides"});
  auto dilations = op.integers({"dilations", "dilation", "rhs_dilate", "rhs_dilation"});
  if (!strides) strides = pairOf(op, "stride_h", "stride_w");
  if (!dilations) dilations = pairOf(op, "dilation_h_factor", "dilation_w_factor");
  const size_t firstOption = isConvolution ? 3 : 2;
  if (op.isTorch() && !contains(op.node.op, "adaptive")) {
    if (!kernel && !isConvolution) kernel = op.operandIntegers(1);
    if (!strides) strides = op.operandIntegers(firstOption);
    if (!isConvolution && (!strides || strides->empty())) strides = kernel;
    if (!dilations && op.node.kind != "AveragePool")
      dilations = op.operandIntegers(firstOption + 2);
  }

  op.set("kernel_shape", spatialPart(kernel, rank, isLast));
  op.set("strides", spatialPart(strides, rank, isLast));
  op.set("dilations", spatialPart(dilations, rank, isLast));
  op.set("pads", padsOf(op, rank, isLast, firstOption + 1));
  if (op.text({"padding"}) == "SAME") op.node.attributes.set("auto_pad", std::string("SAME_UPPER"));
  if (isLast) op.node.attributes.set("layout", std::string("NHWC"));
  if (isConvolution) translateConvolution(op, layouts);
}

}  // namespace irscope::dumps
