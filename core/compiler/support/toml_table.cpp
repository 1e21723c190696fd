#include "core/compiler/support/toml_table.h"

#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "core/compiler/support/encodings.h"

namespace irscope {
namespace {

/// What word processors and web pages make of quotes and spaces.
std::string withPlainPunctuation(std::string_view text) {
  std::string plain(text);
  for (const auto& [fancy, simple] : {std::pair{"\u201C", "\""},
                                      {"\u201D", "\""},
                                      {"\u2018", "'"},
                                      {"\u2019", "'"},
                                      {"\u00A0", " "}})
    for (size_t at = 0; (at = plain.find(fancy, at)) != std::string::npos;)
      plain.replace(at, std::string_view(fancy).size(), simple);
  return plain;
}

toml::table parseOrFail(std::string_view text, const std::string& path) {
  try {
    return toml::parse(text, std::string_view(path));
  } catch (const toml::parse_error& error) {
    if (const std::string plain = withPlainPunctuation(text); plain != text)
      return parseOrFail(plain, path);
    const size_t line = error.source().begin.line;
    for (size_t i = 1; i < line && !text.empty(); ++i)
      text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    constexpr size_t kMaxQuoted = 60;
    fail(path, ':', line, ": ", error.description(),
         ", in: ", text.substr(0, std::min(text.find_first_of("\r\n"), kMaxQuoted)));
  }
}

}  // namespace

struct TomlTable::Source {
  std::shared_ptr<const toml::table> document;
  const toml::table& table;
  std::string path;

  [[noreturn]] void reject(std::string_view key, const toml::node& at,
                           std::string_view cause) const {
    fail(path, ':', std::max(at.source().begin.line, 1U), ": ", key, ": ", cause);
  }

  std::vector<const toml::node*> items(std::string_view key) const {
    std::vector<const toml::node*> found;
    if (const toml::array* array = table[key].as_array())
      for (const toml::node& item : *array) found.push_back(&item);
    else if (table.contains(key))
      found.push_back(table.get(key));
    return found;
  }

  template <typename T>
  T as(std::string_view key, const toml::node& node, const char* expected) const {
    const auto value = node.value_exact<T>();
    if (!value) reject(key, node, cat("expected ", expected));
    return *value;
  }

  template <typename T>
  std::optional<T> scalar(std::string_view key, const char* expected) const {
    const toml::node* node = table.get(key);
    return node ? std::optional(as<T>(key, *node, expected)) : std::nullopt;
  }

  template <typename T, typename Take>
  void each(std::string_view key, const char* expected, const Take& take) const {
    for (const toml::node* item : items(key)) {
      const T written = as<T>(key, *item, expected);
      try {
        take(written);
      } catch (const Error& error) {
        reject(key, *item, error.what());
      }
    }
  }
};

TomlTable TomlTable::parse(std::string_view text, const std::string& path, std::string_view what,
                           int64_t newestFormat, Keys keys) {
  const auto document =
      std::make_shared<const toml::table>(parseOrFail(decodeText(std::string(text)), path));
  const TomlTable top(std::make_shared<Source>(Source{document, *document, path}));
  const int64_t format = top.integer("format").value_or(0);
  if (format > newestFormat)
    top.reject("format",
               cat(format, " needs a newer irscope; this one reads format ", newestFormat));
  top.requireKnown(keys);
  if (format < 1) top.reject("format", cat(what, " starts with format = ", newestFormat));
  return top;
}

void TomlTable::requireKnown(Keys keys) const {
  for (const auto& [key, value] : source_->table)
    if (std::ranges::count(keys, key.str()) == 0)
      reject(key.str(), "there is no such key here; there are: " + join(keys, ", "));
}

bool TomlTable::has(std::string_view key) const { return source_->table.contains(key); }

void TomlTable::reject(std::string_view key, std::string_view cause) const {
  source_->reject(key, has(key) ? *source_->table.get(key) : source_->table, cause);
}

std::string TomlTable::text(std::string_view key) const {
  return source_->scalar<std::string>(key, "a string in quotes").value_or("");
}

bool TomlTable::flag(std::string_view key) const {
  return source_->scalar<bool>(key, "true or false").value_or(false);
}

std::optional<int64_t> TomlTable::integer(std::string_view key) const {
  return source_->scalar<int64_t>(key, "a whole number");
}

bool TomlTable::isFlag(std::string_view key) const { return source_->table[key].is_boolean(); }

void TomlTable::eachText(std::string_view key, const char* expected,
                         const std::function<void(const std::string&)>& take) const {
  source_->each<std::string>(key, expected, take);
}

void TomlTable::eachInteger(std::string_view key, const char* expected,
                            const std::function<void(int64_t)>& take) const {
  source_->each<int64_t>(key, expected, take);
}

std::vector<TomlTable> TomlTable::tables(std::string_view key, Keys keys) const {
  std::vector<TomlTable> found;
  for (const toml::node* item : source_->items(key)) {
    if (!item->is_table()) source_->reject(key, *item, "expected a table");
    found.push_back(TomlTable(
        std::make_shared<Source>(Source{source_->document, *item->as_table(), source_->path})));
    found.back().requireKnown(keys);
  }
  return found;
}

std::string tomlQuoted(std::string_view text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value<std::string>(text),
                              toml::format_flags::allow_unicode_strings);
  return out.str();
}

}  // namespace irscope
