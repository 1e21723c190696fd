// toolchain_probe MODEL: the milliseconds from choosing ONNX Runtime in the window to its pass
// list, and to the window having settled on the last stage.

#include <QElapsedTimer>

#include <iostream>

#include "app/common/application.h"
#include "app/window/main_window.h"
#include "app/workbench/workbench.h"
#include "core/toolchains/toolchain.h"
#include "views/timeline/pass_list.h"

using namespace irscope;

int main(int argc, char** argv) try {
  const Application application(Application::Display::Offscreen);
  MainWindow window;
  window.resize(1600, 900);
  window.show();
  Document& document = window.document();
  document.open({.paths = {argc > 1 ? argv[1] : ""}});
  window.settle();
  if (!document.timeline()) throw std::runtime_error(window.error().toStdString());

  QElapsedTimer timer;
  const auto report = [&](const char* name) {
    std::cout << name << ' ' << static_cast<double>(timer.nsecsElapsed()) / 1e6 << '\n';
  };
  QObject::connect(&document, &Document::timelineChanged, &window, [&] {
    window.workbench().passes->repaint();
    report("list");
  });
  timer.start();
  document.changeOptions(withToolchain(document.timeline()->options(), {"ort"}),
                         "Use ONNX Runtime");
  window.settle();
  report("settled");
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
