#include "core/platform/files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "core/support/error.h"

namespace irscope {
namespace {

struct Descriptor {
  int fd;

  explicit Descriptor(int opened) : fd(opened) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (fd >= 0) ::close(fd);
  }
};

bool writeAll(int fd, std::span<const std::string_view> pieces) {
  for (std::string_view bytes : pieces) {
    while (!bytes.empty()) {
      const ssize_t written = ::write(fd, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) return false;
      if (written > 0) bytes.remove_prefix(written);
    }
  }
  return true;
}

}  // namespace

std::shared_ptr<const MappedFile> MappedFile::open(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.fd < 0 || ::fstat(file.fd, &status) != 0)
    fail(path, ": cannot open: ", std::strerror(errno));
  if (S_ISDIR(status.st_mode)) fail(path, ": is a folder, not a file");
  if (!S_ISREG(status.st_mode)) fail(path, ": is not a regular file");
  if (status.st_size == 0) return std::make_shared<MappedFile>(nullptr, 0, path);

  void* address = ::mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.fd, 0);
  if (address == MAP_FAILED) fail(path, ": cannot read: ", std::strerror(errno));
  return std::make_shared<MappedFile>(address, status.st_size, path);
}

void MappedFile::release(size_t count) const { ::madvise(address_, count, MADV_DONTNEED); }

MappedFile::~MappedFile() {
  guard_.reset();
  if (address_) ::munmap(address_, size_);
}

void writeFileAtomically(const std::string& path, std::string_view bytes) {
  writeFileAtomically(path, std::span(&bytes, 1));
}

void writeFileAtomically(const std::string& path, std::span<const std::string_view> pieces) {
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored)) {
    // A device or a pipe, such as /dev/stdout: renaming would replace it.
    const Descriptor stream(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (stream.fd < 0 || !writeAll(stream.fd, pieces))
      fail(path, ": cannot write: ", std::strerror(errno));
    return;
  }

  // Where a quota is a limit on the size of files, a write beyond it would end the program.
  std::signal(SIGXFSZ, SIG_IGN);
  std::error_code unresolved;
  std::filesystem::path target = std::filesystem::canonical(path, unresolved);  // A link stays one.
  if (unresolved) target = path;
  struct stat old{};
  const bool replaces = ::stat(target.c_str(), &old) == 0;
  if (replaces && ::access(target.c_str(), W_OK) != 0)
    fail(path, ": cannot write: ", std::strerror(errno));

  static std::atomic<int> serial = 0;
  const std::string temporary =
      target.parent_path() / cat(".irscope-", ::getpid(), '-', ++serial, ".part");
  const Descriptor file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.fd < 0) fail(path, ": cannot write: ", std::strerror(errno));
  if (replaces) ::fchmod(file.fd, old.st_mode & ACCESSPERMS);
  if (!writeAll(file.fd, pieces) || ::fsync(file.fd) != 0 ||
      ::rename(temporary.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    ::unlink(temporary.c_str());
    fail(path, ": cannot write: ", std::strerror(cause));
  }
}

bool pathExists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

bool isSameFile(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
}

std::string stemOf(const std::string& path) {
  const std::filesystem::path whole = path;
  return (whole.extension() == ".gz" ? whole.stem() : whole).stem();
}

bool isInteractive() { return isErrorStreamATerminal() && ::isatty(STDIN_FILENO) != 0; }

bool isErrorStreamATerminal() { return ::isatty(STDERR_FILENO) != 0; }

bool matchesWildcards(const std::string& pattern, const std::string& path) {
  return ::fnmatch(pattern.c_str(), path.c_str(), 0) == 0;
}

void checkIsNotOpen(const std::string& path, std::span<const std::string> openFiles) {
  for (const std::string& file : openFiles)
    if (isSameFile(file, path)) fail(path, ": this is the open file; choose another name");
}

}  // namespace irscope
