#include <algorithm>
#include <map>
#include <set>

#include "core/compiler/sources/reports/readers.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::reports {
namespace {

using namespace dumps;

std::optional<size_t> countAfter(std::string_view text, std::string_view marker) {
  const auto count = parseInteger(leading(after(text, marker), isDigit));
  return count ? std::optional<size_t>(*count) : std::nullopt;
}

/// Reads the lines of one session.
class OrtSession {
 public:
  void read(std::string_view line) {
    const bool isEntry = contains(line, ":onnxruntime");
    const std::string_view place = isEntry ? before(after(line, ":onnxruntime"), "] ") : "";
    const std::string_view message =
        trimLeft(isEntry ? after(after(line, ":onnxruntime"), "] ") : line);
    if (listed_ > 0 && contains(place, "session_state") == isEntry && message.ends_with(')')) {
      --listed_;
      return list(message);
    }
    if (contains(line, "[E:onnxruntime") && place.ends_with("GetCapability")) {
      failure_ = message;
    } else if (message.starts_with("AOT inlining completed")) {
      // So far the provider was only asked whether it knows the model's functions.
      *this = {};
    } else if (contains(message, "Validation FAILED") || contains(message, "Validation PASSED")) {
      device_ = "QNN";
      unit_.clear();
      isUnitTaken_ = contains(message, "PASSED");
    } else if (message.starts_with("Operator type: ") && contains(message, " Node name: ")) {
      const std::string_view name = before(after(message, " Node name: "), " Node index: ");
      unit_.push_back(judge(name, before(after(message, "type: "), " "),
                            countAfter(message, " Node index: "), isUnitTaken_));
    } else if (message.starts_with("REASON :")) {
      for (const size_t member : unit_) judged_[member].reason = trim(after(message, ":"));
    } else if (contains(message, "Operator type: [") && contains(message, "upported: [")) {
      readVerdict(message);
    } else if (contains(message, "backendValidateOpConfig() failed for node `")) {
      device_ = "QNN";
      warn(before(after(message, "node `"), "` of type"), before(after(message, "of type `"), "`"));
    } else if (contains(message, "umber of partitions supported by ")) {
      device_ = deviceOfProvider(leading(after(message, "supported by "), isWordChar));
      partitionCount_ = countAfter(after(message, "supported by "), ": ");
    } else if (contains(message, "placed on [") || message.starts_with("Provider: [")) {
      openList(message);
    } else if (contains(place, "op_builder") || contains(place, "helper.cc") ||
               contains(place, "builder_utils")) {
      if (remark_.empty() && !message.ends_with("was added")) remark_ = message;
    }
  }

  bool saysAnything() const {
    return lists_ > 0 || !judged_.empty() || !warned_.empty() || !failure_.empty() ||
           partitionCount_;
  }

  ToolReport report() && {
    ToolReport report = reportOfProvider(device_);
    report.partitionCount = partitionCount_;
    // A model that is spread over providers has a list for each.
    const bool isListWhole = listed_ == 0 && (isAllOnOne_ || lists_ > 1);
    report.isPartial = !isListWhole && (!partitionCount_ || judged_.empty());
    report.generalReason = device_.empty() && failure_.empty() && isListWhole
                               ? "the log shows no provider but the CPU's"
                               : failure_;
    if (lists_ == 0 && judged_.empty()) {
      for (const auto& [name, op] : warned_)
        judged_[judge(name, op, {}, false)].reason = "Failed to add node.";
      report.notes.emplace_back(
          "With log_severity_level = 0, the log would list where every node is.");
    } else if (report.isPartial) {
      report.notes.emplace_back("The log ends before its list of where the nodes are is whole.");
    }
    // A provider that compiles is listed with its partitions, and not with their nodes.
    const size_t fused = std::erase_if(placed_, [](const ReportedLayer& layer) {
      return layer.isOffloaded && isPartition(layer);
    });
    if (fused > 0 && isListWhole) report.partitionCount = fused;
    const bool namesOffloaded = std::ranges::any_of(placed_, &ReportedLayer::isOffloaded);
    addPlaced();
    for (ReportedLayer& layer : judged_) {
      if (isAllOnCpu_) layer.isOffloaded = false;
      if (layer.device.empty() || !layer.isOffloaded)
        layer.device = layer.isOffloaded ? device_ : kCpu;
    }
    if (isAllOnCpu_)
      report.rest = ToolReport::Rest::OnCpu;
    else if (!namesOffloaded && std::ranges::none_of(judged_, &ReportedLayer::isOffloaded))
      report.rest = ToolReport::Rest::Offloaded;
    if (report.isPartial) report.rest = ToolReport::Rest::Unknown;
    report.layers = std::move(judged_);
    return report;
  }

 private:
  static bool isPartition(const ReportedLayer& layer) {
    return contains(layer.name, "ExecutionProvider") || layer.op == "EPContext";
  }

  /// The list is written after the CPU's own optimiser, which renames the refused nodes that it
  /// fuses. Those must not count twice.
  void addPlaced() {
    std::multiset<std::pair<std::string, std::string>> unlisted;
    for (const ReportedLayer& layer : judged_)
      if (!layer.isOffloaded) unlisted.emplace(layer.name, layer.op);
    std::vector<ReportedLayer> unjudged;
    for (ReportedLayer& layer : placed_) {
      const auto refused = unlisted.find({layer.name, layer.op});
      const auto known = places_.find(layer.name);
      if (known != places_.end()) judged_[known->second].isOffloaded = layer.isOffloaded;
      if (refused != unlisted.end())
        unlisted.erase(refused);
      else if (known == places_.end())
        unjudged.push_back(std::move(layer));
    }
    for (ReportedLayer& layer : unjudged)
      if (layer.isOffloaded || unlisted.empty()) judged_.push_back(std::move(layer));
  }

  /// A provider may be asked twice; its last word counts. In between, a node whose layout changes
  /// becomes "NAME_token_7".
  size_t judge(std::string_view name, std::string_view op, std::optional<size_t> position,
               bool isTaken) {
    const auto earlier = places_.find(std::string(name.substr(0, name.rfind("_token_"))));
    if (earlier != places_.end() && judged_[earlier->second].op == op && op != "Transpose" &&
        judged_[earlier->second].isOffloaded)
      places_.emplace(name, earlier->second);
    const auto [entry, isNew] = places_.try_emplace(
        name.empty() ? cat('#', position.value_or(0)) : std::string(name), judged_.size());
    if (isNew)
      judged_.push_back({.name = std::string(name), .op = std::string(op), .position = position});
    judged_[entry->second].isOffloaded = isTaken;
    return entry->second;
  }

  /// QNN's warnings name its own ops, which get a number when it is asked again.
  void warn(std::string_view name, std::string_view op) {
    const size_t mark = name.find_last_not_of("0123456789");
    const bool isRepeat =
        charAt(name, mark) == '_' && warned_.contains(std::string(name.substr(0, mark)));
    if (!isRepeat) warned_.emplace(name, op);
  }

  /// Of Core ML and NNAPI, whose builders have just logged why.
  void readVerdict(std::string_view message) {
    device_ = message.starts_with("Node supported") ? "NNAPI"
              : device_.empty()                     ? "CoreML"
                                                    : device_;
    const bool isTaken = contains(message, "upported: [1]");
    std::string_view name = after(message, "] name: [");
    name = before(before(name, "] supported: ["), "] as part of");
    if (message.ends_with(name) && name.ends_with(']')) name.remove_suffix(1);
    const size_t layer = judge(name, before(after(message, "Operator type: ["), "]"),
                               countAfter(message, "index: ["), isTaken);
    if (!isTaken && judged_[layer].reason.empty()) judged_[layer].reason = remark_;
    remark_.clear();
  }

  void openList(std::string_view message) {
    ++lists_;
    listDevice_ = deviceOfProvider(before(after(message, "["), "]"));
    if (listDevice_ != kCpu) device_ = listDevice_;
    if (message.starts_with("All nodes")) {
      isAllOnOne_ = true;
      isAllOnCpu_ = listDevice_ == kCpu;
    } else if (message.starts_with("Provider: [")) {  // Older versions write one line.
      for (std::string_view rest = after(message, "]: ["); contains(rest, "), ");
           rest = after(rest, "), "))
        list(rest.substr(0, rest.find("), ") + 1));
    } else {
      listed_ = countAfter(message, "Number of nodes: ").value_or(0);
    }
  }

  /// "Conv (stem/conv)".
  void list(std::string_view entry) {
    entry.remove_suffix(1);
    placed_.push_back({.name = std::string(after(entry, " (")),
                       .op = std::string(before(entry, " (")),
                       .device = listDevice_,
                       .isOffloaded = listDevice_ != kCpu});
  }

  std::string device_;
  /// As the provider answered, and as they were placed in the end.
  std::vector<ReportedLayer> judged_;
  std::vector<ReportedLayer> placed_;
  std::map<std::string, size_t> places_;
  std::map<std::string, std::string> warned_;
  std::vector<size_t> unit_;
  bool isUnitTaken_ = false;
  std::string remark_;
  /// Why ONNX Runtime has set the provider's whole answer aside.
  std::string failure_;
  std::string listDevice_;
  size_t listed_ = 0;
  std::optional<size_t> partitionCount_;
  size_t lists_ = 0;
  bool isAllOnOne_ = false;
  bool isAllOnCpu_ = false;
};

}  // namespace

std::string deviceOfProvider(std::string_view provider) {
  const std::string_view name = before(provider, "ExecutionProvider");
  return std::string(name == "Nnapi" ? "NNAPI" : name == "Tensorrt" ? "TensorRT" : name);
}

ToolReport reportOfProvider(const std::string& device) {
  if (device == "QNN") return {.toolchain = "qnn", .title = "QNN", .profile = "qnn-htp"};
  if (device == "VitisAI") return {.toolchain = "vitis", .title = "Vitis AI"};
  // Core ML has two formats, which refuse different ops, and a log does not say which it was.
  static const std::map<std::string, std::string> profiles{
      {"NNAPI", "nnapi"}, {"TensorRT", "tensorrt"}, {"WebGpu", "webgpu"}};
  return {.toolchain = "ort",
          .title = device.empty() ? "ONNX Runtime" : cat("ONNX Runtime's ", device, " provider"),
          .profile = profiles.contains(device) ? profiles.at(device) : ""};
}

Reading readOrtLog(const Lines& lines) {
  if (std::ranges::none_of(lines,
                           [](std::string_view line) { return contains(line, ":onnxruntime"); }))
    return std::nullopt;
  std::vector<OrtSession> sessions(1);
  for (const std::string_view line : lines) {
    if (line.ends_with("] Initializing session.") && sessions.back().saysAnything())
      sessions.emplace_back();
    sessions.back().read(line);
  }
  if (!sessions.back().saysAnything()) sessions.pop_back();
  if (sessions.empty()) return std::nullopt;
  ToolReport report = std::move(sessions.back()).report();
  if (sessions.size() > 1)
    report.notes.push_back(cat("The log holds ", sessions.size(), " sessions; this is the last."));
  return report;
}

}  // namespace irscope::reports
