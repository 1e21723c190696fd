#include "tests/support/files.h"

#include <filesystem>

#include "core/platform/files.h"
#include "core/support/text.h"

namespace irscope::test {

std::string Scratch::path(const std::string& name) const {
  return cat(folder_.path().toStdString(), '/', name);
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  writeFileAtomically(path(name), bytes);
  return path(name);
}

std::string contentsOf(const std::string& path) {
  return std::string(MappedFile::open(path)->bytes());
}

std::string repeated(std::string_view text, size_t count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

}  // namespace irscope::test
