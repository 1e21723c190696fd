#pragma once

#include <QObject>

#include <set>
#include <vector>

#include "app/workbench/mode.h"

class QMainWindow;

namespace irscope {

class Dock;

/// The panels of one tab, and where they are in each mode.
class Docks : public QObject {
  Q_OBJECT

 public:
  explicit Docks(QMainWindow& bench) : bench_(bench) {}

  /// `accessory` goes beside the title.
  void add(const QString& name, QWidget* view, QWidget* accessory = nullptr);
  /// In the order of their keys.
  const std::vector<Dock*>& all() const { return docks_; }
  /// These must exist.
  Dock& named(const QString& name) const;
  Dock& of(const QWidget* view) const;
  /// With their views.
  void destroy();

  Mode mode() const { return mode_; }
  void setMode(Mode mode);
  /// Brings a view to the front. If it is closed here and another mode is made for it, in that
  /// mode.
  void show(const QWidget* view);
  /// A panel with nothing to say is shut. That is no choice of the user's, so it is not remembered.
  void setQuiet(const QWidget* view, bool isQuiet);
  /// Hides them all, or brings back those that it hid.
  void toggleAll();
  /// Of this mode.
  void reset();

  /// Another tab is coming to the front. Hides the docks that float, and gives where they all were.
  Arrangements leave();
  void enter(const Arrangements& arrangements);

 signals:
  void modeChanged();

 private:
  QByteArray& arrangement() { return arrangements_.at(static_cast<size_t>(mode_)); }
  void remember();
  void arrange();
  void arrangeByDefault();
  /// As tabs, with the first in front.
  void stack(std::initializer_list<const char*> names, Qt::DockWidgetArea area);
  void putAwayIfQuiet(Dock& dock);
  void updateTitleBars();

  QMainWindow& bench_;
  std::vector<Dock*> docks_;
  Mode mode_ = Mode::Browse;
  Arrangements arrangements_;
  bool isArranged_ = false;
  bool areAllHidden_ = false;
  std::set<const Dock*> quiet_;
  /// The quiet ones that the arrangement would show.
  std::set<Dock*> putAway_;
};

}  // namespace irscope
