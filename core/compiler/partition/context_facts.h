#pragma once

#include <map>

#include "core/compiler/partition/facts.h"

namespace irscope {

/// The facts on what surrounds a node: its neighbours, its quantisers and its model's opset.
const std::map<std::string_view, FactReader>& contextFacts();

}  // namespace irscope
