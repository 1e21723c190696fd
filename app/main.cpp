#include "app/application.h"
#include "app/cli/command_line.h"
#include "app/main_window.h"

namespace irscope {
namespace {

cli::Exit openWindow(const cli::Request& request) {
  const Application application(Application::Display::Real);
  MainWindow window(defaultPreferencesPath());
  window.show();
  if (!request.files.empty())
    window.open({.paths = request.files, .options = request.options, .stage = request.stage});
  Application::exec();
  return cli::Exit::Fine;
}

}  // namespace
}  // namespace irscope

int main(int argc, char** argv) {
  return irscope::cli::runCommandLine(argc, argv, irscope::openWindow);
}
