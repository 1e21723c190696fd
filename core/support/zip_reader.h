#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace irscope {

/// The members of a zip archive that is in memory. One thread at a time may use it.
class ZipReader {
 public:
  /// `bytes` must outlive it. Throws an `Error` if they are no archive.
  explicit ZipReader(std::string_view bytes);
  ZipReader(const ZipReader&) = delete;
  ZipReader& operator=(const ZipReader&) = delete;
  ~ZipReader();

  /// By name, with the size that the archive states for each.
  const std::map<std::string, uint64_t>& sizes() const { return sizes_; }

  /// Throws an `Error` if it is damaged, or longer than the archive states.
  std::string read(const std::string& name);
  /// Where a member lies in the archive's bytes; empty if it is compressed.
  std::optional<std::string_view> inPlace(const std::string& name);

 private:
  struct State;

  std::unique_ptr<State> state_;
  std::map<std::string, uint64_t> sizes_;
};

}  // namespace irscope
