#include <algorithm>
#include <utility>

#include "core/compiler/sources/reports/readers.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::reports {
namespace {

using namespace dumps;

/// Vela names a layer after its result. Up to 4.2 it was a Python program, which words its warnings
/// differently and lists only the NPU's layers in its table.
class VelaReader {
 public:
  Reading read(const Lines& lines) {
    for (size_t i = 0; i < lines.size(); ++i) {
      const std::string_view line = lines[i];
      if (!readHeader(line) && !readRow(line)) readSentence(line, sentenceAfter(lines, i));
    }
    if (!isVela_) return std::nullopt;
    conclude();
    return std::move(report_);
  }

 private:
  struct Table {
    bool isCsv = false;
    bool hasTarget = false;
    /// Before the name, which is last and may hold anything.
    size_t columns = 0;
  };

  /// The next line, with the list that it leads in to.
  static std::string sentenceAfter(const Lines& lines, size_t index) {
    if (++index >= lines.size()) return {};
    std::string sentence(lines[index]);
    if (!sentence.ends_with("criteria:")) return sentence;
    for (size_t i = index + 1; i < lines.size() && lines[i].starts_with("        "); ++i)
      sentence += cat(i == index + 1 ? " " : "; ", trim(lines[i]));
    return sentence;
  }

  bool readHeader(std::string_view line) {
    if (!startsWithAny(line, {"Original Operator", "TFLite_operator"}) ||
        !contains(line, "NNG Operator"))
      return false;
    const bool hasTarget = contains(line, "Target");
    table_ = Table{contains(line, "NNG Operator,"), hasTarget, hasTarget ? size_t{15} : 14};
    listsCpu_ |= hasTarget;
    return isVela_ = true;
  }

  bool readRow(std::string_view line) {
    if (!table_ || line.starts_with("-----")) return table_.has_value();
    std::vector<std::string_view> cells;
    for (const char* separator = table_->isCsv ? "," : " "; cells.size() < table_->columns;
         line = trimLeft(after(line, separator)))
      cells.push_back(before(line, separator));
    const auto cycles = parseReal(cells[table_->hasTarget ? 5 : 4]);
    if (!cycles || line.empty()) {
      table_.reset();
      return false;
    }
    const bool isOnNpu = !table_->hasTarget || cells[2] == "NPU";
    // The steps into which it has cut an op come ahead of the one that has the op's result.
    unnamedCycles_ += *cycles;
    const std::string_view name = table_->isCsv ? unquote(line) : line;
    if (isOnNpu && (name.starts_with('#') || contains(name, "_softmax_"))) return true;
    ReportedLayer& layer = layerNamed(name, cells[0], isOnNpu);
    const double own = std::exchange(unnamedCycles_, 0);
    if (isOnNpu && layer.isOffloaded) layer.cycles = layer.cycles.value_or(0) + own;
    return true;
  }

  void readSentence(std::string_view line, std::string_view next) {
    if (line.starts_with("Warning (supported operators) operator: ")) {
      const std::string_view name = after(line, "ofm: '");
      warn(name.substr(0, name.rfind('\'')), before(after(line, "operator: "), ","),
           after(next, "Reason: "));
    } else if (line.starts_with("Warning: ") &&
               endsWithAny(line, {"Placing on CPU instead", "is a CPU only op"})) {
      const std::string_view head = before(before(line, "' is "), "'. Placing");
      warn(after(head, " '"), lastWordOf(before(head, " '")),
           line.ends_with("only op") ? "it is a CPU only op" : after(next, "- "));
    } else if (line.starts_with("   CPU: ")) {
      const std::string_view name = before(before(after(line, " = "), " (outputs "), " (inputs ");
      layerNamed(name, before(after(line, "CPU: "), " = "), false);
      listsCpu_ = true;
    } else if (line.starts_with("CPU operators = ")) {
      cpuCount_ = parseInteger(before(after(line, "= "), " "));
      isVela_ = true;
    } else if (line.starts_with("Accelerator configuration ")) {
      accelerator_ = lastWordOf(line);
    } else if (contains(line, "Compilation failed: Error: ")) {
      report_.refusal =
          cat(after(line, "Compilation failed: Error: "), ' ', trim(after(next, "- ")));
      isVela_ = true;
    }
  }

  static std::string_view lastWordOf(std::string_view text) {
    return text.substr(text.rfind(' ') + 1);
  }

  /// Without the tensor that it names in brackets, a reason serves every op that has it.
  void warn(std::string_view name, std::string_view op, std::string_view reason) {
    ReportedLayer& layer = layerNamed(name, op, false);
    if (layer.reason.empty())
      layer.reason = trim(contains(reason, " has tensor with ") ? before(reason, " (") : reason);
    isVela_ = true;
  }

  ReportedLayer& layerNamed(std::string_view name, std::string_view op, bool isOnNpu) {
    const auto [place, isNew] = places_.try_emplace(std::string(name), report_.layers.size());
    if (isNew)
      report_.layers.emplace_back(std::string(name), std::string(op),
                                  std::string(isOnNpu ? "NPU" : kCpu), isOnNpu);
    return report_.layers[place->second];
  }

  void conclude() {
    const int64_t onCpu = std::ranges::count(report_.layers, false, &ReportedLayer::isOffloaded);
    const bool isComplete = cpuCount_ ? onCpu >= *cpuCount_ : listsCpu_;
    report_.rest = isComplete ? ToolReport::Rest::Offloaded : ToolReport::Rest::Unknown;
    report_.isPartial = !isComplete;
    if (!contains(accelerator_, "U85")) report_.profile = "ethos-u55";
    double cycles = 0;
    for (const ReportedLayer& layer : report_.layers) cycles += layer.cycles.value_or(0);
    if (cycles > 0)
      report_.notes.push_back(cat("Vela estimates ", fixed(cycles, 0),
                                  " cycles for the NPU's layers, with their waits for memory."));
  }

  ToolReport report_{.toolchain = "vela",
                     .title = "Vela",
                     .dialect = "tfl",
                     .integerDevice = "Ethos-U",
                     .namesResults = true};
  std::map<std::string, size_t> places_;
  std::optional<Table> table_;
  double unnamedCycles_ = 0;
  std::optional<int64_t> cpuCount_;
  std::string accelerator_;
  bool listsCpu_ = false;
  bool isVela_ = false;
};

}  // namespace

Reading readVela(const Lines& lines) { return VelaReader().read(lines); }

}  // namespace irscope::reports
