#include "views/tensors/layer_table.h"

#include "core/runtime/diagnosis/sentences.h"
#include "views/common/strings.h"

namespace irscope {
namespace {

constexpr auto kNumber = Column::Kind::Number;
constexpr size_t kColumns = 8;

/// Red is for a node that is at fault, not for one that only passes an error on.
Cell standingOf(const TensorComparison& tensor) {
  if (tensor.fault) return {.text = "✕", .tone = Tone::Bad, .tooltip = "At fault"};
  if (!tensor.unjudged.empty()) {
    return {.text = "?", .tone = Tone::Muted, .tooltip = qcat("Not judged, as ", tensor.unjudged)};
  }
  if (tensor.ok) return {"✓", Tone::Good};
  return {.text = "≈",
          .tone = Tone::Warning,
          .tooltip = "Right on its own operands, but beyond tolerance"};
}

Cell errorCell(double error, Tone tone) {
  return {.text = qstr(errorText(error)), .tone = tone, .number = error, .tooltip = qcat(error)};
}

QString detailsOf(const TensorComparison& tensor) {
  return qcat(tensor.name, ' ', nameOf(tensor.dtype), toString(tensor.shape),
              "\nmax relative error ", tensor.maxRelative, "\nNaN: ", tensor.nans, " in A, ",
              tensor.referenceNans, " in B\nInf: ", tensor.infinities, " in A, ",
              tensor.referenceInfinities, " in B\n", remarksOn(tensor))
      .trimmed();
}

std::vector<Cell> rowOf(const Comparison& comparison, size_t row) {
  const TensorComparison& tensor = comparison.tensors[row];
  const Tone tone = tensor.ok ? Tone::Normal : standingOf(tensor).tone;
  Cell name{.text = qstr(tensor.nodeName), .tooltip = detailsOf(tensor)};
  if (tensor.clashes > 0) name.badge = tensor.nans + tensor.referenceNans > 0 ? "NaN" : "Inf";
  if (!tensor.place.empty()) {
    const BodyRun& run = tensor.place.back();
    name.text += run.owner.op == "If" ? qcat("  (", run.region, ')')
                                      : qcat("  (iteration ", run.iteration, ')');
  }
  if (comparison.grounds == Grounds::Rounding) {
    const Amplification& way = *comparison.amplification;
    if (row == way.source || row == way.amplifier) {
      name.badge = row == way.source ? "source" : "amplifier";
      name.badgeTone = Tone::Warning;
    }
  } else if (row == comparison.firstDivergence) {
    name.badge = "first";
  }
  return {standingOf(tensor),
          name,
          {qstr(tensor.op), Tone::Muted},
          errorCell(tensor.maxAbs, tone),
          errorCell(tensor.severity(), tone),
          tensor.local
              ? errorCell(tensor.local->severity(), tensor.fault ? Tone::Bad : Tone::Normal)
              : Cell{.number = -1},
          {.text = QString::number(tensor.cosine, 'f', 5), .number = tensor.cosine},
          {.text = qstr(decibelText(tensor.sqnr())), .number = tensor.sqnr()}};
}

std::vector<Cell> rowOf(const std::string& name, const QString& why) {
  std::vector<Cell> row{{"–", Tone::Muted}, {qstr(name), Tone::Muted}, {why, Tone::Muted}};
  row.resize(kColumns - 2, {.number = -1});
  row.resize(kColumns, {.number = INFINITY});
  return row;
}

}  // namespace

LayerTable::LayerTable()
    : Table("Layers", {{"", 28},
                       {"Layer"},
                       {"Op", 80},
                       {"Max abs", 66, kNumber, "The largest difference between two elements"},
                       {"Relative", 66, kNumber, "The error's RMS over that of B"},
                       {"Local", 66, kNumber,
                        "The relative error that the layer adds itself, when given B's operands"},
                       {"Cosine", 68, kNumber},
                       {"SQNR", 52, kNumber, "Signal over noise, in decibels"}}) {
  allowSorting();
}

/// The verdict above it grows as findings come in, which must not hide the chosen row.
void LayerTable::resizeEvent(QResizeEvent* event) {
  Table::resizeEvent(event);
  if (chosenRow()) scrollTo(currentIndex());
}

void LayerTable::setComparison(const std::shared_ptr<const Comparison>& comparison) {
  const size_t compared = comparison->tensors.size();
  const size_t unpaired = comparison->unpaired.size();
  setRows(compared + unpaired + comparison->fusedAway.size(), [=](size_t row) {
    if (row < compared) return rowOf(*comparison, row);
    row -= compared;
    if (row >= unpaired) return rowOf(comparison->fusedAway[row - unpaired], "fused away");
    return rowOf(comparison->unpaired[row],
                 row < comparison->unpairedOfA ? "only in A" : "only in B");
  });
}

}  // namespace irscope
