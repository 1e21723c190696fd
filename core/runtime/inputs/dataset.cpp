#include "core/runtime/inputs/dataset.h"

#include <algorithm>
#include <filesystem>

#include "core/compiler/ir/schedule.h"
#include "core/runtime/formats/tensor_files.h"

namespace irscope {

Dataset::Dataset(const std::string& path, ModulePtr model, ImageOptions images)
    : path_(path), model_(std::move(model)), images_(std::move(images)) {
  std::error_code error;
  isFolder_ = std::filesystem::is_directory(path, error);
  if (!isFolder_) {
    if (!std::filesystem::exists(path, error)) fail(path, ": there is no such file or folder");
    if (!path.ends_with(".npy") || !openStack()) names_ = {std::filesystem::path(path).filename()};
    return;
  }
  for (const auto& entry : std::filesystem::directory_iterator(path, error))
    if (std::string name = entry.path().filename(); !name.starts_with('.'))
      names_.push_back(std::move(name));
  if (error) fail(path, ": ", error.message());
  if (names_.empty()) fail(path, ": the folder holds no sample");
  std::ranges::sort(names_);
}

bool Dataset::openStack() {
  const std::vector<NamedValue> inputs = scheduleOf(*model_, FusedGroups::Keep).inputs;
  if (inputs.size() != 1) return false;
  const std::optional<Dims>& dims = typeOfInput(model_->producer(inputs[0].value)).dims;
  const Tensor all = readTensor(path_);
  if (!dims || all.rank() == 0 || all.size() == 0) return false;
  sampleShape_ = all.shape();
  if (all.rank() == std::ssize(*dims) + 1)
    sampleShape_.erase(sampleShape_.begin());
  else if (all.rank() == std::ssize(*dims) &&
           (!dims->front().isStatic() || dims->front().value() == 1))
    sampleShape_[0] = 1;
  else
    return false;
  stack_ = {inputs[0].name, all};
  for (int64_t row = 0; row < all.shape()[0]; ++row) names_.push_back(cat("row ", row));
  return true;
}

NamedTensors Dataset::read(size_t sample) const {
  const std::string place =
      isFolder_ ? (std::filesystem::path(path_) / names_[sample]).string() : path_;
  NamedTensors tensors;
  if (const Tensor& all = stack_.tensor) {
    tensors[stack_.name] =
        Tensor(all.dtype(), sampleShape_, all.bytes() + sample * (all.byteSize() / size()), nullptr)
            .clone();
    blaming(place, [&] { checkInputs(*model_, tensors); });
  } else {
    tensors = readInputFiles({{.path = place}}, *model_, images_);
  }
  for (const NamedValue& input : scheduleOf(*model_, FusedGroups::Keep).inputs)
    if (!tensors.contains(input.name)) fail(place, ": it lacks the input '", input.name, '\'');
  return tensors;
}

void failForEverySample(const std::vector<std::string>& problems) {
  fail(problems.size() > 1 ? "no sample could be run. The first: " : "", problems.front());
}

}  // namespace irscope
