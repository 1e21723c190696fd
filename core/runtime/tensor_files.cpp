#include "core/runtime/tensor_files.h"

#include <zip.h>

#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>
#include <mutex>
#include <utility>

#include "core/compiler/codegen/schedule.h"
#include "core/compiler/onnx/import.h"
#include "core/compiler/support/error.h"
#include "core/compiler/support/files.h"
#include "core/runtime/formats/polygraphy.h"
#include "core/runtime/npy.h"

namespace irscope {
namespace {

namespace fs = std::filesystem;

template <auto kRelease>
struct Release {
  void operator()(auto* handle) const { kRelease(handle); }
};

using ZipSource = std::unique_ptr<zip_source_t, Release<zip_source_free>>;
using ZipArchive = std::unique_ptr<zip_t, Release<zip_discard>>;
using ZipEntry = std::unique_ptr<zip_file_t, Release<zip_fclose>>;

/// Null if it is no archive.
ZipArchive openArchive(const ZipSource& source, int flags) {
  ZipArchive archive(zip_open_from_source(source.get(), flags, nullptr));
  if (archive) zip_source_keep(source.get());
  return archive;
}

/// Grows as it reads, since the size that an archive states need not be true.
template <typename Read>
std::string readAll(const Read& read) {
  std::string bytes;
  std::array<char, 1 << 16> chunk{};
  for (int64_t count = 0; (count = read(chunk.data(), chunk.size())) != 0;) {
    if (count < 0) fail("the archive is damaged");
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

/// A few megabytes can unpack to any amount of memory.
constexpr uint64_t kMaxCompressedArrays = uint64_t{4} << 30;

/// A `.npz`, whose arrays any thread may read. `owner` keeps its bytes alive.
class Npz {
 public:
  Npz(std::string_view bytes, std::shared_ptr<const void> owner)
      : owner_(std::move(owner)),
        source_(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr)),
        archive_(openArchive(source_, ZIP_RDONLY)) {
    if (!archive_) fail("the archive is cut off or damaged");
    uint64_t room = bytes.size() + kMaxCompressedArrays;
    for (int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
      const char* stored = zip_get_name(archive_.get(), i, ZIP_FL_ENC_RAW);
      const std::string_view name = stored == nullptr ? "" : stored;
      if (!name.ends_with(".npy")) continue;
      if (statedSize(i) > room) {
        fail("it unpacks to over ", byteSize(kMaxCompressedArrays),
             "; save it without compression");
      }
      room -= statedSize(i);
      entries_.emplace(name.substr(0, name.size() - 4), i);
    }
    if (entries_.empty()) fail("the archive holds no NumPy array");
  }

  const std::map<std::string, int64_t>& entries() const { return entries_; }

  Tensor read(const std::string& name) try {
    const std::lock_guard lock(mutex_);
    const ZipEntry entry(zip_fopen_index(archive_.get(), entries_.at(name), 0));
    if (!entry) fail("cannot read the archive: ", zip_strerror(archive_.get()));
    uint64_t left = statedSize(entries_.at(name));
    return parseNpy(readAll([&](char* to, size_t count) {
      const int64_t got = zip_fread(entry.get(), to, count);
      return std::cmp_greater(got, std::exchange(left, left - got)) ? -1 : got;
    }));
  } catch (const Error& error) {
    fail("array '", name, "': ", error.what());
  }

 private:
  uint64_t statedSize(int64_t index) const {
    zip_stat_t stated{};
    return zip_stat_index(archive_.get(), index, 0, &stated) == 0 ? stated.size : UINT64_MAX;
  }

  std::shared_ptr<const void> owner_;
  ZipSource source_;
  ZipArchive archive_;
  std::map<std::string, int64_t> entries_;
  std::mutex mutex_;
};

std::string serialiseNpz(const std::vector<NamedTensor>& tensors) {
  const ZipSource target(zip_source_buffer_create(nullptr, 0, 0, nullptr));
  ZipArchive archive = openArchive(target, ZIP_TRUNCATE);
  if (!archive) fail("cannot make an archive");
  std::deque<std::string> arrays;  // read only when the archive is closed
  for (const auto& [name, tensor] : tensors) {
    const std::string& array = arrays.emplace_back(serialiseNpy(tensor));
    const int64_t index = zip_file_add(
        archive.get(), cat(name, ".npy").c_str(),
        zip_source_buffer(archive.get(), array.data(), array.size(), 0), ZIP_FL_OVERWRITE);
    if (index < 0) fail("cannot add '", name, "': ", zip_strerror(archive.get()));
    zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0);
  }
  if (zip_close(archive.get()) != 0) fail("cannot make an archive: ", zip_strerror(archive.get()));
  std::ignore = archive.release();
  if (zip_source_open(target.get()) != 0) fail("there is nothing to write");
  return readAll([&](char* to, size_t n) { return zip_source_read(target.get(), to, n); });
}

template <typename Read>
auto blaming(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail(path, ": ", error.what());
  }
}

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
      Npz archive(*bytes, bytes);
      return archive.read(archive.entries().begin()->first);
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
  const auto archive = blaming(path, [&] { return std::make_shared<Npz>(file->bytes(), file); });
  SavedTensors tensors;
  for (const auto& [name, index] : archive->entries()) {
    tensors[name] = {path, [=] { return blaming(path, [&] { return archive->read(name); }); }};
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

std::string asFileName(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name.erase(0, name.find_first_not_of('_'));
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
  std::string bytes;
  try {
    const bool isSingle = path.ends_with(".npy");
    if (isSingle && tensors.size() != 1)
      fail("a .npy holds one tensor, not ", tensors.size(), "; use .npz");
    bytes = isSingle ? serialiseNpy(tensors[0].tensor) : serialiseNpz(tensors);
  } catch (const Error& error) {
    fail(path, ": ", error.what());
  }
  writeFileAtomically(path, bytes);
}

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

NamedTensors withModelNames(const NamedTensors& saved, const Module& module) {
  return loadAll(renamedForModel(SavedTensors(saved.begin(), saved.end()), module));
}

}  // namespace irscope
