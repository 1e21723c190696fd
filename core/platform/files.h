#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/platform/cut_files.h"

namespace irscope {

/// A file's bytes, mapped read-only.
class MappedFile {
 public:
  /// Throws an `Error` that names the file and the cause.
  static std::shared_ptr<const MappedFile> open(const std::string& path);

  MappedFile(void* address, size_t size, const std::string& path)
      : address_(address), size_(size), guard_(std::in_place, address, size, path) {}
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {static_cast<const char*>(address_), size_}; }

  /// Lets the system take back the memory of its first bytes. They stay readable.
  void release(size_t count) const;

 private:
  void* address_;
  size_t size_;
  std::optional<GuardedMapping> guard_;
};

/// Writes beside `path`, then renames: a failure leaves an existing file whole.
void writeFileAtomically(const std::string& path, std::string_view bytes);
void writeFileAtomically(const std::string& path, std::span<const std::string_view> pieces);

/// False too for a name that is too long, or in a folder that cannot be read.
bool pathExists(const std::string& path);
/// Whether both paths exist and name one file.
bool isSameFile(const std::string& a, const std::string& b);
/// "model" for both "folder/model.onnx" and "folder/model.onnx.gz".
std::string stemOf(const std::string& path);
/// As a shell matches `*`, `?` and `[…]`, except that `*` matches slashes too.
bool matchesWildcards(const std::string& pattern, const std::string& path);
/// Throws an `Error` if writing to `path` would replace one of these.
void checkIsNotOpen(const std::string& path, std::span<const std::string> openFiles);

bool isErrorStreamATerminal();
/// Whether somebody could see a question there, and type an answer.
bool isInteractive();

}  // namespace irscope
