#include "app/window/main_window.h"

#include <QCoreApplication>
#include <QDropEvent>
#include <QFileInfo>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QScreen>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTabBar>
#include <QToolButton>

#include <algorithm>

#include "app/common/application.h"
#include "app/window/activity_bar.h"
#include "app/window/welcome_page.h"
#include "app/workbench/workbench_commands.h"
#include "core/compiler/sources/reports/reports.h"
#include "core/session/workspace.h"
#include "views/common/icons.h"
#include "views/common/muffler.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/graph/graph_view.h"
#include "views/tensors/tensors_view.h"

namespace irscope {
namespace {

constexpr int kMessageMilliseconds = 8000;

QString statusOf(const Timeline& timeline, Mode mode) {
  if (mode == Mode::Compare)
    return "F5 runs  ·  double-click a layer to see it in the graph  ·  Ctrl+K finds any command";
  return qcat(
      timeline.format(), "  ·  ", counted(std::ssize(timeline.headers()), "stage"),
      timeline.size() > 1 ? "  ·  [ and ] step" : "",
      "  ·  double-click opens a box  ·  Ctrl+wheel zooms, F fits  ·  Ctrl+K finds any command");
}

QTabBar* makeModeBar() {
  auto* modes = new QTabBar;
  modes->setObjectName("modes");
  modes->setAccessibleName("Modes");
  modes->setDrawBase(false);
  modes->setUsesScrollButtons(false);
  modes->setFocusPolicy(Qt::TabFocus);
  constexpr std::array kPurposes{"Step through the passes (Ctrl+Alt+1)",
                                 "See what keeps layers off an accelerator (Ctrl+Alt+2)",
                                 "Run the model, and compare its layers (Ctrl+Alt+3)"};
  for (size_t mode = 0; mode < kModeNames.size(); ++mode)
    modes->setTabToolTip(modes->addTab(kModeNames.at(mode)), kPurposes.at(mode));
  return modes;
}

QWidget* sideBySide(QMenuBar* menus, QTabBar* tabs, QTabBar* modes) {
  auto* strip = new QWidget;
  auto* row = new QHBoxLayout(strip);
  row->setContentsMargins(0, 0, 6, 0);
  row->setSpacing(16);
  row->addWidget(menus, 0, Qt::AlignVCenter);
  row->addWidget(tabs, 1);
  row->addWidget(modes);
  strip->setFixedHeight(30);
  menus->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  tabs->setObjectName("documents");
  tabs->setAccessibleName("Documents");
  tabs->setDrawBase(false);
  tabs->setExpanding(false);
  tabs->setMovable(true);
  tabs->setElideMode(Qt::ElideMiddle);
  tabs->setFocusPolicy(Qt::TabFocus);
  return strip;
}

}  // namespace

MainWindow::MainWindow(QString preferencesPath)
    : reading_(jobs_, "Reading the workspace"),
      saving_(jobs_, "Saving the workspace"),
      preferencesPath_(std::move(preferencesPath)),
      menus_(new QMenuBar),
      tabBar_(new QTabBar),
      modes_(makeModeBar()),
      banner_(new Banner(true)),
      position_(new ElidedLabel),
      pages_(new QStackedWidget) {
  resize((screen()->availableSize() * 0.9).expandedTo({1280, 680}).boundedTo({2200, 1300}));
  if (!preferencesPath_.isEmpty()) {
    preferences_ = readPreferences(preferencesPath_);
    restoreGeometry(preferences_.geometry);
  }
  setWindowIcon(applicationIcon());
  setContextMenuPolicy(Qt::NoContextMenu);
  setAcceptDrops(true);
  setMenuWidget(sideBySide(menus_, tabBar_, modes_));
  addFileMenu();
  addHelpMenu();
  statusBar()->setSizeGripEnabled(false);
  statusBar()->addWidget(position_, 1);
  position_->setContentsMargins(8, 0, 0, 0);
  statusBar()->addPermanentWidget(makeActivityBar(jobs_));
  setCentralWidget(new QWidget);
  QVBoxLayout* column = stackIn(centralWidget());
  column->addWidget(banner_);
  column->addWidget(pages_, 1);
  pages_->addWidget(welcome_);

  connect(&jobs_, &Jobs::failed, banner_, &Banner::setMessage);
  connect(welcome_, &WelcomePage::fileChosen, this, &MainWindow::openFile);
  connect(tabBar_, &QTabBar::currentChanged, this,
          [this](int index) { bringToFront(index < 0 ? vacantTab() : *tabs_[index]); });
  connect(modes_, &QTabBar::currentChanged, this,
          [this](int index) { workbench().docks.setMode(static_cast<Mode>(index)); });
  connect(tabBar_, &QTabBar::tabMoved, this, [this](int from, int to) {
    std::unique_ptr<Tab> moved = std::move(tabs_[from]);
    tabs_.erase(tabs_.begin() + from);
    tabs_.insert(tabs_.begin() + to, std::move(moved));
  });
  listRecentFiles();
  bringToFront(vacantTab());
  applyTheme(preferencesPath_.isEmpty() ? themeChoice() : preferences_.theme);
}

MainWindow::~MainWindow() {
  // The views refer to members, so they have to go first.
  tabBar_->disconnect(this);
  delete centralWidget();
}

QString MainWindow::error() const { return banner_->message(); }

void MainWindow::settle() {
  QCoreApplication::processEvents();
  do {
    if (!jobs_.isIdle()) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    // A new layout of the widgets may start another job.
    QCoreApplication::processEvents();
  } while (!jobs_.isIdle());
}

MainWindow::Tab& MainWindow::vacantTab() {
  if (vacant_) return *vacant_;
  // Or each widget would measure itself again whenever an ancestor gets a new parent.
  const Muffler notShownYet(QEvent::StyleChange);
  auto* bench = new Workbench(jobs_, pages_);
  vacant_ = std::make_unique<Tab>(bench, new WorkbenchCommands(*bench));
  pages_->addWidget(bench);
  // Making, styling and showing it take a turn each: together they would hold up the window.
  QMetaObject::invokeMethod(bench, [bench] { bench->ensurePolished(); }, Qt::QueuedConnection);

  const Document* document = &bench->document;
  connect(document, &Document::opened, this, [this, tab = vacant_.get()] { adopt(*tab); });
  connect(&bench->docks, &Docks::modeChanged, this, &MainWindow::updateState);
  connect(document, &Document::failed, banner_, &Banner::setMessage);
  connect(document, &Document::succeeded, this, &MainWindow::announce);
  connect(document, &Document::timelineChanged, this, [this, bench] {
    if (bench == &workbench()) banner_->setMessage({});
    updateState();
  });
  return *vacant_;
}

void MainWindow::adopt(Tab& tab) {
  const Document& document = tab.bench->document;
  const auto& paths = document.timeline()->paths();
  if (!tab.workspacePath.isEmpty()) {
    remember(tab.workspacePath);
  } else if (paths.size() == 1) {
    remember(qstr(paths.front()));
  }
  const auto indexOfTab = [this, &tab] {
    return static_cast<int>(std::ranges::find(tabs_, &tab, &std::unique_ptr<Tab>::get) -
                            tabs_.begin());
  };
  if (&tab == vacant_.get()) {
    tabs_.push_back(std::move(vacant_));
    QToolButton* close = toolButton(Glyph::Close, "Close the tab (Ctrl+W)",
                                    [this, indexOfTab] { closeTab(indexOfTab()); });
    close->setFixedSize(18, 18);
    const QSignalBlocker quiet(tabBar_);
    tabBar_->setTabButton(tabBar_->addTab({}), QTabBar::RightSide, close);
    tabBar_->setCurrentIndex(indexOfTab());
  }
  tabBar_->setTabText(indexOfTab(), abridged(document.title(), 40).replace('&', "&&"));
  tabBar_->setTabToolTip(indexOfTab(), plainTooltip(qstr(join(paths, "\n"))));
  bringToFront(tab);
}

void MainWindow::bringToFront(Tab& tab) {
  QWidget* page = tab.bench->document.timeline() ? static_cast<QWidget*>(tab.bench) : welcome_;
  if (front_ != &tab || pages_->currentWidget() != page) {
    if (front_) {
      if (pages_->currentWidget() == front_->bench)
        preferences_.arrangements = front_->bench->docks.leave();
      for (QAction* menu : front_->commands->menus()) menus_->removeAction(menu);
    }
    front_ = &tab;
    menus_->insertActions(helpMenu_, tab.commands->menus());
    pages_->setCurrentWidget(page);
    if (page == tab.bench) {
      tab.bench->docks.enter(preferences_.arrangements);
      tab.bench->graph->setFocus();
    }
  }
  updateState();
}

void MainWindow::closeTab(int index) {
  const std::unique_ptr<Tab> closed = std::move(tabs_[index]);
  tabs_.erase(tabs_.begin() + index);
  tabBar_->removeTab(index);
  const auto garbage = std::make_shared<std::pair<TimelinePtr, SnapshotPtr>>(
      closed->bench->document.timeline(), closed->bench->selection.snapshot());
  delete closed->bench;
  jobs_.dispose(garbage);
}

void MainWindow::updateState() {
  commands_.update();
  const TimelinePtr& timeline = document().timeline();
  const QSignalBlocker quiet(modes_);
  modes_->setVisible(timeline != nullptr);
  modes_->setTabEnabled(static_cast<int>(Mode::Compare), timeline && timeline->can(Can::Run));
  modes_->setCurrentIndex(static_cast<int>(workbench().docks.mode()));
  position_->setText(timeline ? statusOf(*timeline, workbench().docks.mode()) : QString());
  setWindowTitle(timeline ? document().title() + " — irscope" : "irscope");
}

void MainWindow::announce(const QString& message) {
  banner_->setMessage({});
  statusBar()->showMessage(message, kMessageMilliseconds);
}

void MainWindow::open(OpenRequest request) {
  if (request.paths.size() == 1 && request.paths.front().ends_with(kWorkspaceSuffix))
    return openWorkspace(qstr(request.paths.front()));
  // Whoever has chosen a target will want it for the next model too.
  if (document().timeline() && !request.options.target && request.sampleTarget.empty())
    request.options.target = document().chosenTarget();
  reading_.cancel();
  Tab& tab = vacantTab();
  tab.workspacePath.clear();
  tab.bench->tensors->setInputs({}, 0);
  tab.bench->document.open(std::move(request));
}

void MainWindow::openFile(const QString& path) {
  OpenRequest request{.paths = {path.toStdString()}};
  for (const Sample& sample : bundledSamples())
    if (sample.path == path) request.sampleTarget = sample.target;
  open(std::move(request));
}

void MainWindow::openWorkspace(const QString& path) {
  reading_.start([path](const Progress&) { return readWorkspace(path.toStdString()); },
                 [this, path](const Workspace& workspace) {
                   workspace.python.empty() && workspace.settings.empty()
                       ? restore(path, workspace)
                       : askAboutPython(path, workspace);
                 });
}

void MainWindow::restore(const QString& path, const Workspace& workspace) {
  Tab& tab = vacantTab();
  tab.workspacePath = path;
  tab.bench->tensors->setInputs(workspace.inputFiles, workspace.seed);
  tab.bench->document.open(workspace.request);
}

void MainWindow::askAboutPython(const QString& path, const Workspace& workspace) {
  std::string asked = oneLine(workspace.python);
  for (const auto& [key, value] : workspace.settings) asked += '\n' + oneLine(cat(key, '=', value));
  auto* box = new QMessageBox(
      QMessageBox::Question, "Open a workspace",
      qcat("This workspace runs its toolchain with ",
           workspace.settings.empty() ? "this program" : "settings that can load a program",
           ":\n\n", asked, "\n\nRun it only if you trust it."),
      QMessageBox::Cancel, this);
  box->setTextFormat(Qt::PlainText);
  box->setAttribute(Qt::WA_DeleteOnClose);
  const auto offer = [&](const QString& text, const Workspace& agreed) {
    QPushButton* button = box->addButton(text, QMessageBox::AcceptRole);
    connect(button, &QPushButton::clicked, this, [this, path, agreed] { restore(path, agreed); });
    return button;
  };
  Workspace trusted = workspace;
  ToolchainChoice& toolchain = trusted.request.options.toolchain;
  toolchain.python = workspace.python;
  toolchain.options.insert(workspace.settings.begin(), workspace.settings.end());
  offer("Run it", trusted);
  box->setDefaultButton(offer(
      toolchain.name == "ort" && workspace.settings.empty() ? "Use the bundled one" : "Do without",
      workspace));
  box->open();
}

void MainWindow::saveWorkspace(const QString& path) {
  front_->workspacePath = path;
  saving_.start(
      [path, workspace = workbench().workspace()](const Progress&) {
        writeWorkspace(path.toStdString(), workspace);
        return path;
      },
      [this](const QString& saved) {
        remember(saved);
        announce("Saved the workspace to " + saved);
      });
}

void MainWindow::remember(const QString& path) {
  preferences_.noteOpened(path);
  listRecentFiles();
}

/// Reports that are dropped on a model are about it.
void MainWindow::openOrAddReports(std::vector<std::string> paths) {
  const TimelinePtr timeline = document().timeline();
  if (!timeline || (!timeline->can(Can::Run) && !timeline->observesPlacement()))
    return open({.paths = std::move(paths)});
  reading_.start([paths](const Progress&) { return std::ranges::all_of(paths, reports::isReport); },
                 [this, paths, timeline](bool areReports) {
                   if (!areReports || document().timeline() != timeline)
                     return open({.paths = paths});
                   workbench().addReports(paths);
                 });
}

void MainWindow::openDropped(const QMimeData& data) {
  std::vector<std::string> paths;
  for (const QUrl& url : data.urls())
    if (url.isLocalFile()) paths.push_back(url.toLocalFile().toStdString());
  if (!paths.empty()) return openOrAddReports(std::move(paths));
  if (!data.hasText()) return banner_->setMessage("There is no text or file to open.");
  open({.text = data.text().toStdString()});
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (!preferencesPath_.isEmpty()) {
    if (document().timeline()) preferences_.arrangements = workbench().docks.leave();
    preferences_.geometry = saveGeometry();
    preferences_.theme = themeChoice();
    writePreferences(preferencesPath_, preferences_);
  }
  event->accept();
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

}  // namespace irscope
