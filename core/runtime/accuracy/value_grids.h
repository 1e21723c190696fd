#pragma once

#include "core/runtime/accuracy/parts.h"
#include "core/runtime/picture/distribution.h"

namespace irscope {

/// The grid that a part's values are put on; empty for f16. `reals` are those values.
std::optional<ValueGrid> gridOf(const Module& model, const QuantisedPart& part,
                                const Tensor& reals);

Tensor roundedTo(const ValueGrid& grid, const Tensor& reals);

}  // namespace irscope
