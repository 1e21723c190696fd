#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/compiler/ir/module.h"

namespace irscope {

/// The least that can be asked for. A model's own may be older.
inline constexpr int kOldestChosenOpset = 11;

/// A model that is ready for `saveOnnx` in an opset.
struct InOpset {
  ModulePtr module;
  int opset = 0;
  /// Clauses on where it differs from what was asked.
  std::vector<std::string> caveats;
};

/// Newer ops are written out in older ones. Without an `opset`, it is in the model's own, or else
/// the next that can hold it. Throws an `Error` that names a node which cannot be written.
InOpset inOpset(const ModulePtr& module, std::optional<int64_t> opset = {});

/// Of the default domain.
int ownOpsetOf(const Module& module);
/// Whether some op means something only in the opset of the model's file.
bool needsOwnOpset(const Module& module);

}  // namespace irscope
