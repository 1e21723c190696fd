#pragma once

#include <QCoreApplication>
#include <QEvent>

namespace irscope {

/// Qt tells a widget that its style has changed with each new sheet or parent, and it then measures
/// itself again. For as long as this lives, none is told.
class SameMetrics : public QObject {
 public:
  SameMetrics() { qApp->installEventFilter(this); }

  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    return event->type() == QEvent::StyleChange;
  }
};

}  // namespace irscope
