#pragma once

#include <QJsonArray>
#include <QJsonObject>
#include <QString>
#include <QStringList>

namespace irscope::test {

struct ProgramResult {
  int exitCode = -1;  ///< -1 after a crash
  QString out;
  QString err;
  QJsonObject json;  ///< `out`, where it is JSON
};

/// Runs the built `irscope` as a script would: with no display and no activated environment.
ProgramResult runProgram(const QStringList& arguments);

/// Writes a shell script that can be run, and gives its path back.
QString writeScript(const QString& path, const QString& body);

}  // namespace irscope::test
