#pragma once

#include "core/compiler/partition/target.h"
#include "core/compiler/passes/pattern.h"

namespace irscope {

/// Later passes see one function, and each copy of a body gets shapes of its own.
Pass inlineFunctions();
/// Until then, nothing may rely on an initializer's values: not even a slice on its bounds.
Pass bindParams();
Pass inferShapes();
Pass foldConstants();
/// Shape arithmetic that inference could follow need not run.
Pass dynamicToStatic();
Pass foldBatchNorm();
Pass decompose(const TargetPtr& target);
/// One form for what exporters write in many, so that later rules need to know just that one.
Pass canonicalize();
Pass cse();
Pass dce();
/// Accelerators want the channels innermost. Tensor `x` becomes `x.nhwc`.
Pass convertLayout();
/// `kept` holds op kinds and node names.
Pass mixedPrecision(DType dtype, std::set<std::string> kept);

/// These three change nothing without a target.
Pass annotateTarget(TargetPtr target);
Pass mergeRegions(TargetPtr target);
Pass partition();

/// A chain of elementwise ops in one kernel passes through memory once.
Pass fuse();

/// Folding, for passes whose rewrites make new constants.
Pattern foldConstantOp();

/// A Conv or ConvTranspose with each filter scaled and shifted; an empty list stands for no change.
Value rescaleConv(const Match& match, const Node& conv, const std::vector<double>& factors,
                  const std::vector<double>& shifts);
/// Why `rescaleConv` cannot take over what follows `conv`; empty if it can.
std::string whyNotRescale(const Match& match, const Node& conv);

}  // namespace irscope
