#include "app/document/workspace.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <algorithm>

#include "core/platform/files.h"
#include "core/support/error.h"
#include "core/toolchains/builtin/pipeline_file.h"
#include "core/toolchains/toolchain.h"
#include "views/common/strings.h"

namespace irscope {
namespace {

constexpr auto kFormat = "irscope workspace";
/// Version 2 adds the toolchain, and 3 the reports. A workspace is written in the oldest version
/// that holds it, so that older releases can read it.
constexpr int kVersion = 3;

/// The folder as the system sees it, since that is where ".." leads out of.
QDir folderOf(const QString& path) {
  const QDir folder = QFileInfo(path).absoluteDir();
  return folder.exists() ? QDir(folder.canonicalPath()) : folder;
}

QString relativeTo(const QDir& folder, const QString& path) {
  const QString whole = QDir::cleanPath(QFileInfo(path).absoluteFilePath());
  return folder.relativeFilePath(folderOf(whole).filePath(QFileInfo(whole).fileName()));
}

QJsonArray arrayOf(const auto& texts) {
  QJsonArray array;
  for (const std::string& text : texts) array.append(qstr(text));
  return array;
}

QJsonObject toJson(const Pins& pins) {
  QJsonObject dims;
  for (const auto& [symbol, size] : pins.dims) dims[qstr(symbol)] = qint64{size};
  QJsonObject shapes;
  for (const auto& [input, shape] : pins.shapes) {
    QJsonArray extents;
    for (const int64_t extent : shape) extents.append(qint64{extent});
    shapes[qstr(input)] = extents;
  }
  return {{"dims", dims}, {"shapes", shapes}};
}

QJsonObject pipelineOf(const PipelineOptions& options) {
  QJsonObject pipeline{{"skipped", arrayOf(options.skipped)},
                       {"channels_last", options.channelsLast},
                       {"precision", qstr(nameOf(options.precision))},
                       {"kept_in_f32", arrayOf(options.keptInF32)}};
  if (options.passes) pipeline["passes"] = arrayOf(*options.passes);
  return pipeline;
}

QJsonObject toJson(const ToolchainChoice& choice) {
  QJsonObject options;
  for (const auto& [key, value] : choice.options) options[qstr(key)] = qstr(value);
  QJsonObject object{{"name", qstr(choice.name)}, {"options", options}};
  const QString python = qstr(choice.python);
  if (!python.isEmpty())
    object["python"] = python.contains('/') ? QFileInfo(python).absoluteFilePath() : python;
  return object;
}

QJsonObject toJson(const Position& position) {
  QJsonObject object{{"stage", qstr(position.stage)}, {"function", qstr(position.function)},
                     {"node", qstr(position.node)},   {"compares", position.compares},
                     {"base", qstr(position.base)},   {"side_by_side", position.sideBySide}};
  if (position.rewrites) object["rewrites"] = static_cast<qint64>(*position.rewrites);
  return object;
}

QJsonObject inputsOf(const Workspace& workspace, const QDir& folder) {
  QJsonArray files;
  for (const QString& input : workspace.inputFiles) {
    const qsizetype equals = QFileInfo::exists(input) ? -1 : input.indexOf('=');
    QJsonObject file{{"file", relativeTo(folder, input.mid(equals + 1))}};
    if (equals >= 0) file["name"] = input.left(equals);
    files.append(file);
  }
  return {{"files", files}, {"seed", static_cast<qint64>(workspace.seed)}};
}

/// A value of the file. One that is absent reads as its default; one of another type is an error.
class Field {
 public:
  Field(QJsonValue value, std::string key) : value_(std::move(value)), key_(std::move(key)) {}

  bool exists() const { return !value_.isUndefined() && !value_.isNull(); }

  Field operator[](const QString& name) const {
    return {expect(QJsonValue::Object, "an object")[name],
            cat(key_, key_.empty() ? "" : ".", name.toStdString())};
  }
  QStringList keys() const { return expect(QJsonValue::Object, "an object").toObject().keys(); }

  std::vector<Field> items() const {
    std::vector<Field> fields;
    for (const auto& item : expect(QJsonValue::Array, "a list").toArray())
      fields.emplace_back(item, cat(key_, '[', fields.size(), ']'));
    return fields;
  }

  std::string text() const { return expect(QJsonValue::String, "text").toString().toStdString(); }
  bool flag(bool otherwise) const {
    return expect(QJsonValue::Bool, "true or false").toBool(otherwise);
  }
  int64_t count() const {
    if (exists() && value_.toInteger(-1) < 0) refuse("should be a whole number, 0 or more");
    return value_.toInteger();
  }

  template <typename Container>
  Container texts() const {
    Container texts;
    for (const Field& item : items()) texts.insert(texts.end(), item.text());
    return texts;
  }

  std::string pathFrom(const QDir& folder) const {
    if (text().empty()) refuse("should name a file");
    return QDir::cleanPath(folder.absoluteFilePath(qstr(text()))).toStdString();
  }

  [[noreturn]] void refuse(std::string_view reason) const { fail('\'', key_, "' ", reason); }

 private:
  const QJsonValue& expect(QJsonValue::Type type, const char* description) const {
    if (exists() && value_.type() != type) refuse(cat("should be ", description));
    return value_;
  }

  QJsonValue value_;
  std::string key_;
};

DType precisionIn(const Field& field) {
  if (!field.exists()) return DType::F32;
  for (const DType dtype : {DType::F32, DType::F16, DType::BF16})
    if (field.text() == nameOf(dtype)) return dtype;
  field.refuse("should be f32, f16 or bf16");
}

Pins pinsIn(const Field& field) {
  Pins pins;
  for (const QString& symbol : field["dims"].keys())
    pins.dims[symbol.toStdString()] = field["dims"][symbol].count();
  for (const QString& input : field["shapes"].keys()) {
    Shape& shape = pins.shapes[input.toStdString()];
    for (const Field& extent : field["shapes"][input].items()) shape.push_back(extent.count());
  }
  return pins;
}

PipelineOptions optionsIn(const Field& root, const QDir& folder) {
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
    for (const QString& key : toolchain["options"].keys())
      options.toolchain.options[key.toStdString()] = toolchain["options"][key].text();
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

Workspace parseWorkspace(const QByteArray& bytes, const QDir& folder) {
  QJsonParseError error;
  const QJsonDocument json = QJsonDocument::fromJson(bytes, &error);
  if (json.isNull())
    fail("line ", bytes.left(error.offset).count('\n') + 1,
         ": not a workspace: ", error.errorString().toStdString());
  if (json["format"] != kFormat) fail("not a workspace: 'format' should be '", kFormat, '\'');
  const Field root(json.object(), "");
  if (root["version"].count() == 0) root["version"].refuse("is missing");
  if (root["version"].count() > kVersion)
    fail("it has version ", root["version"].count(), ", and this irscope reads up to ", kVersion);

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
    workspace.inputFiles << qcat(input["name"].text(), input["name"].exists() ? "=" : "",
                                 input["file"].pathFrom(folder));
  return workspace;
}

}  // namespace

Workspace readWorkspace(const QString& path) {
  const auto file = MappedFile::open(path.toStdString());
  return blaming(path.toStdString(), [&] {
    return parseWorkspace(QByteArrayView(file->bytes()).toByteArray(), folderOf(path));
  });
}

void writeWorkspace(const QString& path, const Workspace& workspace) {
  const QDir folder = folderOf(path);
  const OpenRequest& request = workspace.request;
  checkIsNotOpen(path.toStdString(), request.paths);
  checkIsNotOpen(path.toStdString(), request.options.reports);
  QJsonArray files;
  for (const std::string& file : request.paths) files.append(relativeTo(folder, qstr(file)));
  const bool hasToolchain = request.options.toolchain != ToolchainChoice{};
  QJsonObject root{{"format", kFormat},
                   {"version", !request.options.reports.empty() ? 3
                               : hasToolchain                   ? 2
                                                                : 1},
                   {"files", files},
                   {"pipeline", pipelineOf(request.options)},
                   {"pins", toJson(request.options.pins)},
                   {"fixes", arrayOf(request.options.fixes)},
                   {"inputs", inputsOf(workspace, folder)},
                   {"position", toJson(request.position)}};
  if (hasToolchain) root["toolchain"] = toJson(request.options.toolchain);
  QJsonArray reports;
  for (const std::string& file : request.options.reports)
    reports.append(relativeTo(folder, qstr(file)));
  if (!reports.isEmpty()) root["reports"] = reports;
  if (request.paths.empty()) root["text"] = qstr(request.text);
  if (const TargetPtr& target = request.options.target)
    root["target"] = qstr(referenceTo(*target, folder.path().toStdString()));
  writeFileAtomically(path.toStdString(), QJsonDocument(root).toJson().toStdString());
}

}  // namespace irscope
