#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/compiler/passes/parts/parts.h"
#include "core/compiler/timeline/timeline.h"
#include "core/session/run_settings.h"

namespace irscope {

/// Where to cut: at these tensors, or else around each step whose sizes depend on data.
struct SplitPlan {
  std::vector<std::string> tensors;
  /// Makes the layers after such a step static, for this size of what it finds.
  std::optional<int64_t> length;
};

struct SplitRequest {
  TimelinePtr timeline;
  /// If empty, the default stage, or the last before it that has all the tensors.
  std::optional<size_t> stage;
  SplitPlan plan;
  std::string folder;
  std::optional<int64_t> opset;
  bool checks = true;
  RunSettings settings;
};

struct SplitReport {
  struct Part {
    std::string file;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    int64_t ops = 0;
    bool isStatic = false;
    /// Empty where it depends on a run, and there was none.
    std::optional<double> macsShare;
  };

  /// In running order.
  std::vector<Part> parts;
  size_t stage = 0;
  /// A sentence on how the parts were checked.
  std::string check;
  std::vector<std::string> caveats;
  /// Set if nothing was written, because the chain of parts gave other outputs.
  std::string refusal;
};

/// Writes the parts into the folder, in which no file is replaced. Throws an `Error` that says why
/// it cannot.
SplitReport splitModel(const SplitRequest& request, const Progress& progress = Progress::none());

/// The parts of a model that has its types, before any `length` is pinned.
std::vector<ModelPart> partsOf(const Module& module, const SplitPlan& plan);
/// A part that follows a data-dependent step, pinned and simplified; any other as it is.
ModulePtr atLength(const ModelPart& part, int64_t length, const Progress& progress);

}  // namespace irscope
