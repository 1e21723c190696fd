#include <nlohmann/json.hpp>

#include <algorithm>

#include "core/compiler/sources/reports/readers.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::reports {
namespace {

using namespace dumps;

/// "w + Conv_12 + PWN(PWN(Sigmoid_3), Mul_4)" names four. "{ForeignNode[a...b]}" names its ends.
std::vector<std::string> namesFusedIn(std::string_view name) {
  std::string list(name);
  for (const std::string_view mark :
       {" + ", " || ", ", ", "...", "PWN(", "{ForeignNode[", "]}", "[ONNX Layer: ", "\x1F", "\x1E"})
    for (size_t at = 0; (at = list.find(mark, at)) != kNowhere;)
      list.replace(at, mark.size(), "\n");
  std::vector<std::string> names;
  for (Cursor cursor(list); !cursor.atEnd();) {
    std::string_view piece = trim(cursor.takeLine());
    while (endsWithAny(piece, {")", "]"}) && piece.find_first_of("([") == kNowhere)
      piece.remove_suffix(1);
    if (!piece.empty()) names.emplace_back(piece);
  }
  return names;
}

ReportedLayer trtLayerNamed(const std::string& name) {
  const bool isCopy = name.starts_with("Reformatting CopyNode");
  return {.name = name,
          .device = "GPU",
          .isOffloaded = true,
          .partition = 0,
          .sources = namesFusedIn(isCopy ? after(after(name, " Tensor "), " to ") : name),
          .isHelper = isCopy};
}

/// From words such as "Row major linear FP32", or "Half".
DType dtypeDescribedBy(const std::string& format) {
  constexpr std::array<std::pair<std::string_view, DType>, 11> kWords{{{"uint8", DType::U8},
                                                                       {"int8", DType::I8},
                                                                       {"bf16", DType::BF16},
                                                                       {"bfloat16", DType::BF16},
                                                                       {"fp16", DType::F16},
                                                                       {"half", DType::F16},
                                                                       {"fp32", DType::F32},
                                                                       {"float", DType::F32},
                                                                       {"int32", DType::I32},
                                                                       {"int64", DType::I64},
                                                                       {"bool", DType::Bool}}};
  const std::string words = lowercase(format);
  for (const auto& [word, dtype] : kWords)
    if (contains(words, word)) return dtype;
  return DType::Unknown;
}

std::vector<ReportedTensor> trtTensors(const Json& layer, const char* key) {
  std::vector<ReportedTensor> tensors;
  for (const Json& tensor : layer.value(key, Json::array()))
    tensors.push_back(
        {tensor.at("Name"),
         tensorType(dtypeDescribedBy(tensor.value("Format/Datatype", tensor.value("Datatype", ""))),
                    tensor.value("Dimensions", Json::array()).dump())});
  return tensors;
}

ToolReport emptyTrtReport() {
  return {.toolchain = "tensorrt", .title = "TensorRT", .partitionCount = 1};
}

}  // namespace

/// Of `trtexec --exportLayerInfo`. Unless the engine was built for detailed profiling, it has only
/// names.
Reading readTrtLayers(const Json& json) {
  if (!json.contains("Layers")) return std::nullopt;
  ToolReport report = emptyTrtReport();
  for (const Json& entry : json.at("Layers")) {
    ReportedLayer& layer =
        report.layers.emplace_back(trtLayerNamed(entry.is_string() ? entry : entry.at("Name")));
    if (entry.is_string()) continue;
    layer.op = entry.value("LayerType", "");
    if (layer.op == "DLA") layer.device = "DLA";
    std::ranges::copy(namesFusedIn(entry.value("Metadata", "")), std::back_inserter(layer.sources));
    layer.inputs = trtTensors(entry, "Inputs");
    layer.outputs = trtTensors(entry, "Outputs");
    // It computes in the precision of what it reads.
    const std::vector<ReportedTensor>& telling =
        layer.inputs.empty() ? layer.outputs : layer.inputs;
    if (!telling.empty() && telling[0].type.dtype != DType::Unknown)
      layer.precision = nameOf(telling[0].type.dtype);
  }
  return report;
}

/// Of `trtexec --exportProfile`.
Reading readTrtProfile(const Json& json) {
  if (!json.is_array()) return std::nullopt;
  ToolReport report = emptyTrtReport();
  for (const Json& entry : json) {
    if (!entry.contains("averageMs")) continue;
    report.layers.push_back(trtLayerNamed(entry.at("name")));
    report.layers.back().milliseconds = entry.at("averageMs");
  }
  return report.layers.empty() ? Reading() : report;
}

}  // namespace irscope::reports
