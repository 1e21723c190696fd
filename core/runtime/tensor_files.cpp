#include "core/runtime/tensor_files.h"

#include <zip.h>

#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>
#include <utility>

#include "core/compiler/codegen/schedule.h"
#include "core/compiler/onnx/import.h"
#include "core/compiler/support/error.h"
#include "core/compiler/support/files.h"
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

NamedTensors parseNpz(std::string_view bytes) {
  uint64_t room = bytes.size() + kMaxCompressedArrays;
  const ZipSource source(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr));
  const ZipArchive archive = openArchive(source, ZIP_RDONLY);
  if (!archive) fail("the archive is cut off or damaged");
  NamedTensors tensors;
  for (int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    const ZipEntry entry(zip_fopen_index(archive.get(), i, 0));
    const char* stored = zip_get_name(archive.get(), i, ZIP_FL_ENC_RAW);
    if (!entry || stored == nullptr) fail("cannot read the archive: ", zip_strerror(archive.get()));
    std::string name = stored;
    if (!name.ends_with(".npy")) continue;
    name.resize(name.size() - 4);
    zip_stat_t stated{};
    if (zip_stat_index(archive.get(), i, 0, &stated) != 0 || stated.size > room)
      fail("it unpacks to over ", byteSize(kMaxCompressedArrays), "; save it without compression");
    room -= stated.size;
    const auto read = [&](char* to, size_t count) {
      const int64_t got = zip_fread(entry.get(), to, count);
      return std::cmp_greater(got, std::exchange(stated.size, stated.size - got)) ? -1 : got;
    };
    try {
      tensors[name] = parseNpy(readAll(read));
    } catch (const Error& error) {
      fail("array '", name, "': ", error.what());
    }
  }
  if (tensors.empty()) fail("the archive holds no NumPy array");
  return tensors;
}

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

/// `name` is for a tensor that has none.
NamedTensors readFile(const fs::path& path, const std::string& name) {
  const auto file = MappedFile::open(path);
  try {
    if (file->bytes().starts_with("PK")) return parseNpz(file->bytes());
    if (path.extension() == ".npz") fail("it is not a NumPy archive");
    if (path.extension() != ".pb") return {{name, parseNpy(file->bytes())}};
    std::string ownName;
    const Tensor tensor = parseOnnxTensor(file->bytes(), &ownName);
    if (!tensor) fail("it is not a tensor of numbers");
    return {{ownName.empty() ? name : ownName, tensor}};
  } catch (const Error& error) {
    fail(path.string(), ": ", error.what());
  }
}

NamedTensors readFolder(const fs::path& folder) {
  NamedTensors tensors;
  try {
    for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
      if (file.extension() != ".npy" && file.extension() != ".pb") continue;
      NamedTensors found = readFile(file, file.lexically_relative(folder).replace_extension());
      tensors.merge(found);
      if (!found.empty())
        fail(folder.string(), ": several files hold '", found.begin()->first, '\'');
    }
  } catch (const fs::filesystem_error& error) {
    fail(folder.string(), ": cannot read: ", error.code().message());
  }
  if (tensors.empty()) fail(folder.string(), ": the folder holds no .npy or .pb file");
  return tensors;
}

std::string asFileName(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name.erase(0, name.find_first_not_of('_'));
}

}  // namespace

Tensor readTensor(const std::string& path) {
  const NamedTensors tensors = readFile(path, {});
  if (tensors.size() != 1) fail(path, ": it holds ", tensors.size(), " arrays where one is needed");
  return tensors.begin()->second;
}

NamedTensors readTensors(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) ? readFolder(path) : readFile(path, fs::path(path).stem());
}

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

NamedTensors withModelNames(const NamedTensors& saved, const Module& module) {
  const Schedule schedule = scheduleOf(module, FusedGroups::Expand);
  std::set<std::string> names;
  std::map<std::string, std::set<std::string>> meanings;
  for (const auto& [kind, list] :
       {std::pair{"input_", &schedule.inputs}, {"output_", &schedule.outputs}}) {
    for (size_t i = 0; i < list->size(); ++i) {
      names.insert((*list)[i].name);
      meanings[cat(kind, i)].insert((*list)[i].name);
    }
  }
  for (const Step& step : schedule.steps) {
    for (const Value value : step.results) names.insert(module.name(value));
  }
  for (const std::string& name : names) meanings[asFileName(name)].insert(name);

  NamedTensors renamed;
  for (const auto& [name, tensor] : saved) {
    const std::set<std::string>& meant = meanings[asFileName(name)];
    const bool renames =
        !names.contains(name) && meant.size() == 1 && !saved.contains(*meant.begin());
    renamed[renames ? *meant.begin() : name] = tensor;
  }
  return renamed;
}

}  // namespace irscope
