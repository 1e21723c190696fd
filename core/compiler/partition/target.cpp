#include "core/compiler/partition/target.h"

#include <algorithm>
#include <filesystem>

#include "core/compiler/ops/standard/onnx_inference.h"
#include "core/compiler/partition/builtin_profiles.h"
#include "core/compiler/partition/target_rules.h"
#include "core/platform/files.h"
#include "core/support/toml_table.h"

namespace irscope {
namespace {

constexpr int64_t kProfileFormat = 2;

Answer answerAt(const TomlTable& table, std::string_view key, Answer fallback) {
  if (!table.has(key)) return fallback;
  if (table.isFlag(key)) return table.flag(key) ? Answer::Yes : Answer::No;
  const std::string word = table.text(key);
  if (word != "yes" && word != "no" && word != "unknown")
    table.reject(key, R"(expected "yes", "no" or "unknown")");
  return word == "yes" ? Answer::Yes : word == "no" ? Answer::No : Answer::Unknown;
}

/// The place of the key's word among `words`; the first is the default.
template <typename Choice>
Choice choiceAt(const TomlTable& table, std::string_view key, TomlTable::Keys words) {
  const auto found = table.has(key) ? std::ranges::find(words, table.text(key)) : words.begin();
  if (found == words.end()) table.reject(key, "expected one of: " + join(words, ", "));
  return static_cast<Choice>(found - words.begin());
}

std::vector<int64_t> operandsAt(const TomlTable& table, std::string_view key) {
  std::vector<int64_t> operands;
  table.eachInteger(key, "an operand's number", [&](int64_t index) {
    if (index < 0) fail("operands are numbered from 0");
    operands.push_back(index);
  });
  return operands;
}

OpNames namesAt(const TomlTable& table, std::string_view key) {
  OpNames names;
  table.eachText(key, "an op's name", [&](const std::string& name) {
    if (!isStandardOp(name) && name.find('.') == std::string::npos)
      fail("ONNX has no op '", name, "'; write other ops with their domain or dialect");
    names.push_back(name);
  });
  return names;
}

std::vector<DType> dtypesAt(const TomlTable& table, std::string_view key) {
  std::vector<DType> dtypes;
  table.eachText(key, "a dtype", [&](const std::string& name) {
    const auto dtype = parseDType(name.starts_with("fp") ? 'f' + name.substr(2) : name);
    if (!dtype) fail("there is no dtype '", name, "'; write them like f32, i8, bool");
    dtypes.push_back(*dtype);
  });
  return dtypes;
}

std::vector<Condition> conditionsAt(const TomlTable& table, std::string_view key) {
  std::vector<Condition> conditions;
  table.eachText(key, "a condition in quotes",
                 [&](const std::string& text) { conditions.emplace_back(text); });
  return conditions;
}

void readLimits(const TomlTable& top, TargetRules& rules) {
  for (const TomlTable& limits :
       top.tables("limits", {"symbolic_dims", "unknown_dims", "unknown_rank", "unlisted_ops",
                             "dtypes", "quantized", "require", "max_partitions", "not_alone",
                             "transparent", "front_end", "grouping", "qdq_groups"})) {
    rules.frontEnd = choiceAt<FrontEnd>(limits, "front_end", {"irscope", "folding", "onnxruntime"});
    rules.grouping = choiceAt<RegionKind>(limits, "grouping", {"connected", "rounds", "runs"});
    rules.formsQdqGroups = limits.flag("qdq_groups");
    if (rules.formsQdqGroups && rules.frontEnd == FrontEnd::Irscope)
      limits.reject("qdq_groups", R"(it needs front_end = "folding" or "onnxruntime")");
    rules.symbolicDims = answerAt(limits, "symbolic_dims", Answer::No);
    rules.unknownDims = answerAt(limits, "unknown_dims", rules.symbolicDims);
    rules.unknownRank = answerAt(limits, "unknown_rank", Answer::No);
    rules.unlistedOps = answerAt(limits, "unlisted_ops", Answer::No);
    rules.dtypes = dtypesAt(limits, "dtypes");
    rules.quantized = limits.flag("quantized");
    rules.requirements = conditionsAt(limits, "require");
    rules.maxPartitions = limits.integer("max_partitions");
    if (rules.maxPartitions.value_or(1) < 1) limits.reject("max_partitions", "expected at least 1");
    rules.notAlone = namesAt(limits, "not_alone");
    rules.transparent = namesAt(limits, "transparent");
  }
}

void readRules(const TomlTable& top, TargetRules& rules) {
  for (const TomlTable& entry :
       top.tables("rule", {"ops", "when", "verdict", "note", "require", "constant", "dtypes",
                           "producers", "consumers", "dynamic_dims"})) {
    OpRule rule{.verdict = answerAt(entry, "verdict", Answer::Yes),
                .note = entry.text("note"),
                .requirements = conditionsAt(entry, "require"),
                .constants = operandsAt(entry, "constant"),
                .producers = namesAt(entry, "producers"),
                .consumers = namesAt(entry, "consumers")};
    if (entry.has("dynamic_dims")) rule.dynamicDims = answerAt(entry, "dynamic_dims", Answer::No);
    if (entry.has("dtypes")) rule.dtypes = dtypesAt(entry, "dtypes");
    const std::vector<Condition> when = conditionsAt(entry, "when");
    if (when.size() > 1) entry.reject("when", "expected one condition; join several with 'and'");
    if (!when.empty()) rule.when = when.front();
    const OpNames ops = namesAt(entry, "ops");
    if (ops.empty()) entry.reject("ops", "a rule must name its ops");
    for (const std::string& op : ops) rules.ops.emplace(op, rule);
  }
}

void readPatterns(const TomlTable& top, TargetRules& rules) {
  for (const TomlTable& entry : top.tables("pattern", {"ops", "shares_input", "require"})) {
    rules.patterns.push_back(
        {namesAt(entry, "ops"), entry.flag("shares_input"), conditionsAt(entry, "require")});
    if (rules.patterns.back().ops.size() < 2)
      entry.reject("ops", "a pattern must name at least two ops");
  }
}

std::optional<ProfileScore> readScore(const TomlTable& top) {
  const auto tables = top.tables("score", {"against", "models", "ops", "alike"});
  if (tables.empty()) return std::nullopt;
  const TomlTable& table = tables.front();
  ProfileScore score{table.text("against"), table.integer("models").value_or(0),
                     table.integer("ops").value_or(0), table.integer("alike").value_or(-1)};
  if (score.against.empty()) table.reject("against", "a score must name the compiler");
  if (score.models < 1) table.reject("models", "expected at least 1");
  if (score.ops < 1) table.reject("ops", "expected at least 1");
  if (score.alike < 0 || score.alike > score.ops)
    table.reject("alike", cat("expected 0 to ", score.ops));
  return score;
}

TargetPtr readTarget(std::string_view toml, const std::string& path, std::string file) {
  const TomlTable top = TomlTable::parse(toml, path, "a profile", kProfileFormat,
                                         {"format", "name", "title", "toolchain", "version",
                                          "source", "limits", "rule", "pattern", "score"});
  auto rules = std::make_shared<TargetRules>(TargetRules{.file = std::move(file)});
  readLimits(top, *rules);
  readRules(top, *rules);
  readPatterns(top, *rules);
  Target target{top.text("name"),    top.text("title"),  top.text("toolchain"),
                top.text("version"), top.text("source"), rules,
                readScore(top)};
  if (target.name.empty()) top.reject("name", "a profile needs a name");
  if (target.title.empty()) target.title = target.name;
  return std::make_shared<Target>(std::move(target));
}

}  // namespace

bool Target::takesModelAsWritten() const { return rules->frontEnd != FrontEnd::Irscope; }

bool Target::namesOpsOf(const std::string& dialect) const {
  const auto next = rules->ops.lower_bound(dialect + '.');
  return next != rules->ops.end() && next->first.starts_with(dialect + '.');
}

bool Target::isIntegerOnly() const {
  return !rules->dtypes.empty() && std::ranges::none_of(rules->dtypes, isFloat);
}

std::string Target::standing() const {
  if (!score) return "it has never been checked against the real compiler";
  return cat(score->against, " placed ", percent(score->shareShown()), " of ",
             counted(score->ops, "op"), " in ", counted(score->models, "model"), " alike");
}

TargetPtr parseTarget(std::string_view toml, const std::string& path) {
  return readTarget(toml, path,
                    std::filesystem::absolute(path.empty() ? "." : path).lexically_normal());
}

TargetPtr loadTarget(const std::string& nameOrPath) {
  const auto builtin = std::ranges::find(builtinProfiles(), nameOrPath, &BuiltinProfile::name);
  if (builtin != builtinProfiles().end()) return readTarget(builtin->toml, nameOrPath, {});
  if (nameOrPath.find_first_of("./") == std::string::npos && !pathExists(nameOrPath))
    fail("there is no target '", nameOrPath, "'; give a TOML file or one of: ",
         join(builtinProfiles(), ", ", [](const BuiltinProfile& profile) { return profile.name; }));
  return parseTarget(MappedFile::open(nameOrPath)->bytes(), nameOrPath);
}

}  // namespace irscope
