#pragma once

#include <QTemporaryDir>

#include <string>
#include <string_view>

namespace irscope::test {

/// A folder for the files of one test.
class Scratch {
 public:
  std::string path(const std::string& name) const;
  /// Makes the folders above it too. Gives its path.
  std::string write(const std::string& name, std::string_view bytes) const;

 private:
  QTemporaryDir folder_;
};

std::string contentsOf(const std::string& path);
std::string repeated(std::string_view text, size_t count);

}  // namespace irscope::test
