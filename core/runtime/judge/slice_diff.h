#pragma once

#include "core/runtime/judge/evaluator.h"

namespace irscope {

/// One model's way to a tensor.
struct SliceOf {
  const Evaluator& model;
  const Slice& slice;
  /// For each of the slice's inputs, a name that is the same in both models.
  std::unordered_map<Value, std::string> inputNames;
};

/// How two ways to a tensor differ, as far as that shows without a run.
struct SliceDiff {
  /// The same ops in the same types on the same weights.
  bool isIdentical = false;
  /// The same ops, but for their float types and for the rounding of their weights.
  bool hasSameMeaning = false;
  /// As far as it shows outside their bodies and quantisers.
  bool areLayersAlike = false;
  std::vector<ConstantDifference> constants;
  /// To evaluate each as meant with: partners that differ only by rounding get the same values.
  std::map<OperandKey, Tensor> ourWeights;
  std::map<OperandKey, Tensor> theirWeights;
  /// The model's ops that can be to blame if the two compute different things.
  std::vector<NodeName> suspects;
  /// The reference's ops that the model has nothing like.
  std::vector<NodeName> missing;
  /// Those are all that differs.
  bool isOmission = false;
};

SliceDiff diffSlices(const SliceOf& ours, const SliceOf& theirs);

/// The ops that depend on the slice's inputs; without casts and quantisers, unless those are all.
std::vector<NodeName> layersOf(const Evaluator& model, const Slice& slice);

}  // namespace irscope
