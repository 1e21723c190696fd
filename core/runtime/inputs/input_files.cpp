#include "core/runtime/inputs/input_files.h"

#include <algorithm>
#include <filesystem>

#include "core/compiler/ir/lookup.h"
#include "core/compiler/ir/schedule.h"
#include "core/platform/files.h"
#include "core/runtime/formats/tensor_files.h"
#include "core/runtime/tensors/tensor_names.h"
#include "core/support/error.h"

namespace irscope {
namespace {

class InputReader {
 public:
  InputReader(const Module& module, const ImageOptions& images)
      : module_(module), schedule_(scheduleOf(module, FusedGroups::Keep)), images_(images) {}

  NamedTensors read(const InputFile& file, bool conforms = false) const {
    std::error_code ignored;
    const bool isFolder = std::filesystem::is_directory(file.path, ignored);
    if (!isFolder && isImage(MappedFile::open(file.path)->bytes())) return readImage(file);

    SavedTensors saved = openTensors(file.path);
    if (!file.name.empty()) {
      if (saved.size() != 1 && !saved.contains(file.name)) {
        fail(file.path, ": it holds ", saved.size(), " arrays where one is needed");
      }
      saved = {{file.name, saved.size() == 1 ? saved.begin()->second : saved.at(file.name)}};
    } else {
      saved = inputsAmong(renamedForModel(namedInOrder(std::move(saved)), module_),
                          !isFolder && !file.path.ends_with(".npz"));
    }
    NamedTensors tensors;
    for (const auto& [name, tensor] : saved) {
      const Type* type = typeOf(name);
      tensors[name] = tensor.isRaw && type ? readAsInput(tensor, name, *type, {}) : tensor.load();
      // NumPy has no bf16.
      if (type && type->dtype == DType::BF16 && tensors[name].dtype() == DType::F32)
        tensors[name] = tensors[name].castTo(DType::BF16);
      if (conforms && type) tensors[name] = conformedTo(*type, tensors[name]);
    }
    blaming(file.path, [&] { checkInputs(module_, tensors); });
    return tensors;
  }

  /// Null if the model has no such input.
  const Type* typeOf(const std::string& name) const {
    const auto found = std::ranges::find(schedule_.inputs, name, &NamedValue::name);
    return found == schedule_.inputs.end() ? nullptr : &typeOfInput(module_.producer(found->value));
  }

 private:
  /// NumPy calls the arrays that it saves without names `arr_0` and on.
  SavedTensors namedInOrder(SavedTensors saved) const {
    for (size_t index = 0; index < schedule_.inputs.size(); ++index) {
      const std::string unnamed = cat("arr_", index);
      const std::string& name = schedule_.inputs[index].name;
      if (!saved.contains(unnamed) || typeOf(unnamed) != nullptr || saved.contains(name)) continue;
      saved[name] = saved.at(unnamed);
      saved.erase(unnamed);
    }
    return saved;
  }

  /// A lone array has no name of its own, and test data or saved tensors hold more than the inputs.
  SavedTensors inputsAmong(SavedTensors saved, bool mayBeUnnamed) const {
    if (mayBeUnnamed && saved.size() == 1 && schedule_.inputs.size() == 1) {
      return {{schedule_.inputs[0].name, saved.begin()->second}};
    }
    SavedTensors rest = saved;
    for (const Step& step : schedule_.steps) {
      for (const Value result : step.results) rest.erase(module_.name(result));
    }
    for (const NamedValue& output : schedule_.outputs) {
      if (typeOf(output.name) == nullptr) rest.erase(output.name);
    }
    return rest.empty() ? saved : rest;
  }

  /// The only input with the rank of an image.
  std::string inputForImage() const {
    std::vector<std::string> names;
    for (const NamedValue& input : schedule_.inputs) {
      const auto& dims = typeOf(input.name)->dims;
      if (schedule_.inputs.size() == 1 || (dims && dims->size() >= 3)) names.push_back(input.name);
    }
    if (names.size() != 1) fail("say which input the image is for, as NAME=FILE");
    return names[0];
  }

  NamedTensors readImage(const InputFile& file) const {
    const auto bytes = MappedFile::open(file.path);
    NamedTensors tensors;
    blaming(file.path, [&] {
      const std::string name = file.name.empty() ? inputForImage() : file.name;
      const Type* type = typeOf(name);
      tensors[name] = type ? imageAsInput(decodeImage(bytes->bytes()), *type, images_) : Tensor();
      checkInputs(module_, tensors);
    });
    return tensors;
  }

  const Module& module_;
  Schedule schedule_;
  const ImageOptions& images_;
};

}  // namespace

NamedTensors readSample(const std::string& path, const Module& module, const ImageOptions& images) {
  return InputReader(module, images).read({.path = path}, true);
}

Tensor conformedTo(const Type& input, Tensor tensor) {
  if ((isFloat(input.dtype) && isFloat(tensor.dtype())) ||
      (isInteger(input.dtype) && isInteger(tensor.dtype()) && bitWidth(input.dtype) >= 32))
    tensor = tensor.castTo(input.dtype);
  if (!input.dims || std::ssize(*input.dims) != tensor.rank() + 1) return tensor;
  Shape shape = tensor.shape();
  shape.insert(shape.begin(), 1);
  return tensor.reshaped(shape);
}

NamedTensors readInputFiles(const std::vector<InputFile>& files, const Module& module,
                            const ImageOptions& images) {
  const InputReader reader(module, images);
  NamedTensors tensors;
  for (const InputFile& file : files) {
    for (auto& [name, tensor] :
         reader.read({.name = inputCalled(module, file.name), .path = file.path}))
      tensors[name] = std::move(tensor);
  }
  return tensors;
}

}  // namespace irscope
