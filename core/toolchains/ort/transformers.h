#pragma once

#include <string>
#include <vector>

namespace irscope::ort {

/// One of ONNX Runtime's passes.
struct Transformer {
  std::string name;
  /// Whether it said that it changed the model, in any round.
  bool modifies = false;

  bool operator==(const Transformer&) const = default;
};

/// Those that a session's log names, each once: where it first modified the model, or else where it
/// first ran.
std::vector<Transformer> transformersIn(std::string_view log);

/// Whether it runs at every level, even if it is listed as disabled.
bool alwaysRuns(std::string_view transformer);

/// In the order in which they are tried. No log names them, so they are as in ONNX Runtime's
/// source.
std::vector<std::string> rulesOf(std::string_view transformer);

/// One sentence on what it is for.
std::string summaryOf(std::string_view transformer);

}  // namespace irscope::ort
