#include "views/tensors/layer_table.h"

#include <algorithm>

#include "core/runtime/diagnosis/sentences.h"
#include "views/common/strings.h"

namespace irscope {
namespace {

constexpr auto kNumber = Column::Kind::Number;
constexpr size_t kColumns = 8;
constexpr int kOpWidth = 80;
constexpr int kFigureWidth = 66;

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
  return qcat(describe(tensor.producer()), '\n', tensor.name, ' ', nameOf(tensor.dtype),
              toString(tensor.shape), "\nmax relative error ", tensor.maxRelative,
              "\nNaN: ", tensor.nans, " in A, ", tensor.referenceNans,
              " in B\nInf: ", tensor.infinities, " in A, ", tensor.referenceInfinities, " in B\n",
              remarksOn(tensor))
      .trimmed();
}

/// A long path of scopes would be cut before it told anything.
std::string briefLabelOf(const TensorComparison& tensor) {
  constexpr size_t kLongName = 24;
  const AuthorshipPtr& written = tensor.authorship;
  if (!written || !written->module || written->evidence != Authorship::Evidence::NodeName ||
      tensor.nodeName.size() <= kLongName)
    return tensor.producer().label();
  return cat(written->module->shortPath, ' ', tensor.op);
}

std::vector<Cell> rowOf(const Comparison& comparison, size_t row) {
  const TensorComparison& tensor = comparison.tensors[row];
  const Tone tone = tensor.ok ? Tone::Normal : standingOf(tensor).tone;
  Cell name{.text = qstr(briefLabelOf(tensor)), .tooltip = detailsOf(tensor)};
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

QString figuresOf(const TensorComparison& tensor) {
  return qcat(tensor.op, ": relative error ", errorText(tensor.severity()),
              tensor.local ? ", local " + errorText(tensor.local->severity()) : "", ", max abs ",
              errorText(tensor.maxAbs), ", cosine ", fixed(tensor.cosine, 5), ", SQNR ",
              decibelText(tensor.sqnr()), " dB");
}

LayerTable::LayerTable()
    : Table("Layers",
            {{"", 28},
             {"Layer"},
             {"Op", kOpWidth},
             {"Max abs", kFigureWidth, kNumber, "The largest difference between two elements"},
             {"Relative", kFigureWidth, kNumber, "The error's RMS over that of B"},
             {"Local", kFigureWidth, kNumber,
              "The relative error that the layer adds itself, when given B's operands"},
             {"Cosine", kFigureWidth, kNumber},
             {"SQNR", kFigureWidth, kNumber, "Signal over noise, in decibels"}}) {}

/// The verdict above it grows as findings come in, which must not hide the chosen row.
void LayerTable::resizeEvent(QResizeEvent* event) {
  Table::resizeEvent(event);
  fitColumns();
  if (chosenRow()) scrollTo(currentIndex());
}

/// The names get their room first.
void LayerTable::fitColumns() {
  constexpr int kNameWidth = 170;
  enum : uint8_t { Op = 2, MaxAbs, Relative, Local, Cosine, Sqnr };
  int room = width() - std::max(kNameWidth, width() * 45 / 100) - columnWidth(0);
  for (const int column : {hasLocalErrors_ ? Local : Relative, hasLocalErrors_ ? Relative : Local,
                           Op, Sqnr, MaxAbs, Cosine})
    setColumnHidden(column, (room -= column == Op ? kOpWidth : kFigureWidth) < 0);
}

void LayerTable::setComparison(const std::shared_ptr<const Comparison>& comparison) {
  hasLocalErrors_ = std::ranges::any_of(
      comparison->tensors, [](const TensorComparison& tensor) { return tensor.local.has_value(); });
  fitColumns();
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
