#include "app/workbench/workbench_commands.h"

#include <QActionGroup>
#include <QCheckBox>
#include <QMenu>
#include <QToolBar>
#include <QToolButton>

#include "app/workbench/dock.h"
#include "app/workbench/pin_dialog.h"
#include "app/workbench/stage_area.h"
#include "app/workbench/workbench.h"
#include "core/compiler/partition/builtin_profiles.h"
#include "views/common/icons.h"
#include "views/common/panels.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/graph/graph_view.h"
#include "views/partitions/partitions_view.h"
#include "views/partitions/target_chooser.h"
#include "views/pipeline/pipeline_editor.h"
#include "views/profile/profile_view.h"
#include "views/tensors/tensors_view.h"
#include "views/text/text_view.h"
#include "views/timeline/pass_list.h"
#include "views/timeline/rewrite_bar.h"
#include "views/timeline/stage_bar.h"
#include "views/timeline/stage_search.h"
#include "views/toolchain/toolchain_chooser.h"

namespace irscope {
namespace {

void addThemeChoices(QMenu* menu) {
  auto* group = new QActionGroup(menu);
  for (const auto& [text, choice] :
       {std::pair("Follow the &System", ThemeChoice::System),
        std::pair("&Light", ThemeChoice::Light), std::pair("&Dark", ThemeChoice::Dark)}) {
    QAction* action = group->addAction(menu->addAction(text, [choice] { applyTheme(choice); }));
    action->setCheckable(true);
    QObject::connect(menu, &QMenu::aboutToShow, action,
                     [action, choice] { action->setChecked(choice == themeChoice()); });
  }
}

/// A check mark that is read off the window whenever the menu opens.
void checkWhen(QMenu* menu, QAction* action, const Commands::Condition& condition) {
  action->setCheckable(true);
  QObject::connect(menu, &QMenu::aboutToShow, action,
                   [action, condition] { action->setChecked(condition()); });
}

QAction* withIcon(QAction* action, Glyph glyph) {
  action->setIcon(iconOf(glyph));
  action->setIconVisibleInMenu(false);
  return action;
}

}  // namespace

WorkbenchCommands::WorkbenchCommands(Workbench& bench)
    : Commands(&bench), bench_(bench), document_(bench.document) {
  addEditMenu();
  addViewMenu();
  addGoMenu();
  addPipelineMenu();
  addRunMenu();
  addToolBar();
  connect(&document_, &Document::stageRequested, this, &WorkbenchCommands::refresh);
  connect(&bench_.selection, &Selection::changed, this, &WorkbenchCommands::refresh);
  refresh();
}

bool WorkbenchCommands::can(Can what) const {
  return document_.timeline() && document_.timeline()->can(what);
}

size_t WorkbenchCommands::rewriteCount() const {
  const SnapshotPtr& shown = bench_.selection.snapshot();
  const bool isCurrent = shown && shown->place.timeline == document_.timeline() &&
                         shown->place.stage == document_.stage();
  return isCurrent && shown->header().can.has(Can::Step) ? shown->stage->history.rewrites.size()
                                                         : 0;
}

Commands::Condition WorkbenchCommands::whenOpen() const {
  return [this] { return document_.timeline() != nullptr; };
}

Commands::Condition WorkbenchCommands::whenItCan(Can what) const {
  return [this, what] { return can(what); };
}

Commands::Condition WorkbenchCommands::whenInLog() const {
  return [this] { return document_.timeline() && document_.timeline()->headers().front().dump; };
}

void WorkbenchCommands::refresh() {
  update();
  actions_.sideBySide->setChecked(document_.diffBase().sideBySide);
}

QMenu* WorkbenchCommands::addMenu(const QString& title) {
  auto* menu = new QMenu(title, &bench_);
  menus_ << menu->menuAction();
  return menu;
}

void WorkbenchCommands::addEditMenu() {
  QMenu* menu = addMenu("&Edit");
  QAction* undo = document_.history().createUndoAction(this, "&Undo");
  QAction* redo = document_.history().createRedoAction(this, "&Redo");
  undo->setShortcut(Qt::CTRL | Qt::Key_Z);
  redo->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_Z);
  menu->addActions({undo, redo});
  menu->addSeparator();
  TextView* text = bench_.text;
  add(menu, "&Find in the Text", {Qt::CTRL | Qt::Key_F}, whenOpen(), [this, text] {
    if (bench_.docks.mode() == Mode::Compare) bench_.docks.setMode(Mode::Browse);
    text->show();
    text->startSearch();
  });
  add(menu, "Find &Next", {Qt::Key_F3}, whenOpen(), [text] { text->findAgain(1); });
  add(menu, "Find &Previous", {Qt::SHIFT | Qt::Key_F3}, whenOpen(),
      [text] { text->findAgain(-1); });
  add(menu, "Search &All Stages", {Qt::CTRL | Qt::ALT | Qt::Key_F}, whenInLog(), [this] {
    const Selection& selection = bench_.selection;
    const Node* node =
        selection.snapshot() ? selection.snapshot()->module().find(selection.node()) : nullptr;
    bench_.docks.show(bench_.passes);
    bench_.passes->search().begin(node && node->isOp() ? node->op : "");
  });
}

void WorkbenchCommands::addViewMenu() {
  QMenu* menu = addMenu("&View");
  addModeCommands(menu);
  GraphView* graph = bench_.graph;
  add(menu, "Zoom &In", {Qt::Key_Plus, Qt::Key_Equal, QKeySequence::ZoomIn}, whenOpen(),
      [graph] { graph->canvas().zoomBy(1.25); });
  add(menu, "Zoom &Out", {Qt::Key_Minus, QKeySequence::ZoomOut}, whenOpen(),
      [graph] { graph->canvas().zoomBy(0.8); });
  add(menu, "&Fit the Graph", {Qt::Key_F}, whenOpen(), [graph] { graph->canvas().fit(); });
  for (const auto& [title, view] :
       {std::pair<const char*, QWidget*>("&Graph", graph), {"&Text", bench_.text}}) {
    QMenu* own = menu->addMenu(title);
    own->addActions(view->actions());
    enableWhen(own->menuAction(), whenOpen());
  }
  menu->addSeparator();

  const auto hasStages = [this] {
    return document_.timeline() && document_.timeline()->size() > 1;
  };
  actions_.sideBySide =
      add(menu, "Two Stages Side &by Side", {Qt::CTRL | Qt::Key_Backslash}, hasStages, [this] {
        DiffBase base = document_.diffBase();
        base.sideBySide = !base.sideBySide;
        base.enabled |= base.sideBySide;
        document_.setDiffBase(base);
      });
  actions_.sideBySide->setCheckable(true);
  add(menu, "Compare with Another &Log…", {Qt::CTRL | Qt::SHIFT | Qt::Key_D}, whenInLog(),
      [this] { bench_.askForOtherLog(); });
  QCheckBox* filter = bench_.passes->filter();
  checkWhen(menu,
            add(menu, "Hide &Idle Passes", {Qt::CTRL | Qt::Key_U}, hasStages,
                [filter] { filter->toggle(); }),
            [filter] { return filter->isChecked(); });
  menu->addSeparator();
  addPanelCommands(menu);
  addThemeChoices(menu->addMenu("T&heme"));
}

void WorkbenchCommands::addModeCommands(QMenu* menu) {
  const auto addMode = [&](const QString& text, Qt::Key key, Mode mode,
                           const Condition& condition) {
    checkWhen(menu,
              add(menu, text, {Qt::CTRL | Qt::ALT | key}, condition,
                  [this, mode] { bench_.docks.setMode(mode); }),
              [this, mode] { return bench_.docks.mode() == mode; });
  };
  addMode("Browse the Passes", Qt::Key_1, Mode::Browse, whenOpen());
  addMode("Diagnose a Partition", Qt::Key_2, Mode::Partition, whenOpen());
  addMode("Compare Layers", Qt::Key_3, Mode::Compare, whenItCan(Can::Run));
  menu->addSeparator();
}

void WorkbenchCommands::addPanelCommands(QMenu* menu) {
  for (int number = 1; const Dock* dock : bench_.docks.all()) {
    QString key = number <= 10 ? qcat("Ctrl+", number++ % 10) : "";
    for (const PanelKind& kind : panelKinds())
      if (key.isEmpty() && dock->objectName() == kind.name) key = kind.key;
    actions_.panels << add(menu, dock->objectName(), {QKeySequence(key)}, whenOpen(),
                           [this, dock] { bench_.docks.show(dock->view()); });
  }
  menu->addSeparator();

  QMenu* shown = menu->addMenu("&Show");
  const auto addSwitch = [&](const QString& name, QWidget* widget,
                             const QList<QKeySequence>& keys) {
    checkWhen(
        shown,
        add(shown, name, keys, whenOpen(), [widget] { widget->setVisible(widget->isHidden()); }),
        [widget] { return !widget->isHidden(); });
  };
  addSwitch("Graph", bench_.graph, {Qt::ALT | Qt::Key_1});
  addSwitch("Text", bench_.text, {Qt::ALT | Qt::Key_2});
  shown->addSeparator();
  for (Dock* dock : bench_.docks.all()) addSwitch(dock->objectName(), dock, {});
  add(menu, "Hide or Show &All Panels", {Qt::CTRL | Qt::Key_B}, whenOpen(),
      [this] { bench_.docks.toggleAll(); });
  add(menu, "&Reset the Panels", {Qt::CTRL | Qt::SHIFT | Qt::Key_B}, whenOpen(),
      [this] { bench_.docks.reset(); });
}

void WorkbenchCommands::addGoMenu() {
  QMenu* menu = addMenu("&Go");
  const auto addRetracing = [&](const QString& text, const QList<QKeySequence>& keys, int way) {
    return add(
        menu, text, keys, [this, way] { return document_.canRetrace(way); },
        [this, way] { document_.retrace(way); });
  };
  actions_.back = addRetracing("&Back", {Qt::ALT | Qt::Key_Left}, -1);
  actions_.forward = addRetracing("&Forward", {Qt::ALT | Qt::Key_Right}, 1);
  add(menu, "&Leave the Function or Region", {Qt::Key_Backspace}, whenOpen(),
      [this] { bench_.graph->goBack(); });
  menu->addSeparator();

  const auto addStage = [&](const QString& text, const QList<QKeySequence>& keys, int way) {
    const auto neighbour = [this, way] {
      return document_.timeline() ? bench_.passes->neighbour(way) : std::nullopt;
    };
    return add(menu, text, keys, whenOpen(), [this, neighbour] {
      if (const auto stage = neighbour()) document_.showStage(*stage);
    });
  };
  actions_.previous = addStage("&Previous Stage", {Qt::Key_BracketLeft, Qt::ALT | Qt::Key_Up}, -1);
  actions_.next = addStage("&Next Stage", {Qt::Key_BracketRight, Qt::ALT | Qt::Key_Down}, 1);
  menu->addSeparator();
  addStepCommands(menu);
}

void WorkbenchCommands::addStepCommands(QMenu* menu) {
  const auto done = [this] { return document_.rewrites().value_or(rewriteCount()); };
  actions_.stepInto = add(
      menu, "Step &Into the Pass", {Qt::Key_F11}, [this] { return rewriteCount() > 0; },
      [this] { document_.showRewrites(1); });
  QAction* previous = add(
      menu, "Pre&vious Rewrite", {Qt::Key_Comma, Qt::SHIFT | Qt::Key_F10},
      [done] { return done() > 0; },
      [this, done] { document_.showRewrites(document_.rewrites() ? done() - 1 : done()); });
  QAction* next = add(
      menu, "Next &Rewrite", {Qt::Key_Period, Qt::Key_F10},
      [this] { return document_.rewrites().value_or(0) < rewriteCount(); },
      [this] { document_.showRewrites(document_.rewrites().value_or(0) + 1); });
  QAction* runOn = add(
      menu, "Run to the Node's Next &Change", {Qt::Key_F8},
      [this] {
        return (can(Can::StableIds) || whenInLog()()) && bench_.selection.node() != NodeId::None;
      },
      [this] { document_.runToChange(1); });
  add(
      menu, "Back to the Node's Last Change", {Qt::SHIFT | Qt::Key_F8},
      [this] { return whenInLog()() && bench_.selection.node() != NodeId::None; },
      [this] { document_.runToChange(-1); });
  QAction* leave = add(
      menu, "Step &Out of the Pass", {Qt::SHIFT | Qt::Key_F11},
      [this] { return document_.rewrites().has_value(); },
      [this] { document_.showStage(document_.stage()); });
  for (QAction* action : {withIcon(previous, Glyph::Left), withIcon(next, Glyph::Right),
                          withIcon(runOn, Glyph::RunOn), withIcon(leave, Glyph::StepOut)})
    bench_.stageArea->rewriteBar->addCommand(action);
}

void WorkbenchCommands::addPipelineMenu() {
  QMenu* menu = addMenu("&Pipeline");
  add(
      menu, "&Switch This Pass Off or On", {Qt::CTRL | Qt::SHIFT | Qt::Key_K},
      [this] {
        return can(Can::Run) && document_.timeline()->headers()[document_.stage()].switchable;
      },
      [this] { document_.togglePass(document_.stage()); });
  actions_.pin = add(
      menu, "Pin Si&zes…", {Qt::CTRL | Qt::Key_D},
      [this] { return can(Can::Run) && !pinnableSymbols(*document_.timeline()).empty(); },
      [this] { bench_.askToPin(); });
  add(menu, "Apply All E&xact Fixes", {Qt::CTRL | Qt::SHIFT | Qt::Key_X}, whenItCan(Can::Fix),
      [this] { document_.applyExactFixes(); });
  menu->addSeparator();
  QMenu* targets = menu->addMenu("&Target");
  add(targets, "None", {}, whenOpen(), [this] { document_.setTarget(nullptr); });
  for (const BuiltinProfile& profile : builtinProfiles())
    add(targets, qstr(profile.name), {}, whenOpen(),
        [this, name = std::string(profile.name)] { document_.setTarget(loadTarget(name)); });
  add(menu, "&Compare All Targets", {Qt::CTRL | Qt::Key_T}, whenOpen(), [this] {
    bench_.docks.show(bench_.partitions);
    bench_.partitions->showTargets();
  });
  add(menu, "Add a &Report…", {}, whenItCan(Can::Run), [this] { bench_.askForReports(); });
  add(
      menu, "Remove the Reports", {},
      [this] { return document_.timeline() && !document_.timeline()->options().reports.empty(); },
      [this] { document_.setReports({}); });
  add(menu, "Toolc&hains…", {}, {}, [this] { bench_.showToolchains(); });
  menu->addSeparator();
  menu->addActions(bench_.pipeline->actions());
}

void WorkbenchCommands::addRunMenu() {
  QMenu* menu = addMenu("&Run");
  actions_.run = add(menu, "&Run and Compare", {Qt::Key_F5}, whenItCan(Can::Run), [this] {
    bench_.docks.show(bench_.tensors);
    bench_.tensors->run();
  });
  actions_.run->setIconText("Run");
  menu->addActions(bench_.profile->actions());
  menu->addSeparator();
  menu->addActions(bench_.tensors->actions());
}

void WorkbenchCommands::addToolBar() {
  QToolBar* bar = bench_.addToolBar("Toolbar");
  bar->setObjectName("Toolbar");
  bar->setMovable(false);
  bar->setIconSize({16, 16});
  const auto addButton = [bar](QAction* action, Glyph glyph) {
    bar->addAction(withIcon(action, glyph));
    return static_cast<QToolButton*>(bar->widgetForAction(action));
  };
  auto* stageBar = new StageBar(bench_.selection);
  auto* toolchain = new ToolchainChooser;
  auto* target = new TargetChooser;

  addButton(actions_.back, Glyph::Back);
  addButton(actions_.forward, Glyph::Forward);
  bar->addSeparator();
  addButton(actions_.previous, Glyph::Up);
  addButton(actions_.next, Glyph::Down);
  addButton(actions_.stepInto, Glyph::StepInto);
  bar->addWidget(stageBar);
  addButton(actions_.sideBySide, Glyph::Columns);
  auto* panels = new QMenu(bar);
  panels->addActions(actions_.panels);
  bar->addWidget(toolButton(Glyph::Panels, "Panels", panels));
  bar->addSeparator();
  const std::array ofModels{bar->addWidget(plainLabel("Toolchain", Tone::Muted)),
                            bar->addWidget(toolchain)};
  bar->addWidget(plainLabel("Target", Tone::Muted));
  bar->addWidget(target);
  QAction* pin = bar->addAction("Pin sizes…", actions_.pin, &QAction::trigger);
  pin->setToolTip(actions_.pin->toolTip());
  connect(actions_.pin, &QAction::enabledChanged, pin, &QAction::setVisible);
  QToolButton* run = addButton(actions_.run, Glyph::Run);
  run->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  run->setProperty("primary", true);

  connect(stageBar, &StageBar::baseChosen, &document_, &Document::setDiffBase);
  connect(toolchain, &ToolchainChooser::optionsChosen, &document_, &Document::changeOptions);
  connect(toolchain, &ToolchainChooser::pageRequested, &bench_, &Workbench::showToolchains);
  connect(target, &TargetChooser::failed, &document_, &Document::failed);
  connect(target, &TargetChooser::targetChosen, &document_, &Document::setTarget);
  connect(&document_, &Document::timelineChanged, bar,
          [this, stageBar, toolchain, ofModels, target] {
            toolchain->setTimeline(document_.timeline());
            for (QAction* action : ofModels) action->setVisible(can(Can::Run));
            stageBar->setTimeline(*document_.timeline());
            target->setTarget(document_.timeline()->options().target);
          });
  connect(&document_, &Document::stageRequested, bar,
          [this, stageBar] { stageBar->setBase(document_.diffBase()); });
}

}  // namespace irscope
