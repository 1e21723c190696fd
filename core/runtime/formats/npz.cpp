#include "core/runtime/formats/npz.h"

#include <zip.h>

#include <deque>
#include <mutex>
#include <utility>

#include "core/runtime/formats/npy.h"
#include "core/support/error.h"
#include "core/support/zip_reader.h"

namespace irscope {
namespace {

template <auto kRelease>
struct Release {
  void operator()(auto* handle) const { kRelease(handle); }
};

using ZipSource = std::unique_ptr<zip_source_t, Release<zip_source_free>>;
using ZipArchive = std::unique_ptr<zip_t, Release<zip_discard>>;

/// A few megabytes can unpack to any amount of memory.
constexpr uint64_t kMaxCompressedArrays = uint64_t{4} << 30;

class Npz {
 public:
  Npz(std::string_view bytes, std::shared_ptr<const void> owner)
      : owner_(std::move(owner)), archive_(bytes) {
    uint64_t room = bytes.size() + kMaxCompressedArrays;
    for (const auto& [name, size] : archive_.sizes()) {
      if (!name.ends_with(".npy")) continue;
      if (size > room) {
        fail("it unpacks to over ", byteSize(kMaxCompressedArrays),
             "; save it without compression");
      }
      room -= size;
      names_.push_back(name.substr(0, name.size() - 4));
    }
    if (names_.empty()) fail("the archive holds no NumPy array");
  }

  const std::vector<std::string>& names() const { return names_; }

  Tensor read(const std::string& name) try {
    const std::lock_guard lock(mutex_);
    return parseNpy(archive_.read(name + ".npy"));
  } catch (const Error& error) {
    fail("array '", name, "': ", error.what());
  }

 private:
  std::shared_ptr<const void> owner_;
  ZipReader archive_;
  std::vector<std::string> names_;
  std::mutex mutex_;
};

}  // namespace

NpzArrays openNpz(std::string_view bytes, std::shared_ptr<const void> owner) {
  const auto archive = std::make_shared<Npz>(bytes, std::move(owner));
  NpzArrays arrays;
  for (const std::string& name : archive->names())
    arrays[name] = [=] { return archive->read(name); };
  return arrays;
}

std::string serialiseNpz(const std::vector<NamedTensor>& tensors) {
  const ZipSource target(zip_source_buffer_create(nullptr, 0, 0, nullptr));
  ZipArchive archive(zip_open_from_source(target.get(), ZIP_TRUNCATE, nullptr));
  if (!archive) fail("cannot make an archive");
  zip_source_keep(target.get());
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
  zip_stat_t written{};
  if (zip_source_stat(target.get(), &written) != 0 || zip_source_open(target.get()) != 0)
    fail("there is nothing to write");
  std::string bytes(written.size, '\0');
  zip_source_read(target.get(), bytes.data(), bytes.size());
  return bytes;
}

}  // namespace irscope
