#include "core/toolchains/ort/survey.h"

#include <algorithm>

#include "core/compiler/sources/conversion/conversion.h"
#include "core/compiler/sources/onnx/export.h"
#include "core/compiler/sources/onnx/model_file.h"
#include "core/compiler/sources/onnx/model_text.h"
#include "core/compiler/sources/source.h"
#include "core/platform/files.h"
#include "core/platform/scratch_folder.h"
#include "core/runtime/engine.h"
#include "core/support/encodings.h"

namespace irscope::ort {
namespace {

std::string field(int number, const std::string& bytes) {
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size())} + bytes;
}

std::string field(int number, char value) { return {static_cast<char>(number << 3), value}; }

/// y = Neg(x) in IR 7 and opset 13, which every version of ONNX Runtime loads.
std::string smallestModel() {
  const std::string floats = field(2, field(1, field(1, '\1')));
  const std::string node = field(1, "x") + field(2, "y") + field(4, "Neg");
  const std::string graph = field(1, node) + field(2, "g") + field(11, field(1, "x") + floats) +
                            field(12, field(1, "y") + floats);
  return field(1, '\7') + field(7, graph) + field(8, field(2, '\15'));
}

/// All that run at this level, whatever a model makes of them.
std::vector<Transformer> everyTransformer(OrtWorker& worker, Setup setup,
                                          const Progress& progress) {
  setup.disabled.clear();
  const std::string model = smallestModel();
  OrtWorker::Loading loading = setup.loading({}, {});
  loading.bytes = model;
  worker.load(loading, progress);
  return transformersIn(worker.log());
}

/// Each goes after the one that it follows in `all`.
void addMissing(std::vector<Transformer>& list, const std::vector<Transformer>& all,
                const Setup& setup, bool mayModify) {
  auto place = list.begin();
  for (const Transformer& each : all) {
    const auto known = std::ranges::find(list, each.name, &Transformer::name);
    const bool isOn = !setup.disabled.contains(each.name);
    if (known != list.end())
      place = known + 1;
    else
      place = list.insert(isOn ? list.end() : place, {each.name, isOn && mayModify}) + 1;
  }
}

/// By the key of an entry of external data.
bool refersToOtherFiles(std::string_view model) {
  return model.find(field(1, "location")) != std::string_view::npos;
}

StageFile fileFor(const Model& model) {
  const std::string& path = model.paths[0];
  if (model.format == "onnx" && !isGzip(MappedFile::open(path)->bytes()) &&
      !isOnnxText(FileHead(path).start))
    return {path};
  const auto folder = std::make_shared<ScratchFolder>();
  // Our export has a newer opset, at which other fusions apply, so it is the last resort.
  const std::string binary =
      model.format == "onnx" ? binaryFormOf(MappedFile::open(path)->bytes()) : "";
  if (binary.empty() || refersToOtherFiles(binary))
    saveOnnx(converted(model.module), folder->file("model.onnx"));
  else
    writeFileAtomically(folder->file("model.onnx"), binary);
  return {folder->file("model.onnx"), folder};
}

/// It is avoided where it can be: written so, of two initializers with one name the wrong one may
/// count. But a file holds 2 GiB, and one written whole still refers to the user's external
/// weights.
bool needsWeightsApart(const std::string& path) {
  constexpr size_t kLarge = size_t{1} << 30;
  const auto file = MappedFile::open(path);
  return file->bytes().size() > kLarge || refersToOtherFiles(file->bytes());
}

}  // namespace

Survey surveyOf(const Model& model, const Setup& setup, const Progress& progress) {
  progress.report(0, "Asking ONNX Runtime for its transformers");
  std::unique_ptr<OrtWorker> worker = setup.startWorker(progress);
  Survey survey{.version = worker->version()};
  try {
    requireWeights(*model.module);
    survey.file = fileFor(model);
    survey.hasWeightsApart = needsWeightsApart(survey.file.path);
  } catch (const Error& error) {
    survey.refusal = error.what();
  }

  bool isWhole = survey.refusal.empty();
  try {
    if (isWhole) worker->load(setup.loading(survey.file.path, {}), progress);
  } catch (const Error&) {
    isWhole = false;
  }
  std::vector<Transformer>& list = survey.transformers = transformersIn(worker->log());
  if (!isWhole || !setup.disabled.empty()) {
    if (!worker->isAlive()) worker = setup.startWorker(progress);
    addMissing(list, everyTransformer(*worker, setup, progress), setup, !isWhole);
  }
  if (list.empty())
    fail("the log of ONNX Runtime ", survey.version,
         " names no transformer, so its passes cannot be shown");
  if (!isWhole) list.back().modifies = true;
  // What cannot be switched off is in every stage, so it has to be the first.
  std::ranges::stable_partition(list, [&](const Transformer& each) {
    return isWhole && each.modifies && alwaysRuns(each.name);
  });
  if (const auto cast = std::ranges::find(list, Transformer{"CastFloat16Transformer", true});
      isWhole && cast != list.end())
    std::rotate(list.begin(), cast,
                cast + 1);  // The one that tidies its Casts is logged before it.
  return survey;
}

}  // namespace irscope::ort
