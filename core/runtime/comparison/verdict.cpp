#include "core/runtime/comparison/verdict.h"

#include <algorithm>
#include <array>

namespace irscope {
namespace {

using Tensors = std::vector<TensorComparison>;

/// Engines differ in what they make of a NaN that both were given, and none is wrong.
std::vector<bool> followsSharedNan(const Tensors& tensors) {
  std::vector<bool> follows(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    follows[i] = std::ranges::any_of(tensors[i].feeders, [&](size_t feeder) {
      const TensorComparison& source = tensors[feeder];
      const bool hasNan = source.nans + source.referenceNans > 0;
      return hasNan && (source.clashes == 0 || follows[feeder]);
    });
  }
  return follows;
}

/// Back from a tensor to where its NaN or its infinity began. A mask's -inf is the last resort.
size_t originOfClash(const Tensors& tensors, size_t index) {
  const auto rank = [&](size_t feeder) {
    const TensorComparison& tensor = tensors[feeder];
    return std::tuple(tensor.clashes > 0, tensor.nans != tensor.referenceNans, !tensor.holdsMask,
                      feeder);
  };
  while (!tensors[index].feeders.empty()) {
    const size_t feeder = std::ranges::max(tensors[index].feeders, {}, rank);
    if (tensors[feeder].clashes == 0) break;
    index = feeder;
  }
  return index;
}

/// Tensors of other shapes are wholly wrong, and no more than that.
double errorOf(const TensorComparison& tensor) { return std::min(tensor.unmaskedError, 1e3); }

/// From an output back along the operands with most error.
std::vector<size_t> worstPathTo(const Tensors& tensors, size_t output) {
  const auto errorAt = [&](size_t index) { return errorOf(tensors[index]); };
  std::vector<size_t> path{output};
  while (!tensors[path.back()].feeders.empty()) {
    const size_t feeder = std::ranges::max(tensors[path.back()].feeders, {}, errorAt);
    if (errorAt(feeder) == 0) break;
    path.push_back(feeder);
  }
  std::ranges::reverse(path);
  return path;
}

Amplification amplificationOf(const Tensors& tensors, size_t output) {
  const std::vector<size_t> path = worstPathTo(tensors, output);
  const auto errorAt = [&](size_t step) { return errorOf(tensors[path[step]]); };
  // An amplifier matters only as far as its error lasts to the output.
  std::vector<double> lasting(path.size());
  for (size_t step = path.size(); step-- > 0;) {
    lasting[step] = std::min(errorAt(step), step + 1 < path.size() ? lasting[step + 1] : INFINITY);
  }
  size_t amplifier = 0;
  double mostLasting = 1;
  double gain = 1;
  size_t loudest = 0;
  const auto localAt = [&](size_t step) {
    const TensorComparison& tensor = tensors[path[step]];
    return tensor.local && !tensor.holdsMask ? std::min(tensor.local->relativeError, errorAt(step))
                                             : 0;
  };
  for (size_t step = 1; step < path.size(); ++step) {
    if (localAt(step) > localAt(loudest)) loudest = step;
    const double given = std::max(errorAt(step - 1), localAt(step));
    // Taking the zero point away changes what the error is relative to, and not the error.
    if (lasting[step] / given <= mostLasting || tensors[path[step]].op == "DequantizeLinear")
      continue;
    mostLasting = lasting[step] / given;
    gain = errorAt(step) / given;
    amplifier = step;
  }
  // The error enters where it first has a good part of the size that the amplifier is given.
  size_t source = amplifier > 0 ? amplifier - 1 : 0;
  while (source > 0 && errorAt(source - 1) > errorAt(amplifier - 1) / 3) --source;
  // If one node adds much of the output's error by itself, that is the story.
  if (localAt(loudest) > std::max(errorAt(path.size() - 1) / 3, errorAt(amplifier))) {
    source = amplifier = loudest;
    gain = 1;
  }
  return {path[source],
          path[amplifier],
          gain,
          output,
          {path.begin() + source, path.begin() + amplifier + 1}};
}

}  // namespace

std::string_view nameOf(Verdict verdict) {
  return std::array{"match", "imprecise", "inconclusive", "mismatch"}.at(
      static_cast<size_t>(verdict));
}

std::optional<size_t> leadingOutput(const Tensors& tensors) {
  std::optional<size_t> output;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i].isOutput || tensors[i].isWithinTolerance) continue;
    if (!output || tensors[i].outputIndex < tensors[*output].outputIndex) output = i;
  }
  return output;
}

bool isMostlyNan(const TensorComparison& tensor) {
  return 2 * std::min(tensor.nans, tensor.referenceNans) > elementCount(tensor.shape);
}

std::optional<size_t> firstHarmfulClash(const Tensors& tensors) {
  const std::vector<bool> follows = followsSharedNan(tensors);
  std::optional<size_t> first;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const TensorComparison& tensor = tensors[i];
    const bool harms = tensor.isHarmedByOverflow || (tensor.isOutput && tensor.clashes > 0);
    if (!harms || follows[i] || !tensor.place.empty()) continue;
    first = std::min(first.value_or(i), originOfClash(tensors, i));
  }
  return first;
}

void conclude(Comparison& comparison) {
  const Tensors& tensors = comparison.tensors;
  const auto decide = [&](Verdict verdict, Grounds grounds, size_t index) {
    comparison.verdict = verdict;
    comparison.grounds = grounds;
    comparison.firstDivergence = index;
  };
  const size_t fault =
      std::ranges::find_if(tensors, [](const auto& tensor) { return tensor.fault.has_value(); }) -
      tensors.begin();
  const size_t clash = firstHarmfulClash(tensors).value_or(tensors.size());
  if (clash < fault) return decide(Verdict::Mismatch, Grounds::NonFinite, clash);
  if (fault < tensors.size()) return decide(Verdict::Mismatch, Grounds::Fault, fault);

  const std::optional<size_t> output = leadingOutput(tensors);
  if (!output) return;
  // Rounding is the cause only if no node on the error's way escaped judgement as the error grew.
  double before = 0;
  for (const size_t index : worstPathTo(tensors, *output)) {
    const TensorComparison& tensor = tensors[index];
    const bool grows =
        !tensor.isWithinTolerance && (errorOf(tensor) > 2 * before || tensor.clashes > 0);
    if (grows && !tensor.unjudged.empty())
      return decide(Verdict::Inconclusive, Grounds::Unjudged, index);
    before = errorOf(tensor);
  }
  comparison.amplification = amplificationOf(tensors, *output);
  decide(Verdict::Imprecise, Grounds::Rounding, comparison.amplification->source);
}

}  // namespace irscope
