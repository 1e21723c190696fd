#include "core/runtime/inputs/inputs.h"

#include <algorithm>
#include <array>

#include "core/compiler/ir/weights.h"
#include "core/compiler/sizes/input_sizes.h"
#include "core/runtime/inputs/trials.h"

namespace irscope {
namespace {

using Sizes = std::map<std::string, int64_t>;

constexpr auto kTrialNames = std::to_array<std::string_view>(
    {"mixed", "positive", "negative", "zero", "masked", "far", "wide"});

const std::string& tensorName(const Node& input) { return input.results[0].name; }

/// `sizes` gains the symbols that the tensor fixes.
void check(const Node& input, const Tensor& tensor, Sizes& sizes) {
  const Type& type = typeOfInput(input);
  const auto refuse = [&](const std::string& detail) {
    fail("the input '", tensorName(input), "' must be ", type.toString(), detail, ", but ",
         typeText(tensor), " was given");
  };
  if (type.dtype != DType::Unknown && type.dtype != tensor.dtype()) refuse("");
  if (!type.dims) return;
  if (type.dims->size() != tensor.shape().size()) refuse("");
  for (size_t axis = 0; axis < type.dims->size(); ++axis) {
    const Dim& dim = (*type.dims)[axis];
    const int64_t extent = tensor.shape()[axis];
    if (dim.isStatic() && dim.value() != extent) refuse("");
    if (dim.isStatic() || dim.hasUnknown()) continue;
    const int64_t size = sizes.try_emplace(dim.toString(), extent).first->second;
    if (size != extent) refuse(cat(" with ", dim.toString(), '=', size, " as elsewhere"));
  }
}

/// Gives the symbols that the tensors fix.
Sizes checkAll(const Module& module, const NamedTensors& given) {
  std::vector<const Node*> inputs;
  for (const NodeId id : module.entry()->body().arguments) inputs.push_back(&module.node(id));
  const auto nameOfInput = [](const Node* input) { return tensorName(*input); };

  Sizes sizes;
  for (const auto& [name, tensor] : given) {
    const auto found = std::ranges::find(inputs, name, nameOfInput);
    if (found == inputs.end()) {
      fail("the model has no input '", name, "'; it takes ",
           inputs.empty() ? "none" : join(inputs, ", ", [](const Node* input) {
             return cat('\'', tensorName(*input), "' ", typeOfInput(*input).toString());
           }));
    }
    check(**found, tensor, sizes);
  }
  return sizes;
}

Tensor generate(const Module& module, const Node& input, const Sizes& sizes, uint64_t seed,
                Trial trial, double reach, ModelInputs& result) {
  const Type& type = typeOfInput(input);
  if (!type.dims) {
    fail("the model gives no shape for its input '", tensorName(input),
         "'; pin one, or give the tensor");
  }
  Shape shape;
  for (const Dim dim : *type.dims)
    shape.push_back(dim.isStatic() ? dim.value() : sizes.at(dim.toString()));
  const Generated generated = generateInput(module, input, shape, sizes, seed, trial, reach);
  result.generated.push_back(tensorName(input));
  result.hasGuessedIntegers |= generated.isGuess;
  return generated.tensor;
}

void assumeSizes(const Module& module, const Sizes& given, SizeGuess guess, ModelInputs& result) {
  constexpr std::array kLengths{16, 4, 1, 512};
  Sizes wanted = guessSizes(module, kLengths.at(static_cast<size_t>(guess)));
  std::erase_if(wanted, [&](const auto& size) { return given.contains(size.first); });
  if (wanted.empty()) return;
  for (auto& [symbol, size] : wanted)
    if (guess == SizeGuess::Short && size == 1) size = 4;
  for (const NodeId id : module.entry()->body().arguments) {
    const auto& dims = typeOfInput(module.node(id)).dims;
    if (dims && dims->size() == 1 && wanted.contains(dims->front().toString()) &&
        holdsOffsets(module, module.node(id)))
      wanted[dims->front().toString()] = 3;
  }
  const ConstraintReport report = findConstraints(module);
  result.hasUncheckedDims = !report.unchecked.empty();
  result.suitsNoSizes = report.brokenBy(given) != nullptr;
  result.assumedDims = nearestSizes(report, wanted, given);
}

/// Passes have relied on these, so our engines might not fail where the model does.
void checkRanges(const Module& module, const Sizes& sizes) {
  for (const auto& [symbol, range] : module.info().symbolRanges)
    if (const auto size = sizes.find(symbol); size != sizes.end() && size->second < range.least)
      fail("the inputs have ", symbol, '=', size->second,
           ", at which the model cannot run; `irscope shapes` says why");
}

}  // namespace

std::string_view nameOf(Trial trial) { return kTrialNames.at(static_cast<size_t>(trial)); }

std::vector<Trial> parseTrials(std::string_view text) {
  if (text.size() == 1 && text[0] >= '1' && text[0] - '0' <= std::ssize(kTrialNames)) {
    std::vector<Trial> first = allTrials();
    first.resize(text[0] - '0');
    return first;
  }
  std::vector<Trial> trials;
  for (size_t at = 0; at <= text.size();) {
    const std::string_view name = text.substr(at, text.find(',', at) - at);
    const auto* found = std::ranges::find(kTrialNames, name);
    if (found == kTrialNames.end()) {
      fail("there is no trial '", name, "'; give a count up to ", kTrialNames.size(),
           ", or some of ", join(kTrialNames, ", "));
    }
    trials.push_back(static_cast<Trial>(found - kTrialNames.begin()));
    at += name.size() + 1;
  }
  return trials;
}

const Type& typeOfInput(const Node& input) {
  const Result& result = input.results[0];
  return result.type.isTyped() || !result.declared ? result.type : *result.declared;
}

void checkInputs(const Module& module, const NamedTensors& given) { checkAll(module, given); }

ModelInputs completeInputs(const Module& module, NamedTensors given, uint64_t seed, Trial trial,
                           SizeGuess guess, double reach) {
  Sizes sizes = checkAll(module, given);
  checkRanges(module, sizes);
  checkStatedSizes(module, sizes);
  ModelInputs result{.tensors = std::move(given)};
  assumeSizes(module, sizes, guess, result);
  sizes.insert(result.assumedDims.begin(), result.assumedDims.end());
  for (const NodeId id : module.entry()->body().arguments) {
    const Node* input = &module.node(id);
    const Type& type = typeOfInput(*input);
    const bool isGiven = result.tensors.contains(tensorName(*input));
    if (type.kind != TypeKind::Tensor || (!isGiven && !isNumeric(type.dtype))) {
      fail("the input '", tensorName(*input), "' is ", type.toString(),
           ", and only tensors of numbers can be fed");
    }
    if (!isGiven)
      result.tensors[tensorName(*input)] =
          generate(module, *input, sizes, seed, trial, reach, result);
  }
  return result;
}

NamedTensors inputsOfSizes(const Module& module, const Sizes& sizes) {
  ModelInputs inputs;
  for (const NodeId id : module.entry()->body().arguments)
    inputs.tensors[tensorName(module.node(id))] =
        generate(module, module.node(id), sizes, 0, Trial::Mixed, 1, inputs);
  return inputs.tensors;
}

std::string describeDims(const Sizes& dims) {
  return join(dims, ", ", [](const auto& dim) { return cat(dim.first, '=', dim.second); });
}

void failWithAssumptions(const std::exception& error, const ModelInputs& inputs) {
  if (inputs.assumedDims.empty() || dynamic_cast<const Timeout*>(&error) != nullptr ||
      dynamic_cast<const MissingWeights*>(&error) != nullptr)
    fail(error.what());
  if (inputs.suitsNoSizes)
    fail(error.what(),
         " (the sizes that were given do not suit the model; `irscope shapes` says which do)");
  const std::string message =
      cat(error.what(), " (the inputs were generated with ", describeDims(inputs.assumedDims),
          "; pin other sizes if these do not suit the model)");
  if (!inputs.hasUncheckedDims) fail(message);
  throw AssumptionError(message);
}

}  // namespace irscope
