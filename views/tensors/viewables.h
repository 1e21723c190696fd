#pragma once

#include "core/runtime/diagnosis/sentences.h"
#include "views/common/snapshot.h"
#include "views/tensors/tensor_viewer.h"

namespace irscope {

/// The weights of a node. May be slow.
std::vector<Viewable> viewablesOf(const Place& place);

/// The tensor in a row of a `LayerTable`, and then its layer's weights. May be slow.
std::vector<Viewable> viewablesOf(const Diagnosis& diagnosis, size_t row, const Progress& progress);

}  // namespace irscope
