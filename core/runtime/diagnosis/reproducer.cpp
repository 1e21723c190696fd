#include "core/runtime/diagnosis/reproducer.h"

#include <algorithm>
#include <filesystem>

#include "core/compiler/sources/onnx/export.h"
#include "core/compiler/sources/onnx/tensor_proto.h"
#include "core/platform/files.h"
#include "core/runtime/comparison/difference.h"
#include "core/runtime/diagnosis/reruns.h"
#include "core/support/error.h"

namespace irscope {
namespace {

namespace fs = std::filesystem;

class Reducer {
 public:
  Reducer(const ComparisonRequest& request, const std::string& tensor, const Progress& progress)
      : runs_(request, progress), reruns_(runs_), target_(runs_.findPair(tensor).value()) {}

  /// A fault needs nothing but its own ops.
  Reproducer atFault() {
    fails(1);
    return current();
  }

  /// Doubles the depth until the slice fails, and then searches back for the least that does.
  Reproducer run() {
    size_t good = 0;
    size_t bad = 1;
    for (; !fails(bad); bad *= 2) {
      if (reruns_.pairsFeeding(slice_).empty()) fail("the mismatch did not show again");
      good = bad;
    }
    Reproducer smallest = current();
    while (bad - good > 1) {
      const size_t middle = (good + bad) / 2;
      if (fails(middle)) {
        bad = middle;
        smallest = current();
      } else {
        good = middle;
      }
    }
    return smallest;
  }

 private:
  bool fails(size_t depth) {
    slice_ = reruns_.sliceFor(target_, depth);
    std::vector<size_t> wanted = reruns_.pairsFeeding(slice_);
    wanted.push_back(target_);
    std::ranges::sort(wanted);
    runs_.start(runs_.inputsFor(runs_.request().trials.at(0)), wanted);
    for (const size_t pair : wanted) {
      const Capture capture = runs_.take(pair);
      reruns_.remember(pair, capture);
      if (pair == target_) expected_ = capture;
    }
    if (!expected_.fault.empty()) fail("there is nothing to reproduce: ", expected_.fault);
    return !compareTensors(reruns_.run(target_, slice_), expected_.tensors.b,
                           runs_.toleranceOf(target_, expected_))
                .isWithinTolerance;
  }

  Reproducer current() const {
    const NamedTensors inputs = reruns_.inputsOf(slice_);
    // Rounded to f16, the right answer might overflow just as the wrong one does.
    const DType wide = expected_.tensors.b.dtype();
    const bool widens =
        isFloat(expected_.dtype) && isFloat(wide) && bitWidth(wide) > bitWidth(expected_.dtype);
    Reproducer result{
        .model = reruns_.slicer().extract(slice_, inputs, widens ? wide : DType::Unknown),
        .reference = referenceSlice(inputs)};
    const Schedule schedule = scheduleOf(*result.model, FusedGroups::Expand);
    for (const NamedValue& input : schedule.inputs) {
      result.inputs.push_back({input.name, inputs.at(input.name)});
    }
    result.expected = {schedule.outputs[0].name,
                       encode(expected_.tensors.b, runs_.pairs()[target_].a.form,
                              widens ? wide : expected_.dtype)};
    result.ops = std::ssize(schedule.steps);
    return result;
  }

  /// Null unless the reference computes the tensor from inputs of the same names and types.
  ModulePtr referenceSlice(const NamedTensors& inputs) const {
    const TensorStream* b = runs_.b();
    const Pair& pair = runs_.pairs()[target_];
    if (b == nullptr || pair.a.tensor != pair.b.tensor ||
        expected_.dtype != expected_.referenceDtype) {
      return nullptr;
    }
    const Slicer slicer(b->module(), b->schedule());
    const auto isGiven = [&](Value value) { return inputs.contains(b->module().name(value)); };
    const Slice slice = slicer.upstreamOf(b->valueOf(pair.b.tensor), isGiven);
    const bool isClosed =
        slice.inputs.size() == inputs.size() && std::ranges::all_of(slice.inputs, isGiven);
    return isClosed ? slicer.extract(slice, inputs) : nullptr;
  }

  PairedRuns runs_;
  Reruns reruns_;
  size_t target_;
  Slice slice_;
  Capture expected_;
};

}  // namespace

Reproducer makeReproducer(const ComparisonRequest& request, const Comparison& comparison,
                          const Progress& progress) {
  if (!comparison.firstDivergence) fail("no tensor diverges, so there is nothing to reproduce");
  const std::vector<TensorComparison>& tensors = comparison.tensors;
  const bool isFault = comparison.grounds == Grounds::Fault;
  // A body's rows come just before that of its If or its loop.
  const auto target =
      std::find_if(tensors.begin() + *comparison.firstDivergence, tensors.end(),
                   [&](const TensorComparison& tensor) {
                     return tensor.place.empty() && (isFault || !tensor.isWithinTolerance);
                   });
  if (target == tensors.end()) fail("no tensor outside a body diverges");
  const ComparisonRequest once = narrowed(request, comparison);
  Reducer reducer(once, target->name, progress);
  return isFault ? reducer.atFault() : reducer.run();
}

void checkFolderIsFree(const std::string& folder) {
  std::error_code error;
  if (fs::exists(folder, error) &&
      !(fs::is_directory(folder, error) && fs::is_empty(folder, error))) {
    fail(folder, ": a reproducer needs a new or empty folder");
  }
}

void writeNewFolder(const std::string& folder, const std::map<std::string, std::string>& files) {
  checkFolderIsFree(folder);
  for (const auto& [name, bytes] : files) {
    const fs::path path = fs::path(folder) / name;
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    if (error) fail(folder, ": cannot write: ", error.message());
    writeFileAtomically(path, bytes);
  }
}

void writeReproducer(const Reproducer& reproducer, const std::string& folder) {
  std::map<std::string, std::string> files{
      {"model.onnx", exportOnnx(reproducer.model)},
      {"test_data_set_0/output_0.pb",
       serialiseOnnxTensor(reproducer.expected.tensor, reproducer.expected.name)}};
  if (reproducer.reference) files["reference.onnx"] = exportOnnx(reproducer.reference);
  for (size_t i = 0; const auto& [name, tensor] : reproducer.inputs)
    files[cat("test_data_set_0/input_", i++, ".pb")] = serialiseOnnxTensor(tensor, name);
  writeNewFolder(folder, files);
}

}  // namespace irscope
