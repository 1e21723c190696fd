#pragma once

#include <string>
#include <vector>

#include "core/compiler/ir/module.h"
#include "core/compiler/sources/logs/log_file.h"
#include "core/compiler/sources/logs/text/pass_times.h"
#include "core/compiler/sources/logs/text/sections.h"
#include "core/compiler/timeline/remark.h"

namespace irscope::dumps {

/// Where one dump lies in a log, and what is known of it without reading it.
struct DumpEntry {
  /// Without the header. Other output may follow the IR.
  Stretch text;
  /// What the log puts ahead of the dump's first line.
  std::string prefix;

  Format format = Format::Mlir;
  /// The pass, if the log names it, and the line that does.
  std::string name;
  std::string header;
  /// What the header says that the pass ran on.
  std::string function;
  bool failed = false;
  /// Whether a pass manager printed it, under an "IR Dump" header.
  bool isPassDump = false;
  /// Whether it may be just a part of the module, such as one function.
  bool mayBePart = false;
  /// Whether it is one of `TORCH_LOGS`, and of which compilation.
  bool isTorchRecord = false;
  std::string compilation;

  std::vector<Section> sections;
  std::vector<Stretch> aliases;
  /// Where it has no sections: what tells its module from another, such as the head of "main".
  std::vector<std::string> marks;
  /// What the compiler said while the pass ran, or about this graph.
  std::vector<Remark> remarks;
};

struct LogIndex {
  std::vector<DumpEntry> entries;
  std::vector<PassTime> times;
};

/// The dumps of a log, in one pass over its lines. A log with "IR Dump" headers has one dump for
/// each; in other text, dumps are found by their syntax.
LogIndex indexLog(const LogFile& file, const Progress& progress);

/// Finds the sections of a dump of MLIR that has no header.
void outlineBareDump(const LogFile& file, DumpEntry& entry);

}  // namespace irscope::dumps
