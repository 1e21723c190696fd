#include "core/platform/scratch_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "core/support/error.h"

namespace irscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kScratchPrefix = "irscope-scratch-";

int openFolder(const char* path) {
  return ::open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

void removeAbandoned(const fs::path& parent) {
  std::error_code error;
  for (fs::directory_iterator entry(parent, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (!path.filename().native().starts_with(kScratchPrefix)) continue;
    const int folder = openFolder(path.c_str());
    if (folder < 0) continue;
    std::error_code ignored;
    struct stat status{};
    // An empty one may be about to be locked by its maker.
    if (::fstat(folder, &status) == 0 && status.st_uid == ::geteuid() &&
        !fs::is_empty(path, ignored) && ::flock(folder, LOCK_EX | LOCK_NB) == 0)
      fs::remove_all(path, ignored);
    ::close(folder);
  }
}

}  // namespace

ScratchFolder::ScratchFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  if (error) fail("there is no folder for temporary files (see TMPDIR): ", error.message());
  removeAbandoned(parent);
  path_ = fs::absolute(parent) / cat(kScratchPrefix, "XXXXXX");
  if (::mkdtemp(path_.data()) == nullptr)
    fail(parent.string(), ": cannot make a temporary folder: ", std::strerror(errno));
  descriptor_ = openFolder(path_.c_str());
  ::flock(descriptor_, LOCK_EX);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  ::close(descriptor_);
}

}  // namespace irscope
