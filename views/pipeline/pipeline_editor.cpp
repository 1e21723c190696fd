#include "views/pipeline/pipeline_editor.h"

#include <QComboBox>
#include <QFileInfo>
#include <QMenu>
#include <QPushButton>
#include <QStackedWidget>

#include <algorithm>
#include <array>

#include "core/platform/files.h"
#include "core/support/error.h"
#include "core/toolchains/builtin/pipeline_file.h"
#include "views/common/file_dialogs.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/pipeline/kept_list.h"
#include "views/pipeline/pass_order.h"
#include "views/pipeline/toolchain_form.h"

namespace irscope {
namespace {

constexpr std::array kLayouts{"NCHW", "NHWC"};
constexpr std::array kPrecisions{"fp32", "fp16", "bf16"};
constexpr auto kFilters = "Pipelines (*.toml);;All files (*)";

/// A switch would do nothing without the pass that reads it.
void ensureRuns(PipelineOptions& options, const std::string& pass) {
  options.skipped.erase(pass);
  if (options.passes && std::ranges::count(*options.passes, pass) == 0)
    options.passes->insert(options.passes->begin() + usualPlaceOf(pass, *options.passes), pass);
}

}  // namespace

PipelineEditor::PipelineEditor(Selection& selection)
    : pages_(new QStackedWidget),
      layout_(comboBox("Layout", 6)),
      precision_(comboBox("Precision", 6)),
      order_(new PassOrder),
      kept_(new KeptList(selection)),
      toolchain_(new ToolchainForm),
      presets_(new QMenu("P&resets", this)) {
  setAccessibleName("Pipeline");
  addCommands();
  QLabel* excuse =
      paragraph("A log shows the passes that its compiler ran. Open a model to choose your own.",
                Tone::Muted);
  excuse->setAlignment(Qt::AlignCenter);
  excuse->setMargin(16);
  pages_->addWidget(excuse);
  pages_->addWidget(makeForm());
  pages_->addWidget(toolchain_);
  stackIn(this)->addWidget(pages_);

  connect(layout_, &QComboBox::activated, this, &PipelineEditor::chooseLayout);
  connect(precision_, &QComboBox::activated, this, &PipelineEditor::choosePrecision);
  // Queued, because new options empty the table that is still handling the click.
  connect(order_, &PassOrder::optionsChosen, this, &PipelineEditor::optionsChosen,
          Qt::QueuedConnection);
  connect(toolchain_, &ToolchainForm::optionsChosen, this, &PipelineEditor::optionsChosen,
          Qt::QueuedConnection);
  connect(kept_, &KeptList::optionsChosen, this, &PipelineEditor::optionsChosen,
          Qt::QueuedConnection);
}

QWidget* PipelineEditor::makeForm() {
  auto* page = new QWidget;
  QVBoxLayout* column = stackIn(page);
  auto* files = new QHBoxLayout;
  files->setContentsMargins(10, 8, 6, 0);
  files->setSpacing(4);
  auto* presets = new QPushButton("Presets");
  presets->setMenu(presets_);
  presets->setFocusPolicy(Qt::TabFocus);
  files->addWidget(presets);
  files->addStretch(1);
  files->addWidget(pushButton("Load…", false, [this] { load_->trigger(); }));
  files->addWidget(pushButton("Save…", false, [this] { save_->trigger(); }));
  column->addLayout(files);

  for (const char* name : kLayouts) layout_->addItem(name);
  for (const char* name : kPrecisions) precision_->addItem(name);
  layout_->setToolTip("NHWC switches convert-layout on");
  precision_->setToolTip("fp16 and bf16 switch mixed-precision on");
  auto* switches = new QHBoxLayout;
  switches->setContentsMargins(10, 8, 6, 8);
  switches->setSpacing(6);
  for (QComboBox* box : {layout_, precision_}) {
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    box->setMinimumContentsLength(0);
    switches->addWidget(plainLabel(box->accessibleName(), Tone::Muted));
    switches->addWidget(box, 1);
  }
  column->addLayout(switches);
  column->addWidget(kept_, 1);
  column->addWidget(order_, 1);
  return page;
}

void PipelineEditor::addCommands() {
  const auto addChoices = [this](const QString& title, const auto& names, auto choose) {
    auto* menu = new QMenu(title, this);
    for (int index = 0; index < std::ssize(names); ++index)
      menu->addAction(names.at(index), this, [this, choose, index] { (this->*choose)(index); });
    addAction(menu->menuAction());
  };
  addChoices("&Layout", kLayouts, &PipelineEditor::chooseLayout);
  addChoices("&Precision", kPrecisions, &PipelineEditor::choosePrecision);

  presets_->addAction("irscope's default", this, &PipelineEditor::resetToDefault);
  for (const PipelinePreset& preset : pipelinePresets())
    presets_->addAction(qcat(preset.name, ": ", preset.title), this,
                        [this, preset] { load(qstr(preset.name)); });
  addAction(presets_->menuAction());
  load_ = addAction("L&oad a Pipeline…", this, [this] {
    askForFile(this, {"Load a pipeline", kFilters}, [this](const QString& path) { load(path); });
  });
  save_ = addAction("Sa&ve the Pipeline…", this, [this] {
    const QString folder = QFileInfo(qstr(timeline_->paths().front())).absolutePath();
    askWhereToSave(this, {"Save the pipeline", kFilters, folder + "/pipeline.toml"},
                   [this](const QString& path) { save(path); });
  });
  for (QAction* action : actions()) action->setEnabled(false);
}

void PipelineEditor::setTimeline(TimelinePtr timeline) {
  timeline_ = std::move(timeline);
  pages_->setCurrentIndex(timeline_->can(Can::Edit) ? 1 : 0);
  for (QAction* action : actions()) action->setEnabled(timeline_->can(Can::Edit));
  if (!timeline_->toolchainVersion().empty()) {
    toolchain_->setTimeline(*timeline_);
    pages_->setCurrentWidget(toolchain_);
  }
  if (!timeline_->can(Can::Edit)) return;
  const PipelineOptions& options = timeline_->options();
  layout_->setCurrentIndex(options.channelsLast ? 1 : 0);
  precision_->setCurrentIndex(static_cast<int>(
      std::ranges::find(kPrecisions, options.precision, parsePrecision) - kPrecisions.begin()));
  order_->setOptions(options);
  kept_->setTimeline(timeline_);
  kept_->setVisible(options.precision != DType::F32);
}

void PipelineEditor::chooseLayout(int index) {
  PipelineOptions options = timeline_->options();
  options.channelsLast = index == 1;
  if (options.channelsLast) ensureRuns(options, "convert-layout");
  emit optionsChosen(options, qcat("Use ", kLayouts.at(index)));
}

void PipelineEditor::choosePrecision(int index) {
  PipelineOptions options = timeline_->options();
  options.precision = parsePrecision(kPrecisions.at(index));
  if (options.precision != DType::F32) ensureRuns(options, "mixed-precision");
  emit optionsChosen(options, qcat("Use ", kPrecisions.at(index)));
}

void PipelineEditor::resetToDefault() {
  const PipelineOptions& now = timeline_->options();
  emit optionsChosen({.pins = now.pins,
                      .target = now.target,
                      .fixes = now.fixes,
                      .customPasses = now.customPasses,
                      .allowsOutsideData = now.allowsOutsideData,
                      .toolchain = now.toolchain},
                     "Use the default pipeline");
}

void PipelineEditor::load(const QString& presetOrPath) {
  try {
    emit optionsChosen(loadPipeline(presetOrPath.toStdString(), timeline_->options()),
                       "Load the pipeline " + QFileInfo(presetOrPath).fileName());
  } catch (const Error& error) {
    emit failed(qstr(error.what()));
  }
}

void PipelineEditor::save(const QString& path) {
  try {
    const std::string file = path.toStdString();
    checkIsNotOpen(file, timeline_->paths());
    writeFileAtomically(file, pipelineText(timeline_->options(), file));
    emit succeeded("Saved the pipeline to " + path);
  } catch (const Error& error) {
    emit failed(qstr(error.what()));
  }
}

}  // namespace irscope
