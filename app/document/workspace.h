#pragma once

#include <QStringList>

#include "app/document/document.h"

namespace irscope {

inline constexpr auto kWorkspaceSuffix = ".irscope";

/// All that it takes to carry on where somebody left off. See docs/window.md for the file.
struct Workspace {
  OpenRequest request;
  /// Each "PATH" or "NAME=PATH".
  QStringList inputFiles;
  uint64_t seed = 0;
  /// The interpreter that a file names. It is a program, so it runs only once the user has agreed.
  std::string python;
  /// Likewise the options that a vendor's package gets unread, since one can name a library.
  std::map<std::string, std::string> settings;
};

/// Throws an `Error` that names the file, the key and the cause.
Workspace readWorkspace(const QString& path);
/// Atomically, and with paths relative to the file.
void writeWorkspace(const QString& path, const Workspace& workspace);

}  // namespace irscope
