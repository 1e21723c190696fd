#include "core/runtime/formats/npz.h"

#include <zip.h>

#include <array>
#include <deque>
#include <mutex>
#include <utility>

#include "core/runtime/formats/npy.h"
#include "core/support/error.h"

namespace irscope {
namespace {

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

}  // namespace

NpzArrays openNpz(std::string_view bytes, std::shared_ptr<const void> owner) {
  const auto archive = std::make_shared<Npz>(bytes, std::move(owner));
  NpzArrays arrays;
  for (const auto& [name, index] : archive->entries())
    arrays[name] = [=] { return archive->read(name); };
  return arrays;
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

}  // namespace irscope
