#pragma once

#include <string>
#include <vector>

#include "core/compiler/ir/module.h"
#include "core/compiler/sources/logs/log_file.h"

namespace irscope::dumps {

/// Where one dump lies in a log, and what is known of it without reading it.
struct DumpEntry {
  /// Bytes [begin, end), without the header. Other output may follow the IR.
  uint64_t begin = 0;
  uint64_t end = 0;
  uint32_t firstLine = 1;
  /// What the log puts ahead of the dump's first line.
  std::string prefix;

  Format format = Format::Mlir;
  /// The pass, if the log names it, and the line that does.
  std::string name;
  std::string header;
  bool failed = false;
  /// Whether a pass manager printed it, under an "IR Dump" header.
  bool isPassDump = false;
  /// Whether it may be just a part of the module, such as one function.
  bool mayBePart = false;
};

/// The dumps of a log, in one pass over its lines. A log with "IR Dump" headers has one dump for
/// each; in other text, dumps are found by their syntax.
std::vector<DumpEntry> indexLog(const LogFile& file, const Progress& progress);

}  // namespace irscope::dumps
