#pragma once

#include <map>
#include <set>
#include <string>

#include "core/compiler/passes/framework/pipeline_options.h"
#include "core/runtime/ort/worker.h"

namespace irscope::ort {

inline constexpr std::string_view kDisablingKey = "optimization.disable_specified_optimizers";

/// The options of a session, as the user has chosen them.
struct Setup {
  /// `weightBytes` lengthens the default patience. Throws an `Error` for a value that is no good.
  Setup(const PipelineOptions& options, int64_t weightBytes);

  /// A worker that has answered once. Throws an `Error` that says why there is none.
  std::unique_ptr<OrtWorker> startWorker(const Progress& progress) const;
  /// With the transformers and rules in `alsoOff` switched off too.
  OrtWorker::Loading loading(const std::string& path,
                             const std::vector<std::string>& alsoOff) const;
  /// The value of `kDisablingKey`.
  std::string disabling(const std::vector<std::string>& alsoOff) const;
  /// Equal for two setups that would do the same.
  std::string key() const;

  Host host;
  Level level = Level::All;
  std::set<std::string> disabled;
  /// Other entries of the session's configuration.
  std::map<std::string, std::string> config;
};

}  // namespace irscope::ort
