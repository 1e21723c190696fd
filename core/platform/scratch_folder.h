#pragma once

#include <string>
#include <string_view>

namespace irscope {

/// A private folder for temporary files, removed with this object. One that a killed irscope left
/// behind is removed when the next is made.
class ScratchFolder {
 public:
  /// Throws an `Error` that names the place and the cause.
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }
  std::string file(std::string_view name) const { return path_ + '/' + std::string(name); }

 private:
  std::string path_;
  /// Locked for as long as the folder is in use.
  int descriptor_ = -1;
};

}  // namespace irscope
