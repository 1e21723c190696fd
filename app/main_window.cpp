#include "app/main_window.h"

#include <QActionGroup>
#include <QClipboard>
#include <QDropEvent>
#include <QFileDialog>
#include <QGuiApplication>
#include <QMenuBar>
#include <QMimeData>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTabWidget>
#include <QToolBar>
#include <QToolButton>

#include "app/activity_bar.h"
#include "app/pin_dialog.h"
#include "app/welcome_page.h"
#include "app/workbench.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/graph/graph_view.h"
#include "views/inspector/inspector.h"
#include "views/partitions/target_chooser.h"
#include "views/tensors/tensors_view.h"
#include "views/text/text_view.h"
#include "views/timeline/pass_list.h"
#include "views/timeline/stage_bar.h"

namespace irscope {
namespace {

constexpr int kMessageMilliseconds = 8000;

QString titleOf(const Timeline& timeline) {
  const auto& paths = timeline.paths();
  if (paths.empty()) return "Pasted text";
  const QString first = QDir(qstr(paths.front())).dirName();
  return paths.size() == 1 ? first : first + qcat(" and ", paths.size() - 1, " more");
}

QString positionOf(const Snapshot& snapshot) {
  const Timeline& timeline = snapshot.timeline();
  return titleOf(timeline) + qcat("  ·  ", nameOf(timeline.format()), "  ·  ",
                                  counted(std::ssize(timeline.headers()), "stage"),
                                  timeline.size() > 1 ? "  ·  [ and ] step" : "",
                                  "  ·  Ctrl+wheel zooms, F fits");
}

std::vector<std::string> localPaths(const QList<QUrl>& urls) {
  std::vector<std::string> paths;
  for (const QUrl& url : urls)
    if (url.isLocalFile()) paths.push_back(url.toLocalFile().toStdString());
  return paths;
}

QFileDialog* fileDialog(QWidget* parent, const QString& title, const TimelinePtr& open) {
  auto* dialog = new QFileDialog(parent, title);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  if (open && !open->paths().empty())
    dialog->setDirectory(QFileInfo(qstr(open->paths().front())).absolutePath());
  return dialog;
}

void addThemeChoices(QMenu* menu) {
  auto* group = new QActionGroup(menu);
  for (const auto& [text, choice] :
       {std::pair("Follow the &System", ThemeChoice::System),
        std::pair("&Light", ThemeChoice::Light), std::pair("&Dark", ThemeChoice::Dark)}) {
    QAction* action = group->addAction(menu->addAction(text, [choice] { applyTheme(choice); }));
    action->setCheckable(true);
    action->setChecked(choice == ThemeChoice::System);
  }
}

}  // namespace

MainWindow::MainWindow()
    : document_(selection_, jobs_),
      workbench_(new Workbench(document_, selection_, jobs_)),
      banner_(new Banner(true)),
      position_(new ElidedLabel),
      pages_(new QStackedWidget),
      toolBar_(addToolBar("Toolbar")) {
  addFileMenu();
  addViewMenu();
  addPipelineMenu();
  addToolBarItems();
  statusBar()->setSizeGripEnabled(false);
  statusBar()->addWidget(position_, 1);
  position_->setContentsMargins(8, 0, 0, 0);
  statusBar()->addPermanentWidget(makeActivityBar(jobs_));

  pages_->addWidget(makeWelcomePage(actions_.open, actions_.paste));
  pages_->addWidget(workbench_);
  setCentralWidget(new QWidget);
  QVBoxLayout* column = stackIn(centralWidget());
  column->addWidget(banner_);
  column->addWidget(pages_, 1);
  setWindowIcon(iconOf(Glyph::Logo));
  setContextMenuPolicy(Qt::NoContextMenu);
  setAcceptDrops(true);
  resize(1366, 768);

  connect(&document_, &Document::failed, banner_, &Banner::setMessage);
  connect(&document_, &Document::succeeded, this, [this](const QString& message) {
    banner_->setMessage({});
    statusBar()->showMessage(message, kMessageMilliseconds);
  });
  connect(&document_, &Document::timelineChanged, this, [this] {
    banner_->setMessage({});
    updateState();
  });
  connect(&document_, &Document::opened, this, [this] {
    pages_->setCurrentWidget(workbench_);
    workbench_->graph->setFocus();
  });
  connect(&selection_, &Selection::stageShown, this, &MainWindow::updateState);
  updateState();
}

MainWindow::~MainWindow() {
  // The views refer to members, so they have to go first.
  delete centralWidget();
  delete toolBar_;
}

QString MainWindow::error() const { return banner_->message(); }

void MainWindow::settle() {
  QCoreApplication::processEvents();
  while (!jobs_.isIdle()) {
    QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    // A new layout of the widgets may start another job.
    QCoreApplication::processEvents();
  }
}

QAction* MainWindow::addCommand(QMenu* menu, const QString& text, const QList<QKeySequence>& keys,
                                Needs needs, const std::function<void()>& run) {
  QAction* action = menu->addAction(text, this, run);
  action->setShortcuts(keys);
  if (!keys.isEmpty())
    action->setToolTip(action->toolTip() + " (" + keys.front().toString(QKeySequence::NativeText) +
                       ')');
  commands_.emplace_back(action, needs);
  return action;
}

void MainWindow::addFileMenu() {
  QMenu* menu = menuBar()->addMenu("&File");
  actions_.open = addCommand(menu, "&Open…", {QKeySequence::Open}, Needs::Nothing,
                             [this] { askToOpen(false); });
  addCommand(menu, "Open &Folder…", {Qt::CTRL | Qt::SHIFT | Qt::Key_O}, Needs::Nothing,
             [this] { askToOpen(true); });
  actions_.paste = addCommand(menu, "&Paste IR", {QKeySequence::Paste}, Needs::Nothing, [this] {
    if (const QMimeData* data = QGuiApplication::clipboard()->mimeData()) return openDropped(*data);
    openDropped(QMimeData());
  });
  addCommand(menu, "&Reload", {Qt::CTRL | Qt::Key_R}, Needs::Document,
             [this] { document_.reload(); });
  menu->addSeparator();
  addCommand(menu, "&Export as ONNX…", {Qt::CTRL | Qt::Key_E}, Needs::Model,
             [this] { askToExport(); });
  menu->addSeparator();
  addCommand(menu, "&Quit", {Qt::CTRL | Qt::Key_Q}, Needs::Nothing, [this] { close(); });
}

void MainWindow::addViewMenu() {
  QMenu* menu = menuBar()->addMenu("&View");
  const auto add = [&](const QString& text, const QList<QKeySequence>& keys, const auto& run) {
    return addCommand(menu, text, keys, Needs::Document, run);
  };
  GraphView* graph = workbench_->graph;
  TextView* text = workbench_->text;
  add("Zoom &In", {Qt::Key_Plus, Qt::Key_Equal, QKeySequence::ZoomIn},
      [graph] { graph->canvas().zoomBy(1.25); });
  add("Zoom &Out", {Qt::Key_Minus, QKeySequence::ZoomOut},
      [graph] { graph->canvas().zoomBy(0.8); });
  add("Fi&t the Graph", {Qt::Key_F}, [graph] { graph->canvas().fit(); });
  add("&Back", {Qt::Key_Backspace, Qt::ALT | Qt::Key_Left}, [graph] { graph->goBack(); });
  menu->addSeparator();
  add("&Find", {QKeySequence::Find}, [text] { text->startSearch(); });
  add("Find &Next", {Qt::Key_F3}, [text] { text->findAgain(1); });
  add("Find &Previous", {Qt::SHIFT | Qt::Key_F3}, [text] { text->findAgain(-1); });
  menu->addSeparator();

  QTabWidget* panels = workbench_->panels;
  for (int tab = 0; tab < panels->count(); ++tab)
    add(panels->tabText(tab), {QKeySequence(qcat("Ctrl+", tab + 1))},
        [this, panel = panels->widget(tab)] { workbench_->showPanel(panel); });
  menu->addSeparator();

  QMenu* shown = menu->addMenu("&Show");
  const std::initializer_list<std::pair<const char*, QWidget*>> views{
      {"Passes", workbench_->passes},
      {"Graph", graph},
      {"Text", text},
      {"Inspector", workbench_->inspector},
      {"Panels", panels}};
  for (const auto& [name, view] : views) {
    const QKeySequence key(qcat("Alt+", shown->actions().size() + 1));
    QAction* action = addCommand(shown, name, {key}, Needs::Document,
                                 [view] { view->setVisible(view->isHidden()); });
    action->setCheckable(true);
    connect(shown, &QMenu::aboutToShow, view,
            [action, view] { action->setChecked(!view->isHidden()); });
  }
  addThemeChoices(menu->addMenu("T&heme"));
}

void MainWindow::addPipelineMenu() {
  QMenu* menu = menuBar()->addMenu("&Pipeline");
  QAction* undo = document_.history().createUndoAction(this, "&Undo:");
  QAction* redo = document_.history().createRedoAction(this, "Re&do:");
  undo->setShortcuts(QKeySequence::Undo);
  redo->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_Z);
  menu->addActions({undo, redo});
  menu->addSeparator();
  actions_.previous =
      addCommand(menu, "&Previous Stage", {Qt::Key_BracketLeft, Qt::ALT | Qt::Key_Up},
                 Needs::Document, [this] { step(-1); });
  actions_.next = addCommand(menu, "&Next Stage", {Qt::Key_BracketRight, Qt::ALT | Qt::Key_Down},
                             Needs::Document, [this] { step(1); });
  menu->addSeparator();
  actions_.pin =
      addCommand(menu, "Pin &Sizes…", {Qt::CTRL | Qt::Key_D}, Needs::Model, [this] { askToPin(); });
  actions_.run = addCommand(menu, "&Run", {Qt::Key_F5}, Needs::Model, [this] {
    workbench_->showPanel(workbench_->tensors);
    workbench_->tensors->run();
  });
}

void MainWindow::addToolBarItems() {
  toolBar_->setMovable(false);
  toolBar_->setIconSize({16, 16});
  const auto addButton = [this](QAction* action, Glyph glyph) {
    action->setIcon(iconOf(glyph));
    action->setIconVisibleInMenu(false);
    toolBar_->addAction(action);
    return static_cast<QToolButton*>(toolBar_->widgetForAction(action));
  };
  auto* stageBar = new StageBar(selection_);
  auto* target = new TargetChooser;

  addButton(actions_.open, Glyph::Open);
  toolBar_->addSeparator();
  addButton(actions_.previous, Glyph::Left);
  addButton(actions_.next, Glyph::Right);
  toolBar_->addWidget(stageBar);
  toolBar_->addSeparator();
  toolBar_->addWidget(plainLabel("Target", Tone::Muted));
  toolBar_->addWidget(target);
  toolBar_->addAction(actions_.pin);
  QToolButton* run = addButton(actions_.run, Glyph::Run);
  run->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  run->setProperty("primary", true);

  connect(stageBar, &StageBar::baseChosen, &document_, &Document::setDiffBase);
  connect(target, &TargetChooser::failed, banner_, &Banner::setMessage);
  connect(target, &TargetChooser::targetChosen, this, [this](const TargetPtr& chosen) {
    targetWasChosen_ = true;
    document_.setTarget(chosen);
  });
  connect(&document_, &Document::timelineChanged, toolBar_, [this, stageBar, target] {
    stageBar->setTimeline(*document_.timeline(), document_.diffBase());
    target->setTarget(document_.timeline()->options().target);
  });
}

void MainWindow::updateState() {
  const TimelinePtr& timeline = document_.timeline();
  const bool isModel = timeline && timeline->isModel();
  for (const auto& [action, needs] : commands_)
    action->setEnabled(needs == Needs::Model ? isModel : timeline || needs == Needs::Nothing);
  const SnapshotPtr& snapshot = selection_.snapshot();
  actions_.pin->setVisible(isModel && snapshot && !pinnableSymbols(*snapshot).empty());
  if (snapshot) position_->setText(positionOf(*snapshot));
  toolBar_->setVisible(timeline != nullptr);
  setWindowTitle(timeline ? titleOf(*timeline) + " — irscope" : "irscope");
}

void MainWindow::step(int direction) {
  if (const auto stage = workbench_->passes->neighbour(direction)) document_.showStage(*stage);
}

void MainWindow::open(OpenRequest request) {
  request.suggestTarget = !targetWasChosen_;
  if (targetWasChosen_) request.options.target = document_.timeline()->options().target;
  document_.open(std::move(request));
}

void MainWindow::openDropped(const QMimeData& data) {
  if (auto paths = localPaths(data.urls()); !paths.empty())
    return open({.paths = std::move(paths)});
  if (data.text().isEmpty()) return banner_->setMessage("There is no text or file to open.");
  open({.text = data.text().toStdString()});
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (event->mimeData()->hasUrls() || event->mimeData()->hasText()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  openDropped(*event->mimeData());
  // Never a move, after which the source would delete the file.
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void MainWindow::askToOpen(bool folder) {
  QFileDialog* dialog = fileDialog(
      this, folder ? "Open a folder of dumps" : "Open a model or dumps", document_.timeline());
  dialog->setFileMode(folder ? QFileDialog::Directory : QFileDialog::ExistingFiles);
  connect(dialog, &QFileDialog::urlsSelected, this,
          [this](const QList<QUrl>& urls) { open({.paths = localPaths(urls)}); });
  dialog->open();
}

void MainWindow::askToExport() {
  const TimelinePtr& timeline = document_.timeline();
  const QString stage = qstr(timeline->headers()[document_.stage()].name);
  QFileDialog* dialog = fileDialog(this, "Export the stage " + stage, timeline);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setNameFilter("ONNX models (*.onnx)");
  dialog->setDefaultSuffix("onnx");
  dialog->selectFile(QFileInfo(titleOf(*timeline)).completeBaseName() + "-exported.onnx");
  connect(dialog, &QFileDialog::fileSelected, this,
          [this](const QString& path) { document_.exportOnnx(path.toStdString()); });
  dialog->open();
}

void MainWindow::askToPin() {
  askForPins(this, *selection_.snapshot(), [this](const Pins& pins) {
    PipelineOptions options = document_.timeline()->options();
    options.pins = pins;
    document_.changeOptions(options, "Pin sizes");
  });
}

}  // namespace irscope
