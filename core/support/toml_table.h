#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/support/error.h"

namespace irscope {

/// One table of a TOML file that people type. Every `Error` has the file, the line and the key.
/// Keys that it was not told of are refused: a misspelt limit would limit nothing.
class TomlTable {
 public:
  using Keys = const std::vector<std::string_view>&;

  /// The top of a file, whose key `format` must be from 1 to `newestFormat`. `what` is "a profile".
  static TomlTable parse(std::string_view text, const std::string& path, std::string_view what,
                         int64_t newestFormat, Keys keys);

  bool has(std::string_view key) const;
  [[noreturn]] void reject(std::string_view key, std::string_view cause) const;

  /// Empty, false or no value where the key is absent.
  std::string text(std::string_view key) const;
  bool flag(std::string_view key) const;
  std::optional<int64_t> integer(std::string_view key) const;
  std::optional<double> number(std::string_view key) const;
  bool isFlag(std::string_view key) const;

  // One value stands for a list of one. An `Error` from `take` is reported at its item.
  void eachText(std::string_view key, const char* expected,
                const std::function<void(const std::string&)>& take) const;
  void eachInteger(std::string_view key, const char* expected,
                   const std::function<void(int64_t)>& take) const;
  /// Strings and numbers alike, as they would be typed on a command line. A table gives
  /// "KEY=VALUE"s.
  std::vector<std::string> words(std::string_view key) const;
  std::vector<TomlTable> tables(std::string_view key, Keys keys) const;

 private:
  struct Source;

  explicit TomlTable(std::shared_ptr<const Source> source) : source_(std::move(source)) {}
  void requireKnown(Keys keys) const;

  std::shared_ptr<const Source> source_;
};

/// A TOML string.
std::string tomlQuoted(std::string_view text);

}  // namespace irscope
