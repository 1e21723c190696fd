#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/compiler/ir/module.h"

/// The lines by which IR is recognised among other text.
namespace irscope::dumps {

/// A line such as "// -----// IR Dump After CSE (cse) //----- //".
struct DumpHeader {
  /// Where it starts, after any log prefix.
  size_t column = 0;
  /// The pass: "CSE", or "before CSE".
  std::string name;
  /// What it ran on, if the header says.
  std::string function;
  bool failed = false;
  /// As far as the header's style tells.
  Format format = Format::Mlir;
};

std::optional<DumpHeader> findHeader(std::string_view line);

/// The pass that a line ahead of a dump names, as TVM's instruments and people's prints do; else
/// empty.
std::string passNamedIn(std::string_view line);

struct Landmark {
  enum class Kind : uint8_t {
    Opening,    ///< only ever the first line of a dump: "HloModule", "#[version"
    Preamble,   ///< comes ahead of the code: a type definition, an alias
    Module,     ///< an MLIR module
    Function,   ///< in TVMScript, its decorator
    Variable,   ///< Relay's "free_var"
    Statement,  ///< an op, from which a fragment is recognised
  };

  Format format = Format::Relay;
  Kind kind = Kind::Opening;
  /// Where it starts, after any log prefix.
  size_t column = 0;
  std::string_view symbol;
};

std::optional<Landmark> findLandmark(std::string_view line);

/// A line of `TORCH_LOGS`: "V1227 11:38:49 … [0/1] [__graph_code] text".
struct TorchRecord {
  std::string_view artifact;
  /// The frame and its compilation, without the attempt: "0/1".
  std::string_view compilation;
  std::string_view text;
};

std::optional<TorchRecord> findTorchRecord(std::string_view line);

/// Whether a trimmed line defines an MLIR alias: "#map = ...".
bool isAliasDefinition(std::string_view line);

/// The braces that a line opens, less those that it closes.
int64_t braceBalance(std::string_view line);
/// The same for a trimmed line of a printer, by its two ends alone, so that a damaged middle does
/// no harm.
int braceStep(std::string_view line);

}  // namespace irscope::dumps
