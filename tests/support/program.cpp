#include "tests/support/program.h"

#include <QJsonDocument>
#include <QProcess>

#include "tests/support/paths.h"

namespace irscope::test {

ProgramResult runProgram(const QStringList& arguments) {
  auto environment = QProcessEnvironment::systemEnvironment();
  for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "CONDA_PREFIX"})
    environment.remove(name);
  QProcess process;
  process.setProcessEnvironment(environment);
  process.start(QString::fromStdString(programPath()), arguments);
  process.waitForFinished(-1);

  const QByteArray out = process.readAllStandardOutput();
  const bool ran = process.error() == QProcess::UnknownError;
  return {.exitCode = ran ? process.exitCode() : -1,
          .out = QString::fromUtf8(out),
          .err = QString::fromUtf8(process.readAllStandardError()),
          .json = QJsonDocument::fromJson(out).object()};
}

}  // namespace irscope::test
