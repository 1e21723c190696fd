#include "core/compiler/partition/target.h"

#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>

#include "core/compiler/onnx/onnx_inference.h"
#include "core/compiler/partition/builtin_profiles.h"
#include "core/compiler/partition/target_rules.h"
#include "core/compiler/support/error.h"
#include "core/compiler/support/files.h"

namespace irscope {
namespace {

constexpr int64_t kProfileFormat = 1;

/// Reads one table, and refuses keys that it does not know: a misspelt limit would limit nothing.
class TableReader {
 public:
  TableReader(const toml::table& table, const std::string& path,
              std::initializer_list<std::string_view> keys)
      : table_(table), path_(path) {
    for (const auto& [key, value] : table)
      if (std::ranges::count(keys, key.str()) == 0)
        reject(key.str(), value, "there is no such key here; there are: " + join(keys, ", "));
  }

  bool has(std::string_view key) const { return table_.contains(key); }

  [[noreturn]] void reject(std::string_view key, std::string_view cause) const {
    reject(key, has(key) ? *table_.get(key) : table_, cause);
  }

  template <typename T>
  std::optional<T> scalar(std::string_view key, const char* expected) const {
    return has(key) ? std::optional(as<T>(key, *table_.get(key), expected)) : std::nullopt;
  }
  std::string text(std::string_view key) const {
    return scalar<std::string>(key, "a string").value_or("");
  }
  bool flag(std::string_view key) const {
    return scalar<bool>(key, "true or false").value_or(false);
  }

  Answer answer(std::string_view key, Answer fallback) const {
    if (!has(key)) return fallback;
    if (table_[key].is_boolean()) return flag(key) ? Answer::Yes : Answer::No;
    const std::string word = text(key);
    if (word != "yes" && word != "no" && word != "unknown")
      reject(key, R"(expected "yes", "no" or "unknown")");
    return word == "yes" ? Answer::Yes : word == "no" ? Answer::No : Answer::Unknown;
  }

  std::vector<int64_t> operands(std::string_view key) const {
    return list<int64_t, int64_t>(key, "an operand's number", [](int64_t index) {
      if (index < 0) fail("operands are numbered from 0");
      return index;
    });
  }
  OpNames names(std::string_view key) const {
    return list<std::string, std::string>(key, "an op's name", [](const std::string& name) {
      if (!isStandardOp(name) && name.find('.') == std::string::npos)
        fail("ONNX has no op '", name, "'; write other ops with their domain or dialect");
      return name;
    });
  }
  std::vector<DType> dtypes(std::string_view key) const {
    return list<std::string, DType>(key, "a dtype", [](const std::string& name) {
      const auto dtype = parseDType(name);
      if (!dtype) fail("there is no dtype '", name, "'; write them like f32, i8, bool");
      return *dtype;
    });
  }
  std::vector<Condition> conditions(std::string_view key) const {
    return list<std::string, Condition>(key, "a condition in quotes",
                                        [](const std::string& text) { return Condition(text); });
  }

  std::vector<const toml::table*> tables(std::string_view key) const {
    std::vector<const toml::table*> found;
    for (const toml::node* item : items(key)) {
      if (!item->is_table()) reject(key, *item, "expected a table");
      found.push_back(item->as_table());
    }
    return found;
  }

 private:
  [[noreturn]] void reject(std::string_view key, const toml::node& at,
                           std::string_view cause) const {
    fail(path_, ':', at.source().begin.line, ": ", key, ": ", cause);
  }

  template <typename T>
  T as(std::string_view key, const toml::node& node, const char* expected) const {
    const auto value = node.value_exact<T>();
    if (!value) reject(key, node, cat("expected ", expected));
    return *value;
  }

  /// One value stands for a list of one.
  std::vector<const toml::node*> items(std::string_view key) const {
    std::vector<const toml::node*> found;
    if (const toml::array* array = table_[key].as_array())
      for (const toml::node& item : *array) found.push_back(&item);
    else if (has(key))
      found.push_back(table_.get(key));
    return found;
  }

  template <typename Written, typename Read, typename Convert>
  std::vector<Read> list(std::string_view key, const char* expected, const Convert& convert) const {
    std::vector<Read> values;
    for (const toml::node* item : items(key)) {
      const auto written = as<Written>(key, *item, expected);
      try {
        values.push_back(convert(written));
      } catch (const Error& error) {
        reject(key, *item, error.what());
      }
    }
    return values;
  }

  const toml::table& table_;
  const std::string& path_;
};

void readLimits(const toml::table& table, const std::string& path, TargetRules& rules) {
  const TableReader limits(
      table, path,
      {"symbolic_dims", "unknown_dims", "unknown_rank", "unlisted_ops", "dtypes", "quantized",
       "require", "max_partitions", "not_alone", "transparent"});
  rules.symbolicDims = limits.answer("symbolic_dims", Answer::No);
  rules.unknownDims = limits.answer("unknown_dims", rules.symbolicDims);
  rules.unknownRank = limits.answer("unknown_rank", Answer::No);
  rules.unlistedOps = limits.answer("unlisted_ops", Answer::No);
  rules.dtypes = limits.dtypes("dtypes");
  rules.quantized = limits.flag("quantized");
  rules.requirements = limits.conditions("require");
  rules.maxPartitions = limits.scalar<int64_t>("max_partitions", "a whole number");
  if (rules.maxPartitions.value_or(1) < 1) limits.reject("max_partitions", "expected at least 1");
  rules.notAlone = limits.names("not_alone");
  rules.transparent = limits.names("transparent");
}

void readRule(const toml::table& table, const std::string& path, TargetRules& rules) {
  const TableReader entry(table, path,
                          {"ops", "when", "verdict", "note", "require", "constant", "dtypes",
                           "producers", "consumers"});
  OpRule rule{.verdict = entry.answer("verdict", Answer::Yes),
              .note = entry.text("note"),
              .requirements = entry.conditions("require"),
              .constants = entry.operands("constant"),
              .producers = entry.names("producers"),
              .consumers = entry.names("consumers")};
  if (entry.has("dtypes")) rule.dtypes = entry.dtypes("dtypes");
  const std::vector<Condition> when = entry.conditions("when");
  if (when.size() > 1) entry.reject("when", "expected one condition; join several with 'and'");
  if (!when.empty()) rule.when = when.front();
  const OpNames ops = entry.names("ops");
  if (ops.empty()) entry.reject("ops", "a rule must name its ops");
  for (const std::string& op : ops) rules.ops.emplace(op, rule);
}

FusedPattern readPattern(const toml::table& table, const std::string& path) {
  const TableReader entry(table, path, {"ops", "shares_input", "require"});
  FusedPattern pattern{entry.names("ops"), entry.flag("shares_input"), entry.conditions("require")};
  if (pattern.ops.size() < 2) entry.reject("ops", "a pattern must name at least two ops");
  return pattern;
}

toml::table parseToml(std::string_view text, const std::string& path) {
  try {
    return toml::parse(text, std::string_view(path));
  } catch (const toml::parse_error& error) {
    const size_t line = error.source().begin.line;
    for (size_t i = 1; i < line; ++i)
      text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    constexpr size_t kMaxQuoted = 60;
    fail(path, ':', line, ": ", error.description(),
         ", in: ", text.substr(0, std::min(text.find_first_of("\r\n"), kMaxQuoted)));
  }
}

}  // namespace

TargetPtr parseTarget(std::string_view toml, const std::string& path) {
  const toml::table table = parseToml(toml, path);
  const auto format = table["format"].value_exact<int64_t>();
  if (format > kProfileFormat)
    fail(path, ':', table.get("format")->source().begin.line, ": format: ", *format,
         " needs a newer irscope; this one reads format ", kProfileFormat);
  const TableReader top(
      table, path,
      {"format", "name", "title", "toolchain", "version", "source", "limits", "rule", "pattern"});
  if (format != kProfileFormat)
    top.reject("format", cat("a profile starts with format = ", kProfileFormat));

  auto rules = std::make_shared<TargetRules>();
  for (const toml::table* limits : top.tables("limits")) readLimits(*limits, path, *rules);
  for (const toml::table* rule : top.tables("rule")) readRule(*rule, path, *rules);
  for (const toml::table* pattern : top.tables("pattern"))
    rules->patterns.push_back(readPattern(*pattern, path));
  Target target{top.text("name"),    top.text("title"),  top.text("toolchain"),
                top.text("version"), top.text("source"), rules};
  if (target.name.empty()) top.reject("name", "a profile needs a name");
  if (target.title.empty()) target.title = target.name;
  return std::make_shared<Target>(std::move(target));
}

TargetPtr loadTarget(const std::string& nameOrPath) {
  const auto builtin = std::ranges::find(builtinProfiles(), nameOrPath, &BuiltinProfile::name);
  if (builtin != builtinProfiles().end()) return parseTarget(builtin->toml, nameOrPath);
  if (nameOrPath.find_first_of("./") == std::string::npos && !std::filesystem::exists(nameOrPath))
    fail("there is no target '", nameOrPath, "'; give a TOML file or one of: ",
         join(builtinProfiles(), ", ", [](const BuiltinProfile& profile) { return profile.name; }));
  return parseTarget(MappedFile::open(nameOrPath)->bytes(), nameOrPath);
}

}  // namespace irscope
