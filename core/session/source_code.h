#pragma once

#include "core/compiler/ir/authorship.h"

namespace irscope {

/// Some lines of a source file on this machine.
struct CodeExcerpt {
  uint32_t firstLine = 0;
  /// Without the indentation that they share. Empty if the file is not there, or is not the one
  /// that the model was exported from.
  std::vector<std::string> lines;
  /// The file is there, but its line is not the one on record.
  bool hasChanged = false;
};

/// Only a `.py` or an `.mlir` file is read.
CodeExcerpt codeAround(const SourceLine& source, uint32_t radius);

/// A compiler names its input as it was given it, so a relative path may be from the log's folder.
SourceLine besideLog(SourceLine source, const std::vector<std::string>& logs);

}  // namespace irscope
