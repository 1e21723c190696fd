#include "tests/support/program.h"

#include <QFile>
#include <QJsonDocument>
#include <QProcess>

#include "core/platform/files.h"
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

QString writeScript(const QString& path, const QString& body) {
  writeFileAtomically(path.toStdString(), "#!/bin/sh\n" + body.toStdString() + '\n');
  QFile::setPermissions(path, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
  return path;
}

}  // namespace irscope::test
