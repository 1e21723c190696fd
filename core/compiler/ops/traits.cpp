#include "core/compiler/ops/traits.h"

#include "core/compiler/ops/op_def.h"

namespace irscope {

bool hasTrait(const Node& node, Trait trait) { return descriptionOf(node).has(trait); }

bool takesChannelsLast(const Node& node) {
  return !node.domain.empty() &&
         (hasTrait(node, Trait::Nhwc) || node.attributes.integer("channels_last") != 0);
}

}  // namespace irscope
