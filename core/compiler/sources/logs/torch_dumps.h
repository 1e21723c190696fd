#pragma once

#include <optional>

#include "core/compiler/sources/logs/log_index.h"

namespace irscope::dumps {

/// Finds the graphs that PyTorch prints, line by line: FX as code or as a list of nodes, and
/// TorchScript.
class TorchDumps {
 public:
  void add(const LogLine& line);
  std::vector<DumpEntry> finish();

 private:
  enum class Part : uint8_t { Code, Nodes, Between, Signature };

  bool continues(std::string_view text);
  bool continuesCode(std::string_view text);
  void openAt(const LogLine& line);
  void close();

  std::vector<DumpEntry> entries_;
  std::optional<DumpEntry> open_;
  Part part_ = Part::Code;
  /// People's own modules look much alike, and are no dumps.
  bool isGenerated_ = false;
  std::string outerClass_;
  std::string caption_;
};

}  // namespace irscope::dumps
