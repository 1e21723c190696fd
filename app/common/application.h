#pragma once

#include <QApplication>

namespace irscope {

/// Qt's application, themed, and with numbers left in the C locale.
class Application : public QApplication {
 public:
  enum class Display : uint8_t { Real, Offscreen };

  /// Throws an `Error` if a real display is wanted and none is set.
  explicit Application(Display display);
};

QIcon applicationIcon();

}  // namespace irscope
