#include "core/runtime/formats/npz.h"

#include <mutex>
#include <utility>

#include "core/runtime/formats/npy.h"
#include "core/support/error.h"
#include "core/support/zip_reader.h"
#include "core/support/zip_writer.h"

namespace irscope {
namespace {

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
  ZipMembers members;
  for (const auto& [name, tensor] : tensors)
    members.emplace_back(name + ".npy", serialiseNpy(tensor));
  return zipOf(members, ZipMethod::Store);
}

}  // namespace irscope
