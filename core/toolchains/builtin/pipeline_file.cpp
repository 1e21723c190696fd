#include "core/toolchains/builtin/pipeline_file.h"

#include <algorithm>
#include <filesystem>

#include "core/compiler/partition/target_rules.h"
#include "core/compiler/passes/framework/fix_pass.h"
#include "core/platform/files.h"
#include "core/support/toml_table.h"
#include "core/toolchains/builtin/pipeline.h"

namespace irscope {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kPipelineFormat = 1;

TomlTable parseFile(std::string_view toml, const std::string& path) {
  return TomlTable::parse(toml, path, "a pipeline", kPipelineFormat,
                          {"format", "title", "passes", "skipped", "fixes", "target", "layout",
                           "precision", "keep_fp32"});
}

template <typename Range>
std::string listLine(std::string_view key, const Range& items) {
  if (items.empty()) return {};
  return cat(key, " = [", join(items, ", ", tomlQuoted), "]\n");
}

}  // namespace

std::vector<PipelinePreset> pipelinePresets() {
  std::vector<PipelinePreset> presets;
  for (const auto& [name, toml] : builtinPipelines())
    presets.push_back({std::string(name), parseFile(toml, std::string(name)).text("title")});
  return presets;
}

PipelineOptions loadPipeline(const std::string& presetOrPath, PipelineOptions options) {
  const auto preset = std::ranges::find(builtinPipelines(), presetOrPath, &BuiltinProfile::name);
  if (preset != builtinPipelines().end())
    return parsePipeline(preset->toml, presetOrPath, std::move(options));
  if (presetOrPath.find_first_of("./") == std::string::npos && !pathExists(presetOrPath))
    fail("there is no pipeline '", presetOrPath, "'; give a TOML file or one of: ",
         join(builtinPipelines(), ", ", [](const BuiltinProfile& file) { return file.name; }));
  return parsePipeline(MappedFile::open(presetOrPath)->bytes(), presetOrPath, std::move(options));
}

PipelineOptions parsePipeline(std::string_view toml, const std::string& path,
                              PipelineOptions options) {
  const TomlTable file = parseFile(toml, path);
  PipelineOptions read{.pins = std::move(options.pins),
                       .customPasses = std::move(options.customPasses),
                       .allowsOutsideData = options.allowsOutsideData,
                       .toolchain = std::move(options.toolchain)};
  const auto checked = [&](const std::string& name) {
    makePipeline({.skipped = {name}, .customPasses = read.customPasses});
    return name;
  };
  using Word = const std::string&;
  if (file.has("passes")) read.passes.emplace();
  file.eachText("passes", "a pass's name",
                [&](Word name) { read.passes->push_back(checked(name)); });
  file.eachText("skipped", "a pass's name", [&](Word name) { read.skipped.insert(checked(name)); });
  file.eachText("fixes", "a fix's id", [&](Word id) { read.fixes.push_back(fixPassNamed(id).id); });
  file.eachText("layout", R"("nchw" or "nhwc")",
                [&](Word word) { read.channelsLast = parseChannelsLast(word); });
  file.eachText("precision", R"("fp32", "fp16" or "bf16")",
                [&](Word word) { read.precision = parsePrecision(word); });
  file.eachText("keep_fp32", "the name of an op or a node",
                [&](Word name) { read.keptInF32.insert(name); });
  file.eachText("target", "a target's name or path", [&](Word name) {
    const bool isPath = name.find_first_of("./") != std::string::npos;
    read.target = loadTarget(isPath ? (fs::path(path).parent_path() / name).string() : name);
  });
  return read;
}

std::string pipelineText(const PipelineOptions& options, const std::string& path) {
  std::string text = cat("format = ", kPipelineFormat, '\n');
  if (options.passes) {
    text += "passes = [\n";
    for (const std::string& name : *options.passes) text += cat("  ", tomlQuoted(name), ",\n");
    text += "]\n";
  }
  text += listLine("skipped", options.skipped) + listLine("fixes", options.fixes);
  if (options.target)
    text +=
        cat("target = ", tomlQuoted(referenceTo(*options.target, fs::absolute(path).parent_path())),
            '\n');
  if (options.channelsLast) text += "layout = \"nhwc\"\n";
  if (options.precision != DType::F32)
    text += cat("precision = \"", options.precision == DType::F16 ? "fp16" : "bf16", "\"\n");
  return text + listLine("keep_fp32", options.keptInF32);
}

std::string referenceTo(const Target& target, const std::string& folder) {
  if (target.rules->file.empty()) return target.name;
  const fs::path relative = fs::path(target.rules->file).lexically_proximate(fs::absolute(folder));
  return relative.has_parent_path() ? relative : "." / relative;
}

std::vector<KnownPass> knownPasses() {
  std::vector<KnownPass> known;
  for (const Pass& pass : makePipeline({})) known.push_back({pass.name, pass.summary});
  return known;
}

DType parsePrecision(std::string_view word) {
  std::string name = lowercase(word);
  if (name.starts_with("fp")) name.erase(1, 1);
  const auto dtype = parseDType(name);
  if (!dtype || !isFloat(*dtype) || *dtype == DType::F64)
    fail("there is no precision '", word, "'; choose fp32, fp16 or bf16");
  return *dtype;
}

bool parseChannelsLast(std::string_view word) {
  const std::string name = lowercase(word);
  if (name != "nhwc" && name != "nchw")
    fail("there is no layout '", word, "'; choose nchw or nhwc");
  return name == "nhwc";
}

}  // namespace irscope
