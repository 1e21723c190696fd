#pragma once

#include <QDockWidget>

class QLabel;

namespace irscope {

/// A panel that can be moved, tabbed, floated and closed. Its view is hidden while another tab is
/// in front, so that it can put off its work.
class Dock : public QDockWidget {
 public:
  /// `accessory` goes beside the title.
  Dock(const QString& name, QWidget* parent, QWidget* view, QWidget* accessory = nullptr);

  QWidget* view() const { return view_; }
  /// "Findings (3)".
  void setCount(size_t count);
  void bringForward();
  /// A tab is title enough.
  void setTabbed(bool tabbed);

 private:
  QWidget* view_;
  QWidget* header_;
  QLabel* title_;
  bool hasAccessory_;
};

}  // namespace irscope
