#include "core/runtime/inputs/dataset.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/compiler/ir/schedule.h"
#include "core/compiler/ops/indexing.h"
#include "core/platform/files.h"
#include "core/runtime/formats/tensor_files.h"

namespace irscope {
namespace {

namespace fs = std::filesystem;

std::map<std::string, Type> inputTypesOf(const Module& model) {
  std::map<std::string, Type> types;
  for (const NodeId id : model.entry()->body().arguments)
    types[model.name({id, 0})] = typeOfInput(model.node(id));
  return types;
}

std::vector<fs::path> visibleEntriesOf(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> entries;
  for (const auto& entry : fs::directory_iterator(folder, error))
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry.path());
  if (error) fail(folder.string(), ": ", error.message());
  std::ranges::sort(entries);
  return entries;
}

/// ONNX's test data, or a file for each of several inputs; other folders sort samples into classes.
bool isOneSample(const fs::path& folder, size_t inputCount) {
  return std::ranges::any_of(visibleEntriesOf(folder), [&](const fs::path& file) {
    return file.stem() == "input_0" ||
           (inputCount > 1 && file.has_extension() && file.extension() != ".npz");
  });
}

void requireKnownKind(const fs::path& file) {
  const std::set<std::string> kinds{".npy", ".npz", ".pb", ".raw", ".bin", ".json"};
  std::error_code ignored;
  if (!kinds.contains(lowercase(file.extension().string())) && !fs::is_directory(file, ignored) &&
      !isImage(MappedFile::open(file)->bytes()))
    fail(file.string(), ": it is no PNG, JPEG or file of tensors");
}

}  // namespace

Dataset::Dataset(const std::string& path, const Module& model, ImageOptions images)
    : path_(path), images_(std::move(images)) {
  std::error_code error;
  isFolder_ = fs::is_directory(path, error);
  if (isFolder_) {
    addFolder(path_, inputTypesOf(model).size());
    if (names_.empty()) fail(path, ": the folder holds no sample");
  } else {
    if (!fs::exists(path, error)) fail(path, ": there is no such file or folder");
    if (!openStack(model)) names_ = {path_.filename()};
  }
}

void Dataset::addFolder(const fs::path& folder, size_t inputCount) {
  for (const fs::path& entry : visibleEntriesOf(folder)) {
    std::error_code ignored;
    // A link may lead back up, so only those at the top are followed.
    const bool mayEnter =
        fs::is_directory(entry, ignored) && (folder == path_ || !fs::is_symlink(entry, ignored));
    if (mayEnter && !isOneSample(entry, inputCount))
      addFolder(entry, inputCount);
    else
      names_.push_back(entry.lexically_relative(path_));
  }
}

bool Dataset::openStack(const Module& model) {
  if (path_.extension() != ".npy" && path_.extension() != ".npz") return false;
  const std::map<std::string, Type> types = inputTypesOf(model);
  NamedTensors arrays = readTensors(path_);
  if (arrays.size() == 1 && types.size() == 1)
    arrays = {{types.begin()->first, arrays.begin()->second}};
  NamedTensors stack;
  int64_t count = 0;
  for (const auto& [name, type] : types) {
    const Tensor all = arrays.contains(name) ? arrays.at(name) : Tensor();
    if (all.rank() == 0 || !type.dims || (count != 0 && all.shape()[0] != count)) return false;
    count = all.shape()[0];
    const bool isBatch = all.rank() == std::ssize(*type.dims) &&
                         (!type.dims->front().isStatic() || type.dims->front().value() == 1);
    if (!isBatch && all.rank() != std::ssize(*type.dims) + 1) return false;
    if (count == 0 || (isBatch && count == 1)) return false;
    stack[name] = all;
  }
  stack_ = std::move(stack);
  for (int64_t row = 0; row < count; ++row) names_.push_back(cat("row ", row));
  return count > 0;
}

NamedTensors Dataset::readRow(size_t row, const Module& model) const {
  const std::map<std::string, Type> types = inputTypesOf(model);
  NamedTensors tensors;
  for (const auto& [name, all] : stack_) {
    const auto input = types.size() == 1 ? types.begin() : types.find(name);
    if (input == types.end()) continue;
    const Tensor sample = take(all, 0, std::array{static_cast<int64_t>(row)})
                              .reshaped({all.shape().begin() + 1, all.shape().end()});
    tensors[input->first] = conformedTo(input->second, sample);
  }
  checkInputs(model, tensors);
  return tensors;
}

NamedTensors Dataset::read(size_t sample, const Module& model) const {
  const fs::path file = isFolder_ ? path_ / names_[sample] : path_;
  const std::string place =
      stack_.empty() ? file.string() : cat(file.string(), ", ", names_[sample]);
  NamedTensors tensors;
  if (stack_.empty()) {
    requireKnownKind(file);
    tensors = readSample(file, model, images_);
  } else {
    tensors = blaming(place, [&] { return readRow(sample, model); });
  }
  for (const auto& [name, type] : inputTypesOf(model)) {
    if (!tensors.contains(name)) fail(place, ": it lacks the input '", name, '\'');
    if (holdsNan(tensors[name])) fail(place, ": '", name, "' holds NaN");
  }
  return tensors;
}

void failForEverySample(const std::vector<std::string>& problems) {
  fail(problems.size() > 1 ? "no sample could be run. The first: " : "", problems.front());
}

}  // namespace irscope
