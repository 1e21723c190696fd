#pragma once

#include "core/compiler/ir/authorship.h"

namespace irscope {

/// Some lines of a Python file on this machine.
struct CodeExcerpt {
  uint32_t firstLine = 0;
  /// Without the indentation that they share. Empty if the file is not there, or is not the one
  /// that the model was exported from.
  std::vector<std::string> lines;
  /// The file is there, but its line is not the one on record.
  bool hasChanged = false;
};

CodeExcerpt codeAround(const SourceLine& source, uint32_t radius);

}  // namespace irscope
