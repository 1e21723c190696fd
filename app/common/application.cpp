#include "app/common/application.h"

#include <QIcon>

#include <clocale>
#include <cstdio>
#include <cstdlib>

#include "core/platform/files.h"
#include "core/platform/installation.h"
#include "core/support/error.h"
#include "views/common/theme.h"

namespace irscope {
namespace {

/// Qt aborts when it cannot reach the display. That is the user's set-up, not a crash.
void reportStartupFailure(QtMsgType type, const QMessageLogContext&, const QString& message) {
  if (type != QtFatalMsg) return;
  std::fprintf(stderr, "irscope: cannot open a window; check DISPLAY. Qt says: %s\n",
               qPrintable(message.section('.', 0, 0)));
  std::_Exit(2);
}

/// The wheel has libraries of its own, which would look for their data where they were built.
void pointLibrariesAtTheirData() {
  const std::string fonts = dataPath("fonts/fonts.conf");
  if (!pathExists(fonts)) return;
  // These lead to the plugins of another Qt. OpenCV's Python package sets one when it is imported.
  qunsetenv("QT_PLUGIN_PATH");
  qunsetenv("QT_QPA_PLATFORM_PLUGIN_PATH");
  qputenv("FONTCONFIG_FILE", fonts.c_str());
  for (const auto& [name, folder] : {std::pair{"XKB_CONFIG_ROOT", "/usr/share/X11/xkb"},
                                     {"XLOCALEDIR", "/usr/share/X11/locale"}})
    if (qEnvironmentVariableIsEmpty(name)) qputenv(name, folder);
}

/// Runs before Qt starts, and gives the count of the arguments that it may see: just the name.
int& prepare(Application::Display display) {
  pointLibrariesAtTheirData();
  if (display == Application::Display::Offscreen) qputenv("QT_QPA_PLATFORM", "offscreen");
#ifdef Q_OS_LINUX
  if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM") && qEnvironmentVariableIsEmpty("DISPLAY") &&
      qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY"))
    fail(
        "cannot open a window: there is no display. The subcommands need none; see irscope --help");
#endif
  qInstallMessageHandler(reportStartupFailure);
  static int count = 1;
  return count;
}

char programName[] = "irscope";
char* programArguments[] = {programName, nullptr};

}  // namespace

Application::Application(Display display) : QApplication(prepare(display), programArguments) {
  // The offscreen platform warns of everything that a window cannot do there.
  if (display == Display::Real) qInstallMessageHandler(nullptr);
  // Qt has just applied the user's locale, in which `strtod` may want a decimal comma.
  std::setlocale(LC_NUMERIC, "C");
  setDesktopFileName("irscope");
  setWindowIcon(applicationIcon());
  prepareStyle();
}

QIcon applicationIcon() { return QIcon(":/icons/irscope.svg"); }

}  // namespace irscope
