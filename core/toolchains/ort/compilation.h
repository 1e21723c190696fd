#pragma once

#include <deque>
#include <mutex>

#include "core/toolchains/ort/survey.h"

namespace irscope::ort {

/// ONNX Runtime at work on one model under one setup. Stage 0 is the model, and stage k has the
/// first k transformers switched on. Any thread may call.
class Compilation final : public OutsideCompiler {
 public:
  Compilation(std::shared_ptr<const Survey> survey, Setup setup);

  const Survey& survey() const { return *survey_; }
  const Setup& setup() const { return setup_; }
  /// The last that may differ from the one before. It has every transformer switched on.
  size_t lastChange() const { return lastChange_; }
  /// The stage that `stage` is the same as, going by ONNX Runtime's word.
  size_t lastChangeUpTo(size_t stage) const;

  /// Has ONNX Runtime write the stage, unless it lately has. Throws an `Error` if it fails.
  StageFile fileOf(size_t stage, const Progress& progress) const;

  std::string title() const override { return "ONNX Runtime"; }
  std::string version() const override { return survey_->version; }
  Tensors runDirectly(size_t stage, const std::vector<std::string>& skipped, const Tensors& inputs,
                      const Progress& progress) const override;
  Setting settingThatSkips(const std::vector<std::string>& names) const override;
  std::string reproducingScript(const std::vector<std::string>& names) const override;

 private:
  struct Written {
    size_t stage = 0;
    StageFile file;
    uintmax_t bytes = 0;
  };

  std::vector<std::string> transformersAfter(size_t stage) const;
  Written write(size_t stage, const Progress& progress) const;
  OrtWorker::Session load(OrtWorker& worker, const OrtWorker::Loading& loading,
                          const std::vector<std::string>& off, const Progress& progress) const;

  std::shared_ptr<const Survey> survey_;
  Setup setup_;
  size_t lastChange_ = 1;
  mutable std::mutex mutex_;
  /// The latest last.
  mutable std::deque<Written> written_;
};

}  // namespace irscope::ort
