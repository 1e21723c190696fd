#include "app/cli/check/gates.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "app/cli/invocation.h"
#include "core/platform/files.h"
#include "core/support/error.h"
#include "core/support/toml_table.h"

namespace irscope::cli {
namespace {

constexpr int64_t kGatesFormat = 1;
constexpr int64_t kUsualTimeout = 1800;
constexpr int64_t kLongestTimeout = 1'000'000;
constexpr std::array<std::string_view, 5> kGateKinds{"shapes", "partition", "memory", "compare",
                                                     "accuracy"};
/// A gates file neither starts a program nor writes a file, and each gate has one answer.
constexpr std::array<std::string_view, 10> kNotInGates{
    "--dim-if-present", "--python", "--output", "--reproducer",  "--json",
    "--save-json",      "--help",   "--local",  "--all-targets", "--max-error"};
/// Their values may be paths.
constexpr std::array<std::string_view, 6> kPathFlags{"--target", "--pipeline", "--report",
                                                     "--inputs", "--dataset",  "--against"};

/// A path that a gate gives, for one model, from the working folder.
std::string pathIn(const Gate& gate, const std::string& written, const std::string& model) {
  const std::string folder = std::filesystem::absolute(model).parent_path();
  const std::string filled =
      absl::StrReplaceAll(written, {{"{folder}", folder}, {"{stem}", stemOf(model)}});
  return (gate.folder / filled)
      .lexically_normal()
      .lexically_proximate(std::filesystem::current_path());
}

std::string asFileArgument(const std::string& path) {
  return path.starts_with('-') ? "./" + path : path;
}

std::string keyOfFlag(const std::string& flag) {
  return absl::StrReplaceAll(flag.substr(2), {{"-", "_"}});
}

/// The flags of a subcommand that a gate may give, by their keys.
std::map<std::string, DeclaredFlag> optionsOfGate(std::string_view subcommand) {
  std::map<std::string, DeclaredFlag> options;
  for (const DeclaredFlag& flag : flagsOf(subcommand))
    if (flag.name.starts_with("--") && std::ranges::count(kNotInGates, flag.name) == 0)
      options.emplace(keyOfFlag(flag.name), flag);
  options.at("dim").name = "--dim-if-present";  // Few folders have only models with a batch.
  return options;
}

bool takesReference(std::string_view subcommand) {
  return subcommand == "compare" || subcommand == "accuracy";
}

int64_t timeoutIn(const TomlTable& table, int64_t otherwise) {
  const int64_t seconds = table.integer("timeout").value_or(otherwise);
  if (seconds < 1 || seconds > kLongestTimeout)
    table.reject("timeout", cat("expected from 1 to ", kLongestTimeout, " seconds"));
  return seconds;
}

/// Refuses here, with its line, a value that would be an error for every model.
void checkOption(const TomlTable& table, const std::string& key, const Gate& gate) {
  const auto hasPlaceholder = [](const auto& option) {
    return option.second && option.second->find('{') != std::string::npos;
  };
  Gate fixed = gate;
  std::erase_if(fixed.options, hasPlaceholder);
  fixed.reference.clear();
  try {
    Invocation invocation(gate.subcommand);
    invocation.parse(fixed.argumentsFor("model.onnx"));
    invocation.common.request.files.clear();
    invocation.common.resolve();
  } catch (const Error& error) {
    table.reject(key, absl::StrReplaceAll(error.what(), {{"--dim-if-present ", ""}}));
  }
}

void readOptions(const TomlTable& table, Gate& gate) {
  for (const auto& [key, flag] : optionsOfGate(gate.subcommand)) {
    if (!table.has(key)) continue;
    if (flag.takesValue)
      for (const std::string& word : table.words(key)) gate.options.emplace_back(flag.name, word);
    else if (table.flag(key))
      gate.options.emplace_back(flag.name, std::nullopt);
    checkOption(table, key, gate);
  }
}

void readLimits(const TomlTable& table, Gate& gate) {
  for (const Measure& measure : allMeasures()) {
    const auto limit =
        measure.subcommand == gate.subcommand ? table.number(measure.limit) : std::nullopt;
    if (!limit) continue;
    if (!std::isfinite(*limit) || *limit < 0) table.reject(measure.limit, "expected 0 or more");
    if (measure.unit == Measure::Unit::Share && *limit > 1)
      table.reject(measure.limit, "expected a share from 0 to 1, such as 0.95");
    gate.limits[&measure] = *limit;
  }
}

void checkNeeds(const TomlTable& table, const std::string& subcommand) {
  const auto has = [&](const char* key) { return table.has(key); };
  if (subcommand == "partition" &&
      std::ranges::none_of(std::array{"target", "toolchain", "report", "pipeline"}, has))
    table.reject(subcommand, "this gate needs a target, a toolchain or a report");
  if (absl::StrReplaceAll(table.text("reference"), {{"{folder}", ""}, {"{stem}", ""}}).find('{') !=
      std::string::npos)
    table.reject("reference", "only {folder} and {stem} can stand in braces");
  if (subcommand == "accuracy" && !has("reference"))
    table.reject(subcommand, "this gate needs a reference: the model before it was quantised");
}

std::vector<TomlTable> tablesOfKind(const TomlTable& top, std::string_view subcommand) {
  const auto options = optionsOfGate(subcommand);
  std::vector<std::string_view> keys{"name", "models", "except", "timeout"};
  if (takesReference(subcommand)) keys.emplace_back("reference");
  for (const Measure& measure : allMeasures())
    if (measure.subcommand == subcommand && !options.contains(std::string(measure.limit)))
      keys.push_back(measure.limit);
  for (const auto& [key, flag] : options) keys.emplace_back(key);
  return top.tables(subcommand, keys);
}

}  // namespace

bool Gate::appliesTo(const std::string& model) const {
  const auto matches = [&](const std::string& written) {
    // Here one `*` already spans folders.
    const std::string pattern = absl::StrReplaceAll(
        std::filesystem::path(written).lexically_normal().string(), {{"**/", "*"}});
    return matchesWildcards(pattern, model) || matchesWildcards("*/" + pattern, model);
  };
  const std::string file = folder / model;
  if (!reference.empty() && isSameFile(file, pathIn(*this, reference, file))) return false;
  return (models.empty() || std::ranges::any_of(models, matches)) &&
         std::ranges::none_of(excepted, matches);
}

std::vector<std::string> Gate::argumentsFor(const std::string& model) const {
  const auto pathFor = [&](const std::string& value, bool mayBeName) {
    return mayBeName && value.find_first_of("./{") == std::string::npos
               ? value
               : pathIn(*this, value, model);
  };
  std::vector<std::string> words;
  for (const auto& [flag, given] : options) {
    std::string value = given.value_or("");
    if (std::ranges::count(kPathFlags, flag) > 0)
      value = pathFor(value, flag != "--inputs" && flag != "--dataset" && flag != "--report");
    if (const size_t name = value.find('=') + 1; flag == "--input" && name > 0)
      value = value.substr(0, name) + pathFor(value.substr(name), false);
    words.push_back(given ? cat(flag, '=', value) : flag);
  }
  words.push_back(asFileArgument(model));
  if (!reference.empty()) words.push_back(asFileArgument(pathFor(reference, false)));
  return words;
}

std::vector<Gate> readGates(const std::string& path) {
  std::vector<std::string_view> keys{"format", "timeout"};
  keys.insert(keys.end(), kGateKinds.begin(), kGateKinds.end());
  const TomlTable top =
      TomlTable::parse(MappedFile::open(path)->bytes(), path, "a gates file", kGatesFormat, keys);
  const int64_t timeout = timeoutIn(top, kUsualTimeout);
  std::vector<Gate> gates;
  for (const std::string_view subcommand : kGateKinds) {
    for (const TomlTable& table : tablesOfKind(top, subcommand)) {
      Gate gate{.name = table.has("name") ? table.text("name") : std::string(subcommand),
                .subcommand = std::string(subcommand),
                .models = table.words("models"),
                .excepted = table.words("except"),
                .reference = table.text("reference"),
                .timeoutSeconds = timeoutIn(table, timeout),
                .folder = std::filesystem::absolute(path).parent_path()};
      if (std::ranges::count(gates, gate.name, &Gate::name) > 0)
        table.reject("name", cat("another gate is called '", gate.name, "'; give each its own"));
      checkNeeds(table, gate.subcommand);
      readLimits(table, gate);
      readOptions(table, gate);
      gates.push_back(std::move(gate));
    }
  }
  if (gates.empty())
    fail(path, ": it has no gate; add a table such as [[shapes]], [[partition]] or [[compare]]");
  return gates;
}

}  // namespace irscope::cli
