#include "core/session/compare.h"

#include <algorithm>

#include "core/runtime/comparison/saved_reference.h"
#include "core/session/open.h"
#include "core/support/error.h"

namespace irscope {
namespace {

size_t stageToTest(const CompareRequest& request) {
  const Timeline& timeline = *request.timeline;
  if (!request.stage.empty())
    return std::min(timeline.findStage(request.stage), timeline.lastGraphStage());
  // Our passes would merge the nodes that a second model or a dump lets us judge one by one.
  const bool isOwnAffair = request.otherModel.empty() && request.savedTensors.empty();
  return isOwnAffair ? timeline.defaultStage() : stageAsWritten(timeline);
}

RunSpec referenceFor(const CompareRequest& request, const RunSpec& tested,
                     const Progress& progress) {
  RunSpec reference{request.timeline, 0,
                    request.referenceEngine ? request.referenceEngine : tested.engine};
  if (!request.otherModel.empty()) {
    reference.timeline = openModel(request.otherModel, request.timeline->options(), progress);
    // Another's compiler may run its passes in another order for each model.
    const std::string& name = request.timeline->headers()[tested.stage].name;
    if (request.referenceStage.empty())
      reference.stage = tested.stage == request.timeline->defaultStage()
                            ? reference.timeline->defaultStage()
                            : reference.timeline->findStage(name);
  }
  if (!request.referenceStage.empty())
    reference.stage = reference.timeline->findStage(request.referenceStage);
  reference.stage = std::min(reference.stage, reference.timeline->lastGraphStage());
  return reference;
}

}  // namespace

Diagnosis compare(const CompareRequest& request, const Progress& progress) {
  if (!request.otherModel.empty() && !request.savedTensors.empty())
    fail("compare takes a second model or saved tensors, not both");
  const RunSettings& settings = request.settings;
  // On its own: GCC 15 destroys a nested aggregate twice if a later member throws.
  const RunSpec tested{
      request.timeline, stageToTest(request),
      request.engine ? request.engine : engineNamed(request.timeline->defaultEngine())};
  ComparisonRequest runs{.a = tested,
                         .seed = settings.seed,
                         .tolerance = settings.tolerance,
                         .threads = settings.threads,
                         .trials = settings.trials,
                         .dumpFormat = settings.dumpFormat,
                         .detailed = request.detailed};
  const ModulePtr module = requireStage(*tested.timeline, tested.stage, progress)->module;
  runs.inputs = readInputFiles(settings.files, *module, settings.images);
  if (request.savedTensors.empty())
    runs.b = referenceFor(request, tested, progress);
  else
    useSavedTensors(runs, request.savedTensors, progress);
  return diagnose(std::move(runs), request.savedTensors, progress);
}

}  // namespace irscope
