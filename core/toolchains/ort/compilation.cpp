#include "core/toolchains/ort/compilation.h"

#include <algorithm>
#include <filesystem>

#include "core/platform/scratch_folder.h"
#include "core/toolchains/ort/script.h"

namespace irscope::ort {

Compilation::Compilation(std::shared_ptr<const Survey> survey, Setup setup)
    : survey_(std::move(survey)),
      setup_(std::move(setup)),
      lastChange_(lastChangeUpTo(survey_->transformers.size())) {}

size_t Compilation::lastChangeUpTo(size_t stage) const {
  // The first also holds what loading does, which no log mentions.
  while (stage > 1 && !survey_->transformers[stage - 1].modifies) --stage;
  return stage;
}

std::vector<std::string> Compilation::transformersAfter(size_t stage) const {
  std::vector<std::string> names;
  for (const Transformer& each : std::span(survey_->transformers).subspan(stage))
    if (!alwaysRuns(each.name)) names.push_back(each.name);
  return names;
}

OrtWorker::Session Compilation::load(OrtWorker& worker, const OrtWorker::Loading& loading,
                                     const std::vector<std::string>& off,
                                     const Progress& progress) const {
  if (!survey_->refusal.empty()) fail(survey_->refusal);
  const OrtWorker::Session session = worker.load(loading, progress);
  for (const Transformer& ran : transformersIn(worker.log())) {
    if (ran.modifies && !alwaysRuns(ran.name) && std::ranges::count(off, ran.name) > 0)
      fail(titleAndVersion(), " ran ", ran.name, " although ", kDisablingKey,
           " lists it, so its transformers cannot be told apart");
  }
  return session;
}

Compilation::Written Compilation::write(size_t stage, const Progress& progress) const {
  const auto folder = std::make_shared<ScratchFolder>();
  const auto off = stage == lastChange_ ? std::vector<std::string>{} : transformersAfter(stage);
  OrtWorker::Loading loading = setup_.loading(survey_->file.path, off);
  loading.savedPath = folder->file("stage.onnx");
  if (survey_->hasWeightsApart)
    loading.config["session.optimized_model_external_initializers_file_name"] = "weights.bin";
  load(*setup_.startWorker(progress), loading, off, progress);
  Written written{stage, {loading.savedPath, folder}};
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder->path(), error))
    written.bytes += entry.file_size(error);
  return written;
}

StageFile Compilation::fileOf(size_t stage, const Progress& progress) const {
  stage = lastChangeUpTo(stage);
  if (stage == 0) return survey_->file;
  if (const std::scoped_lock lock(mutex_); std::ranges::count(written_, stage, &Written::stage) > 0)
    return std::ranges::find(written_, stage, &Written::stage)->file;
  const Written written = write(stage, progress);

  // Each holds all the weights again.
  constexpr uintmax_t kMostOnDisk = uintmax_t{1} << 30;
  const std::scoped_lock lock(mutex_);
  written_.push_back(written);
  uintmax_t bytes = 0;
  for (const Written& each : written_) bytes += each.bytes;
  for (; bytes > kMostOnDisk && written_.size() > 1; written_.pop_front())
    bytes -= written_.front().bytes;
  return written.file;
}

OutsideCompiler::Tensors Compilation::runDirectly(size_t stage,
                                                  const std::vector<std::string>& skipped,
                                                  const Tensors& inputs,
                                                  const Progress& progress) const {
  std::vector<std::string> off = transformersAfter(stage);
  off.insert(off.end(), skipped.begin(), skipped.end());
  OrtWorker::Loading loading = setup_.loading(survey_->file.path, off);
  if (stage == 0) loading.level = Level::Off;
  std::vector<OrtWorker::NamedDatum> feeds;
  for (const auto& [name, tensor] : inputs) feeds.push_back({name, {tensor}});

  const std::unique_ptr<OrtWorker> worker = setup_.startWorker(progress);
  const OrtWorker::Session session = load(*worker, loading, off, progress);
  std::vector<NamedTensor> outputs;
  for (const auto& [name, datum] : worker->run(session, feeds, progress).outputs)
    if (datum) appendOutput(outputs, name, datum);
  Tensors byName;
  for (NamedTensor& output : outputs) byName[output.name] = std::move(output.tensor);
  return byName;
}

OutsideCompiler::Setting Compilation::settingThatSkips(
    const std::vector<std::string>& names) const {
  const std::string value = setup_.disabling(names);
  return {std::string(kDisablingKey), value, configEntryCode(kDisablingKey, value)};
}

std::string Compilation::reproducingScript(const std::vector<std::string>& names) const {
  return scriptFor(setup_, names);
}

}  // namespace irscope::ort
