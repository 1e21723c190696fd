#include "core/runtime/comparison/saved_reference.h"

#include "core/compiler/ir/schedule.h"
#include "core/runtime/formats/tensor_files.h"
#include "core/runtime/tensors/tensor_names.h"
#include "core/support/error.h"

namespace irscope {

void useSavedTensors(ComparisonRequest& request, const std::string& path,
                     const Progress& progress) {
  const ModulePtr module = moduleOf(request.a, progress);
  // As imported too, for the tensors that a pass has given a twin in their place.
  SavedTensors saved = renamedForModel(renamedForModel(openTensors(path), *module),
                                       *moduleOf({request.a.timeline}, progress));
  const Schedule schedule = scheduleOf(*module, FusedGroups::Keep);
  // A lone array is named after its file, which says nothing.
  const bool isLoneArray = saved.size() == 1 && saved.begin()->second.path == path &&
                           !path.ends_with(".npz") && !path.ends_with(".json");
  if (isLoneArray && schedule.outputs.size() == 1 &&
      !tensorNamesOf(*module).contains(saved.begin()->first)) {
    saved = {{schedule.outputs[0].name, saved.begin()->second}};
  }
  for (const auto& [name, value] : schedule.inputs) {
    const auto found = saved.find(name);
    if (found == saved.end() || request.inputs.contains(name)) continue;
    const Type& type = typeOfInput(module->producer(value));
    const Tensor tensor = readAsInput(found->second, name, type, request.savedFormat);
    try {
      checkInputs(*module, {{name, tensor}});
    } catch (const Error& error) {
      fail(found->second.path, ": ", error.what());
    }
    request.inputs[name] = tensor;
  }
  request.expected = std::move(saved);
}

}  // namespace irscope
