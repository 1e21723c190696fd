#include <QScreen>

#include "app/application.h"
#include "app/cli/command_line.h"
#include "app/main_window.h"

namespace irscope {
namespace {

cli::Exit openWindow(const cli::Request& request) {
  const Application application(Application::Display::Real);
  MainWindow window;
  window.resize(
      (window.screen()->availableSize() * 0.9).expandedTo({1280, 680}).boundedTo({2200, 1300}));
  window.show();
  if (!request.files.empty())
    window.document().open(
        {.paths = request.files, .options = request.options, .stage = request.stage});
  Application::exec();
  return cli::Exit::Fine;
}

}  // namespace
}  // namespace irscope

int main(int argc, char** argv) {
  return irscope::cli::runCommandLine(argc, argv, irscope::openWindow);
}
