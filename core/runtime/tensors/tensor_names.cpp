#include "core/runtime/tensors/tensor_names.h"

#include <algorithm>

#include "core/compiler/ir/schedule.h"
#include "core/support/text.h"

namespace irscope {
namespace {

std::string asFileName(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name.erase(0, name.find_first_not_of('_'));
}

}  // namespace

std::set<std::string> tensorNamesOf(const Module& module) {
  const Schedule schedule = scheduleOf(module, FusedGroups::Expand);
  std::set<std::string> names;
  for (const NamedValue& input : schedule.inputs) names.insert(input.name);
  for (const NamedValue& output : schedule.outputs) names.insert(output.name);
  for (const Step& step : schedule.steps) {
    for (const Value value : step.results) names.insert(module.name(value));
  }
  return names;
}

SavedTensors renamedForModel(const SavedTensors& saved, const Module& module) {
  const Schedule schedule = scheduleOf(module, FusedGroups::Expand);
  const std::set<std::string> names = tensorNamesOf(module);
  std::map<std::string, std::set<std::string>> meanings;
  for (const auto& [kind, list] :
       {std::pair{"input_", &schedule.inputs}, {"output_", &schedule.outputs}}) {
    for (size_t i = 0; i < list->size(); ++i) meanings[cat(kind, i)].insert((*list)[i].name);
  }
  for (const std::string& name : names) meanings[asFileName(name)].insert(name);
  for (const auto& [name, alias] : module.info().aliases)
    if (names.contains(name)) meanings[asFileName(alias)].insert(name);

  SavedTensors renamed;
  for (const auto& [name, tensor] : saved) {
    const std::set<std::string>* meant = &meanings[asFileName(name)];
    if (meant->empty() && tensor.path.find(name) != std::string::npos) {
      meant = &meanings[asFileName(name.substr(name.find('/') + 1))];
    }
    const bool renames = !names.contains(name) && meant->size() == 1 &&
                         !saved.contains(*meant->begin()) && !renamed.contains(*meant->begin());
    renamed[renames ? *meant->begin() : name] = tensor;
  }
  return renamed;
}

}  // namespace irscope
