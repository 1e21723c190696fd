#include "core/session/workspace.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/compiler/syntax/scanning.h"
#include "core/platform/files.h"
#include "core/support/error.h"
#include "core/toolchains/builtin/pipeline_file.h"
#include "core/toolchains/toolchain.h"

namespace irscope {
namespace {

using nlohmann::json;
using Path = std::filesystem::path;

constexpr auto kWorkspaceFormat = "irscope workspace";
/// Version 2 adds the toolchain, 3 the reports, and 4 the signature. A workspace is written in the
/// oldest version that holds it, so that older releases can read it.
constexpr int kWorkspaceVersion = 4;

Path cleaned(const Path& path) {
  const Path normal = std::filesystem::absolute(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

/// The folder as the system sees it, since that is where ".." leads out of.
Path realFolderOf(const Path& path) {
  const Path folder = std::filesystem::absolute(path).parent_path();
  std::error_code missing;
  const Path real = std::filesystem::canonical(folder, missing);
  return missing ? cleaned(folder) : real;
}

std::string relativeTo(const Path& folder, const std::string& path) {
  const Path whole = cleaned(path);
  return (realFolderOf(whole) / whole.filename()).lexically_relative(folder);
}

json relativeTo(const Path& folder, const std::vector<std::string>& paths) {
  json list = json::array();
  for (const std::string& path : paths) list.push_back(relativeTo(folder, path));
  return list;
}

json pipelineOf(const PipelineOptions& options) {
  json pipeline{{"skipped", options.skipped},
                {"channels_last", options.channelsLast},
                {"precision", nameOf(options.precision)},
                {"kept_in_f32", options.keptInF32}};
  if (options.passes) pipeline["passes"] = *options.passes;
  return pipeline;
}

json toJson(const ToolchainChoice& choice) {
  json object{{"name", choice.name}, {"options", choice.options}};
  if (!choice.python.empty())
    object["python"] =
        Path(choice.python).has_parent_path() ? cleaned(choice.python).string() : choice.python;
  return object;
}

json toJson(const Position& position) {
  json object{{"stage", position.stage}, {"function", position.function},
              {"node", position.node},   {"compares", position.compares},
              {"base", position.base},   {"side_by_side", position.sideBySide}};
  if (position.rewrites) object["rewrites"] = *position.rewrites;
  return object;
}

json inputsOf(const Workspace& workspace, const Path& folder) {
  json files = json::array();
  for (const auto& [name, path] : workspace.inputFiles) {
    files.push_back(json{{"file", relativeTo(folder, path)}});
    if (!name.empty()) files.back()["name"] = name;
  }
  return {{"files", files}, {"seed", workspace.seed}};
}

/// A value of the file. One that is absent reads as its default; one of another type is an error.
class Field {
 public:
  Field(const json* value, std::string key) : value_(value), key_(std::move(key)) {}

  bool exists() const { return value_ != nullptr && !value_->is_null(); }

  Field operator[](const std::string& name) const {
    const bool has = is(json::value_t::object, "an object") && value_->contains(name);
    return {has ? &value_->at(name) : nullptr, cat(key_, key_.empty() ? "" : ".", name)};
  }
  std::vector<std::string> keys() const {
    std::vector<std::string> names;
    if (is(json::value_t::object, "an object"))
      for (const auto& item : value_->items()) names.push_back(item.key());
    return names;
  }

  std::vector<Field> items() const {
    std::vector<Field> fields;
    if (is(json::value_t::array, "a list"))
      for (const json& item : *value_)
        fields.emplace_back(&item, cat(key_, '[', fields.size(), ']'));
    return fields;
  }

  std::string text() const {
    return is(json::value_t::string, "text") ? value_->get<std::string>() : std::string();
  }
  bool flag(bool otherwise) const {
    return is(json::value_t::boolean, "true or false") ? value_->get<bool>() : otherwise;
  }
  int64_t count() const {
    if (!exists()) return 0;
    const double number = value_->is_number() ? value_->get<double>() : -1;
    if (number < 0 || number >= 0x1p63 || std::floor(number) != number)
      refuse("should be a whole number, 0 or more");
    return value_->get<int64_t>();
  }

  template <typename Container>
  Container texts() const {
    Container texts;
    for (const Field& item : items()) texts.insert(texts.end(), item.text());
    return texts;
  }

  std::string pathFrom(const Path& folder) const {
    if (text().empty()) refuse("should name a file");
    return cleaned(folder / text());
  }

  [[noreturn]] void refuse(std::string_view reason) const { fail('\'', key_, "' ", reason); }

 private:
  /// False if it is absent.
  bool is(json::value_t type, const char* description) const {
    if (exists() && value_->type() != type) refuse(cat("should be ", description));
    return exists();
  }

  const json* value_;
  std::string key_;
};

DType precisionIn(const Field& field) {
  if (!field.exists()) return DType::F32;
  for (const DType dtype : {DType::F32, DType::F16, DType::BF16})
    if (field.text() == nameOf(dtype)) return dtype;
  field.refuse("should be f32, f16 or bf16");
}

Pins pinsIn(const Field& field) {
  Pins pins{.signature = field["signature"].text()};
  for (const std::string& symbol : field["dims"].keys())
    pins.dims[symbol] = field["dims"][symbol].count();
  for (const std::string& input : field["shapes"].keys()) {
    Shape& shape = pins.shapes[input];
    for (const Field& extent : field["shapes"][input].items()) shape.push_back(extent.count());
  }
  return pins;
}

PipelineOptions optionsIn(const Field& root, const Path& folder) {
  const Field pipeline = root["pipeline"];
  PipelineOptions options;
  options.pins = pinsIn(root["pins"]);
  options.fixes = root["fixes"].texts<std::vector<std::string>>();
  options.skipped = pipeline["skipped"].texts<std::set<std::string>>();
  options.channelsLast = pipeline["channels_last"].flag(false);
  options.precision = precisionIn(pipeline["precision"]);
  options.keptInF32 = pipeline["kept_in_f32"].texts<std::set<std::string>>();
  if (const Field toolchain = root["toolchain"]; toolchain.exists()) {
    options.toolchain.name = toolchainNamed(toolchain["name"].text()).name;
    for (const std::string& key : toolchain["options"].keys())
      options.toolchain.options[key] = toolchain["options"][key].text();
  }
  for (const Field& report : root["reports"].items())
    options.reports.push_back(report.pathFrom(folder));
  if (pipeline["passes"].exists())
    options.passes = pipeline["passes"].texts<std::vector<std::string>>();
  if (const Field target = root["target"]; target.exists()) {
    const bool isBuiltIn =
        std::ranges::count(builtinProfiles(), target.text(), &BuiltinProfile::name) > 0;
    options.target = loadTarget(isBuiltIn ? target.text() : target.pathFrom(folder));
  }
  return options;
}

Position positionIn(const Field& field) {
  Position position{.stage = field["stage"].text(),
                    .function = field["function"].text(),
                    .node = field["node"].text(),
                    .compares = field["compares"].flag(true),
                    .base = field["base"].text(),
                    .sideBySide = field["side_by_side"].flag(false)};
  if (field["rewrites"].exists()) position.rewrites = field["rewrites"].count();
  return position;
}

json parseJson(std::string_view bytes) try {
  return json::parse(bytes);
} catch (const json::parse_error& error) {
  // "…: syntax error while parsing value - REASON; last read: …"
  const std::string_view reason = dumps::before(dumps::after(error.what(), " - "), "; last read");
  fail("line ", std::ranges::count(bytes.substr(0, error.byte - 1), '\n') + 1,
       ": not a workspace: ", reason);
} catch (const json::exception&) {
  fail("not a workspace: a number in it is too large");
}

Workspace parseWorkspace(std::string_view bytes, const Path& folder) {
  const json parsed = parseJson(bytes);
  if (!parsed.contains("format") || parsed["format"] != kWorkspaceFormat)
    fail("not a workspace: 'format' should be '", kWorkspaceFormat, '\'');
  const Field root(&parsed, "");
  if (root["version"].count() == 0) root["version"].refuse("is missing");
  if (root["version"].count() > kWorkspaceVersion)
    fail("it has version ", root["version"].count(), ", and this irscope reads up to ",
         kWorkspaceVersion);

  Workspace workspace;
  workspace.request.text = root["text"].text();
  workspace.request.options = optionsIn(root, folder);
  workspace.python = root["toolchain"]["python"].text();
  ToolchainChoice& toolchain = workspace.request.options.toolchain;
  for (const auto& [key, value] : std::map(toolchain.options))
    if (isPassedThrough(toolchain.name, key))
      workspace.settings.insert(toolchain.options.extract(key));
  workspace.request.suggestTarget = false;
  workspace.request.position = positionIn(root["position"]);
  workspace.seed = static_cast<uint64_t>(root["inputs"]["seed"].count());
  for (const Field& file : root["files"].items())
    workspace.request.paths.push_back(file.pathFrom(folder));
  if (workspace.request.paths.empty() && workspace.request.text.empty())
    root["files"].refuse("should name a file");
  for (const Field& input : root["inputs"]["files"].items())
    workspace.inputFiles.push_back({input["name"].text(), input["file"].pathFrom(folder)});
  return workspace;
}

}  // namespace

Workspace readWorkspace(const std::string& path) {
  const auto file = MappedFile::open(path);
  return blaming(path, [&] { return parseWorkspace(file->bytes(), realFolderOf(path)); });
}

void writeWorkspace(const std::string& path, const Workspace& workspace) {
  const Path folder = realFolderOf(path);
  const OpenRequest& request = workspace.request;
  const PipelineOptions& options = request.options;
  checkIsNotOpen(path, request.paths);
  checkIsNotOpen(path, options.reports);
  json root{{"format", kWorkspaceFormat},
            {"version", 1},
            {"files", relativeTo(folder, request.paths)},
            {"pipeline", pipelineOf(options)},
            {"pins", {{"dims", options.pins.dims}, {"shapes", options.pins.shapes}}},
            {"fixes", options.fixes},
            {"inputs", inputsOf(workspace, folder)},
            {"position", toJson(request.position)}};
  if (options.toolchain != ToolchainChoice{})
    root.update({{"version", 2}, {"toolchain", toJson(options.toolchain)}});
  if (!options.reports.empty())
    root.update({{"version", 3}, {"reports", relativeTo(folder, options.reports)}});
  if (!options.pins.signature.empty()) {
    root["version"] = 4;
    root["pins"]["signature"] = options.pins.signature;
  }
  if (request.paths.empty()) root["text"] = request.text;
  if (options.target) root["target"] = referenceTo(*options.target, folder);
  writeFileAtomically(path, root.dump(4, ' ', false, json::error_handler_t::replace) + '\n');
}

}  // namespace irscope
