#include "app/workbench/docks.h"

#include <QMainWindow>
#include <QTabBar>
#include <QToolBar>

#include <algorithm>
#include <optional>

#include "app/workbench/dock.h"

namespace irscope {
namespace {

/// Raise it when a dock is renamed: older arrangements then give way to the default.
constexpr int kArrangementVersion = 1;
/// In thousandths of the window. While browsing, that leaves the graph and the text 70% of it.
constexpr int kBrowsingColumn = 198;
constexpr int kDiagnosingColumn = 290;
constexpr int kTableHeight = 300;

std::optional<Mode> modeMadeFor(const Dock& dock) {
  const QString name = dock.objectName();
  if (name == "Tensors") return Mode::Compare;
  if (name == "Partitions" || name == "Fixes") return Mode::Partition;
  return std::nullopt;
}

}  // namespace

void Docks::add(const QString& name, QWidget* view, QWidget* accessory) {
  auto* dock = docks_.emplace_back(new Dock(name, &bench_, view, accessory));
  bench_.addDockWidget(Qt::BottomDockWidgetArea, dock);
  dock->hide();
  // Queued, because Qt is still moving the others.
  connect(dock, &Dock::visibilityChanged, this, &Docks::updateTitleBars, Qt::QueuedConnection);
  connect(dock, &Dock::dockLocationChanged, this, &Docks::updateTitleBars, Qt::QueuedConnection);
  connect(dock, &Dock::topLevelChanged, this, &Docks::updateTitleBars, Qt::QueuedConnection);
}

Dock& Docks::named(const QString& name) const {
  return **std::ranges::find(docks_, name, &Dock::objectName);
}

Dock& Docks::of(const QWidget* view) const {
  return **std::ranges::find(docks_, view, &Dock::view);
}

void Docks::destroy() { qDeleteAll(std::exchange(docks_, {})); }

void Docks::updateTitleBars() {
  for (Dock* dock : docks_) {
    // The name of the mode is title enough for the panel that it is made for.
    dock->setTabbed(!dock->isFloating() &&
                    (modeMadeFor(*dock) == mode_ ||
                     !std::ranges::all_of(bench_.tabifiedDockWidgets(dock), &QWidget::isHidden)));
  }
  for (QTabBar* tabs : bench_.findChildren<QTabBar*>(Qt::FindDirectChildrenOnly)) {
    tabs->setDrawBase(false);
    tabs->setExpanding(false);
    tabs->setFocusPolicy(Qt::TabFocus);
  }
}

void Docks::setMode(Mode mode) {
  if (mode == mode_) return;
  remember();
  mode_ = mode;
  arrange();
  emit modeChanged();
}

void Docks::show(const QWidget* view) {
  Dock& dock = of(view);
  if (dock.isHidden() && !putAway_.contains(&dock))
    setMode(modeMadeFor(dock).value_or(mode_ == Mode::Compare ? Mode::Browse : mode_));
  putAway_.erase(&dock);
  dock.bringForward();
  // Tables and pictures need some height.
  const int wanted = bench_.height() * kTableHeight / 1000;
  if (!dock.isFloating() && bench_.dockWidgetArea(&dock) == Qt::BottomDockWidgetArea &&
      (dock.height() < wanted || !dock.isVisible() || bench_.tabifiedDockWidgets(&dock).isEmpty()))
    bench_.resizeDocks({&dock}, {std::max(wanted, bench_.height() * 36 / 100)}, Qt::Vertical);
}

void Docks::setQuiet(const QWidget* view, bool isQuiet) {
  Dock& dock = of(view);
  if (isQuiet) {
    if (quiet_.insert(&dock).second && isArranged_) putAwayIfQuiet(dock);
    return;
  }
  if (quiet_.erase(&dock) == 0 || putAway_.erase(&dock) == 0) return;
  // It comes back behind the tab that the user is reading.
  const QList<QDockWidget*> others = bench_.tabifiedDockWidgets(&dock);
  const auto front = std::ranges::find_if(others, [](const QDockWidget* other) {
    return static_cast<const Dock*>(other)->view()->isVisible();
  });
  dock.show();
  if (front != others.end()) (*front)->raise();
}

void Docks::putAwayIfQuiet(Dock& dock) {
  if (!quiet_.contains(&dock) || dock.isHidden()) return;
  putAway_.insert(&dock);
  dock.hide();
}

void Docks::toggleAll() {
  if (areAllHidden_) return arrange();
  remember();
  areAllHidden_ = true;
  for (Dock* dock : docks_) dock->hide();
  bench_.centralWidget()->show();
}

void Docks::reset() {
  arrangement().clear();
  arrange();
}

void Docks::remember() {
  if (!isArranged_ || areAllHidden_) return;
  for (Dock* dock : std::exchange(putAway_, {})) dock->show();
  arrangement() = bench_.saveState(kArrangementVersion);
}

Arrangements Docks::leave() {
  remember();
  isArranged_ = false;
  for (Dock* dock : docks_)
    if (dock->window() != bench_.window()) dock->window()->hide();
  return arrangements_;
}

void Docks::enter(const Arrangements& arrangements) {
  arrangements_ = arrangements;
  arrange();
}

void Docks::arrange() {
  areAllHidden_ = false;
  isArranged_ = true;
  putAway_.clear();
  bench_.centralWidget()->setVisible(mode_ != Mode::Compare);
  if (!bench_.restoreState(arrangement(), kArrangementVersion)) arrangeByDefault();
  // The tensors have a row of controls of their own.
  for (QToolBar* bar : bench_.findChildren<QToolBar*>(Qt::FindDirectChildrenOnly))
    bar->setVisible(mode_ != Mode::Compare);
  if (mode_ == Mode::Compare) named("Tensors").show();
  for (Dock* dock : docks_) putAwayIfQuiet(*dock);
  updateTitleBars();
}

void Docks::stack(std::initializer_list<const char*> names, Qt::DockWidgetArea area) {
  Dock& first = named(*names.begin());
  bench_.addDockWidget(area, &first, Qt::Vertical);
  for (const char* name : names) {
    if (&named(name) != &first) bench_.tabifyDockWidget(&first, &named(name));
    named(name).show();
  }
  first.raise();
}

void Docks::arrangeByDefault() {
  for (Dock* dock : docks_) {
    dock->setFloating(false);
    bench_.removeDockWidget(dock);
  }
  const QSize room = bench_.window()->size();
  const auto fitColumn = [&](const char* upper, const char* lower, int width, int upperShare) {
    bench_.resizeDocks({&named(upper)}, {room.width() * width / 1000}, Qt::Horizontal);
    bench_.resizeDocks({&named(upper), &named(lower)},
                       {room.height() * upperShare / 100, room.height() * (100 - upperShare) / 100},
                       Qt::Vertical);
  };
  if (mode_ == Mode::Browse) {
    stack({"Passes"}, Qt::LeftDockWidgetArea);
    stack({"Findings", "Inspector", "Pipeline"}, Qt::LeftDockWidgetArea);
  } else if (mode_ == Mode::Partition) {
    stack({"Findings", "Fixes"}, Qt::LeftDockWidgetArea);
    stack({"Inspector"}, Qt::LeftDockWidgetArea);
    stack({"Partitions"}, Qt::BottomDockWidgetArea);
  } else {
    stack({"Tensors"}, Qt::RightDockWidgetArea);
  }
  // The closed ones open below.
  Dock* below = mode_ == Mode::Partition ? &named("Partitions") : nullptr;
  for (Dock* dock : docks_) {
    if (!dock->isHidden()) continue;
    below ? bench_.tabifyDockWidget(below, dock)
          : bench_.addDockWidget(Qt::BottomDockWidgetArea, below = dock);
  }
  if (mode_ == Mode::Browse) fitColumn("Passes", "Findings", kBrowsingColumn, 42);
  if (mode_ != Mode::Partition) return;
  fitColumn("Findings", "Inspector", kDiagnosingColumn, 58);
  bench_.resizeDocks({below}, {room.height() * kTableHeight / 1000}, Qt::Vertical);
}

}  // namespace irscope
