#include "core/runtime/formats/tensor_files.h"

#include <filesystem>

#include "core/compiler/sources/onnx/import.h"
#include "core/platform/files.h"
#include "core/runtime/formats/npy.h"
#include "core/runtime/formats/npz.h"
#include "core/runtime/formats/polygraphy.h"
#include "core/runtime/tensors/tensor_names.h"
#include "core/support/error.h"

namespace irscope {
namespace {

namespace fs = std::filesystem;

bool isRawFile(const fs::path& path) {
  return path.extension() == ".raw" || path.extension() == ".bin" || path.extension() == ".dat";
}

/// A file of one tensor. `name` gets the tensor's own, if it has one.
Tensor readSingle(const fs::path& path, std::string* name = nullptr) {
  const auto file = MappedFile::open(path);
  const std::string_view bytes = file->bytes();
  return blaming(path, [&] {
    if (isRawFile(path)) return Tensor(DType::U8, {std::ssize(bytes)}, bytes.data(), file).clone();
    if (path.extension() != ".pb") return parseNpy(bytes);
    Tensor tensor = parseOnnxTensor(bytes, name);
    if (!tensor) fail("it is not a tensor of numbers");
    return tensor;
  });
}

/// `name` is for a tensor that has none.
SavedTensors openSingle(const fs::path& path, const std::string& name) {
  std::string ownName;
  if (path.extension() == ".pb") readSingle(path, &ownName);
  return {{ownName.empty() ? name : ownName,
           {path, [path] { return readSingle(path); }, isRawFile(path)}}};
}

SavedTensors openPolygraphy(const std::string& path, std::string_view json) {
  SavedTensors tensors;
  for (auto& [name, array] : parsePolygraphy(json)) {
    const auto bytes = std::make_shared<const std::string>(std::move(array));
    const auto read = [bytes] {
      if (!bytes->starts_with("PK")) return parseNpy(*bytes);
      return openNpz(*bytes, bytes).begin()->second();
    };
    tensors[name] = {path,
                     [=, place = cat(path, ": '", name, '\'')] { return blaming(place, read); }};
  }
  return tensors;
}

SavedTensors openFile(const fs::path& path) {
  const auto file = MappedFile::open(path);
  if (path.extension() == ".json") {
    return blaming(path, [&] { return openPolygraphy(path, file->bytes()); });
  }
  if (isRawFile(path) || !file->bytes().starts_with("PK")) {
    if (path.extension() == ".npz") fail(path.string(), ": it is not a NumPy archive");
    return openSingle(path, path.stem());
  }
  SavedTensors tensors;
  for (const auto& [name, read] : blaming(path, [&] { return openNpz(file->bytes(), file); })) {
    tensors[name] = {path, [=] { return blaming(path, read); }};
  }
  return tensors;
}

SavedTensors openFolder(const fs::path& folder) {
  SavedTensors tensors;
  try {
    for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
      if (file.extension() != ".npy" && file.extension() != ".pb" && !isRawFile(file)) continue;
      SavedTensors found = openSingle(file, file.lexically_relative(folder).replace_extension());
      tensors.merge(found);
      if (!found.empty()) {
        fail(folder.string(), ": several files hold '", found.begin()->first, '\'');
      }
    }
  } catch (const fs::filesystem_error& error) {
    fail(folder.string(), ": cannot read: ", error.code().message());
  }
  // Polygraphy fills a folder with a file for each iteration.
  std::error_code ignored;
  const fs::path first = folder / "0000000000.json";
  if (tensors.empty() && fs::exists(first, ignored)) return openFile(first);
  if (tensors.empty()) fail(folder.string(), ": the folder holds no .npy, .pb or raw file");
  return tensors;
}

NamedTensors loadAll(const SavedTensors& saved) {
  NamedTensors tensors;
  for (const auto& [name, tensor] : saved) tensors[name] = tensor.load();
  return tensors;
}

}  // namespace

Tensor readTensor(const std::string& path) {
  const SavedTensors tensors = openFile(path);
  if (tensors.size() != 1) fail(path, ": it holds ", tensors.size(), " arrays where one is needed");
  return tensors.begin()->second.load();
}

SavedTensors openTensors(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) ? openFolder(path) : openFile(path);
}

NamedTensors readTensors(const std::string& path) { return loadAll(openTensors(path)); }

void writeTensors(const std::string& path, const std::vector<NamedTensor>& tensors) {
  const std::string bytes = blaming(path, [&] {
    const bool isSingle = path.ends_with(".npy");
    if (isSingle && tensors.size() != 1)
      fail("a .npy holds one tensor, not ", tensors.size(), "; use .npz");
    return isSingle ? serialiseNpy(tensors[0].tensor) : serialiseNpz(tensors);
  });
  writeFileAtomically(path, bytes);
}

NamedTensors withModelNames(const NamedTensors& saved, const Module& module) {
  return loadAll(renamedForModel(SavedTensors(saved.begin(), saved.end()), module));
}

}  // namespace irscope
