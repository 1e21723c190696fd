#include <algorithm>
#include <set>

#include "core/compiler/sources/reports/readers.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::reports {
namespace {

using namespace dumps;

std::string_view nextColumn(std::string_view& row) {
  row = trimLeft(row);
  const std::string_view column = before(row, " ");
  row.remove_prefix(column.size());
  return column;
}

/// Of a Python list of strings.
std::vector<std::string> quotedNames(std::string_view list) {
  std::vector<std::string> names;
  for (list = after(list, "["); list.starts_with('\''); list = after(list.substr(1), "', ")) {
    const std::string_view name = before(list.substr(1), "', '");
    names.emplace_back(before(name, "']"));
    if (contains(name, "']")) break;
  }
  return names;
}

class RknnLog {
 public:
  void read(std::string_view line) {
    const std::string_view row =
        contains(line, " RKNN: [") ? trim(after(after(line, " RKNN: ["), "]")) : "";
    if (contains(line, "rknn-toolkit2 version: ")) {
      report_.version = before(after(line, "version: "), " ");
      isRknn_ = true;
    } else if (contains(line, ": remove node = [")) {
      readRewrite(line);
    } else if (row.ends_with("Information Table")) {
      table_ = row.starts_with("Network Layer")    ? Table::Layers
               : row.starts_with("Feature Tensor") ? Table::Tensors
                                                   : Table::None;
      isRknn_ = true;
      if (table_ == Table::Layers) startAnew();
    } else if (isDigit(charAt(row, 0)) && table_ != Table::None) {
      table_ == Table::Layers ? readLayer(row) : readTensor(row);
    } else if (row.starts_with("-----") && table_ == Table::Layers) {
      report_.isPartial = report_.layers.empty();
    } else if (contains(row, ">>>>>> start") || contains(row, "<<<<<<<< end")) {
      table_ = Table::None;
    } else if (contains(lowercase(row), "fallback")) {
      warnings_.emplace(row);
    } else if (report_.refusal.empty()) {
      readError(line);
    }
  }

  Reading report() && {
    if (!isRknn_ || (report_.layers.empty() && report_.refusal.empty())) return std::nullopt;
    if (!report_.layers.empty()) report_.refusal.clear();
    if (report_.isPartial) {
      report_.rest = ToolReport::Rest::Unknown;
      report_.notes.emplace_back("The log ends inside its table of layers.");
    }
    nameOutputs();
    // They name no layer, and some are of layers that end up on the NPU after all.
    const auto isOnCpu = [](const ReportedLayer& layer) {
      return !layer.isOffloaded && !layer.isBorder;
    };
    if (!warnings_.empty() && std::ranges::any_of(report_.layers, isOnCpu))
      report_.notes.push_back(cat(
          "Its log also says: ",
          listed(warnings_, 3, [](const std::string& line) { return cat('"', line, '"'); }), '.'));
    return std::move(report_);
  }

 private:
  enum class Table : uint8_t { None, Layers, Tensors };

  void startAnew() {
    report_.layers.clear();
    report_.isPartial = true;  // Until the rule under the last row.
    byId_.clear();
  }

  void readError(std::string_view line) {
    const std::string_view kind = before(line, ": ");
    const bool isException = kind.ends_with("Error") && !contains(kind, " ");
    const bool isLogged =
        isAnyOf(kind, {"E build", "E load_onnx", "E config"}) && !contains(line, "Catch exception");
    if ((isException || isLogged) && !contains(line, "Traceback"))
      report_.refusal = after(line, ": ");
  }

  /// A name that is removed and added again is the same node, moved.
  void readRewrite(std::string_view line) {
    std::vector<std::string> added = quotedNames(after(line, "add node = "));
    std::set<std::string> originals;
    for (const std::string& name : quotedNames(after(line, "remove node = "))) {
      std::erase(added, name);
      const auto earlier = report_.replaced.find(name);
      if (earlier == report_.replaced.end())
        originals.insert(name);
      else
        originals.insert(earlier->second.begin(), earlier->second.end());
    }
    // A chain of rewrites could otherwise gather the whole model under every name.
    constexpr size_t kMostOriginals = 256;
    if (originals.empty() || originals.size() > kMostOriginals) return;
    for (const std::string& name : added)
      report_.replaced[name].assign(originals.begin(), originals.end());
  }

  /// "ID OpType DataType Target InputShape OutputShape … Op:name". Versions differ in the middle.
  void readLayer(std::string_view row) {
    const std::string id(nextColumn(row));
    ReportedLayer layer{.op = std::string(nextColumn(row)),
                        .precision = lowercase(nextColumn(row))};
    layer.device = nextColumn(row);
    if (!isAnyOf(layer.device, {"CPU", "NPU", "GPU"})) return;
    layer.isOffloaded = layer.device != kCpu;
    layer.isBorder = isAnyOf(layer.op, {"InputOperator", "OutputOperator"});
    nextColumn(row);
    if (const std::string_view shape = nextColumn(row); shape.starts_with('('))
      layer.outputs.push_back(
          {.type = tensorType(parseDType(layer.precision).value_or(DType::Unknown),
                              before(shape, ")"))});
    for (std::string_view rest = trim(row); !rest.empty() && layer.name.empty(); rest = trim(row)) {
      const std::string_view column = nextColumn(row);
      if (contains(column, ":"))
        layer.name = after(rest, ":");
      else if (std::ranges::count(column, '/') == 2 && !layer.cycles)
        layer.cycles = parseReal(column.substr(column.rfind('/') + 1));
    }
    if (layer.cycles == 0) layer.cycles.reset();  // It estimates only some kinds of layer.
    byId_[id] = report_.layers.size();
    report_.layers.push_back(std::move(layer));
  }

  /// "ID User Tensor DataType DataFormat OrigShape …": one that the layer reads.
  void readTensor(std::string_view row) {
    const auto layer = byId_.find(std::string(nextColumn(row)));
    nextColumn(row);
    const std::string_view name = nextColumn(row);
    const auto dtype = parseDType(lowercase(nextColumn(row)));
    if (layer == byId_.end() || contains(name, "_exSecondary")) return;
    report_.layers[layer->second].inputs.push_back(
        {std::string(name),
         tensorType(dtype.value_or(DType::Unknown), before(after(row, "("), ")"))});
  }

  /// The tables do not say which layer writes a tensor. It is known where only one has its shape.
  void nameOutputs() {
    std::set<std::string> seen;
    std::multimap<std::string, ReportedTensor*> unnamed;
    for (ReportedLayer& layer : report_.layers) {
      for (const ReportedTensor& input : layer.inputs) {
        const std::string shape = input.type.shapeLabel();
        if (!seen.insert(input.name).second || !unnamed.contains(shape)) continue;
        const auto [first, last] = unnamed.equal_range(shape);
        if (std::next(first) == last) first->second->name = input.name;
        // With several, a later one could be taken for the only one that is left.
        if (std::next(first) == last || ++ambiguous_[shape] == unnamed.count(shape)) {
          unnamed.erase(first, last);
          ambiguous_.erase(shape);
        }
      }
      for (ReportedTensor& output : layer.outputs)
        unnamed.emplace(output.type.shapeLabel(), &output);
    }
  }

  ToolReport report_{.toolchain = "rknn", .title = "RKNN", .profile = "rknn-rk3588"};
  std::set<std::string> warnings_;
  bool isRknn_ = false;
  Table table_ = Table::None;
  std::map<std::string, size_t> byId_;
  std::map<std::string, size_t> ambiguous_;
};

}  // namespace

Reading readRknnLog(const Lines& lines) {
  RknnLog log;
  for (const std::string_view line : lines) log.read(line);
  return std::move(log).report();
}

}  // namespace irscope::reports
