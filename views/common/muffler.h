#pragma once

#include <QCoreApplication>
#include <QEvent>

namespace irscope {

/// For as long as this lives, no object gets events of this type.
class Muffler : public QObject {
 public:
  explicit Muffler(QEvent::Type type) : type_(type) { qApp->installEventFilter(this); }

  bool eventFilter(QObject* /*watched*/, QEvent* event) override { return event->type() == type_; }

 private:
  QEvent::Type type_;
};

}  // namespace irscope
