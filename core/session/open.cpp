#include "core/session/open.h"

#include <algorithm>
#include <filesystem>

#include "core/compiler/ops/standard/onnx_inference.h"
#include "core/compiler/ops/traits.h"
#include "core/compiler/sources/logs/log_file.h"
#include "core/compiler/sources/logs/log_source.h"
#include "core/compiler/sources/onnx/model_text.h"
#include "core/compiler/sources/reports/reports.h"
#include "core/compiler/sources/source.h"
#include "core/compiler/syntax/scanning.h"
#include "core/toolchains/toolchain.h"

namespace irscope {

TimelinePtr openTimeline(const std::vector<std::string>& paths, PipelineOptions options,
                         const Progress& progress) {
  if (paths.size() > 1 && std::all_of(paths.begin() + 1, paths.end(), reports::isReport)) {
    options.reports.insert(options.reports.end(), paths.begin() + 1, paths.end());
    return openTimeline({paths[0]}, std::move(options), progress);
  }
  Loaded loaded = loadFiles(paths, options, progress);
  if (loaded.stages) return loaded.stages;
  return compileModel(
      std::make_shared<const Model>(std::move(loaded.model), paths[0], loaded.format),
      std::move(options), nullptr, progress);
}

TimelinePtr openText(std::string text, PipelineOptions options, const Progress& progress) {
  if (isOnnxText(text))
    fail("the pasted text: it is a model in ONNX's text form; save it to a file, and open that");
  return dumps::loadText(std::move(text), std::move(options), progress);
}

TimelinePtr openModel(const std::string& path, PipelineOptions options, const Progress& progress) {
  TimelinePtr timeline = openTimeline({path}, std::move(options), progress);
  if (!timeline->can(Can::Run)) fail(path, ": this is a dump, and only a model can be run");
  return timeline;
}

TimelinePtr openReference(const std::string& path, const Timeline& model, PipelineOptions options,
                          const Progress& progress) {
  Loaded loaded = loadFiles({path}, options, progress);
  if (!loaded.model) fail(path, ": this is a dump, and only a model can be run");
  if (loaded.format != model.format()) {
    options.pins = {};
    if (toolchainNamed(options.toolchain.name).readsOnlyTflite)
      options = withToolchain(options, {.python = options.toolchain.python});
  }
  return compileModel(std::make_shared<const Model>(std::move(loaded.model), path, loaded.format),
                      std::move(options), nullptr, progress);
}

size_t stageForLiteRt(const Timeline& timeline, const std::string& asked) {
  if (!asked.empty() && timeline.findStage(asked) > timeline.convertedStage())
    fail("LiteRT runs the file as it is, and not the stage ", asked);
  return timeline.convertedStage();
}

size_t homeStageOf(const Timeline& timeline) {
  const bool isOfOptimiser = timeline.outsideCompiler() != nullptr && !timeline.observesPlacement();
  return isOfOptimiser ? timeline.defaultStage() : timeline.placedStage();
}

std::optional<size_t> stageWith(const Timeline& timeline, const std::string& key) {
  try {
    return key.empty() ? std::nullopt : std::optional(timeline.findStage(key));
  } catch (const Error&) {
    return std::nullopt;
  }
}

TargetPtr targetNamedBy(const Timeline& timeline, std::string_view pasted) {
  constexpr uint64_t kSearchedBytes = 1 << 20;
  if (timeline.can(Can::Run) || !timeline.can(Can::Offload) || timeline.observesPlacement())
    return nullptr;
  std::string text(pasted.substr(0, kSearchedBytes));
  if (!timeline.paths().empty() && std::filesystem::is_regular_file(timeline.paths()[0])) {
    const auto log = dumps::LogFile::open(timeline.paths()[0]);
    text = log->read(0, std::min(log->size(), kSearchedBytes));
  }
  const bool isOfPyxir = dumps::contains(text, "partition_for_vitis_ai") ||
                         dumps::contains(text, "ompiler=\"vitis_ai\"");
  return isOfPyxir ? loadTarget("vitis-pyxir") : nullptr;
}

std::vector<std::string> filesOf(const Timeline& timeline) {
  std::vector<std::string> files = timeline.paths();
  if (timeline.can(Can::Run))
    std::ranges::copy(timeline.stage(0, Progress::none())->module->info().dataFiles,
                      std::back_inserter(files));
  return files;
}

std::vector<std::string> idleOptionsOf(const Timeline& timeline, const Progress& progress) {
  std::vector<std::string> sentences = timeline.notices();
  if (!timeline.can(Can::Edit)) return sentences;
  std::set<std::string> stray = timeline.options().keptInF32;
  std::erase_if(stray, isStandardOp);
  for (size_t index = 0; index <= timeline.defaultStage() && !stray.empty(); ++index)
    for (const Node* node : timeline.stage(index, progress)->module->allNodes())
      for (const std::string& name : {node->name, node->op}) stray.erase(name);
  for (const std::string& name : stray)
    sentences.push_back(cat("no op or node is called '", name, "', so none is kept in fp32"));
  return sentences;
}

std::string caveatOf(const Timeline& timeline, size_t index, const Progress& progress) {
  const auto isBlocked = [&](size_t stage) {
    return std::ranges::any_of(timeline.stage(stage, progress)->module->allNodes(),
                               [](const Node* node) { return hasTrait(*node, Trait::Blocked); });
  };
  if (timeline.outsideCompiler() == nullptr || !isBlocked(index)) return {};
  while (index > 0 && isBlocked(index - 1)) --index;
  return cat("from ", timeline.headers()[index].name,
             " on, the graph has a layout that only this kind of processor runs; an earlier stage "
             "is portable");
}

StagePtr requireStage(const Timeline& timeline, size_t index, const Progress& progress) {
  StagePtr stage = timeline.stage(index, progress);
  if (stage->halted) fail(timeline.paths().front(), ": ", explainFailure(*stage));
  return stage;
}

std::string explainFailure(const Stage& stage) {
  return stage.needsPins ? stage.error + " Pin them with --dim NAME=N or --shape INPUT=1x3x64x64."
                         : stage.error;
}

}  // namespace irscope
