#pragma once

#include "core/compiler/partition/partitioning.h"
#include "core/compiler/partition/target.h"

namespace irscope {

/// For a model with its types, or a dump. Groups that it already has are looked through.
Partitioning predictPartitions(const Module& module, const Target& target);

}  // namespace irscope
