#pragma once

#include <memory>
#include <vector>

#include "core/compiler/ir/tensor.h"

namespace irscope {

/// The arenas of one engine. Segments take turns with them, so a model in many segments neither
/// holds an arena for each nor allocates them anew in every run.
class ArenaPool {
 public:
  /// At least this large. It is free again once no segment or tensor refers to it.
  std::shared_ptr<Tensor> take(int64_t bytes);

 private:
  /// By size.
  std::vector<std::shared_ptr<Tensor>> arenas_;
};

}  // namespace irscope
