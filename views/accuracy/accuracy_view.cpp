#include <QPushButton>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

#include "core/runtime/diagnosis/diagnosis.h"
#include "core/session/accuracy_sentences.h"
#include "views/accuracy/accuracy_dialog.h"
#include "views/accuracy/cost_chart.h"
#include "views/common/file_dialogs.h"
#include "views/common/panels.h"
#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/common/widgets.h"
#include "views/tensors/tensor_viewer.h"

namespace irscope {
namespace {

using ReportPtr = std::shared_ptr<const AccuracyReport>;

constexpr auto kFigure = Column::Kind::Number;

Cell shareCell(double share, double largest) {
  return {.text = qstr(finePercent(share)),
          .number = share,
          .bar = largest > 0 && std::isfinite(largest) ? std::clamp(share / largest, 0.0, 1.0) : 0};
}

std::vector<Cell> partRow(const AccuracyReport& report, size_t row) {
  const RankedPart& ranked = report.ranking[row];
  return {{.text = qstr(labelOf(ranked.node, ranked.authorship)), .elision = Qt::ElideLeft},
          {qstr(sortOf(report.parts[ranked.part])), Tone::Muted},
          shareCell(ranked.gain, report.ranking.front().gain),
          {qstr(ranked.cause)}};
}

/// Those that could not be read come last.
std::vector<Cell> sampleRow(const AccuracyReport& report, size_t row) {
  if (row >= report.samples.size())
    return {{.text = qstr(report.unreadable[row - report.samples.size()]),
             .tone = Tone::Bad,
             .elision = Qt::ElideLeft}};
  const auto& [index, score] = report.samples[row];
  const auto decoding =
      std::ranges::find(report.decodings, report.dataset->nameOf(index), &Decoding::sample);
  const auto kl = score.kl();
  return {{decoding == report.decodings.end() ? qstr(report.dataset->nameOf(index))
                                              : qstr(describe(*decoding))},
          shareCell(score.relativeError(), report.samples.front().score.relativeError()),
          {kl ? qcat(score.agreeingRows, " of ", score.rows) : "",
           score.agreeingRows < score.rows ? Tone::Warning : Tone::Normal, score.top1Agreement()},
          {.text = kl ? qstr(divergenceText(*kl)) : "", .number = kl}};
}

std::vector<Cell> attemptRow(const SearchResult& search, size_t row) {
  const Attempt& attempt = search.attempts[row];
  return {{.text = qstr(attempt.title),
           .badge = row == search.chosen ? "chosen" : "",
           .badgeTone = Tone::Good},
          shareCell(attempt.error, search.attempts.front().error),
          {.text = qstr(byteSize(attempt.weightBytes)), .number = attempt.weightBytes}};
}

/// What quantisation costs on the user's samples, which parts cost it, and what wins it back.
class AccuracyView : public QWidget {
 public:
  explicit AccuracyView(const PanelContext& context)
      : selection_(context.selection),
        jobs_(context.jobs),
        measuring_(context.jobs, "Measuring accuracy",
                   [this](const QString& why) {
                     reset({});
                     say(why, Tone::Bad);
                   }),
        finding_(context.jobs, "Finding the layer"),
        saving_(context.jobs, "Exporting the model") {
    for (const char* title : {"Parts", "Samples", "Remedies"}) tabs_->addTab(title);
    tabs_->setAccessibleName("Accuracy lists");
    tabs_->setDrawBase(false);
    summary_->setAccessibleName("Accuracy summary");
    summary_->setContentsMargins(12, 6, 12, 6);
    QVBoxLayout* column = stackIn(this);
    QHBoxLayout* header = addHeader(column);
    header->addWidget(measure_);
    header->addSpacing(8);
    header->addWidget(tabs_);
    header->addStretch(1);
    header->addWidget(export_);
    column->addWidget(makeBody(), 1);

    connect(&selection_, &Selection::stageShown, this, &AccuracyView::followModel);
    connect(tabs_, &QTabBar::currentChanged, this, &AccuracyView::showTab);
    connect(parts_, &Table::rowChosen, this, [this](size_t row) {
      viewPart(row);
      selectInGraph(row);
    });
    connect(samples_, &Table::rowChosen, this, &AccuracyView::viewSample);
    connect(attempts_, &Table::rowChosen, chart_, &CostChart::setMarked);
    connect(chart_, &CostChart::attemptChosen, this, [this](size_t attempt) {
      attempts_->setChosenRow(attempt);
      chart_->setMarked(attempt);
    });
    reset({});
  }

 private:
  enum Tab : uint8_t { Parts, Samples, Remedies };

  QWidget* makeBody() {
    for (Table* table : {parts_, samples_, attempts_}) lists_->addWidget(table);
    pictures_->addWidget(chart_);
    auto* results = new QWidget;
    results->setMinimumWidth(200);
    QVBoxLayout* column = stackIn(results);
    column->addWidget(summary_);
    column->addWidget(lists_, 1);
    auto* halves = new QSplitter;
    halves->setHandleWidth(1);
    halves->addWidget(results);
    halves->addWidget(pictures_);
    halves->setSizes({5500, 4500});
    return halves;
  }

  void followModel() {
    const TimelinePtr& timeline = selection_.snapshot()->place.timeline;
    const bool isSameModel = asked_.model && asked_.model->paths() == timeline->paths() &&
                             asked_.model->can(Can::Edit) == timeline->can(Can::Edit);
    asked_.model = timeline;
    if (isSameModel) return;
    measure_->setEnabled(timeline->can(Can::Edit));
    reset(timeline->can(Can::Edit)
              ? "Measure runs this model and its float original on your samples, and ranks what "
                "was quantised by what it costs."
              : "Accuracy is measured on a model, with irscope's own toolchain.");
  }

  void reset(const QString& message) {
    measuring_.cancel();
    finding_.cancel();
    report_.reset();
    for (Table* table : {parts_, samples_, attempts_}) {
      table->clearRows();
      table->setPlaceholder(message);
    }
    summary_->hide();
    pictures_->hide();
    export_->setEnabled(false);
  }

  void say(const QString& text, Tone tone = Tone::Normal) {
    summary_->setText(text);
    setTone(*summary_, tone);
    summary_->show();
  }

  void ask() {
    auto* dialog = new AccuracyDialog(this, asked_);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog] {
      asked_ = dialog->request();
      reset("Measuring…");
      measuring_.start(
          [asked = asked_](const Progress& progress) {
            return std::make_shared<const AccuracyReport>(measureAccuracy(asked, progress));
          },
          [this](const ReportPtr& report) { showReport(report); });
    });
    dialog->open();
  }

  void showReport(const ReportPtr& report) {
    report_ = report;
    if (!viewer_) pictures_->insertWidget(0, viewer_ = new TensorViewer(jobs_));
    parts_->setPlaceholder("No quantised part was found.");
    parts_->setRows(report->ranking.size(), [report](size_t row) { return partRow(*report, row); });
    samples_->setRows(report->samples.size() + report->unreadable.size(),
                      [report](size_t row) { return sampleRow(*report, row); });
    attempts_->setPlaceholder("To search for remedies, press Measure and give an error budget.");
    if (const std::optional<Cure>& cure = report->cure) {
      attempts_->setRows(cure->search.attempts.size(),
                         [search = cure->search](size_t row) { return attemptRow(search, row); });
      chart_->setSearch(cure->search, cure->budget);
      export_->setEnabled(true);
    }
    showTab();
  }

  void showTab() {
    const int tab = tabs_->currentIndex();
    lists_->setCurrentIndex(tab);
    if (!report_) return;
    const std::optional<Cure>& cure = report_->cure;
    std::vector sentences{headlineOf(*report_)};
    if (tab == Remedies && cure)
      sentences = {remediesOf(*cure, *report_), headlineOf(*cure, *report_)};
    if (tab != Remedies && !report_->unreadable.empty())
      sentences.push_back(cat(counted(std::ssize(report_->unreadable), "sample"),
                              " could not be run: see Samples."));
    if (tab == Parts) std::ranges::copy(report_->caveats, std::back_inserter(sentences));
    say(qstr(join(sentences, " ")));
    pictures_->setCurrentIndex(tab == Remedies ? 1 : 0);
    pictures_->setVisible(tab == Remedies ? cure.has_value()
                                          : tab == Samples || !report_->ranking.empty());
    if (tab == Samples) viewSample(keepChosen(*samples_));
    if (tab != Parts || report_->ranking.empty()) return;
    viewer_->showHistogram();
    viewPart(keepChosen(*parts_));
  }

  static size_t keepChosen(Table& table) {
    const size_t row = table.chosenRow().value_or(0);
    table.setChosenRow(row);
    return row;
  }

  void viewPart(size_t row) {
    const RankedPart& ranked = report_->ranking[row];
    const size_t part = ranked.part;
    viewer_->offer(
        {{.name = qstr(ranked.node),
          .note = report_->parts[part].isWeights()
                      ? "A: as stored. B: the float model's."
                      : qcat("A: quantised. B: before that. On ",
                             report_->dataset->nameOf(report_->samples.front().index), '.'),
          .fetch =
              [report = report_, part](const Progress& progress) {
                return tensorsOfPart(*report, report->parts[part], progress);
              },
          .gridOf =
              [report = report_, part](const TensorPair& tensors) {
                return gridOf(*report->model, report->parts[part], tensors.b);
              }}});
  }

  void selectInGraph(size_t row) {
    finding_.start(
        [timeline = asked_.model, name = report_->ranking[row].node](const Progress& progress) {
          const size_t stage = stageAsWritten(*timeline);
          const std::vector<const Node*> nodes =
              timeline->stage(stage, progress)->module->allNodes();
          const auto found = std::ranges::find(nodes, name, &Node::name);
          return Place{.timeline = timeline,
                       .stage = stage,
                       .node = found == nodes.end() ? NodeId::None : (*found)->id};
        },
        [this](const Place& place) {
          if (place.node != NodeId::None) selection_.goTo(place);
        });
  }

  void viewSample(size_t row) {
    if (row >= report_->samples.size())
      return viewer_->setMessage(qstr(report_->unreadable[row - report_->samples.size()]));
    const size_t sample = report_->samples[row].index;
    viewer_->offer({{.name = qstr(report_->score.outputs.front().name),
                     .note = qcat("A: this model. B: the float one. On ",
                                  report_->dataset->nameOf(sample), '.'),
                     .fetch =
                         [report = report_, sample](const Progress& progress) {
                           return outputsOfSample(*report, sample, progress);
                         }},
                    {.name = "the sample", .fetch = [report = report_, sample](const Progress&) {
                       const NamedTensors inputs = report->dataset->read(sample, *report->model);
                       return TensorPair{inputs.empty() ? Tensor() : inputs.begin()->second};
                     }}});
  }

  void exportCure() {
    askWhereToSave(this, {"Export the remedied model", "*.onnx", "remedied.onnx"},
                   [this, report = report_](const QString& chosen) {
                     saving_.start([report, path = chosen.toStdString()](
                                       const Progress&) { return saveCure(*report, path); },
                                   [this](const std::string& sentence) {
                                     summary_->setText(summary_->text() + ' ' + qstr(sentence));
                                   });
                   });
  }

  Selection& selection_;
  Jobs& jobs_;
  QPushButton* measure_ = pushButton("Measure…", true, [this] { ask(); });
  QPushButton* export_ = pushButton("Export…", false, [this] { exportCure(); });
  QTabBar* tabs_ = new QTabBar;
  QLabel* summary_ = paragraph({});
  QStackedWidget* lists_ = new QStackedWidget;
  QStackedWidget* pictures_ = new QStackedWidget;
  Table* parts_ =
      new Table("Quantised parts",
                {{"Node", 190},
                 {"Part", 84},
                 {"Gain", 84, kFigure, "What the error falls by when just this is float again"},
                 {"Why"}});
  Table* samples_ =
      new Table("Scored samples", {{"Sample"},
                                   {"Error", 110, kFigure},
                                   {"Top 1", 84, kFigure, "The rows in which it agrees"},
                                   {"KL", 76, kFigure, "The divergence, in nats a row"}});
  Table* attempts_ = new Table("Remedies", {{"Tried"},
                                            {"Error", 110, kFigure, "On the samples of the search"},
                                            {"Weights", 96, kFigure}});
  CostChart* chart_ = new CostChart;
  /// Made for the first report.
  TensorViewer* viewer_ = nullptr;
  Job measuring_;
  Job finding_;
  Job saving_;

  AccuracyRequest asked_;
  ReportPtr report_;
};

QWidget* makeAccuracyView(const PanelContext& context) { return new AccuracyView(context); }

const PanelRegistration kAccuracyPanel{{"Accuracy", "Passes", makeAccuracyView, "Ctrl+Shift+A"}};

}  // namespace
}  // namespace irscope
